//! Accepting, rejecting, completing and withdrawing a handoff.

use super::compose::{LocalWork, MessageInput};
use super::drift::{self, Drift};
use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, lookup};
use crate::error::Result;
use crate::model::{Action, Handoff, HandoffId, HandoffState, Name, Text};
use crate::ops::tasks::details::TaskDetails;
use crate::ops::workspace::checkout::{self, Checkout};

/// The handoff that its receiver means. Of a task's, one that is still `awaited` comes first.
fn received(
    tx: &Transaction<'_>,
    name: &RecordName,
    awaited: fn(&Handoff) -> bool,
) -> Result<Handoff> {
    lookup::handoff(&tx.ledger, name, |handoff| {
        let is_mine = handoff.to.is_none() || handoff.is_to(&tx.actor);
        u8::from(is_mine) + u8::from(is_mine && awaited(handoff))
    })
}

fn is_unanswered(handoff: &Handoff) -> bool {
    handoff.state == HandoffState::Sent
}

fn changed(saved: &Saved<'_, HandoffId>) -> Result<Written<Handoff>> {
    Ok(saved.outcome(saved.ledger.require(&saved.value)?))
}

pub struct AcceptHandoff {
    /// A handoff, or a task that has one open.
    pub handoff: RecordName,
    /// Also put this worktree where the sender's work stands.
    pub checkout: bool,
}

pub struct Accepted {
    pub handoff: Handoff,
    pub task: Option<TaskDetails>,
    pub drift: Drift,
    pub checkout: Option<Checkout>,
}

pub fn accept(cx: &Context, request: &AcceptHandoff) -> Result<Written<Accepted>> {
    if request.checkout {
        checkout::check_clean(cx)?;
    }
    let saved = cx.write(Reach::Shared, &(&request.handoff, "accept"), |tx| {
        let handoff = received(tx, &request.handoff, is_unanswered)?;
        // A task that the handoff makes has the same id wherever it is accepted.
        let task = handoff.task.or(Some(handoff.id.cast()));
        tx.emit(Action::Accept {
            handoff: handoff.id,
            task,
            place: cx.place(),
        })?;
        Ok(handoff.id)
    })?;
    let ledger = &saved.ledger;
    let handoff = ledger.require(&saved.value)?;
    let task = ledger.find_all(handoff.task)?.pop();
    let drift = drift::drift(cx, ledger, &handoff)?;
    let mut checkout = None;
    if request.checkout {
        checkout = saved.then(|| checkout::check_out(cx, task.as_ref(), Some(&handoff)))?;
    }
    let task = task.map(|task| TaskDetails::of(ledger, task)).transpose()?;
    Ok(saved.outcome(Accepted {
        handoff,
        task,
        drift,
        checkout,
    }))
}

pub struct RejectHandoff {
    pub handoff: RecordName,
    pub reason: Text,
}

pub fn reject(
    cx: &Context,
    RejectHandoff {
        handoff: name,
        reason,
    }: &RejectHandoff,
) -> Result<Written<Handoff>> {
    reason.check_filled("reason")?;
    changed(&cx.write(Reach::Shared, &(name, ("reject", reason)), |tx| {
        let Handoff { id, task, .. } = received(tx, name, is_unanswered)?;
        tx.emit(Action::Reject {
            handoff: id,
            task,
            place: cx.place(),
            reason: reason.clone(),
        })?;
        Ok(id)
    })?)
}

pub fn withdraw(cx: &Context, name: &RecordName) -> Result<Written<Handoff>> {
    changed(&cx.write(Reach::Shared, &(name, "withdraw"), |tx| {
        let Handoff { id, task, .. } = lookup::handoff(&tx.ledger, name, |handoff| {
            let is_mine = handoff.from == tx.actor;
            u8::from(is_mine) + u8::from(is_mine && (is_unanswered(handoff) || !handoff.moves))
        })?;
        tx.emit(Action::Withdraw { handoff: id, task })?;
        Ok(id)
    })?)
}

pub struct CompleteHandoff {
    pub handoff: RecordName,
    /// Who gets the answer, and the task if it had moved. By default the sender.
    pub to: Option<Name>,
    pub input: MessageInput,
}

pub fn complete(cx: &Context, request: &CompleteHandoff) -> Result<Written<Handoff>> {
    let CompleteHandoff {
        handoff: name,
        to,
        input,
    } = request;
    let mut warnings = Vec::new();
    let saved = cx.write(Reach::Shared, &(name, ("complete", to, input)), |tx| {
        // A request is answered while the work on the task goes on.
        let Handoff { id, task, .. } = received(tx, name, |handoff| !handoff.moves)?;
        let mut message = input.read(cx, &tx.ledger, Some("completion"))?;
        message.check(cx, input, LocalWork::LeftBehind)?;
        warnings = message.warnings;
        let to = to.as_ref().map(|name| tx.actor_named(name)).transpose()?;
        tx.emit(Action::Complete {
            handoff: id,
            task,
            place: cx.place(),
            to,
            answer: message.draft.fields,
        })?;
        Ok(id)
    })?;
    cx.warn_all(warnings);
    changed(&saved)
}
