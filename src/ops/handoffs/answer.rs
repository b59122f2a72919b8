//! Accepting, rejecting, completing and withdrawing a handoff.

use super::compose::{LocalWork, MessageInput};
use super::drift::{self, Drift};
use super::lint;
use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, lookup};
use crate::error::{Error, Result};
use crate::model::{Action, Handoff, HandoffId, HandoffState, Name, Snapshot, Text};
use crate::ops::evidence::prerequisites;
use crate::ops::tasks::details::TaskDetails;
use crate::ops::workspace::capture::Work;
use crate::ops::workspace::checkout::{Arrival, Checkout};
use crate::ops::workspace::snapshot;
use crate::ops::workspace::source::Subject;
use crate::warning::Warning;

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
    pub arrival: Option<Arrival>,
}

pub fn accept(cx: &Context, request: &AcceptHandoff) -> Result<Written<Accepted>> {
    let mut checkout = Checkout::new(cx, request.checkout)?;
    let saved = cx.write(Reach::Shared, &(&request.handoff, "accept"), |tx| {
        let handoff = received(tx, &request.handoff, is_unanswered)?;
        // A task that the handoff makes has the same id wherever it is accepted.
        let task = handoff.task.or(Some(handoff.id.cast()));
        tx.emit(Action::Accept {
            handoff: handoff.id,
            task,
            place: cx.place(),
        })?;
        drift::note_acceptance(tx, &handoff);
        let task = tx.ledger.find_all(task)?.pop();
        checkout.prepare(tx, Subject::handoff(&handoff, task.as_ref()))?;
        Ok(handoff.id)
    })?;
    let ledger = &saved.ledger;
    let handoff = ledger.require(&saved.value)?;
    let task = ledger.find_all(handoff.task)?.pop();
    let drift = drift::drift(cx, ledger, &handoff)?;
    let arrival = checkout.finish(&saved, Subject::handoff(&handoff, task.as_ref()))?;
    if let Some(task) = task
        .as_ref()
        .filter(|task| task.holder() == Some(&saved.actor))
    {
        prerequisites::warn_of_missing(cx, ledger, task);
    }
    let task = task
        .map(|task| TaskDetails::of(ledger, task, cx.now()))
        .transpose()?;
    Ok(saved.outcome(Accepted {
        handoff,
        task,
        drift,
        arrival,
    }))
}

/// A handoff that has been rejected or completed.
pub struct Answered {
    pub handoff: Handoff,
    /// The work that went back with it.
    pub returned: Option<Snapshot>,
}

impl Answered {
    fn read(saved: &Saved<'_, HandoffId>) -> Result<Written<Self>> {
        let handoff = saved.ledger.require(&saved.value)?;
        let task = saved.ledger.find_all(handoff.task)?.pop();
        let returned = task.and_then(|task| handoff.returned_work(&task.snapshots).cloned());
        Ok(saved.outcome(Self { handoff, returned }))
    }
}

/// Gives the receiver's work to the handoff's task, with which it goes back.
fn send_back(tx: &mut Transaction<'_>, handoff: &Handoff, work: Option<&Work>) -> Result<()> {
    match (work, handoff.task) {
        (Some(work), Some(task)) => work.attach(tx, task),
        (Some(_), None) => Err(Error::NoTaskForWork(handoff.id)),
        (None, _) => {
            if handoff.moves
                && handoff.accepted.is_some()
                && let Some(own) = tx.cx.repo.current_branch()
                && lint::is_unpushed(&tx.cx.repo, &own)
                && tx.cx.repo.head() != handoff.git.commit
            {
                tx.cx.warn(Warning::UnpushedAnswer(own));
            }
            Ok(())
        }
    }
}

/// Release 0.1.0 had no `--wip` on an answer, and its keys still have to be recognised.
fn verb(plain: &str, wip: bool) -> String {
    format!("{plain}{}", if wip { " with work" } else { "" })
}

pub struct RejectHandoff {
    pub handoff: RecordName,
    pub reason: Text,
    /// Send this worktree's uncommitted and unpushed work back.
    pub wip: bool,
}

pub fn reject(cx: &Context, request: &RejectHandoff) -> Result<Written<Answered>> {
    let RejectHandoff {
        handoff: name,
        reason,
        wip,
    } = request;
    reason.check_filled("reason")?;
    let work = snapshot::capture_if(cx, *wip, None)?;
    let fingerprint = (name, (verb("reject", *wip), reason));
    Answered::read(&cx.write(Reach::Shared, &fingerprint, |tx| {
        let handoff = received(tx, name, is_unanswered)?;
        tx.emit(Action::Reject {
            handoff: handoff.id,
            task: handoff.task,
            place: cx.place(),
            reason: reason.clone(),
        })?;
        send_back(tx, &handoff, work.as_ref())?;
        Ok(handoff.id)
    })?)
}

pub fn withdraw(cx: &Context, name: &RecordName) -> Result<Written<Handoff>> {
    let saved = cx.write(Reach::Shared, &(name, "withdraw"), |tx| {
        let Handoff { id, task, .. } = lookup::handoff(&tx.ledger, name, |handoff| {
            let is_mine = handoff.from == tx.actor;
            u8::from(is_mine) + u8::from(is_mine && (is_unanswered(handoff) || !handoff.moves))
        })?;
        tx.emit(Action::Withdraw { handoff: id, task })?;
        Ok(id)
    })?;
    Ok(saved.outcome(saved.ledger.require(&saved.value)?))
}

pub struct CompleteHandoff {
    pub handoff: RecordName,
    /// Who gets the answer, and the task if it had moved. By default the sender.
    pub to: Option<Name>,
    pub input: MessageInput,
    /// Send this worktree's uncommitted and unpushed work back.
    pub wip: bool,
}

pub fn complete(cx: &Context, request: &CompleteHandoff) -> Result<Written<Answered>> {
    let CompleteHandoff {
        handoff: name,
        to,
        input,
        wip,
    } = request;
    let work = snapshot::capture_if(cx, *wip, input.text.as_deref())?;
    let mut warnings = Vec::new();
    let fingerprint = (name, (verb("complete", *wip), to, input));
    let saved = cx.write(Reach::Shared, &fingerprint, |tx| {
        // A request is answered while the work on the task goes on.
        let handoff = received(tx, name, |handoff| !handoff.moves)?;
        let mut message = input.read(cx, &tx.ledger, Some("completion"))?;
        message.check(cx, input, LocalWork::carried_if(*wip))?;
        warnings = message.warnings;
        let to = to.as_ref().map(|name| tx.actor_named(name)).transpose()?;
        tx.emit(Action::Complete {
            handoff: handoff.id,
            task: handoff.task,
            place: cx.place(),
            to,
            answer: message.draft.fields,
        })?;
        send_back(tx, &handoff, work.as_ref())?;
        Ok(handoff.id)
    })?;
    cx.warn_all(warnings);
    Answered::read(&saved)
}
