//! A file that follows no grammar. What is clearly a task becomes one, and every other word is kept.
//!
//! Clearly a task: a checkbox, an item under a heading such as "To do", a row of a table with a status column.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Entry, heading, status};
use crate::document::line_index::LineIndex;
use crate::model::template::says_none;
use crate::model::text::slug;
use crate::model::{TaskState, Timestamp};

/// The tasks in `text`, with their lines counted from 0, and the paragraphs that are left.
pub fn read(text: &str) -> (Vec<Entry>, Vec<String>) {
    let mut finder = Finder::new(text);
    let mut events =
        Parser::new_ext(text, Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => finder.heading(level, range),
            Event::Start(Tag::Paragraph) => finder.paragraph(range),
            Event::Start(Tag::Item) => finder.item(range),
            Event::Start(Tag::Table(_)) => finder.table(&mut events),
            _ => {}
        }
    }
    finder.merge_carried_over();
    let mut left = String::new();
    let mut from = 0;
    for range in finder.found.iter().filter_map(|(_, taken)| taken.as_ref()) {
        left.push_str(&text[from..range.start]);
        from = range.end;
    }
    left.push_str(&text[from..]);
    let mut prose: Vec<_> =
        left.split("\n\n").map(str::trim).filter(|it| it.contains(char::is_alphanumeric)).collect();
    prose.retain(|paragraph| !["handoff", "handoff-md"].contains(&slug(paragraph).as_str()));
    (
        finder.found.into_iter().map(|(entry, _)| entry).collect(),
        prose.into_iter().map(str::to_owned).collect(),
    )
}

struct Finder<'a> {
    text: &'a str,
    lines: LineIndex,
    /// What the headings above say.
    date: Option<Timestamp>,
    state: Option<TaskState>,
    topics: Vec<(HeadingLevel, String)>,
    /// What a line such as `**To do:**` just above says.
    label: Option<TaskState>,
    /// Each task, with the text that it took if it holds every word of that.
    found: Vec<(Entry, Option<Range<usize>>)>,
}

/// An item's text without its bullet, and what its checkbox says.
fn unbulleted(line: &str) -> (&str, Option<bool>) {
    let text = line.trim().split_once([' ', '\t']).map_or("", |(_, text)| text.trim_start());
    match text.get(..3) {
        Some("[ ]") => (text[3..].trim_start(), Some(false)),
        Some("[x]" | "[X]") if !text[3..].starts_with('(') => (text[3..].trim_start(), Some(true)),
        _ => (text, None),
    }
}

impl<'a> Finder<'a> {
    fn new(text: &'a str) -> Self {
        let lines = LineIndex::new(text);
        Self { text, lines, date: None, state: None, topics: Vec::new(), label: None, found: Vec::new() }
    }

    fn heading(&mut self, level: HeadingLevel, range: Range<usize>) {
        let heading = self.text[range].lines().next().unwrap_or_default().trim_matches(['#', ' ']);
        let date = heading::read(heading, 0).date;
        self.date = date.or(self.date);
        self.state = status::of_heading(heading);
        self.label = None;
        self.topics.retain(|(above, _)| *above < level);
        if date.is_none() && self.state.is_none() {
            self.topics.push((level, slug(heading)));
        }
    }

    fn paragraph(&mut self, range: Range<usize>) {
        if !self.is_taken(&range) {
            let last = self.text[range].lines().last().unwrap_or_default().trim_end();
            self.label = status::of_heading(last).filter(|_| last.ends_with([':', '*']));
        }
    }

    /// Whether the text lies within the last task.
    fn is_taken(&self, range: &Range<usize>) -> bool {
        self.found.last().is_some_and(|(_, taken)| taken.as_ref().is_some_and(|it| it.end > range.start))
    }

    fn item(&mut self, range: Range<usize>) {
        if self.is_taken(&range) {
            return;
        }
        let mut lines = self.text[range.clone()].lines();
        let (title, checked) = unbulleted(lines.next().unwrap_or_default());
        let listed_as = self.label.or(self.state);
        let marked = status::of_item(title).filter(|_| checked.is_some() || listed_as.is_some());
        let state = match (checked, &marked) {
            (Some(true), _) => Some(TaskState::Completed),
            (_, Some(marked)) => Some(marked.state),
            (Some(false), None) => listed_as.filter(|state| state.is_open()).or(Some(TaskState::Pending)),
            (None, None) => listed_as,
        };
        let (title, remark) = marked.map_or((title, ""), |marked| (marked.title, marked.remark));
        let is_nothing = says_none(title) || ["nothing", "n-a", ""].contains(&slug(title).as_str());
        if state.is_none() || is_nothing {
            return;
        }
        let mut entry = Entry { body: format!("{remark}\n"), ..self.entry(title, state, range.start) };
        for line in lines {
            match unbulleted(line) {
                (step, Some(done)) if !step.is_empty() && line.trim_start().starts_with(['-', '*', '+']) => {
                    entry.steps.push((step.to_owned(), done));
                }
                _ => entry.body.extend([line.trim(), "\n"]),
            }
        }
        entry.body = entry.body.trim().to_owned();
        if entry.state() == TaskState::Pending && entry.steps.iter().any(|(_, done)| *done) {
            entry.state = Some(TaskState::InProgress);
        }
        self.found.push((entry, Some(range)));
    }

    /// The table itself is kept as text, since its other columns have no place in a task.
    fn table<'e>(&mut self, events: impl Iterator<Item = (Event<'e>, Range<usize>)>) {
        let mut rows: Vec<(usize, Vec<&str>)> = Vec::new();
        for (event, range) in events.take_while(|(event, _)| *event != Event::End(TagEnd::Table)) {
            match (event, rows.last_mut()) {
                (Event::Start(Tag::TableHead | Tag::TableRow), _) => rows.push((range.start, Vec::new())),
                (Event::Start(Tag::TableCell), Some((_, cells))) => cells.push(self.text[range].trim()),
                _ => {}
            }
        }
        let Some(((_, header), rows)) = rows.split_first() else { return };
        let column = |names: &[&str]| header.iter().position(|cell| names.contains(&slug(cell).as_str()));
        let title = column(&["task", "item", "title", "feature", "work", "what", "description"]);
        let (Some(title), Some(status)) = (title, column(&["status", "state", "progress"])) else { return };
        let owner = column(&["owner", "agent", "assignee", "who"]);
        for (start, cells) in rows {
            let cell = |at: usize| cells.get(at).copied().filter(|cell| cell.contains(char::is_alphanumeric));
            if let (Some(title), Some(state)) =
                (cell(title), cells.get(status).and_then(|it| status::of_cell(it)))
            {
                let owner =
                    owner.and_then(cell).filter(|name| heading::names_someone(name)).map(str::to_owned);
                self.found.push((Entry { owner, ..self.entry(title, Some(state), *start) }, None));
            }
        }
    }

    /// A dated log repeats an item from day to day. The latest is the task, and the others stay as text.
    fn merge_carried_over(&mut self) {
        let key = |entry: &Entry| (entry.title.clone(), entry.topic.clone());
        let mut latest: HashMap<_, Option<Timestamp>> = HashMap::new();
        for (entry, _) in &self.found {
            let date = latest.entry(key(entry)).or_default();
            *date = entry.date.max(*date);
        }
        self.found.retain(|(entry, _)| entry.date.is_none() || entry.date == latest[&key(entry)]);
    }

    fn entry(&self, title: &str, state: Option<TaskState>, offset: usize) -> Entry {
        Entry {
            line: self.lines.line(offset),
            date: self.date,
            title: title.to_owned(),
            state,
            topic: Some(self.topics.iter().map(|(_, topic)| format!("{topic}/")).collect()),
            ..Entry::default()
        }
    }
}
