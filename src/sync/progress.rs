//! What a sync has done, and how far this clone is from the authority.

use std::collections::HashMap;

use super::remote::Remote;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{CommitId, EventId};
use crate::store::history::History;
use crate::warning::Warning;

/// The file whose time says when this clone last heard from the authority.
const SYNCED: &str = "synced";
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
    pub warnings: Vec<Warning>,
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

/// When this clone last heard from the authority.
pub fn last_synced(repo: &Repo) -> Option<std::time::SystemTime> {
    repo.local_path(SYNCED).metadata().ok()?.modified().ok()
}

pub(super) fn mark_taken_in(repo: &Repo, theirs: ObjectId) {
    // If this fails, a filter of this clone may be taken for one of the authority.
    let _ = repo.write_local(TAKEN_IN, theirs.to_string().as_bytes());
}

/// Whether the authority is known to have had no rewrite since this clone last took its ledger in.
pub(super) fn has_only_grown(repo: &Repo, theirs: ObjectId) -> bool {
    let noted = std::fs::read_to_string(repo.local_path(TAKEN_IN)).unwrap_or_default();
    noted.parse().is_ok_and(|before| {
        let descends = History::new(repo).descends_by_first_parents(theirs, before);
        descends.unwrap_or(false)
    })
}

pub(super) fn mark_synced(repo: &Repo) {
    // If this fails, the preflight only reports an older time.
    let _ = repo.write_local(SYNCED, b"");
}
