//! The names, within this clone's own folder, of the files that more than one part of the program
//! has to know.

use crate::model::CommitId;

/// The cached briefs of tasks.
pub const CACHE: &str = "cache";
/// The handoffs that agents were launched with.
pub const MESSAGES: &str = "messages";
/// The folders that repeat what the ledger says, and can be done without.
pub const COPIES_OF_TEXT: [&str; 2] = [CACHE, MESSAGES];

/// The folder with a file for each worktree that has held a snapshot.
pub fn held(snapshot: CommitId) -> String {
    format!("snapshots/{snapshot}")
}
