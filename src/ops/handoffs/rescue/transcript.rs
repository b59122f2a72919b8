//! Which transcript is that of a task's owner.
//!
//! What is taken from it goes to the whole team, so another conversation must not pass for it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::location::{agent_of, neighbours, removed_worktree};
use crate::engine::{Context, timestamp};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::harness::Homes;
use crate::harness::transcript::{self, Found, Session};
use crate::model::{Actor, SessionKey, Span, Task, Timestamp};
use crate::os;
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

/// The newest transcript that is known to be the owner's or, failing that, one that began in the
/// owner's worktree and is nobody else's.
pub(super) fn find(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    worktree: Option<&Worktree>,
    homes: &Homes,
) -> Result<Option<Transcript>> {
    let began = task.owner.as_ref().map_or(task.created, |claim| claim.at);
    let search = Search {
        cx,
        ledger,
        task,
        worktree,
        removed: removed_worktree(ledger, task)?,
        neighbours: neighbours(ledger, task)?,
    };
    let (own, unowned) = search.candidates(homes, began.before(LATEST_RECORDING))?;
    if let Some((_, found)) = search.best_of(own)? {
        return Ok(Some(found));
    }

    let has_run_since = |found: &Found| timestamp(found.written).after(LAG) >= began;
    let (later, earlier): (Vec<_>, Vec<_>) = unowned.into_iter().partition(has_run_since);
    let paths = |all: Vec<Found>| Vec::from_iter(all.into_iter().map(|found| found.path));
    // Only a worktree that serves this one task says what its sessions are about.
    let is_shared = |worktree: &Worktree| !worktree.is_linked() || !search.neighbours.is_empty();
    if later.len() > 1 && worktree.is_some_and(is_shared) {
        return Err(Error::SeveralTranscripts(paths(later)));
    }
    let best = match search.best_of(paths(later))? {
        Some(best) => Some(best),
        None => search
            .best_of(paths(earlier))?
            .filter(|(tie, _)| *tie == Tie::LeftTheWork),
    };
    Ok(best.map(|(_, found)| found))
}

/// How much says that a session was about the task, from least to most.
#[derive(PartialEq, PartialOrd)]
enum Tie {
    OnlyTalked,
    Acted,
    /// It edited a file that is still uncommitted.
    LeftTheWork,
}

struct Search<'a> {
    cx: &'a Context,
    ledger: &'a Ledger<'a>,
    task: &'a Task,
    worktree: Option<&'a Worktree>,
    removed: Option<PathBuf>,
    neighbours: Vec<Task>,
}

impl Search<'_> {
    /// The transcripts that are the agent's own, and those that could be, each newest first.
    fn candidates(&self, homes: &Homes, since: Timestamp) -> Result<(Vec<PathBuf>, Vec<Found>)> {
        let agent = agent_of(self.task);
        let tops = self.cx.repo.worktrees().into_iter().map(|found| found.top);
        let tops = Vec::from_iter(tops.chain(self.removed.clone()));
        let mut own = Vec::from_iter(agent.and_then(|agent| remembered(self.cx, agent)));
        let mut unowned = Vec::new();
        for found in transcript::written_since(homes, &tops, since.to_system_time()) {
            let bound = found.session.map(|key| self.ledger.find(&SessionKey(key)));
            match (bound.transpose()?.flatten(), agent) {
                (Some(id), Some(agent)) if id == agent.id => own.push(found.path),
                (Some(_), Some(_)) => {}
                _ if self.could_be_owners(&found)? => unowned.push(found),
                _ => {}
            }
        }
        own.retain(|path| path.is_file());
        own.sort_by_cached_key(|path| {
            Reverse(path.metadata().and_then(|file| file.modified()).ok())
        });
        own.dedup();
        Ok((own, unowned))
    }

    fn could_be_owners(&self, found: &Found) -> Result<bool> {
        let Self { cx, task, .. } = self;
        let is_there = match (&found.folder, self.worktree, &self.removed) {
            (Some(folder), Some(worktree), _) => {
                let began_in = cx.repo.worktree_holding(folder);
                began_in.is_some_and(|began_in| began_in.top == worktree.top)
            }
            (Some(folder), None, Some(removed)) => folder.starts_with(removed),
            _ => false,
        };
        let harness = task
            .owner
            .as_ref()
            .and_then(|claim| claim.harness.as_deref());
        let is_of_its_harness = harness.is_none_or(|name| name == found.harness.name());
        let own_key = cx.caller.session.map(|session| session.key);
        let is_rescuers = own_key.is_some()
            && found.session == own_key
            && cx
                .me(self.ledger)?
                .is_none_or(|me| agent_of(task) != Some(&me));
        Ok(is_there && is_of_its_harness && !found.is_subagents && !is_rescuers)
    }

    /// The first of those with the closest tie to the task.
    fn best_of(&self, paths: Vec<PathBuf>) -> Result<Option<(Tie, Transcript)>> {
        let mut uncommitted = HashSet::new();
        if let Some(worktree) = self.worktree
            && !paths.is_empty()
        {
            let changes = worktree.status()?.changes;
            uncommitted.extend(changes.iter().map(|change| worktree.top.join(&change.path)));
        }
        let top = self
            .worktree
            .map_or(Path::new(""), |worktree| &worktree.top);
        let mut best: Option<(Tie, Transcript)> = None;
        for path in paths.iter().take(MOST_READ) {
            let transcript = Transcript::read(path)?;
            let session = &transcript.session;
            if self.is_a_neighbours(session, top) {
                continue;
            }
            if session
                .files
                .iter()
                .any(|file| uncommitted.contains(&top.join(file)))
            {
                return Ok(Some((Tie::LeftTheWork, transcript)));
            }
            let tie = if session.has_acted() {
                Tie::Acted
            } else {
                Tie::OnlyTalked
            };
            if !session.is_empty() && best.as_ref().is_none_or(|(known, _)| tie > *known) {
                best = Some((tie, transcript));
            }
        }
        Ok(best)
    }

    /// Whether other agents here have reserved every file that a session edited.
    fn is_a_neighbours(&self, session: &Session, top: &Path) -> bool {
        let is_theirs = |file: &String| {
            let path = Path::new(file);
            let path = os::with_slashes(path.strip_prefix(top).unwrap_or(path));
            let mut neighbours = self.neighbours.iter();
            neighbours.any(|other| other.covers(&path, self.cx.repo.case()))
        };
        !session.files.is_empty() && session.files.iter().all(is_theirs)
    }
}
