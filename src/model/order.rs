//! The user's answer to "what comes first?".

use macro_rules_attribute::apply;

use super::{TaskId, Unknown};

#[apply(stored)]
#[derive(Default)]
pub struct Order {
    pub first: Vec<TaskId>,
    /// To be left with their owners.
    pub leave: Vec<TaskId>,
    /// The other unfinished work at the time of the answer, which is not asked about again.
    pub settled: Vec<TaskId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Order {
    /// Every task that the user has ruled on.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        self.first
            .iter()
            .chain(&self.leave)
            .chain(&self.settled)
            .copied()
    }
}
