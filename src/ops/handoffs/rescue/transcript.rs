//! Which transcript is that of a task's owner.
//!
//! What is taken from it goes to the whole team, so another conversation must not pass for it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::code::agent_of;
use crate::engine::{Context, timestamp};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::harness::Homes;
use crate::harness::transcript::{self, Found, Session};
use crate::model::{Actor, SessionKey, Span, Task, Timestamp};
use crate::store::Ledger;

/// Someone may record a task this long after its agent stopped.
const LATEST_RECORDING: Span = Span::days(1);

#[derive(Serialize)]
pub enum TranscriptChoice {
    Find,
    File(PathBuf),
    /// What a hook was told of, which may be missing, empty or of a format that we do not read.
    Offered(Option<PathBuf>),
    Without,
}

pub struct Transcript {
    pub path: PathBuf,
    pub session: Session,
}

impl Transcript {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            session: Session::read(path).map_err(Error::at(path))?,
            path: std::path::absolute(path).map_err(Error::at(path))?,
        })
    }
}

fn memory_file(agent: &Actor) -> String {
    format!("transcripts/{}", agent.id)
}

/// Notes, in this clone alone, where a harness says that an agent's transcript is.
pub fn remember(cx: &Context, agent: &Actor, path: &Path) {
    if remembered(cx, agent).as_deref() != Some(path) {
        // If this fails, the transcript is looked for.
        let content = path.as_os_str().as_encoded_bytes();
        let _ = cx.repo.write_local(&memory_file(agent), content);
    }
}

fn remembered(cx: &Context, agent: &Actor) -> Option<PathBuf> {
    let path = std::fs::read_to_string(cx.repo.local_path(&memory_file(agent))).ok()?;
    Some(path.into())
}

/// The newest transcript that is known to be the owner's or, failing that, the one that began in
/// the owner's worktree and is nobody else's.
pub(super) fn find(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    worktree: Option<&Worktree>,
    homes: &Homes,
) -> Result<Option<Transcript>> {
    let agent = agent_of(task);
    let began = task.owner.as_ref().map_or(task.created, |claim| claim.at);
    let tops = Vec::from_iter(cx.repo.worktrees().into_iter().map(|found| found.top));
    let all = transcript::written_since(homes, &tops, system_time(began.before(LATEST_RECORDING)));

    let mut own = Vec::from_iter(agent.and_then(|agent| remembered(cx, agent)));
    let mut unowned = Vec::new();
    for found in all {
        let bound = found.session.map(|key| ledger.find(&SessionKey(key)));
        match bound.transpose()?.flatten() {
            Some(id) if agent.is_some_and(|agent| agent.id == id) => own.push(found.path),
            None if could_be_owners(cx, ledger, task, worktree, &found)? => unowned.push(found),
            _ => {}
        }
    }
    own.retain(|path| path.is_file());
    own.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    own.dedup();
    if let Some(found) = first_with_content(own.iter().rev())? {
        return Ok(Some(found));
    }

    // In a worktree that was made for the task, any session is about the task.
    let is_dedicated = worktree.is_some_and(Worktree::is_linked);
    if unowned
        .iter()
        .any(|found| timestamp(found.written) >= began)
    {
        unowned.retain(|found| timestamp(found.written) >= began);
    }
    let paths = Vec::from_iter(unowned.into_iter().map(|found| found.path));
    if paths.len() > 1 && !is_dedicated {
        return Err(Error::SeveralTranscripts(paths));
    }
    first_with_content(paths.iter())
}

fn could_be_owners(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    worktree: Option<&Worktree>,
    found: &Found,
) -> Result<bool> {
    let folder = found.folder.as_deref();
    let began_in = folder.and_then(|folder| cx.repo.worktree_holding(folder));
    let is_there = began_in
        .zip(worktree)
        .is_some_and(|(one, other)| one.top == other.top);
    let harness = task
        .owner
        .as_ref()
        .and_then(|claim| claim.harness.as_deref());
    let is_of_its_harness = harness.is_none_or(|name| name == found.harness.name());
    let own_key = cx.caller.session.map(|session| session.key);
    let is_rescuers = own_key.is_some()
        && found.session == own_key
        && cx.me(ledger)?.is_none_or(|me| agent_of(task) != Some(&me));
    Ok(is_there && is_of_its_harness && !found.is_subagents && !is_rescuers)
}

/// A session that `/clear` has only just begun says nothing yet.
fn first_with_content<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<Option<Transcript>> {
    for path in paths {
        let transcript = Transcript::read(path)?;
        if !transcript.session.is_empty() {
            return Ok(Some(transcript));
        }
    }
    Ok(None)
}

fn system_time(time: Timestamp) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(time.unix().try_into().unwrap_or(0))
}
