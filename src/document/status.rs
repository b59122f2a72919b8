//! The ways in which people say how far a task is: in a heading, in a table's cell, in a tracker's
//! field, or with a mark on an item. And the ways in which they say how urgent it is.

use super::entry::Entry;
use crate::model::text::{is_among, slug};
use crate::model::{Priority, TaskState};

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
/// What else a tracker or a column of states says. None of these would mean that in a heading.
const STATUSES: [(TaskState, &str); 5] = [
    (TaskState::Pending, "new ready queued waiting"),
    (TaskState::InProgress, "active hooked"),
    (TaskState::Testing, "review testing qa"),
    (TaskState::Completed, "closed resolved fixed implemented"),
    (
        TaskState::Deferred,
        "deferred on-hold paused postponed later someday draft pinned",
    ),
];
const ABANDONED: &str = "cancelled canceled wont-do wont-fix wontfix not-planned rejected \
    duplicate obsolete dropped abandoned skipped";
/// From the most urgent.
const PRIORITIES: [&str; 5] = [
    "critical urgent highest blocker",
    "high hi must major",
    "medium med mid normal should",
    "low could minor nice",
    "lowest trivial backlog",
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

/// Sets the state that a tracker's field or a table's cell gives. Returns whether that is known.
pub fn set_status(entry: &mut Entry, status: &str) -> bool {
    let word = slug(status);
    if is_among(ABANDONED, &word) {
        entry.state = Some(TaskState::Completed);
        entry.superseded = Some(status.trim().to_owned());
        return true;
    }
    let other = STATUSES.iter().find(|(_, words)| is_among(words, &word));
    entry.state = other.map(|(state, _)| *state).or_else(|| of_cell(status));
    entry.state.is_some()
}

/// The priority in `High`, `P1`, `1` or `🔴 Must have`.
pub fn priority(text: &str) -> Option<Priority> {
    let words = slug(text);
    let word = words.split('-').find(|word| *word != "priority")?;
    let level = match PRIORITIES.iter().position(|words| is_among(words, word)) {
        Some(level) => u16::try_from(level).ok()?,
        None => word.trim_start_matches('p').parse().ok()?,
    };
    Some(Priority(level))
}

fn of_cell(cell: &str) -> Option<TaskState> {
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
    /// The mark is a word before a colon, as in `Blocked: on legal`.
    pub is_category: bool,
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
            is_category: false,
        });
    }
    let is_mark = |c: char| of_sign(c).is_some() || c == '\u{fe0f}' || c == ' ';
    let title = line.trim_matches(is_mark);
    let by_sign = line.replace(title, "").chars().find_map(of_sign);
    let (state, title) = match by_sign {
        Some(state) => (state, title),
        None => marked_by_word(line)?,
    };
    Some(Marked {
        state,
        title,
        remark: "",
        is_category: by_sign.is_none() && line.ends_with(title),
    })
}

/// The state and the title in `DONE: Title`, `Title (done)` or `Title - done`.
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
    if let Some((title, mark)) = line
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('))
    {
        return Some((of_mark(mark)?, title.trim_end()));
    }
    let ends = [" — ", " – ", " - ", " [", " **"].map(|joint| line.rsplit_once(joint));
    let is_done = |(_, mark): &(&str, &str)| is_among("done completed", &slug(mark));
    let (title, _) = ends.into_iter().flatten().find(is_done)?;
    Some((TaskState::Completed, title.trim_end()))
}
