//! Finding the tasks among a text's headings, lists and tables.
//!
//! A checkbox is a task, unless it stands among criteria or questions. Below a heading such as
//! "Next steps", so is any item, and so is a subheading that names one piece of work.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use super::blocks::{self, Block, Kind, Row};
use super::item::{self, Item};
use super::meaning::{Meaning, NamedHeadings, is_urgency, meaning_of};
use super::table::Tables;
use crate::document::contents::Contents;
use crate::document::entry::Entry;
use crate::document::line_index::LineIndex;
use crate::document::{status, title};
use crate::model::text::slug;
use crate::model::{TaskState, Timestamp};

/// `line_numbers` are those that the lines of `text` have in their file, and `date_of` reads the
/// date with which a heading begins.
pub fn read(
    text: &str,
    line_numbers: &[usize],
    named: &NamedHeadings,
    date_of: fn(&str) -> Option<Timestamp>,
) -> Contents {
    let blocks = blocks::parse(text);
    let mut finder = Finder {
        text,
        lines: LineIndex::new(text),
        line_numbers,
        named,
        date: None,
        sections: Vec::new(),
        label: None,
        outer_items: Vec::new(),
        tables: Tables::default(),
        found: Vec::new(),
        contents: Contents::default(),
    };
    for (at, block) in blocks.iter().enumerate() {
        let later = &blocks[at + 1..];
        if finder
            .found
            .last()
            .is_some_and(|found| found.taken.end > block.range.start)
        {
            continue;
        }
        match &block.kind {
            Kind::Heading(level) => finder.heading(*level, block, later, date_of),
            Kind::Paragraph => finder.paragraph(block),
            Kind::Item { depth } => finder.item(*depth, block, later),
            Kind::Table(rows) => finder.table(block, rows),
        }
    }
    finder.finish()
}

struct Found {
    entry: Entry,
    /// The text of which the entry holds every word.
    taken: Range<usize>,
}

struct Section<'a> {
    level: HeadingLevel,
    heading: &'a str,
    /// Its own, or else what it inherits.
    meaning: Option<Meaning>,
    /// Whether its heading tells its items from others with their titles.
    is_topic: bool,
}

struct Finder<'a> {
    text: &'a str,
    lines: LineIndex,
    line_numbers: &'a [usize],
    named: &'a NamedHeadings,
    /// What the last heading with a date says.
    date: Option<Timestamp>,
    /// From the outermost in.
    sections: Vec<Section<'a>>,
    /// What a line such as `**To do:**` just above says.
    label: Option<Meaning>,
    /// What each of the items around this one says of those within it.
    outer_items: Vec<Meaning>,
    tables: Tables,
    found: Vec<Found>,
    contents: Contents,
}

impl<'a> Finder<'a> {
    fn meaning(&self) -> Option<Meaning> {
        self.label.or(self.sections.last()?.meaning)
    }

    /// What a heading or a label means where it stands.
    fn meaning_within(&self, heading: &str) -> Option<Meaning> {
        let outer = self.sections.last().and_then(|section| section.meaning);
        match (
            self.named.meaning_of(heading).or(meaning_of(heading))?,
            outer,
        ) {
            (Meaning::Plan, Some(work @ Meaning::Work(_))) => Some(work),
            (Meaning::Plan, _) => Some(Meaning::Work(TaskState::Pending)),
            (Meaning::Remarks, Some(Meaning::Conditions)) => outer,
            (own, _) => Some(own),
        }
    }

    fn heading(
        &mut self,
        level: HeadingLevel,
        block: &Block<'_>,
        later: &[Block<'_>],
        date_of: fn(&str) -> Option<Timestamp>,
    ) {
        let source = &self.text[block.range.clone()];
        let heading = source
            .lines()
            .next()
            .unwrap_or_default()
            .trim_matches(['#', ' ']);
        let date = date_of(heading);
        self.date = date.or(self.date);
        self.label = None;
        self.sections.retain(|outer| outer.level < level);
        let inherited = self.sections.last().and_then(|outer| outer.meaning);

        let mut own = self.meaning_within(heading);
        if level == HeadingLevel::H1 {
            if self.contents.name.is_empty() {
                self.contents.name = heading.to_owned();
            }
            // A file's title says what it is about, which is less than that all of it is work.
            own = self
                .named
                .meaning_of(heading)
                .or(status::of_heading(heading).map(Meaning::Work));
        }
        let ends = |other: &Block<'_>| matches!(other.kind, Kind::Heading(next) if next <= level);
        let within = &later[..later.iter().position(ends).unwrap_or(later.len())];
        let task_state = match inherited {
            _ if date.is_some() || level == HeadingLevel::H1 => None,
            Some(Meaning::Work(state)) => self.names_a_task(heading, own, within).then_some(state),
            Some(Meaning::Conditions) => None,
            _ => self
                .is_task_with_steps(heading, within)
                .then_some(TaskState::Pending),
        };
        if let Some(state) = task_state {
            let end = later
                .get(within.len())
                .map_or(self.text.len(), |next| next.range.start);
            let mut entry = self.entry(block.range.start);
            item::read_section(&mut entry, heading, &self.text[block.range.end..end], state);
            self.found.push(Found {
                entry,
                taken: block.range.start..end,
            });
            return;
        }
        self.sections.push(Section {
            level,
            heading,
            meaning: own.or(inherited),
            is_topic: date.is_none() && status::of_heading(heading).is_none(),
        });
    }

    /// Whether it is a heading such as "Task 2: Retry" with checkboxes below it, and no other such
    /// heading.
    fn is_task_with_steps(&self, heading: &str, within: &[Block<'_>]) -> bool {
        let is_called_task =
            |heading: &str| slug(heading).starts_with("task-") && item::without_number(heading).0;
        if !is_called_task(heading) {
            return false;
        }
        let mut has_checkboxes = false;
        for block in within {
            let source = &self.text[block.range.clone()];
            match block.kind {
                Kind::Heading(_) if is_called_task(source) => return false,
                Kind::Item { .. } => has_checkboxes |= Item::of(source).checkbox.is_some(),
                _ => {}
            }
        }
        has_checkboxes
    }

    /// Whether a subheading among work to do is a task with its details, and not a group of tasks.
    fn names_a_task(&self, heading: &str, own: Option<Meaning>, within: &[Block<'_>]) -> bool {
        let (is_numbered, words) = item::without_number(heading);
        let is_imperative = title::is_imperative(&words);
        let is_section = match own {
            Some(Meaning::Work(_)) => !is_imperative,
            Some(_) => !is_imperative && !is_numbered,
            None => false,
        };
        if is_section || words.is_empty() || is_urgency(&words) {
            return false;
        }
        let mut has_subheadings = false;
        let mut has_checkboxes = false;
        let mut has_list = false;
        for block in within {
            match block.kind {
                Kind::Heading(_) => has_subheadings = true,
                Kind::Item { depth: 0 } if !has_subheadings => {
                    let item = Item::of(&self.text[block.range.clone()]);
                    has_checkboxes |= item.checkbox.is_some();
                    has_list |= !item.is_detail();
                }
                Kind::Table(_) => has_checkboxes = true,
                Kind::Item { .. } | Kind::Paragraph => {}
            }
        }
        let is_below_title = self.sections.iter().all(|outer| {
            outer.level == HeadingLevel::H1 || self.meaning_within(outer.heading).is_none()
        });
        if is_numbered {
            is_imperative || !has_subheadings
        } else if is_imperative {
            !has_checkboxes && !has_subheadings
        } else {
            !(has_subheadings || has_checkboxes || has_list || is_below_title || within.is_empty())
        }
    }

    fn paragraph(&mut self, block: &Block<'_>) {
        let last = self.text[block.range.clone()]
            .lines()
            .last()
            .unwrap_or_default()
            .trim();
        let is_label = last.ends_with([':', '*']) && last.split(' ').count() <= 8;
        self.label = if is_label {
            self.meaning_within(last)
        } else {
            None
        };
    }

    fn item(&mut self, depth: usize, block: &Block<'_>, later: &[Block<'_>]) {
        self.outer_items.truncate(depth);
        let meaning = self.outer_items.last().copied().or(self.meaning());
        let item = Item::of(&self.text[block.range.clone()]);
        let next = later.first().map(|block| &block.kind);
        let has_items = matches!(next, Some(Kind::Item { depth: inner }) if *inner > depth);
        let listed_as = match meaning {
            Some(Meaning::Work(state)) => Some(state),
            _ => None,
        };

        let mut for_inner_items = Meaning::Remarks;
        if meaning == Some(Meaning::Conditions) {
            for_inner_items = Meaning::Conditions;
            if item.checkbox.is_some() {
                self.contents
                    .skip("checkboxes among criteria or questions, kept as text");
            }
        } else if let Some(label) = item.label()
            && has_items
            && let Some(inner) = self
                .meaning_within(&label)
                .or(meaning.filter(|_| listed_as.is_some()))
        {
            for_inner_items = inner;
        } else if item.checkbox.is_some() || listed_as.is_some() {
            let mut entry = self.entry(block.range.start);
            if item.read_into(&mut entry, listed_as) {
                self.found.push(Found {
                    entry,
                    taken: block.range.clone(),
                });
            }
        } else if let (None, Some(section)) = (meaning, self.sections.last())
            && self
                .contents
                .unknown_headings
                .last()
                .is_none_or(|last| last != section.heading)
        {
            self.contents
                .unknown_headings
                .push(section.heading.to_owned());
        }
        self.outer_items.push(for_inner_items);
    }

    fn table(&mut self, block: &Block<'_>, rows: &[Row<'_>]) {
        let listed_as = match self.meaning() {
            Some(Meaning::Conditions) => return,
            Some(Meaning::Work(state)) => Some(state),
            _ => None,
        };
        let heading = self.sections.last().map_or("", |section| section.heading);
        let blanks = rows
            .iter()
            .skip(1)
            .map(|row| self.entry(row.range.start))
            .collect();
        let entries = self.tables.read(rows, blanks, heading, listed_as);
        let is_all_taken = entries.iter().all(Option::is_some);
        for (at, entry) in entries.into_iter().enumerate() {
            let mut taken = rows[at + 1].range.clone();
            if at == 0 && is_all_taken {
                taken.start = block.range.start;
            }
            self.found.extend(entry.map(|entry| Found { entry, taken }));
        }
    }

    fn entry(&self, offset: usize) -> Entry {
        let topics = self.sections.iter().filter(|section| section.is_topic);
        Entry {
            line: self.line_numbers[self.lines.line(offset)],
            date: self.date,
            topic: Some(topics.map(|section| slug(section.heading) + "/").collect()),
            ..Entry::default()
        }
    }

    fn finish(mut self) -> Contents {
        // A dated log repeats an item from day to day. The latest is the task, and the others stay
        // as text.
        let key = |entry: &Entry| (entry.title.clone(), entry.topic.clone());
        let mut latest: HashMap<_, Option<Timestamp>> = HashMap::new();
        for Found { entry, .. } in &self.found {
            let date = latest.entry(key(entry)).or_default();
            *date = entry.date.max(*date);
        }
        let mut left = String::new();
        let mut from = 0;
        for Found { entry, taken } in self.found {
            if entry.date.is_none() || entry.date == latest[&key(&entry)] {
                left.push_str(&self.text[from..taken.start]);
                from = taken.end;
                self.contents.entries.push(entry);
            }
        }
        self.contents.keep_text(&(left + &self.text[from..]));
        self.contents
    }
}
