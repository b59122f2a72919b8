//! The refs that this clone keeps its ledger under.

use std::path::PathBuf;

use crate::git::Repo;

pub const LEDGER: &str = "refs/handoff/ledger";
/// Snapshots of work in progress, each named for its task or handoff and its commit.
pub const WIP: &str = "refs/handoff/wip/";
/// On a remote, the events that clones could not get in themselves.
pub const WAITING: &str = "refs/handoff/waiting/";
pub const NOTES: &str = "refs/notes/handoff";
/// Our copies of the refs of each remote.
pub const TRACKING: &str = "refs/handoff-remotes/";
/// The ref whose reflog has the deleted snapshots.
pub const DELETED: &str = "refs/handoff-deleted";
/// The commits whose events the server takes in no form.
pub const WITHHELD: &str = "refs/handoff-withheld/";
/// The tips that `doctor` has given up, or that hold records which a filter removed.
pub const DAMAGED: &str = "refs/handoff-damaged/";

pub fn is_our_ref(name: &str) -> bool {
    let folders = ["refs/handoff/", TRACKING, WITHHELD, DAMAGED];
    [NOTES, DELETED].contains(&name) || folders.iter().any(|folder| name.starts_with(folder))
}

/// The locks that were left behind on the ledger's refs, and on further `refs` and `folders`.
pub fn stale_locks(repo: &Repo, refs: &[&str], folders: &[&str]) -> Vec<PathBuf> {
    let refs = [&[LEDGER, NOTES], refs].concat();
    let folders = [&["refs/handoff", "refs/handoff-remotes"], folders].concat();
    repo.stale_locks(&refs, &folders)
}
