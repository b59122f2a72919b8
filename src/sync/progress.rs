//! What a sync has done, and how far this clone is from the authority.

use std::collections::{HashMap, HashSet};

use super::background::Chore;
use super::remote::Remote;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{CommitId, EventId};
use crate::store::LEDGER;
use crate::store::history::History;
use crate::store::local::SYNCED;
use crate::warning::Warning;

/// The file with the authority's tip as this clone last took it in, which no filter changes.
const TAKEN_IN: &str = "taken-in";

#[derive(Debug, Default)]
pub struct Synced {
    /// Commits taken in, and commits delivered.
    pub received: usize,
    pub sent: usize,
    /// The events that the server would not have, each with the reason.
    pub refused: HashMap<EventId, String>,
    /// The snapshots that the remote still lacks.
    pub unsent: Vec<CommitId>,
    /// The snapshots whose content in Git LFS has been sent.
    pub(super) uploaded: HashSet<CommitId>,
    /// Another clone's push has come before one of ours.
    pub(super) has_lost: bool,
    /// It may spend a connection on deleting the waiting refs that are spent.
    pub(super) sweeps: bool,
    pub warnings: Vec<Warning>,
}

impl Synced {
    /// For a sync that is a job of its own, and not the end of a write.
    pub fn thorough() -> Self {
        Self {
            sweeps: true,
            ..Self::default()
        }
    }

    pub(super) fn give_up_on(&mut self, snapshot: CommitId, cause: Error) {
        self.unsent.push(snapshot);
        self.warnings.push(Warning::SnapshotsNotPushed(cause));
    }
}

/// How many commits the authority lacks, as of the last fetch.
pub fn ahead(repo: &Repo, remote: &Remote, ours: Option<ObjectId>) -> Result<usize> {
    /// Past this many, the difference in depth is near enough and takes no walk.
    const COUNTED: u64 = 50;
    let (Some(ours), theirs) = (ours, remote.tips(repo)?.ledger()) else {
        return Ok(0);
    };
    let mut history = History::new(repo);
    match history
        .depth(ours)?
        .saturating_sub(theirs.map_or(Ok(0), |theirs| history.depth(theirs))?)
    {
        ..=COUNTED => Ok(history
            .only_in(ours, theirs)?
            .iter()
            .filter(|commit| !commit.is_merge())
            .count()),
        lead => Ok(lead as usize),
    }
}

/// Whether a write that the authority lacks completes a task.
pub fn has_unsent_completion(repo: &Repo, remote: &Remote) -> Result<bool> {
    let Some(ours) = repo.read_ref(LEDGER)? else {
        return Ok(false);
    };
    for commit in History::new(repo).only_in(ours, remote.tips(repo)?.ledger())? {
        if commit
            .events(repo)?
            .iter()
            .any(|event| event.proof.is_some())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// When this clone last heard from the authority.
pub fn last_synced(repo: &Repo) -> Option<std::time::SystemTime> {
    repo.local_path(SYNCED).metadata().ok()?.modified().ok()
}

pub(super) fn mark_taken_in(repo: &Repo, theirs: ObjectId) {
    if taken_in(repo) != Some(theirs) {
        // If this fails, a filter of this clone may be taken for one of the authority.
        let _ = repo.write_local(TAKEN_IN, theirs.to_string().as_bytes());
    }
}

fn taken_in(repo: &Repo) -> Option<ObjectId> {
    let noted = std::fs::read_to_string(repo.local_path(TAKEN_IN)).ok()?;
    noted.parse().ok()
}

/// Whether the authority is known to have had no rewrite since this clone last took its ledger in.
pub(super) fn has_only_grown(repo: &Repo, theirs: ObjectId) -> bool {
    taken_in(repo).is_some_and(|before| {
        let descends = History::new(repo).descends_by_first_parents(theirs, before);
        descends.unwrap_or(false)
    })
}

/// Notes that the authority has just been seen at `theirs`, and that this clone has taken that in.
pub(super) fn mark_synced(repo: &Repo, theirs: Option<ObjectId>) {
    if let Some(theirs) = theirs {
        mark_taken_in(repo, theirs);
    }
    // If this fails, the preflight only reports an older time.
    let _ = repo.write_local(SYNCED, b"");
    Chore::Fetch.note_success(repo);
}
