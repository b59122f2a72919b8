//! Reasons to doubt that a completed task is done, and the proof that it is.

use std::fmt;

use macro_rules_attribute::apply;

use super::{CommitId, DonePolicy, Link, Sum, Unknown, Verdict};

words! {
    DoubtKind("doubt") {
        NoCommit = "no_commit",
        NotMerged = "not_merged",
        Reverted = "reverted",
        ShallowHistory = "shallow_history",
        NoMainBranch = "no_main_branch",
        NoVerifyCommand = "no_verify_command",
        NeverVerified = "never_verified",
        VerifyFailed = "verify_failed",
        OtherCode = "other_code",
        WordOnly = "word_only",
    }
}

impl DoubtKind {
    /// The loosest policy that refuses a task with this doubt.
    pub fn refused_from(self) -> DonePolicy {
        match self {
            Self::NoCommit
            | Self::NotMerged
            | Self::Reverted
            | Self::ShallowHistory
            | Self::NoMainBranch => DonePolicy::Merged,
            Self::NoVerifyCommand
            | Self::NeverVerified
            | Self::VerifyFailed
            | Self::OtherCode
            | Self::WordOnly => DonePolicy::Verified,
        }
    }

    /// What an audit can still say of a completed task with this doubt.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Reverted => Verdict::Unfinished,
            Self::NotMerged | Self::VerifyFailed => Verdict::Partial,
            Self::NoCommit
            | Self::ShallowHistory
            | Self::NoMainBranch
            | Self::NeverVerified
            | Self::OtherCode => Verdict::Unknown,
            Self::NoVerifyCommand | Self::WordOnly => Verdict::Complete,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub kind: DoubtKind,
    pub evidence: String,
}

impl Doubt {
    pub fn new(kind: DoubtKind, evidence: impl Into<String>) -> Self {
        Self {
            kind,
            evidence: evidence.into(),
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.evidence)
    }
}

/// What git showed of a task when it was completed. No rule can look at git, so this travels in
/// the event, whether or not its author knew of a policy.
#[apply(stored)]
pub struct Proof {
    /// The strictest policy that the task met.
    pub meets: DonePolicy,
    /// The evidence that was examined. The proof says nothing of a task that has other evidence.
    pub of: Sum,
    /// The commit of the task's target that held its work, which a server can look for.
    pub landed: Option<CommitId>,
    /// The last commit of its work, if nobody had linked that.
    pub unlinked: Option<Link>,
    /// The code that passed the verify commands was not the task's.
    pub other_code: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}
