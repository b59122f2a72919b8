//! Tasks in a list or a tree.

use serde::Serialize;

use crate::front::screen::{Span, Tone};
use crate::model::text::listed;
use crate::model::{
    Alias, Brief, Label, Name, Priority, Progress, TaskId, TaskState, Timestamp, Title, Tree, Wait,
};
use crate::ops::tasks::list::ChildProgress;

/// Deeper tasks are drawn no further to the right.
const DEEPEST: usize = 12;

/// A task in a list.
#[derive(Serialize)]
pub struct Row<'a> {
    id: TaskId,
    alias: Option<&'a Alias>,
    title: &'a Title,
    state: TaskState,
    owner: Option<&'a Name>,
    harness: Option<&'a Name>,
    priority: Priority,
    progress: Progress,
    blocked: bool,
    waits_for_parent: bool,
    #[serde(skip)]
    wait: Option<Wait>,
    labels: &'a [Label],
    parent: Option<TaskId>,
    needs: &'a [TaskId],
    until: Option<Timestamp>,
    child_progress: Option<Progress>,
}

impl<'a> Row<'a> {
    pub fn new(task: &'a Brief, wait: Option<Wait>) -> Self {
        let Brief {
            id,
            ref title,
            state,
            priority,
            steps,
            ..
        } = *task;
        let alias = task.alias.as_ref();
        let owner = task.owner.as_ref().map(|owner| &owner.name);
        let harness = task.harness.as_ref();
        Self {
            id,
            alias,
            title,
            state,
            owner,
            harness,
            priority,
            progress: steps,
            blocked: wait == Some(Wait::Blocked),
            waits_for_parent: wait == Some(Wait::ForParent),
            wait,
            labels: &task.labels,
            parent: task.parent,
            needs: &task.needs,
            until: task.wakes,
            child_progress: None,
        }
    }

    pub fn with_children(self, progress: &ChildProgress) -> Self {
        Self {
            child_progress: progress.of(self.id),
            ..self
        }
    }

    /// The title, and then what is said of the task in a few words.
    pub fn caption(&self) -> String {
        let mut caption = self.title.to_string();
        if let Some(progress) = self.child_progress {
            caption += &format!("  ({progress} children)");
        }
        if let Some(until) = self.until {
            caption += &format!("  (until {})", until.date());
        }
        if !self.labels.is_empty() {
            caption += &format!("  [{}]", listed(self.labels));
        }
        caption
    }

    pub fn cells(&self) -> Vec<Span> {
        self.cells_behind("")
    }

    /// With the branches of a tree before the title.
    pub fn cells_behind(&self, branches: &str) -> Vec<Span> {
        vec![
            Tone::Id.of(self.id),
            Tone::Faint.maybe(self.alias),
            standing(self.state, self.wait),
            Tone::Faint.maybe(
                (self.priority != Priority::default()).then(|| format!("P{}", self.priority.0)),
            ),
            Tone::Name.maybe(self.owner),
            Tone::Plain.maybe((self.progress.total > 0).then_some(self.progress)),
            Tone::Plain.of(format_args!("{branches}{}", self.caption())),
        ]
    }
}

/// What an open task waits for says more than its state.
pub fn standing(stored: TaskState, wait: Option<Wait>) -> Span {
    match wait {
        Some(Wait::Blocked) if stored.is_open() => Tone::Bad.of("blocked"),
        Some(Wait::ForParent) if stored.is_open() => Tone::Faint.of("waiting"),
        _ => state(stored),
    }
}

pub fn state(state: TaskState) -> Span {
    match state {
        TaskState::Pending => Tone::Plain,
        TaskState::InProgress | TaskState::Testing => Tone::Busy,
        TaskState::Completed => Tone::Good,
        TaskState::Deferred => Tone::Faint,
    }
    .of(state)
}

/// The positions of the rows in the order of their tree, each with the branches to draw before its
/// title.
pub fn as_tree(rows: &[Row<'_>]) -> Vec<(usize, String)> {
    let tree = Tree::new(rows.iter().map(|row| (row.id, row.parent)));
    let mut trunks = Vec::new();
    let mut drawn = Vec::new();
    for node in tree.nodes() {
        let mut branches = String::new();
        if node.depth > 0 {
            trunks.truncate(node.depth.min(DEEPEST) - 1);
            let (branch, trunk) = if node.is_last_child {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            branches = trunks.concat() + branch;
            trunks.push(trunk);
        }
        drawn.push((node.position, branches));
    }
    drawn
}
