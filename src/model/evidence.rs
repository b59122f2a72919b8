//! What ties a task to the code: commits, verifications, audits and snapshots.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::*;

/// A commit that belongs to a task, with enough of it to be recognised once it is rewritten or pruned.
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
    /// The task's [`Task::scope`] when it was made.
    pub scope: Sum,
    pub evidence: Vec<String>,
}

/// Uncommitted work, kept as a commit on top of `base` under `refs/handoff/wip/`.
#[apply(stored)]
pub struct Snapshot {
    pub commit: CommitId,
    pub base: Option<CommitId>,
    pub branch: Option<Branch>,
    pub by: Actor,
    pub at: Timestamp,
    pub files: Vec<String>,
    /// Files that look like credentials.
    pub left_out: Vec<String>,
}

/// The lines that a record adds to the notes of the commits it refers to. Each begins with the record's id.
pub trait Annotates {
    fn annotations(&self) -> Vec<(CommitId, String)>;
}

fn annotation(commit: CommitId, line: &str) -> (CommitId, String) {
    (commit, text::printable(line).into_owned())
}

impl Annotates for Task {
    fn annotations(&self) -> Vec<(CommitId, String)> {
        let line = |commit, what: &str| annotation(commit, &format!("{} {what}: {}", self.id, self.title));
        let links = self.commits.iter().map(|link| line(link.commit, self.state.as_str()));
        let runs = self.verifications.iter().filter_map(|run| {
            let result = if run.passed { "verified" } else { "failed verification" };
            Some(line(run.commit?, &format!("{result} by {}", run.by.name)))
        });
        let approvals = self.flow.iter().flat_map(|flow| &flow.approval);
        let approvals =
            approvals.filter_map(|it| Some(line(it.commit?, &format!("approved by {}", it.by.name))));
        links.chain(runs).chain(approvals).collect()
    }
}

impl Annotates for Handoff {
    fn annotations(&self) -> Vec<(CommitId, String)> {
        let line = format!("{} {} -> {}: {}", self.id, self.from.name, self.addressee(), self.title);
        self.git.commit.map(|commit| annotation(commit, &line)).into_iter().collect()
    }
}
