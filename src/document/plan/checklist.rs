//! The items of a checklist, each with the lines that belong to it.
//!
//! It goes by lines and their indentation. These tools write marks that Markdown does not know, and
//! indent less than it asks for.

use pulldown_cmark::HeadingLevel;

use crate::document::contents::Contents;
use crate::document::entry::Entry;
use crate::document::line::{Line, Role};
use crate::document::{status, title};
use crate::model::TaskState;

/// The words before the ids of the tasks that an item needs.
const NEEDS: [&str; 6] = [
    "depends on",
    "depends:",
    "dependencies:",
    "blocked by",
    "requires",
    "after",
];

/// Gives the id with which a text begins.
pub type IdReader = fn(&str) -> Option<&str>;

pub struct Heading<'a> {
    pub line: usize,
    pub level: HeadingLevel,
    pub text: &'a str,
}

pub struct Item<'a> {
    /// Without its title and its body.
    pub entry: Entry,
    /// Its first sentences without the id, on one line.
    pub lead: String,
    details: Vec<&'a str>,
    /// Kiro marks that with a star after the box.
    pub is_optional: bool,
    indent: usize,
    /// The item that it is indented below.
    pub outer: Option<usize>,
    /// How many headings come before it.
    pub headings_above: usize,
}

pub struct Checklist<'a> {
    pub items: Vec<Item<'a>>,
    pub headings: Vec<Heading<'a>>,
    /// With the text that no item took, and without entries.
    pub contents: Contents,
}

/// The text of a line that is an item with a checkbox, and the character in the box.
fn checkbox<'a>(line: &Line<'a>) -> Option<(char, &'a str)> {
    if line.role != Role::Text {
        return None;
    }
    title::after_checkbox(title::after_bullet(line.text)?)
}

/// What follows a checkbox, without Kiro's star and without the bold type of an id.
fn from_id(text: &str) -> &str {
    text.trim_start_matches(['*', '\\', ' ', '\t'])
}

/// The text of a heading without the mark of its state, and the character that a box would have.
fn marked_heading<'a>(line: &Line<'a>) -> Option<(char, &'a str)> {
    line.heading_level()?;
    let text = line.heading().trim();
    Some(match (title::after_checkbox(text), status::of_item(text)) {
        (Some(boxed), _) => boxed,
        (None, Some(marked)) if marked.state == TaskState::Completed => ('x', marked.title),
        _ => (' ', text),
    })
}

/// Which lines are a checklist's items.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Checkboxes,
    /// Such as `### T012: Title`, with all that stands below it.
    Headings,
}

/// Whether several of the headings have ids. One as short as `T5` may name something else.
pub fn has_ids_in_headings(lines: &[Line<'_>], id_of: IdReader) -> bool {
    let headings = lines.iter().filter_map(marked_heading);
    let ids = headings.filter_map(|(_, text)| id_of(from_id(text)));
    ids.filter(|id| id.len() > 3).count() > 1
}

/// Whether enough of the checkboxes have ids for the file to be such a checklist.
pub fn has_ids(lines: &[Line<'_>], id_of: IdReader) -> bool {
    let mut with_id = 0;
    let mut outermost_without = 0;
    for line in lines {
        match checkbox(line).map(|(_, text)| id_of(from_id(text))) {
            Some(Some(_)) => with_id += 1,
            Some(None) if !line.text.starts_with([' ', '\t']) => outermost_without += 1,
            _ => {}
        }
    }
    with_id * 2 > outermost_without
}

/// `counts_without_id` says of a heading whether a checkbox below it is a task even with no id.
pub fn read<'a>(
    lines: &[Line<'a>],
    layout: Layout,
    id_of: IdReader,
    counts_without_id: fn(&str) -> bool,
) -> Checklist<'a> {
    let mut items: Vec<Item<'a>> = Vec::new();
    let mut headings = Vec::new();
    let mut contents = Contents::default();
    let mut left = String::new();
    // The items that the line may belong to, from the outermost in.
    let mut open: Vec<usize> = Vec::new();
    let mut was_blank = true;
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        if layout == Layout::Headings
            && let Some((mark, text)) = marked_heading(line)
            && let Some(id) = id_of(from_id(text))
        {
            let mut item = Item::new(line.number, mark, text, Some(id));
            item.headings_above = headings.len();
            let is_within = |next: &&Line<'_>| {
                next.heading_level()
                    .is_none_or(|level| Some(level) > line.heading_level())
            };
            // The empty line keeps the text from being taken for more of the title.
            item.details.push("");
            while let Some(next) = lines.next_if(is_within) {
                item.details.push(next.text);
            }
            items.push(item);
            continue;
        }
        let text = line.text.trim_start();
        let indent = line.text.len() - text.len();
        let is_wrapped =
            !was_blank && line.role == Role::Text && text.starts_with(char::is_alphabetic);
        let is_in_code = line.role == Role::Code && !text.starts_with("```");
        was_blank = text.is_empty();
        if !(was_blank || is_wrapped || is_in_code) {
            while open
                .pop_if(|outer| items[*outer].indent >= indent)
                .is_some()
            {}
        }
        if let Some(level) = line.heading_level() {
            open.clear();
            let text = line.heading().trim();
            if level == HeadingLevel::H1 && headings.is_empty() {
                contents.name = text.to_owned();
            }
            headings.push(Heading {
                line: line.number,
                level,
                text,
            });
        }

        if let Some((mark, text)) = checkbox(line) {
            let id = id_of(from_id(text));
            let heading = headings.last().map_or("", |heading| heading.text);
            let has_words = text.contains(char::is_alphanumeric);
            if id.is_some() || (open.is_empty() && has_words && counts_without_id(heading)) {
                let mut item = Item::new(line.number, mark, text, id);
                item.indent = indent;
                item.outer = open.last().copied();
                item.headings_above = headings.len();
                open.push(items.len());
                items.push(item);
                continue;
            }
            if open.is_empty() {
                contents.skip("checkboxes outside the list of tasks, kept as text");
            }
        }
        match open.last() {
            Some(item) => items[*item].details.push(line.text),
            None => left.extend([line.text.trim_end(), "\n"]),
        }
    }
    contents.keep_text(&left);
    for item in &mut items {
        item.unwrap_lead();
    }
    Checklist {
        items,
        headings,
        contents,
    }
}

impl Item<'_> {
    fn new(line: usize, mark: char, text: &str, id: Option<&str>) -> Self {
        let state = match mark {
            'x' => TaskState::Completed,
            ' ' => TaskState::Pending,
            _ => TaskState::InProgress,
        };
        let mut entry = Entry {
            line,
            state: Some(state),
            former_title: Some(text.trim().to_owned()),
            topic: Some(String::new()),
            ..Entry::default()
        };
        let is_optional = text.starts_with("* ") || text.starts_with("\\*");
        let mut lead = if is_optional {
            text.trim_start_matches('\\')[1..].trim()
        } else {
            text.trim()
        }
        .to_owned();
        if let Some(id) = id {
            entry.set_id(id);
            let after_id = from_id(&lead)[id.len()..].trim_start_matches(['.', ':', ' ']);
            // The bold type may end with the id, or go on over the title.
            lead = match (lead.starts_with("**"), after_id.strip_prefix("**")) {
                (true, Some(plain)) => plain.trim_start_matches([':', ' ']).to_owned(),
                (true, None) => format!("**{after_id}"),
                (false, _) => after_id.to_owned(),
            };
        }
        Self {
            entry,
            lead,
            details: Vec::new(),
            is_optional,
            indent: 0,
            outer: None,
            headings_above: 0,
        }
    }

    fn unwrap_lead(&mut self) {
        let mut lines = [self.lead.as_str()]
            .into_iter()
            .chain(self.details.iter().copied())
            .peekable();
        let lead = title::unwrap_first(&mut lines);
        let wrapped = self.details.len() - lines.count();
        self.details.drain(..wrapped);
        self.lead = lead;
    }

    /// The entry, with what its text says that it needs.
    pub fn finish(self, id_of: IdReader) -> Entry {
        let Self {
            mut entry,
            lead,
            details,
            ..
        } = self;
        let (headline, more) = title::split(lead.trim_start_matches(['-', '—', '–', ' ']));
        entry.title = if headline.is_empty() {
            entry.alias.clone().unwrap_or(lead.clone())
        } else {
            headline
        };
        for text in details.iter().copied().chain([lead.as_str()]) {
            entry.needs.extend(stated_needs(text, id_of));
        }
        let heading = std::mem::take(&mut entry.body);
        entry.add_text(&more);
        entry.add_details(&details);
        entry.add_text(&heading);
        if entry.state() == TaskState::Completed {
            for (_, done) in &mut entry.steps {
                *done = true;
            }
        }
        entry
    }
}

/// The ids and ranges of ids in such words as "depends on T012, T013".
fn stated_needs(text: &str, id_of: IdReader) -> Vec<String> {
    let text = text.to_lowercase().replace(['*', '_', '`'], "");
    let mut needs = Vec::new();
    for phrase in NEEDS {
        let Some((before, rest)) = text.split_once(phrase) else {
            continue;
        };
        if ["not ", "n't ", "no longer "]
            .iter()
            .any(|negation| before.ends_with(negation))
        {
            continue;
        }
        // "After 3 tries" names no task, and "after T003" does.
        let is_vague = ["requires", "after"].contains(&phrase);
        let words = rest
            .split([' ', ',', ':', '+', '&', ';'])
            .filter(|word| !["", "and", "task", "tasks"].contains(word));
        for word in words {
            let name = word.trim_end_matches([')', '.']);
            let first = name.split(['–', '~']).next().unwrap_or_default();
            let is_id = |word: &str| id_of(&format!("{word}.")) == Some(word);
            let is_range = first.match_indices('-').any(|(at, _)| is_id(&first[..at]));
            if !(is_id(first) || is_range) || (is_vague && !name.starts_with('t')) {
                break;
            }
            needs.push(name.to_owned());
            if name != word {
                break;
            }
        }
    }
    needs
}
