//! When a task last had news for the user. It is derived, and cached.

use serde::{Deserialize, Serialize};

use super::{Task, TaskId, TaskState, Timestamp};

#[derive(Serialize, Deserialize)]
pub struct Milestones {
    pub id: TaskId,
    pub finished: Option<Timestamp>,
    pub decided: Option<Timestamp>,
}

impl From<&Task> for Milestones {
    fn from(task: &Task) -> Self {
        // A file that does not say when a task was completed gives it the time that it was added.
        let is_undated =
            task.imported.is_some() && task.proof.is_none() && task.closed == Some(task.created);
        let is_finished = task.state == TaskState::Completed && !is_undated;
        let decisions = task.notes.iter().filter(|note| note.decision);
        Self {
            id: task.id,
            finished: if is_finished { task.closed } else { None },
            decided: decisions.map(|note| note.at).max(),
        }
    }
}
