//! One record of any kind, with what is known around it.

use crate::engine::lookup::{self, Found};
use crate::engine::{Answer, Context, RecordName};
use crate::error::Result;
use crate::model::{Handoff, Message};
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
            task: Box::new(TaskDetails::of(ledger, *task)?),
        },
        Found::Handoff(handoff) => Shown::Handoff {
            drift: drift::drift(cx, ledger, &handoff)?,
            handoff,
        },
        Found::Message(message) => Shown::Message(message),
        Found::Conflict(conflict) => {
            Shown::Conflict(Box::new(ConflictDetails::of(ledger, *conflict)?))
        }
    };
    Ok(view.answer(shown))
}
