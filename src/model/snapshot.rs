//! Uncommitted work that has been saved, and what it lacks.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{Actor, Branch, CommitId, Slug, Timestamp, Unknown};

/// Uncommitted work, kept as a commit on top of `base` under `refs/handoff/wip/`.
#[apply(stored)]
pub struct Snapshot {
    pub commit: CommitId,
    pub base: Option<CommitId>,
    pub branch: Option<Branch>,
    /// Where its author knew the branch to stand on a remote, if that had commits which `base` lacks.
    pub known_tip: Option<CommitId>,
    pub by: Actor,
    pub at: Timestamp,
    /// The first of its files, and how many follow. The commit has them all.
    pub files: Vec<String>,
    pub more_files: Option<usize>,
    /// The same for what `git status` showed and the commit lacks.
    pub left_out: Vec<String>,
    pub more_left_out: Option<usize>,
    /// For each of those, the word of a [`LeftOut`] or one that a later release has added.
    pub why_left_out: BTreeMap<String, Slug>,
    /// The task's snapshot before this one, if this does not go on from it.
    pub displaces: Option<CommitId>,
    /// Its task was completed by someone who had not seen it, so it is not deleted.
    pub kept: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

words! {
    /// Why something that the sender had does not reach the receiver.
    LeftOut("reason") {
        Credential = "credential",
        Message = "message",
        Ignored = "ignored",
        InSubmodule = "in-submodule",
        SubmoduleCommits = "submodule-commits",
        SubmoduleLfs = "submodule-lfs",
        Repository = "repository",
        Unstorable = "unstorable",
        UnfinishedCommand = "unfinished-command",
        NewerWork = "newer-work",
        SubmoduleNotCloned = "submodule-not-cloned",
    }
}

impl LeftOut {
    /// The reason, as it follows "since".
    pub fn because(self) -> &'static str {
        match self {
            Self::Credential => "they look like credentials",
            Self::Message => "that is the message itself",
            Self::Ignored => "git has come to ignore them",
            Self::InSubmodule => "they are not committed in their submodule",
            Self::SubmoduleCommits => "the unpushed commits of these submodules are too large",
            Self::SubmoduleLfs => {
                "Git LFS uploads their content only when their submodule is pushed"
            }
            Self::Repository => "they are repositories of their own",
            Self::Unstorable => "git cannot store these names",
            Self::UnfinishedCommand => "an unfinished command travels only as far as it has got",
            Self::NewerWork => "their branch has newer work",
            Self::SubmoduleNotCloned => "these submodules could not be cloned",
        }
    }
}

impl Snapshot {
    /// Those of a task's snapshots that the next one does not go on from.
    pub fn not_continued(all: &[Self]) -> Vec<&Self> {
        let pairs = all.iter().zip(all.iter().skip(1));
        let displaced = pairs.filter(|(_, next)| next.displaces.is_some());
        displaced.map(|(one, _)| one).chain(all.last()).collect()
    }

    pub fn file_count(&self) -> usize {
        self.files
            .len()
            .saturating_add(self.more_files.unwrap_or(0))
    }

    pub fn left_out_count(&self) -> usize {
        let more = self.more_left_out.unwrap_or(0);
        self.left_out.len().saturating_add(more)
    }

    /// What it lacks for one reason.
    pub fn left_out_as(&self, why: LeftOut) -> Vec<String> {
        self.gaps().remove(&Some(why)).unwrap_or_default()
    }

    /// What it lacks, by reason. `None` is one that was not recorded, or that we do not know.
    pub fn gaps(&self) -> BTreeMap<Option<LeftOut>, Vec<String>> {
        let mut gaps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in &self.left_out {
            let why = self
                .why_left_out
                .get(path)
                .and_then(|word| word.parse().ok());
            gaps.entry(why).or_default().push(path.clone());
        }
        gaps
    }
}
