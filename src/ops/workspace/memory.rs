//! What this clone remembers of its worktrees: the snapshots that each has held, and a checkout
//! that was begun. If that is deleted, we only refuse more.

use crate::engine::{Context, Preparation, place_of};
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, RecordId};
use crate::store::{WIP, local};

fn snapshot_file(worktree: &Worktree, snapshot: CommitId) -> String {
    let worktree = place_of(&worktree.top).sum();
    format!("{}/{worktree}", local::held(snapshot))
}

/// Notes that a snapshot was taken from this worktree, or restored in it.
pub fn holds(worktree: &Worktree, snapshot: CommitId) -> Preparation {
    Preparation::Remember {
        name: snapshot_file(worktree, snapshot),
        content: String::new(),
    }
}

pub fn has_held(repo: &Repo, worktree: &Worktree, snapshot: CommitId) -> bool {
    repo.local_path(&snapshot_file(worktree, snapshot)).exists()
}

/// Whether any worktree of this clone has held a snapshot.
pub fn clone_has_held(repo: &Repo, snapshot: CommitId) -> bool {
    let taken_here = repo.list_refs(WIP).unwrap_or_default();
    repo.local_path(&local::held(snapshot)).exists()
        || taken_here.iter().any(|(_, commit)| *commit == snapshot.0)
}

fn checkout_file(worktree: &Worktree) -> String {
    format!("checkouts/{}", place_of(&worktree.top).sum())
}

pub fn begins_checkout(worktree: &Worktree, subject: &RecordId) -> Preparation {
    Preparation::Remember {
        name: checkout_file(worktree),
        content: subject.to_string(),
    }
}

/// The id of the task or handoff whose checkout was begun here and not finished.
pub fn unfinished_checkout(repo: &Repo, worktree: &Worktree) -> Option<String> {
    std::fs::read_to_string(repo.local_path(&checkout_file(worktree))).ok()
}

pub fn end_checkout(cx: &Context, worktree: &Worktree) {
    // If it stays, the next checkout of the same task finds nothing left to do.
    let _ = std::fs::remove_file(cx.repo.local_path(&checkout_file(worktree)));
}
