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
    /// If it added no such line, the digests of its files as it left them.
    pub outcomes: BTreeMap<String, Sum>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Link {
    /// The files that it is recognised by.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.lines.keys().chain(self.outcomes.keys())
    }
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
    /// The digest of each file with those changes, by which a later commit of them is known. There
    /// are none if the files were too many.
    pub uncommitted: Vec<Sum>,
    /// Commands were run, and it is not only its author's word. Release 0.1.0 does not say.
    pub ran: Option<bool>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Verification {
    /// A run ends at the first command that fails, so in a failed run this is that command.
    pub fn last_command(&self) -> &str {
        self.text.lines().last().unwrap_or_default()
    }

    /// Someone's word that the code at `commit` was checked.
    pub fn stated(by: Actor, at: Timestamp, text: Text, commit: Option<CommitId>) -> Self {
        Self {
            by,
            at,
            text,
            passed: true,
            commit,
            dirty: false,
            uncommitted: Vec::new(),
            ran: Some(false),
            unknown: Unknown::new(),
        }
    }

    /// The text of a run in which all of `commands` passed.
    pub fn text_of(commands: &[Text]) -> Text {
        let lines = Vec::from_iter(commands.iter().map(|command| &**command));
        Text::clipped(&lines.join("\n"))
    }

    /// Whether it is a run of commands, for a task that has `commands`.
    pub fn is_a_run(&self, commands: &[Text]) -> bool {
        self.ran
            .unwrap_or_else(|| !self.passed || self.text == Self::text_of(commands))
    }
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
