//! All that a rescue needs from outside the ledger, gathered once before the write.

use std::path::PathBuf;

use super::code::{self, Code};
use super::content;
use super::location::{self, Location};
use super::request::{RescueTask, TranscriptChoice};
use super::tidy::Tidier;
use super::transcript::{self, Transcript};
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::{Actor, Field, Handoff, HandoffId, HandoffState, Task, Title};
use crate::ops::workspace::snapshot;
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Gathered {
    pub task: Task,
    pub title: Title,
    pub code: Code,
    pub fields: Vec<Field>,
    /// The rescue that waits with just this text and this code.
    pub same_as: Option<HandoffId>,
    /// Who has yet to answer the rescue that this one replaces.
    pub addressee: Option<Actor>,
    pub transcript: Option<PathBuf>,
    pub worktree: Option<PathBuf>,
}

/// What the agent has left, as far as it is within reach.
struct Remains {
    worktree: Option<Worktree>,
    transcript: Option<Transcript>,
}

pub fn gather(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: Task,
    request: &RescueTask,
) -> Result<Gathered> {
    let earlier = unread_rescue(ledger, &task)?;
    let Remains {
        worktree,
        transcript,
    } = find_remains(cx, ledger, &task, request, earlier.as_ref())?;
    let top = worktree.as_ref().map(|found| found.top.clone());
    let path = transcript.as_ref().map(|read| read.path.clone());
    let session = transcript.as_ref().map(|read| &read.session);
    let code = code::save(cx, ledger, &task, worktree, path.as_deref())?;

    let tops = cx.repo.worktrees().into_iter().map(|found| found.top);
    let tops = tops.chain(location::removed_worktree(ledger, &task)?);
    let folder = session.and_then(|session| session.folder.as_deref());
    let mut tidier = Tidier::new(tops.collect(), folder, &request.homes, path.as_deref());
    let lacks_transcript = session.is_none() && request.transcript != TranscriptChoice::Without;
    let fields = match &earlier {
        Some(earlier)
            if lacks_transcript && (top.is_none() || content::has_conversation(earlier)) =>
        {
            cx.warn(Warning::RescueRepeated(earlier.id));
            if code.work().is_none() || code.is_saved_in(cx, earlier) {
                earlier.fields.clone()
            } else {
                content::with_code(earlier, &task, &code, &mut tidier)
            }
        }
        _ => {
            cx.warn_all(lacks_transcript.then_some(Warning::NoTranscript));
            content::fields(&task, &code, session, &mut tidier)
        }
    };

    let is_the_same = |earlier: &Handoff| {
        earlier.is_waiting_rescue() && earlier.fields == fields && code.is_saved_in(cx, earlier)
    };
    let unanswered = earlier
        .as_ref()
        .filter(|earlier| earlier.state == HandoffState::Sent);
    Ok(Gathered {
        addressee: unanswered.and_then(|earlier| earlier.to.clone()),
        title: Title::clipped(&tidier.line(&task.title)).unwrap_or(task.title.clone()),
        same_as: earlier.filter(is_the_same).map(|earlier| earlier.id),
        task,
        code,
        fields,
        transcript: path,
        worktree: top,
    })
}

/// The task's last handoff, if that is a rescue from which nobody has gone on.
fn unread_rescue(ledger: &Ledger<'_>, task: &Task) -> Result<Option<Handoff>> {
    let last = task.handoffs.last().map(|last| last.id);
    let last = ledger.find_all(last)?.pop();
    Ok(last.filter(|last| last.rescue && last.state != HandoffState::Completed))
}

fn find_remains(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    request: &RescueTask,
    earlier: Option<&Handoff>,
) -> Result<Remains> {
    let location = match &request.worktree {
        Some(path) => Location::Intact(snapshot::find_worktree(cx, path)?),
        None => location::locate(cx, ledger, task, earlier)?,
    };
    // An agent that has given the task up may have gone on to other work.
    let is_agent_at_it = match &location {
        Location::Intact(_) => true,
        Location::GoneOn(_) => false,
        Location::OutOfReach => task.owner.is_some(),
    };
    let worktree = match location {
        Location::Intact(worktree) => Some(worktree),
        Location::GoneOn(path) => {
            cx.warn(Warning::WorktreeGoneOn {
                task: task.id,
                path,
            });
            None
        }
        Location::OutOfReach => {
            cx.warn_all(is_agent_at_it.then_some(Warning::WorktreeOutOfReach(task.id)));
            None
        }
    };
    let transcript = match &request.transcript {
        TranscriptChoice::File(path) => {
            let read = Transcript::read(path)?;
            if read.session.is_empty() {
                return Err(Error::NoSession(path.clone()));
            }
            Some(read)
        }
        TranscriptChoice::Offered(path) => {
            let read = path.as_deref().and_then(|path| Transcript::read(path).ok());
            // A chat that followed `/clear` may be about anything.
            let has_better = earlier.is_some_and(content::has_conversation);
            read.filter(|read| read.session.has_acted() || !(has_better || read.session.is_empty()))
        }
        TranscriptChoice::OfRunner(path) => {
            let mut read = path.as_deref().and_then(|path| Transcript::read(path).ok());
            if let Some(prompt) = read
                .as_mut()
                .and_then(|it| it.session.first_request.as_mut())
            {
                prompt.text = format!("Work on {}.", task.id);
            }
            read.filter(|read| read.session.has_acted() || read.session.words.is_some())
        }
        TranscriptChoice::Find if is_agent_at_it => {
            transcript::find(cx, ledger, task, worktree.as_ref(), &request.homes)?
        }
        TranscriptChoice::Find | TranscriptChoice::Without => None,
    };

    // An agent may claim a task, make a worktree for it, and stop before it has written to the
    // ledger from there.
    let may_have_moved =
        request.worktree.is_none() && worktree.as_ref().is_some_and(|found| !found.is_linked());
    let moved_to = match &transcript {
        Some(read) if may_have_moved => location::worktree_edited_in(cx, &read.session),
        _ => None,
    };
    Ok(Remains {
        worktree: moved_to.or(worktree),
        transcript,
    })
}
