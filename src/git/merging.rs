//! Merging one commit into another, with no work tree and none of the user's hooks.

use gix::bstr::{BString, ByteSlice};

use super::command::split_items;
use super::{Error, ObjectId, Output, Paths, Repo, Result};
use crate::model::CommitId;

/// `git merge-tree`, as it has to be run for [`Merge::read`].
pub(super) const MERGE_TREE: [&str; 5] = [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
];

pub struct Merge {
    pub tree: ObjectId,
    pub is_clean: bool,
    /// Some conflicts are in no file, such as that over a folder which one side has split in two.
    pub conflicts: Paths,
}

impl Merge {
    pub(super) fn read(output: &Output) -> Result<Self> {
        // A conflict is a failure to git, but one after which it prints the tree.
        let mut items = split_items(&output.stdout);
        let tree = items.next().and_then(|id| id.to_str().ok()?.parse().ok());
        Ok(Self {
            tree: tree.ok_or_else(|| Error::Command {
                command: "merge-tree".to_owned(),
                said: output.said(),
            })?,
            is_clean: output.success,
            conflicts: items.map(BString::from).collect(),
        })
    }
}

impl Repo {
    pub fn merge(&self, commits: [CommitId; 2]) -> Result<Merge> {
        let merge = self.git(MERGE_TREE).args(commits.map(|id| id.to_string()));
        Merge::read(&merge.output()?)
    }

    /// Makes a commit that no branch has yet. It is signed if the user's commits are.
    pub fn commit_merge(
        &self,
        tree: ObjectId,
        parents: [CommitId; 2],
        message: &str,
    ) -> Result<CommitId> {
        self.git(["commit-tree", &tree.to_string()])
            .args(parents.map(|id| format!("-p{id}")))
            .args(self.config_flag("commit.gpgSign").then_some("-S"))
            .stdin(message)
            .parsed()
    }

    /// The newest merge on the way from `start` to `tip` whose message has `line`.
    pub fn find_merge(
        &self,
        start: Option<CommitId>,
        tip: CommitId,
        line: &str,
    ) -> Option<CommitId> {
        self.git(["rev-list", "-1", "--merges", "--ignore-missing"])
            .args([format!("--grep=^{line}$"), tip.to_string()])
            .args(start.map(|start| format!("^{start}")))
            .value()
    }

    /// The commits of `tip` that `other` lacks and that are no merges, oldest first.
    pub fn plain_commits_beyond(&self, other: CommitId, tip: CommitId) -> Result<Vec<CommitId>> {
        let range = format!("{other}..{tip}");
        let listing = self.git(["rev-list", "--reverse", "--no-merges", &range]);
        Ok(super::ancestry::ids(&listing.text()?))
    }

    pub fn parents(&self, commit: CommitId) -> Result<Vec<CommitId>> {
        Ok(self.tree_and_parents(commit)?.1)
    }

    /// Refuses a user whom git could not name in a commit.
    pub fn check_identity(&self) -> Result<()> {
        self.git(["var", "GIT_COMMITTER_IDENT"]).check()
    }
}
