//! The part of the plan that a listing or a claim is confined to.

use std::collections::HashSet;

use super::{Brief, Label, TaskId};

#[derive(Default)]
pub struct Selection {
    /// A task has to have all of these.
    pub labels: Vec<Label>,
    /// The tasks below some parent, if only those count.
    pub within: Option<HashSet<TaskId>>,
}

impl Selection {
    pub fn has(&self, task: &Brief) -> bool {
        self.labels.iter().all(|label| task.labels.contains(label))
            && self
                .within
                .as_ref()
                .is_none_or(|within| within.contains(&task.id))
    }
}
