//! A sprint: tasks that are merged into one branch, and reported on together.

use macro_rules_attribute::apply;

use super::{Branch, Effort, Name, TaskId, Text, Timestamp, Unknown};

#[apply(stored)]
pub struct Sprint {
    pub name: Name,
    /// The integration branch, which every task's branch starts from and is merged into.
    pub branch: Branch,
    /// The branch, or any other revision, that it starts from.
    pub base: String,
    pub opened: Timestamp,
    pub closed: Option<Timestamp>,
    pub tasks: Vec<TaskId>,
    pub retrospective: Option<Text>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Sprint {
    pub fn includes(&self, effort: &Effort) -> bool {
        effort.label.sprint.as_ref() == Some(&self.name)
            || effort
                .label
                .task
                .is_some_and(|task| self.tasks.contains(&task))
    }
}
