//! The ways in which people say how far a task is: in a heading, in a table's cell, or with a mark
//! on an item.

use crate::model::TaskState;
use crate::model::text::slug;

const PENDING: &[&str] = &[
    "todo",
    "todos",
    "to-do",
    "next",
    "next-steps",
    "next-step",
    "next-actions",
    "next-up",
    "up-next",
    "action",
    "backlog",
    "pending",
    "planned",
    "open",
    "remaining",
    "outstanding",
    "left",
    "left-to-do",
    "blocked",
    "not-started",
    "not-done",
    "incomplete",
    "unfinished",
    "needs-to-be-done",
];
const IN_PROGRESS: &[&str] = &[
    "in-progress",
    "doing",
    "wip",
    "in-review",
    "ongoing",
    "started",
    "partial",
];
const COMPLETED: &[&str] = &[
    "done",
    "complete",
    "completed",
    "finished",
    "merged",
    "shipped",
];
/// Words that a heading has around those that tell, as in "What's left" or "Work done this
/// session".
const FILLER: &[&str] = &[
    "what",
    "whats",
    "is",
    "was",
    "has",
    "been",
    "the",
    "this",
    "task",
    "tasks",
    "item",
    "items",
    "work",
    "list",
    "session",
    "today",
    "so",
    "far",
    "still",
    "yet",
    "already",
    "recently",
    "currently",
    "immediate",
];
const SIGNS: [(TaskState, &[char]); 3] = [
    (TaskState::Completed, &['✅', '✔', '✓', '☑']),
    (TaskState::InProgress, &['🚧', '🔄', '🟡']),
    (TaskState::Pending, &['⬜', '☐', '⏳', '❌']),
];

/// The state that a heading or a label gives the list below it.
pub fn of_heading(heading: &str) -> Option<TaskState> {
    let lead = slug(
        heading
            .split(['(', ':', ',', '—', '–'])
            .next()?
            .split(" - ")
            .next()?,
    );
    let words = lead
        .split('-')
        .take_while(|word| *word != "for")
        .skip_while(|word| word.parse::<u8>().is_ok());
    let words = words
        .filter(|word| !FILLER.contains(word))
        .collect::<Vec<_>>()
        .join("-");
    let known = [
        (TaskState::Pending, PENDING),
        (TaskState::InProgress, IN_PROGRESS),
        (TaskState::Completed, COMPLETED),
    ];
    known
        .into_iter()
        .find(|(_, names)| names.contains(&words.as_str()))
        .map(|(state, _)| state)
}

/// The state in a table's status column.
pub fn of_cell(cell: &str) -> Option<TaskState> {
    let share = cell
        .split_once('%')
        .and_then(|(share, _)| slug(share).parse::<u8>().ok());
    match share {
        Some(0) => Some(TaskState::Pending),
        Some(100) => Some(TaskState::Completed),
        Some(_) => Some(TaskState::InProgress),
        None => of_heading(cell).or_else(|| cell.chars().find_map(of_sign)),
    }
}

fn of_sign(sign: char) -> Option<TaskState> {
    SIGNS
        .iter()
        .find(|(_, signs)| signs.contains(&sign))
        .map(|(state, _)| *state)
}

/// An item whose first line says its own state: by a sign, by a word such as `DONE:`, or by being
/// struck out.
pub struct Marked<'a> {
    pub state: TaskState,
    /// Without the mark, so that it stays the same when the item is marked.
    pub title: &'a str,
    pub remark: &'a str,
}

pub fn of_item(line: &str) -> Option<Marked<'_>> {
    if let Some((title, remark)) = line
        .strip_prefix("~~")
        .and_then(|rest| rest.split_once("~~"))
    {
        return Some(Marked {
            state: TaskState::Completed,
            title,
            remark,
        });
    }
    let is_mark = |c: char| of_sign(c).is_some() || c == '\u{fe0f}' || c == ' ';
    let title = line.trim_matches(is_mark);
    let (state, title) = match line.replace(title, "").chars().find_map(of_sign) {
        Some(state) => (state, title),
        None => marked_by_word(line)?,
    };
    Some(Marked {
        state,
        title,
        remark: "",
    })
}

/// The state and the title in `DONE: Title` or `Title (done)`.
fn marked_by_word(line: &str) -> Option<(TaskState, &str)> {
    let of_mark = |mark: &str| {
        if mark.split(' ').count() <= 2 {
            of_heading(mark)
        } else {
            None
        }
    };
    if let Some((mark, title)) = line.split_once(':')
        && let Some(state) = of_mark(mark)
    {
        return Some((state, title.trim_start_matches(['*', ' ']).trim_end()));
    }
    let (title, mark) = line.strip_suffix(')')?.rsplit_once('(')?;
    Some((of_mark(mark)?, title.trim_end()))
}
