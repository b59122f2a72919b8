//! The names, within this clone's own folder, of the files that more than one part of the program
//! has to know.

use crate::model::CommitId;

/// What has been worked out from the ledger, to save time.
pub const CACHE: &str = "cache";
/// The handoffs that agents were launched with.
pub const MESSAGES: &str = "messages";
/// The texts that are open in an editor, or that the ledger did not take.
pub const EDITS: &str = "edits";
/// The warnings that nobody was there to read.
pub const UNREAD_WARNINGS: &str = "background/warnings";
/// Why the last push that no command waited for has failed.
pub const FAILED_PUSH: &str = "background/failed-push";
/// What hooks have said that their harnesses did not show.
pub const UNHEARD: &str = "unheard";
/// What `run` has told its runners, and what they have printed.
pub const PROMPTS: &str = "run/prompts";
pub const LOGS: &str = "run/logs";
/// What may repeat what the ledger says, and can be done without.
pub const COPIES_OF_TEXT: [&str; 7] = [
    CACHE,
    UNHEARD,
    MESSAGES,
    UNREAD_WARNINGS,
    FAILED_PUSH,
    PROMPTS,
    LOGS,
];
/// The file whose time says when this clone last heard from the authority.
pub const SYNCED: &str = "synced";

/// The folder with a file for each worktree that has held a snapshot.
pub fn held(snapshot: CommitId) -> String {
    format!("snapshots/{snapshot}")
}
