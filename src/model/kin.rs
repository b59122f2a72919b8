//! Which tasks point at a task. A record names only its own parent and what it needs.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Task, TaskId, TaskState};

/// The tasks that one task points at. It is derived, and cached.
#[derive(Serialize, Deserialize)]
pub struct Kin {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    /// A completed task waits for none.
    pub needs: Vec<TaskId>,
}

impl From<&Task> for Kin {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            parent: task.parent,
            needs: if task.state == TaskState::Completed {
                Vec::new()
            } else {
                task.needs.clone()
            },
        }
    }
}

/// For each task, those that have pointed at it. Nothing is ever taken out, so whoever asks has to
/// check each against its record.
#[derive(Default)]
pub struct Referrers(HashMap<TaskId, Vec<TaskId>>);

impl Referrers {
    pub fn add(&mut self, kin: &Kin) {
        for target in kin.needs.iter().chain(&kin.parent) {
            self.0.entry(*target).or_default().push(kin.id);
        }
    }

    pub fn of(&self, id: TaskId) -> BTreeSet<TaskId> {
        self.0.get(&id).into_iter().flatten().copied().collect()
    }
}

impl<'a> Extend<&'a Task> for Referrers {
    fn extend<T: IntoIterator<Item = &'a Task>>(&mut self, tasks: T) {
        for task in tasks {
            self.add(&task.into());
        }
    }
}
