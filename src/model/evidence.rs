//! What ties a task to the code: commits, verifications and audits.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{Actor, CommitId, Sum, Text, Timestamp, Unknown};

/// A commit that belongs to a task, with enough of it to be recognised once it is rewritten or
/// pruned.
#[apply(stored)]
pub struct Link {
    pub commit: CommitId,
    pub subject: String,
    /// The author's time, which amend, rebase and cherry-pick keep.
    pub authored: Timestamp,
    /// Digests of a sample of the lines that it added to each file, which a squash keeps.
    pub lines: BTreeMap<String, Vec<Sum>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct Verification {
    pub by: Actor,
    pub at: Timestamp,
    /// The commands that ran, or what `done --verified` said.
    pub text: Text,
    pub passed: bool,
    pub commit: Option<CommitId>,
    /// The work tree held changes that the commit does not.
    pub dirty: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

words! {
    Verdict("verdict") {
        Complete = "complete",
        Partial = "partial",
        Superseded = "superseded",
        Unfinished = "unfinished",
        Unknown = "unknown",
    }
}

/// A recorded audit.
#[apply(stored)]
pub struct Finding {
    pub by: Actor,
    pub at: Timestamp,
    pub verdict: Verdict,
    /// The verdict is its author's own, not the tool's.
    pub judged: bool,
    /// The task's scope when it was made.
    pub scope: Sum,
    pub evidence: Vec<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}
