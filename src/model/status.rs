//! The small values that say how a task stands.

words! {
    TaskState("state") {
        Pending = "pending",
        InProgress = "in_progress",
        Testing = "testing",
        Completed = "completed",
        Deferred = "deferred",
    }
}

impl TaskState {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Completed | Self::Deferred)
    }
}

/// Lower is more urgent.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Priority(pub u16);

impl Default for Priority {
    fn default() -> Self {
        Self(2)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl Progress {
    /// The state of an open task that nobody holds, if this is the progress of its steps.
    pub(super) fn state_without_owner(self) -> TaskState {
        if self.done > 0 {
            TaskState::InProgress
        } else {
            TaskState::Pending
        }
    }
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.done, self.total)
    }
}

words! {
    /// The fields in which one edit would silently erase another.
    Prose("field") {
        Title = "title",
        Body = "body",
        Summary = "summary",
        NextAction = "next_action",
    }
}
