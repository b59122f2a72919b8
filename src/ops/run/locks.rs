//! The locks that killed runners and runs leave on refs.

use std::path::PathBuf;

use crate::git::Repo;
use crate::model::Branch;
use crate::ops::workspace::source::SPARE_BRANCHES;
use crate::store;

/// Removes those on our refs, and on `others`. If one stays, the write that meets it names it.
pub fn unlock_refs(repo: &Repo, others: &[&str]) -> Vec<PathBuf> {
    let mut locks = store::stale_locks(repo, others, &[SPARE_BRANCHES]);
    locks.retain(|lock| std::fs::remove_file(lock).is_ok());
    locks
}

/// The same after a run was killed, perhaps with its git commands.
pub fn unlock_after_kill(repo: &Repo, into: &Branch) {
    let removed = unlock_refs(repo, &[&format!("refs/heads/{into}"), "packed-refs"]);
    if let Some(lock) = removed
        .iter()
        .find(|lock| lock.ends_with("packed-refs.lock"))
    {
        let _ = std::fs::remove_file(lock.with_extension("new"));
    }
}
