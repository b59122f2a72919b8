//! A file that follows no grammar. What is clearly a task becomes one, and every other word is
//! kept.
//!
//! Clearly a task: a checkbox, an item under a heading such as "To do", a row of a table with a
//! status column.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Entry, heading, status};
use crate::document::line_index::LineIndex;
use crate::model::template::says_none;
use crate::model::text::slug;
use crate::model::{TaskState, Timestamp};

/// Each bullet of `- - - text` begins an item that is as long as the line. The rest are text.
const BULLETS_ON_A_LINE: usize = 4;

/// The tasks in `text`, with their lines counted from 0, and the paragraphs that are left.
pub fn read(text: &str) -> (Vec<Entry>, Vec<String>) {
    let mut finder = TaskFinder::new(text);
    let mut events = Parser::new_ext(text, Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES)
        .into_offset_iter();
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
    let prose = finder.leftover_paragraphs();
    (
        finder.found.into_iter().map(|found| found.entry).collect(),
        prose,
    )
}

struct Found {
    entry: Entry,
    /// The text that the entry took, if it holds every word of that.
    taken: Option<Range<usize>>,
}

struct TaskFinder<'a> {
    text: &'a str,
    lines: LineIndex,
    /// What the headings above say.
    date: Option<Timestamp>,
    state: Option<TaskState>,
    topics: Vec<(HeadingLevel, String)>,
    /// What a line such as `**To do:**` just above says.
    label: Option<TaskState>,
    /// The line of the last item, and how many items have begun on it.
    items_on_line: (usize, usize),
    found: Vec<Found>,
}

/// An item's text without its bullet, and what its checkbox says.
fn strip_bullet(line: &str) -> (&str, Option<bool>) {
    let text = line
        .trim()
        .split_once([' ', '\t'])
        .map_or("", |(_, text)| text.trim_start());
    match text.get(..3) {
        Some("[ ]") => (text[3..].trim_start(), Some(false)),
        Some("[x]" | "[X]") if !text[3..].starts_with('(') => (text[3..].trim_start(), Some(true)),
        _ => (text, None),
    }
}

impl<'a> TaskFinder<'a> {
    fn new(text: &'a str) -> Self {
        let lines = LineIndex::new(text);
        Self {
            text,
            lines,
            date: None,
            state: None,
            topics: Vec::new(),
            label: None,
            items_on_line: (0, 0),
            found: Vec::new(),
        }
    }

    fn heading(&mut self, level: HeadingLevel, range: Range<usize>) {
        let heading = self.text[range]
            .lines()
            .next()
            .unwrap_or_default()
            .trim_matches(['#', ' ']);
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
            let last = self.text[range]
                .lines()
                .last()
                .unwrap_or_default()
                .trim_end();
            self.label = if last.ends_with([':', '*']) {
                status::of_heading(last)
            } else {
                None
            };
        }
    }

    /// Whether the text lies within the last task.
    fn is_taken(&self, range: &Range<usize>) -> bool {
        let taken = self.found.last().and_then(|found| found.taken.as_ref());
        taken.is_some_and(|taken| taken.end > range.start)
    }

    fn item(&mut self, range: Range<usize>) {
        let line = self.lines.line(range.start);
        self.items_on_line = match self.items_on_line {
            (last, count) if last == line => (line, count + 1),
            _ => (line, 1),
        };
        if self.is_taken(&range) || self.items_on_line.1 > BULLETS_ON_A_LINE {
            return;
        }
        let mut lines = self.text[range.clone()].lines();
        let (title, checked) = strip_bullet(lines.next().unwrap_or_default());
        let listed_as = self.label.or(self.state);
        if checked.is_none() && listed_as.is_none() {
            return;
        }
        let marked = status::of_item(title);
        let state = match (checked, &marked, listed_as) {
            (Some(true), _, _) => TaskState::Completed,
            (_, Some(marked), _) => marked.state,
            (None, None, Some(state)) => state,
            (Some(false), None, Some(state)) if state.is_open() => state,
            _ => TaskState::Pending,
        };
        let (title, remark) = marked.map_or((title, ""), |marked| (marked.title, marked.remark));
        let is_nothing = says_none(title) || ["nothing", "n-a", ""].contains(&slug(title).as_str());
        if is_nothing {
            return;
        }
        let mut entry = Entry {
            body: format!("{remark}\n"),
            ..self.entry(title, state, range.start)
        };
        for line in lines {
            match strip_bullet(line) {
                (step, Some(done))
                    if !step.is_empty() && line.trim_start().starts_with(['-', '*', '+']) =>
                {
                    entry.steps.push((step.to_owned(), done));
                }
                _ => entry.body.extend([line.trim(), "\n"]),
            }
        }
        entry.body = entry.body.trim().to_owned();
        if entry.state() == TaskState::Pending && entry.steps.iter().any(|(_, done)| *done) {
            entry.state = Some(TaskState::InProgress);
        }
        self.found.push(Found {
            entry,
            taken: Some(range),
        });
    }

    /// The table itself is kept as text, since its other columns have no place in a task.
    fn table<'e>(&mut self, events: impl Iterator<Item = (Event<'e>, Range<usize>)>) {
        let mut rows: Vec<(usize, Vec<&str>)> = Vec::new();
        for (event, range) in events.take_while(|(event, _)| *event != Event::End(TagEnd::Table)) {
            match (event, rows.last_mut()) {
                (Event::Start(Tag::TableHead | Tag::TableRow), _) => {
                    rows.push((range.start, Vec::new()))
                }
                (Event::Start(Tag::TableCell), Some((_, cells))) => {
                    cells.push(self.text[range].trim())
                }
                _ => {}
            }
        }
        let Some(((_, header), rows)) = rows.split_first() else {
            return;
        };
        let column = |names: &[&str]| {
            header
                .iter()
                .position(|cell| names.contains(&slug(cell).as_str()))
        };
        let title = column(&[
            "task",
            "item",
            "title",
            "feature",
            "work",
            "what",
            "description",
        ]);
        let (Some(title), Some(status)) = (title, column(&["status", "state", "progress"])) else {
            return;
        };
        let owner = column(&["owner", "agent", "assignee", "who"]);
        for (start, cells) in rows {
            let cell = |at: usize| {
                cells
                    .get(at)
                    .copied()
                    .filter(|cell| cell.contains(char::is_alphanumeric))
            };
            let Some(title) = cell(title) else { continue };
            let Some(state) = cells.get(status).and_then(|cell| status::of_cell(cell)) else {
                continue;
            };
            let owner = owner
                .and_then(cell)
                .filter(|name| heading::names_someone(name));
            let entry = Entry {
                owner: owner.map(str::to_owned),
                ..self.entry(title, state, *start)
            };
            self.found.push(Found { entry, taken: None });
        }
    }

    /// A dated log repeats an item from day to day. The latest is the task, and the others stay as
    /// text.
    fn merge_carried_over(&mut self) {
        let key = |entry: &Entry| (entry.title.clone(), entry.topic.clone());
        let mut latest: HashMap<_, Option<Timestamp>> = HashMap::new();
        for Found { entry, .. } in &self.found {
            let date = latest.entry(key(entry)).or_default();
            *date = entry.date.max(*date);
        }
        self.found.retain(|Found { entry, .. }| {
            entry.date.is_none() || entry.date == latest[&key(entry)]
        });
    }

    /// The paragraphs that no task took, but for the title of the file.
    fn leftover_paragraphs(&self) -> Vec<String> {
        let mut left = String::new();
        let mut from = 0;
        for range in self.found.iter().filter_map(|found| found.taken.as_ref()) {
            left.push_str(&self.text[from..range.start]);
            from = range.end;
        }
        left.push_str(&self.text[from..]);

        let mut paragraphs = Vec::new();
        for paragraph in left.split("\n\n").map(str::trim) {
            let is_title = ["handoff", "handoff-md"].contains(&slug(paragraph).as_str());
            if paragraph.contains(char::is_alphanumeric) && !is_title {
                paragraphs.push(paragraph.to_owned());
            }
        }
        paragraphs
    }

    fn entry(&self, title: &str, state: TaskState, offset: usize) -> Entry {
        Entry {
            line: self.lines.line(offset),
            date: self.date,
            title: title.to_owned(),
            state: Some(state),
            topic: Some(
                self.topics
                    .iter()
                    .map(|(_, topic)| format!("{topic}/"))
                    .collect(),
            ),
            ..Entry::default()
        }
    }
}
