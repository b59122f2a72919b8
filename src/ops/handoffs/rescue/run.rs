//! The steps of a rescue, and the one write that it makes.

use std::path::PathBuf;

use super::gather::{Gathered, gather};
use super::request::{Ownership, RescueTask};
use crate::engine::{Context, Reach, Transaction, Written, fresh};
use crate::error::{Error, Result};
use crate::model::{Action, Handoff, HandoffId, Name, Refusal, Slug, Task};
use crate::ops::handoffs::send::{self, Sent};
use crate::warning::Warning;

pub struct Rescued {
    pub sent: Sent,
    /// Who has lost the task.
    pub released_from: Option<Name>,
    /// What was read. Neither path enters the rescue.
    pub transcript: Option<PathBuf>,
    pub worktree: Option<PathBuf>,
}

pub fn rescue(cx: &Context, request: &RescueTask) -> Result<Written<Rescued>> {
    // A refusal comes before the work of reading and storing, and a repeat does none of that.
    if cx.syncs(Reach::Shared)? {
        cx.fetch_first();
    }
    let rehearsed = cx.rehearse(|tx| {
        let task = tx.task(&request.task)?;
        check(tx, &task, request)?;
        Ok(task)
    })?;
    let ledger = cx.read()?.ledger;
    let gathered = rehearsed
        .map(|task| gather(cx, &ledger, task, request))
        .transpose()?;

    let id = fresh();
    let saved = cx.write(Reach::Shared, &("rescue", request), |tx| {
        let gathered = gathered.as_ref().ok_or(Refusal::KeyTaken)?;
        write(tx, id, gathered, request)
    })?;
    let (id, released_from) = saved.value.clone();
    let handoff = saved.ledger.require(&id)?;
    let fate = send::fate(cx, &saved, &handoff)?;
    let (transcript, worktree) =
        gathered.map_or((None, None), |read| (read.transcript, read.worktree));
    Ok(saved.outcome(Rescued {
        sent: Sent { handoff, fate },
        released_from,
        transcript,
        worktree,
    }))
}

fn check(tx: &Transaction<'_>, task: &Task, request: &RescueTask) -> Result<()> {
    task.check_open()?;
    if let Some(to) = &request.to
        && task.holder() != Some(&tx.actor_named(to)?)
    {
        task.check_outside_flow()?;
    }
    match release(task, request) {
        Some(release) => tx.check_takeover(release),
        None => Ok(()),
    }
}

/// A workflow's roles belong to names, so its task stays with the name that has it.
fn release(task: &Task, request: &RescueTask) -> Option<Action> {
    let is_taken = request.ownership == Ownership::Released
        && task.owner.is_some()
        && task.running_flow().is_none();
    is_taken.then_some(Action::Release { task: task.id })
}

fn write(
    tx: &mut Transaction<'_>,
    id: HandoffId,
    gathered: &Gathered,
    request: &RescueTask,
) -> Result<(HandoffId, Option<Name>)> {
    let task = tx.ledger.require(&gathered.task.id)?;
    // What was gathered is the work of one owner.
    if task.holder() != gathered.task.holder() {
        return Err(Error::ChangedHands(task.id));
    }
    check(tx, &task, request)?;
    if let (Some(same), Ownership::Kept) = (gathered.same_as, request.ownership) {
        return Ok((same, None));
    }
    let mut released_from = None;
    let mut cause = None;
    if let Some(release) = release(&task, request) {
        tx.emit_takeover(release)?;
        cause = tx.last_event().map(|event| event.id);
        released_from = task.holder().map(|owner| owner.name.clone());
    } else if let (Some(_), Some(owner)) = (task.running_flow(), task.holder())
        && request.ownership == Ownership::Released
    {
        tx.cx.warn(Warning::RoleStays {
            task: task.id,
            name: owner.name.clone(),
        });
    }

    let to = match &request.to {
        Some(name) => Some(tx.actor_named(name)?),
        None => gathered.addressee.clone(),
    };
    let template = Slug::known("rescue");
    let handoff = Handoff {
        task: Some(task.id),
        scope: Some(task.scope()),
        rescue: true,
        of_claim: task.owner.as_ref().map(|claim| claim.id),
        one_way: true,
        moves: to.is_some() && task.running_flow().is_none(),
        to,
        snapshot: match gathered.code.work() {
            Some(work) => work.snapshot_for(tx, &task)?,
            None => task.snapshots.last().cloned(),
        },
        git: gathered.code.git.clone(),
        fields: gathered.fields.clone(),
        ..Handoff::new(
            id,
            gathered.title.clone(),
            template,
            tx.actor.clone(),
            tx.now,
        )
    };
    let send = Action::Send {
        handoff: Box::new(handoff),
    };
    match cause {
        Some(cause) => tx.emit_consequence(cause, send)?,
        None => tx.emit(send)?,
    }
    Ok((id, released_from))
}
