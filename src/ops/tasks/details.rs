//! A task with what other records say about it, which is what most operations return.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written};
use crate::error::Result;
use crate::model::{Action, Brief, Task, TaskId, TaskState};
use crate::store::Ledger;

pub struct TaskDetails {
    pub task: Task,
    /// It waits for another task or for an answer.
    pub blocked: bool,
    /// The states of the tasks that it needs, and of its parent.
    pub related: BTreeMap<TaskId, TaskState>,
}

impl TaskDetails {
    /// Reads only the records that the task names, and not the whole backlog.
    pub fn of(ledger: &Ledger<'_>, mut task: Task) -> Result<Self> {
        // A purge by release 0.1 could leave a task waiting for a handoff that is gone.
        for handoff in &mut task.handoffs {
            handoff.open = handoff.open && ledger.contains(&handoff.id)?;
        }
        let others = ledger.find_all(task.needs.iter().chain(&task.parent).copied())?;
        let related: BTreeMap<_, _> = others
            .into_iter()
            .map(|other| (other.id, other.state))
            .collect();
        let is_unfinished = |need: &TaskId| {
            related
                .get(need)
                .is_some_and(|state| *state != TaskState::Completed)
        };
        Ok(Self {
            blocked: Brief::from(&task).is_blocked(is_unfinished),
            task,
            related,
        })
    }

    pub fn read(ledger: &Ledger<'_>, id: TaskId) -> Result<Self> {
        Self::of(ledger, ledger.require(&id)?)
    }

    pub fn read_all(ledger: &Ledger<'_>, ids: &[TaskId]) -> Result<Vec<Self>> {
        ids.iter().map(|id| Self::read(ledger, *id)).collect()
    }
}

/// The outcome of a write to one task.
pub fn changed(saved: &Saved<'_, TaskId>) -> Result<Written<TaskDetails>> {
    Ok(saved.outcome(TaskDetails::read(&saved.ledger, saved.value)?))
}

/// Makes a write of one event to one task.
pub fn write_one<'r>(
    cx: &'r Context,
    reach: Reach,
    name: &RecordName,
    fingerprint: &impl Serialize,
    action: impl Fn(&Transaction<'r>, &Task) -> Result<Action>,
) -> Result<Saved<'r, TaskId>> {
    cx.write(reach, &(name, fingerprint), |tx| {
        let task = tx.task(name)?;
        tx.emit(action(tx, &task)?)?;
        Ok(task.id)
    })
}
