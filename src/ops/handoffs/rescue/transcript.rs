//! Which transcript is that of a task's owner.
//!
//! What is taken from it goes to the whole team, so another conversation must not pass for it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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
/// A transcript may lag this far behind its session.
const LAG: Span = Span::minutes(5);
/// So many of the transcripts that could be the owner's are read.
const MOST_READ: usize = 5;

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
    if let Some(found) = newest_at_work(own.iter().rev())? {
        return Ok(Some(found));
    }

    let (since_claim, earlier): (Vec<_>, Vec<_>) = unowned
        .into_iter()
        .partition(|found| timestamp(found.written).after(LAG) >= began);
    let paths = |all: Vec<Found>| Vec::from_iter(all.into_iter().map(|found| found.path));
    match (paths(since_claim), worktree) {
        (none, Some(worktree)) if none.is_empty() => {
            with_uncommitted_edit(&paths(earlier), worktree)
        }
        // Only a worktree that was made for the task says what its sessions are about.
        (several, Some(worktree)) if several.len() > 1 && !worktree.is_linked() => {
            Err(Error::SeveralTranscripts(several))
        }
        (paths, _) => newest_at_work(paths.iter()),
    }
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

/// The first session that has edited or run something, or else the first in which anything was
/// said. A mere chat may be about anything.
fn newest_at_work<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<Option<Transcript>> {
    let mut chat = None;
    for path in paths.take(MOST_READ) {
        let transcript = Transcript::read(path)?;
        if transcript.session.has_acted() {
            return Ok(Some(transcript));
        }
        if chat.is_none() && !transcript.session.is_empty() {
            chat = Some(transcript);
        }
    }
    Ok(chat)
}

/// A session that ended before the task was recorded is the task's only if it left the work that is
/// there.
fn with_uncommitted_edit(paths: &[PathBuf], worktree: &Worktree) -> Result<Option<Transcript>> {
    let changes = worktree.status()?.changes;
    let is_uncommitted = |file: &String| {
        let file = worktree.top.join(file);
        changes
            .iter()
            .any(|change| file == worktree.top.join(&change.path))
    };
    for path in paths.iter().take(MOST_READ) {
        let transcript = Transcript::read(path)?;
        if transcript.session.files.iter().any(is_uncommitted) {
            return Ok(Some(transcript));
        }
    }
    Ok(None)
}

fn system_time(time: Timestamp) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(time.unix().try_into().unwrap_or(0))
}
