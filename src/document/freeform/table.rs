//! A table of tasks: a row is a task, and each column goes to the field that its header names.

use std::collections::{HashMap, HashSet};

use super::blocks::Row;
use crate::document::entry::Entry;
use crate::document::status;
use crate::document::title;
use crate::model::TaskState;
use crate::model::text::{is_among, slug};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Id,
    /// A row's number, which is an id only in a plan.
    Number,
    Title,
    /// The title if no column has a better claim.
    Description,
    Status,
    Priority,
    Needs,
    Labels,
    Owner,
    Parent,
    Criteria,
    Other,
}

const HEADERS: [(Column, &str); 11] = [
    (Column::Id, "id task-id story-id item-id key ref"),
    (Column::Number, "no nr num number order"),
    (
        Column::Title,
        "task tasks title task-name task-title item work work-item feature story ticket issue \
         action",
    ),
    (
        Column::Description,
        "description task-description what summary name deliverable",
    ),
    (Column::Status, "status state progress done"),
    (Column::Priority, "priority prio pri"),
    (
        Column::Needs,
        "depends-on depends dependencies dependency deps blocked-by needs after requires \
         prerequisites prereqs predecessors",
    ),
    (
        Column::Labels,
        "area areas label labels tag tags component category type",
    ),
    (Column::Owner, "owner agent assignee assigned-to who"),
    (Column::Parent, "parent part-of"),
    (
        Column::Criteria,
        "acceptance-criteria acceptance criteria done-when definition-of-done",
    ),
];
/// What a cell says when it has nothing to say.
const BLANKS: &str = "none n-a na nil nothing tbd";

/// The tables of one file.
#[derive(Default)]
pub struct Tables {
    /// The title of each id so far.
    titles: HashMap<String, String>,
}

impl Tables {
    /// For each row but the header: its entry out of `blanks` filled in, if it is a task.
    /// `listed_as` is the state that the heading above gives.
    pub fn read(
        &mut self,
        rows: &[Row<'_>],
        blanks: Vec<Entry>,
        heading: &str,
        listed_as: Option<TaskState>,
    ) -> Vec<Option<Entry>> {
        let Some((header, rows)) = rows.split_first() else {
            return Vec::new();
        };
        let Some(layout) = Layout::of(header, rows, listed_as) else {
            return Vec::new();
        };
        let mut entries: Vec<_> = rows
            .iter()
            .zip(blanks)
            .map(|(row, blank)| layout.read(row, blank))
            .collect();

        // A later table may list the same tasks again, or begin to count anew.
        let earlier = |entry: &Entry| self.titles.get(entry.key.as_ref()?);
        for entry in &mut entries {
            entry.take_if(|entry| earlier(entry) == Some(&entry.title));
        }
        let counts_anew = entries
            .iter()
            .flatten()
            .any(|entry| earlier(entry).is_some());
        for entry in entries.iter_mut().flatten() {
            let Some(key) = &mut entry.key else { continue };
            if counts_anew {
                *key = format!("{}/{key}", slug(heading));
            }
            self.titles.insert(key.clone(), entry.title.clone());
        }
        entries
    }
}

struct Layout<'a> {
    columns: Vec<(Column, &'a str)>,
    /// The state of a row that does not say. Without it, such a row is no task.
    usual_state: Option<TaskState>,
}

impl<'a> Layout<'a> {
    /// Nothing if it is not clearly a table of tasks.
    fn of(header: &Row<'a>, rows: &[Row<'_>], listed_as: Option<TaskState>) -> Option<Self> {
        let mut columns: Vec<_> = header.cells.iter().map(|cell| column_of(cell)).collect();
        let find = |columns: &[Column], wanted| columns.iter().position(|column| *column == wanted);
        // "Task" may head the ids, with the titles under "Description".
        let holds_ids = |at: usize| {
            rows.iter()
                .all(|row| row.cells.get(at).is_none_or(|cell| is_id(cell)))
        };
        if let Some(first) = find(&columns, Column::Title).filter(|at| holds_ids(*at))
            && columns[first + 1..]
                .iter()
                .any(|later| [Column::Title, Column::Description].contains(later))
        {
            columns[first] = Column::Id;
        }
        // With both of these it is a plan, whatever it calls its ids and its titles.
        if columns.contains(&Column::Priority) && columns.contains(&Column::Needs) {
            let ids: HashSet<_> = rows.iter().filter_map(|row| row.cells.first()).collect();
            if columns[0] == Column::Other && holds_ids(0) && ids.len() == rows.len() {
                columns[0] = Column::Id;
            }
            if let [
                Column::Id | Column::Number,
                second @ (Column::Labels | Column::Other),
                rest @ ..,
            ] = &mut columns[..]
                && !rest.contains(&Column::Title)
                && !rest.contains(&Column::Description)
            {
                *second = Column::Title;
            }
        }
        let has = |wanted| columns.contains(&wanted);
        let has_ids = has(Column::Id) || has(Column::Number);
        let is_plan = if has(Column::Title) {
            has(Column::Priority) || has(Column::Needs)
        } else {
            has_ids && (has(Column::Priority) || has(Column::Needs))
        };
        let is_listed = has(Column::Title) && listed_as.is_some() && !has(Column::Status);
        let title = find(&columns, Column::Title).or(find(&columns, Column::Description))?;
        let is_mere_name = slug(header.cells[title]) == "name" && !is_plan;
        if !(is_plan || is_listed || has(Column::Status)) || is_mere_name {
            return None;
        }

        let id = find(&columns, Column::Id).or(find(&columns, Column::Number).filter(|_| is_plan));
        for (at, column) in columns.iter_mut().enumerate() {
            *column = match *column {
                _ if at == title => Column::Title,
                _ if Some(at) == id => Column::Id,
                Column::Title | Column::Id => Column::Other,
                column => column,
            };
        }
        Some(Self {
            columns: columns
                .into_iter()
                .zip(header.cells.iter().copied())
                .collect(),
            usual_state: (is_plan || is_listed).then(|| listed_as.unwrap_or(TaskState::Pending)),
        })
    }

    fn read(&self, row: &Row<'_>, mut entry: Entry) -> Option<Entry> {
        if is_caption_or_sum(row) {
            return None;
        }
        for ((column, header), cell) in self.columns.iter().zip(&row.cells) {
            let source = cell.replace("\\|", "|").replace("<br>", "\n");
            let text = title::without_bold(&source);
            let is_blank =
                !text.contains(|c: char| !c.is_ascii_punctuation() && !"–— ".contains(c));
            if is_blank || is_among(BLANKS, &slug(&text)) {
                continue;
            }
            let is_understood = match column {
                Column::Title => {
                    entry.former_title = Some((*cell).to_owned());
                    read_title(&mut entry, &source);
                    true
                }
                column => read_cell(&mut entry, *column, &text),
            };
            if !is_understood {
                entry.add_named_text(&title::without_bold(header), &text);
            }
        }
        entry.add_text(row.overflow);
        entry.state = Some(entry.state.or(self.usual_state)?);
        entry.title.contains(char::is_alphanumeric).then_some(entry)
    }
}

fn column_of(header: &str) -> Column {
    let name = slug(header.split('(').next().unwrap_or_default());
    let known = HEADERS.iter().find(|(_, names)| is_among(names, &name));
    match known {
        _ if header.contains('#') && ["", "task"].contains(&name.as_str()) => Column::Number,
        Some((column, _)) => *column,
        None => Column::Other,
    }
}

/// Such as `| **Phase 2** | | |` or `| Total | | 12 days |`.
fn is_caption_or_sum(row: &Row<'_>) -> bool {
    match Vec::from_iter(row.cells.iter().filter(|cell| !cell.is_empty()))[..] {
        [only] if only.starts_with("**") && only.ends_with("**") => true,
        [first, ..] => is_among("total totals subtotal", &slug(first)),
        [] => false,
    }
}

fn is_id(cell: &str) -> bool {
    !cell.contains(' ') && cell.contains(|c: char| c.is_ascii_digit())
}

fn read_title(entry: &mut Entry, text: &str) {
    let struck = text
        .strip_prefix("~~")
        .and_then(|rest| rest.strip_suffix("~~"));
    if struck.is_some() {
        entry.state.get_or_insert(TaskState::Completed);
    }
    let (headline, more) = title::split(&struck.unwrap_or(text).replace('\n', " "));
    entry.title = headline;
    entry.add_text(&more);
}

/// Returns whether a field of the entry holds all that the cell says.
fn read_cell(entry: &mut Entry, column: Column, text: &str) -> bool {
    let plain = text.replace('`', "");
    match column {
        Column::Id => {
            let id = plain.trim_matches(['#', '.', '~']);
            if id.contains(char::is_alphanumeric) {
                entry.set_id(id);
            }
        }
        Column::Status => {
            let checkbox = title::after_checkbox(&plain)
                .map(|(mark, _)| if mark == 'x' { "done" } else { "open" });
            return status::set_status(entry, checkbox.unwrap_or(&plain))
                && plain.split_whitespace().count() <= 3
                && !plain.contains('%')
                && slug(&plain) != "blocked";
        }
        Column::Priority => {
            entry.priority = status::priority(text);
            return entry.priority.is_some();
        }
        Column::Needs => {
            entry.needs.push(plain);
            return !text.contains('(');
        }
        Column::Labels => entry.add_labels(&plain.replace([';', '\n'], ",")),
        Column::Owner => text.split(',').for_each(|name| entry.add_assignee(name)),
        Column::Parent => entry.parent = Some(plain),
        Column::Criteria => entry
            .criteria
            .extend(text.lines().map(|line| line.trim().to_owned())),
        Column::Description => entry.add_text(text),
        Column::Number => {}
        Column::Title | Column::Other => return false,
    }
    true
}
