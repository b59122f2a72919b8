//! The refs that this clone keeps its ledger under.

pub const LEDGER: &str = "refs/handoff/ledger";
/// Snapshots of work in progress, each named for its task or handoff and its commit.
pub const WIP: &str = "refs/handoff/wip/";
pub const NOTES: &str = "refs/notes/handoff";
/// The ref whose reflog has the deleted snapshots.
pub const DELETED: &str = "refs/handoff-deleted";
/// The commits whose events the server takes in no form.
pub const WITHHELD: &str = "refs/handoff-withheld/";
/// The tips that `doctor` has given up.
pub const DAMAGED: &str = "refs/handoff-damaged/";
