//! One record of any kind, with what is known around it.

use crate::engine::lookup::{self, Found};
use crate::engine::{Answer, Context, RecordName};
use crate::error::Result;
use crate::model::{Handoff, Message, Snapshot, TaskState};
use crate::ops::exchange::conflicts::ConflictDetails;
use crate::ops::handoffs::drift::{self, Drift};
use crate::ops::tasks::details::TaskDetails;

pub enum Shown {
    /// `queued` says that a change to it waits in an outbox.
    Task {
        task: Box<TaskDetails>,
        queued: bool,
    },
    Handoff {
        handoff: Box<Handoff>,
        drift: Drift,
        /// The work that came back with it.
        returned: Option<Box<Snapshot>>,
    },
    Message(Box<Message>),
    Conflict(Box<ConflictDetails>),
}

pub fn show(cx: &Context, name: &RecordName) -> Result<Answer<Shown>> {
    let view = cx.read()?;
    let ledger = &view.ledger;
    let shown = match lookup::anything(ledger, name)? {
        Found::Task(task) => Shown::Task {
            queued: view
                .queued
                .iter()
                .any(|event| event.action.task() == Some(task.id)),
            task: Box::new(TaskDetails::of(ledger, *task, cx.now())?),
        },
        Found::Handoff(handoff) => {
            let task = ledger.find_all(handoff.task)?.pop();
            let returned = task
                .as_ref()
                .filter(|task| task.state != TaskState::Completed)
                .and_then(|task| handoff.returned_work(&task.snapshots));
            Shown::Handoff {
                drift: drift::drift(cx, ledger, &handoff)?,
                returned: returned.cloned().map(Box::new),
                handoff,
            }
        }
        Found::Message(message) => Shown::Message(message),
        Found::Conflict(conflict) => {
            Shown::Conflict(Box::new(ConflictDetails::of(ledger, *conflict)?))
        }
    };
    Ok(view.answer(shown))
}
