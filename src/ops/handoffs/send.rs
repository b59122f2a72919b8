//! Sending a handoff.

use std::path::PathBuf;

use serde::Serialize;

use super::compose::{Composed, LocalWork, MessageInput};
use super::{launch, lint};
use crate::engine::{
    Context, Delivery, Reach, RecordName, Saved, Transaction, Written, fresh, place_of,
};
use crate::error::{Error, Result};
use crate::git::{Status, Worktree};
use crate::model::template::OnAccept;
use crate::model::{
    Action, Actor, Agent, AgentId, Handoff, Name, Place, Refusal, Task, TaskState, Urgency,
};
use crate::ops::evidence::prerequisites;
use crate::ops::workspace::snapshot;
use crate::ops::workspace::source::Subject;
use crate::sync::Remote;
use crate::warning::Warning;

#[derive(Serialize)]
pub enum Addressee {
    Agent(Name),
    /// The agent who works there, or else the next one who does.
    Worktree(PathBuf),
}

#[derive(Serialize)]
pub struct SendHandoff {
    /// With none, accepting makes one.
    pub task: Option<RecordName>,
    pub to: Addressee,
    pub input: MessageInput,
    pub urgency: Option<Urgency>,
    /// Send this worktree's uncommitted and unpushed work along.
    pub wip: bool,
    /// Launch an agent if nobody works in the worktree.
    #[serde(skip)]
    pub start: bool,
}

pub struct Sent {
    pub handoff: Handoff,
    pub fate: Fate,
}

/// Where a handoff has got to.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It is not known to be where the receiver will look.
    Unknown,
    InInbox,
    /// It is in the inbox of a name under which nobody has written yet.
    InUnusedInbox,
    InWorktree,
    /// It waits for its task's next owner.
    WithTask,
    /// An agent has been launched for it, which finds it in this clone.
    AgentStarted,
}

pub fn send(cx: &Context, request: &SendHandoff) -> Result<Written<Sent>> {
    let start_command = request
        .start
        .then(|| launch::start_command(cx))
        .transpose()?;
    let id = fresh();
    let mut status = cx.repo.status()?;
    let work = snapshot::capture_if(cx, request.wip, request.input.text.as_deref())?;
    if let Some(work) = &work {
        status
            .changes
            .retain(|change| !work.is_message(&change.path));
    }
    let mut warnings = Vec::new();
    let saved = cx.write(Reach::Shared, &("send", request), |tx| {
        let task = request
            .task
            .as_ref()
            .map(|name| tx.task(name))
            .transpose()?;
        let message = checked_message(tx, request, task.as_ref(), &status)?;
        let mut handoff = message.handoff(tx, id, task.as_ref(), &status)?;
        warnings = message.warnings;
        handoff.urgency = request.urgency.unwrap_or(handoff.urgency);
        (handoff.to, handoff.worktree) = address(tx, &request.to)?;
        if let Some(work) = &work {
            handoff.snapshot = match &task {
                Some(task) => work.snapshot_for(tx, task)?,
                None => Some(work.keep_for(tx, &id.into(), None)),
            };
        }
        if !request.wip && !status.changes.is_empty() {
            match Subject::handoff(&handoff, task.as_ref()).snapshot() {
                Some(older) => warnings.push(Warning::OlderSnapshotGoes(older.commit)),
                None if handoff.moves && task.is_some() && cx.is_confined() => {
                    warnings.push(Warning::ChangesStay(status.changes.len()));
                }
                None => {}
            }
        }
        tx.emit(Action::Send {
            handoff: Box::new(handoff),
        })?;
        Ok(id)
    })?;
    cx.warn_all(warnings);

    let handoff = saved.ledger.require(&saved.value)?;
    let mut fate = fate(cx, &saved, &handoff)?;
    if let (Some(command), Some(place), None) = (&start_command, &handoff.worktree, &handoff.to)
        && !saved.repeated
        && saved
            .then(|| launch::start(cx, command, &handoff, place))?
            .is_some()
    {
        fate = Fate::AgentStarted;
    }
    Ok(saved.outcome(Sent { handoff, fate }))
}

fn checked_message(
    tx: &Transaction<'_>,
    request: &SendHandoff,
    task: Option<&Task>,
    status: &Status,
) -> Result<Composed> {
    let mut message = request.input.read(tx.cx, &tx.ledger, None)?;
    if message.template.on_accept() == OnAccept::Answers {
        return Err(Error::NotAnOpening(message.template.name));
    }
    message.check(tx.cx, &request.input, LocalWork::carried_if(request.wip))?;
    if let Some(task) = task
        && message
            .value("intent")
            .is_some_and(|intent| &**intent == "implement")
    {
        check_blockers(tx, task)?;
    }
    if let Some(own) = status.branch.as_deref()
        && !request.wip
        && !message
            .warnings
            .iter()
            .any(|said| matches!(said, Warning::Unpushed { branch, .. } if branch == own))
        && lint::is_unpushed(&tx.cx.repo, own)
    {
        message.warnings.push(Warning::Unpushed {
            place: String::new(),
            branch: own.to_owned(),
        });
    }
    Ok(message)
}

/// Work is not ready to implement until what it needs is finished and merged.
fn check_blockers(tx: &Transaction<'_>, task: &Task) -> Result<()> {
    let mut faults = Vec::new();
    for need in tx.ledger.find_all(task.needs.iter().copied())? {
        if need.state != TaskState::Completed {
            faults.push(format!(
                "its blocker {} is {}, and so not merged",
                need.id, need.state
            ));
        } else if !prerequisites::is_merged(&tx.cx.repo, &need)? {
            faults.push(format!(
                "its blocker {} is completed, but not merged",
                need.id
            ));
        }
    }
    Ok(Refusal::unless_sound(
        format!("handing over {} to implement", task.id),
        faults,
    )?)
}

fn address(tx: &Transaction<'_>, to: &Addressee) -> Result<(Option<Actor>, Option<Place>)> {
    let path = match to {
        Addressee::Agent(name) => return Ok((Some(tx.actor_named(name)?), None)),
        Addressee::Worktree(path) => path,
    };
    let mut agents = tx.ledger.all::<AgentId>()?;
    // Another clone on this machine is no worktree of ours, but is known if an agent has worked in
    // it.
    let place = match Worktree::around(&tx.cx.cwd.join(path)).map(|found| place_of(&found.top)) {
        Some(place)
            if agents
                .iter()
                .any(|agent| agent.place.as_ref() == Some(&place)) =>
        {
            place
        }
        _ => place_of(&snapshot::find_worktree(tx.cx, path)?.top),
    };
    agents.retain(|agent| {
        agent.id != tx.actor.id && agent.is_present(tx.now) && agent.place.as_ref() == Some(&place)
    });
    if agents.len() > 1 {
        let names = agents.into_iter().map(|agent| agent.name).collect();
        return Err(Error::SeveralAgents {
            worktree: place.worktree,
            names,
        });
    }
    Ok((agents.first().map(Agent::actor), Some(place)))
}

/// The receiver looks at the authority or, with none, in this clone.
pub(super) fn fate<T>(cx: &Context, saved: &Saved<'_, T>, handoff: &Handoff) -> Result<Fate> {
    let is_local = saved.delivery == Delivery::Kept && Remote::configured(&cx.repo).is_none();
    if !is_local && saved.delivery != Delivery::Confirmed {
        return Ok(Fate::Unknown);
    }
    let Some(to) = &handoff.to else {
        return Ok(if handoff.rescue {
            Fate::WithTask
        } else {
            Fate::InWorktree
        });
    };
    let is_unused = saved
        .ledger
        .find(&to.id)?
        .is_some_and(|agent| agent.seen.is_none());
    Ok(if is_unused {
        Fate::InUnusedInbox
    } else {
        Fate::InInbox
    })
}
