//! The refs that this clone keeps its ledger under.

pub const LEDGER: &str = "refs/handoff/ledger";
/// Snapshots of work in progress, each named for its task or handoff and its commit.
pub const WIP: &str = "refs/handoff/wip/";
pub const NOTES: &str = "refs/notes/handoff";
