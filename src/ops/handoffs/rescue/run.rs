//! The steps of a rescue, and the one write that it makes.

use std::path::PathBuf;

use serde::Serialize;

use super::code::{self, Code};
use super::content;
use super::tidy::Tidier;
use super::transcript::{self, Transcript, TranscriptChoice};
use crate::engine::{Context, Reach, RecordName, Transaction, Written, fresh};
use crate::error::{Error, Result};
use crate::harness::Homes;
use crate::model::{
    Action, Field, Handoff, HandoffId, HandoffState, Name, Refusal, Slug, Task, Title,
};
use crate::ops::handoffs::send::{self, Sent};
use crate::ops::workspace::snapshot;
use crate::store::Ledger;
use crate::warning::Warning;

#[derive(Serialize)]
pub struct RescueTask {
    pub task: RecordName,
    /// With none, whoever claims the task next.
    pub to: Option<Name>,
    pub ownership: Ownership,
    pub transcript: TranscriptChoice,
    /// By default the one in which the task's owner works.
    pub worktree: Option<PathBuf>,
    #[serde(skip)]
    pub homes: Homes,
}

/// What becomes of the owner's claim.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Ownership {
    Released,
    Kept,
}

pub struct Rescued {
    pub sent: Sent,
    /// Who has lost the task.
    pub released_from: Option<Name>,
    /// What was read. Neither path enters the rescue.
    pub transcript: Option<PathBuf>,
    pub worktree: Option<PathBuf>,
}

/// What has been gathered before the write.
struct Gathered {
    task: Task,
    title: Title,
    code: Code,
    fields: Vec<Field>,
    /// The rescue that waits with just this text and this code.
    same_as: Option<HandoffId>,
    transcript: Option<PathBuf>,
    worktree: Option<PathBuf>,
}

pub fn rescue(cx: &Context, request: &RescueTask) -> Result<Written<Rescued>> {
    // A refusal comes before the work of reading and storing, and a repeat does none of that.
    if request.ownership == Ownership::Released {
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

fn gather(cx: &Context, ledger: &Ledger<'_>, task: Task, request: &RescueTask) -> Result<Gathered> {
    let earlier = unread_rescue(ledger, &task)?;
    // The worktree and the session of an agent who was rescued may have gone on to other work.
    let is_settled = earlier.is_some() && task.owner.is_none();
    let mut worktree = match &request.worktree {
        Some(path) => Some(snapshot::find_worktree(cx, path)?),
        None if is_settled => None,
        None => code::worktree_of(cx, ledger, &task)?,
    };
    let transcript = match &request.transcript {
        TranscriptChoice::File(path) => Some(named_transcript(path)?),
        TranscriptChoice::Offered(path) => {
            let read = path.as_deref().and_then(|path| Transcript::read(path).ok());
            read.filter(|read| !read.session.is_empty())
        }
        TranscriptChoice::Find if !is_settled => {
            transcript::find(cx, ledger, &task, worktree.as_ref(), &request.homes)?
        }
        TranscriptChoice::Find | TranscriptChoice::Without => None,
    };
    let session = transcript.as_ref().map(|read| &read.session);
    let is_sure = request.worktree.is_some() || task.site().is_some_and(|site| site.is_linked);
    if !is_sure && worktree.as_ref().is_some_and(|found| !found.is_linked()) {
        let edited_in = session.and_then(|session| code::worktree_edited_in(cx, session));
        worktree = edited_in.or(worktree);
    }

    let top = worktree.as_ref().map(|found| found.top.clone());
    let code = code::save(cx, &task, worktree)?;
    let mut tidier = Tidier::new(
        cx.repo
            .worktrees()
            .into_iter()
            .map(|found| found.top)
            .collect(),
        session.and_then(|session| session.folder.as_deref()),
        &request.homes.user,
        transcript.as_ref().map(|read| &*read.path),
    );
    let is_lacking = session.is_none() && !matches!(request.transcript, TranscriptChoice::Without);
    let fields = match &earlier {
        // A transcript that is gone, or a session in which nothing happened, must not displace it.
        Some(earlier) if is_lacking && (top.is_none() || content::has_conversation(earlier)) => {
            cx.warn(Warning::RescueRepeated(earlier.id));
            earlier.fields.clone()
        }
        _ => {
            cx.warn_all(is_lacking.then_some(Warning::NoTranscript));
            content::fields(&task, &code, session, &mut tidier)
        }
    };
    let same_as = earlier.filter(|earlier| {
        earlier.is_waiting_rescue() && earlier.fields == fields && code.is_saved_in(cx, earlier)
    });
    if top.is_none() && !is_settled {
        cx.warn(Warning::WorktreeOutOfReach(task.id));
    }
    Ok(Gathered {
        title: Title::clipped(&tidier.line(&task.title)).unwrap_or(task.title.clone()),
        task,
        code,
        fields,
        same_as: same_as.map(|earlier| earlier.id),
        transcript: transcript.map(|read| read.path),
        worktree: top,
    })
}

fn named_transcript(path: &std::path::Path) -> Result<Transcript> {
    let transcript = Transcript::read(path)?;
    if transcript.session.is_empty() {
        return Err(Error::NoSession(path.to_owned()));
    }
    Ok(transcript)
}

/// The task's last handoff, if that is a rescue from which nobody has gone on.
fn unread_rescue(ledger: &Ledger<'_>, task: &Task) -> Result<Option<Handoff>> {
    let last = ledger
        .find_all(task.handoffs.last().map(|last| last.id))?
        .pop();
    Ok(last.filter(|last| last.rescue && last.state != HandoffState::Completed))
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
        return Err(Refusal::Stale(task.id.into()).into());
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

    let to = request
        .to
        .as_ref()
        .map(|name| tx.actor_named(name))
        .transpose()?;
    let template = Slug::known("rescue");
    let handoff = Handoff {
        task: Some(task.id),
        scope: Some(task.scope()),
        rescue: true,
        one_way: true,
        moves: to.is_some() && task.running_flow().is_none(),
        to,
        snapshot: match &gathered.code.work {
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
