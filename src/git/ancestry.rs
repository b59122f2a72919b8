//! How commits stand to one another: which holds which, also after a squash.

use std::collections::BTreeSet;

use super::{ObjectId, Repo, Result};
use crate::model::CommitId;

impl Repo {
    pub fn contains(&self, tip: CommitId, commit: CommitId) -> bool {
        tip == commit
            || self
                .git([
                    "merge-base",
                    "--is-ancestor",
                    &commit.to_string(),
                    &tip.to_string(),
                ])
                .succeeds()
    }

    pub fn merge_base(&self, one: CommitId, other: CommitId) -> Option<CommitId> {
        self.git(["merge-base", &one.to_string(), &other.to_string()])
            .value()
    }

    /// Whether `target` holds the work of `tip`, as it is or squashed.
    pub fn has_landed(&self, tip: CommitId, target: CommitId) -> bool {
        self.contains(target, tip) || self.squashed_states(tip, target).next().is_some()
    }

    /// The recent states of `target` to which merging `tip` would add nothing, newest first. Each is
    /// tried, since later commits may have changed the same lines again.
    pub fn squashed_states(
        &self,
        tip: CommitId,
        target: CommitId,
    ) -> impl DoubleEndedIterator<Item = CommitId> {
        let range = format!("{tip}..{target}");
        let recent = self.git(["rev-list", "--first-parent", "-30", &range]);
        let states = ids(&recent.text().unwrap_or_default()).into_iter();
        states.filter(move |state| self.merged_tree(*state, tip) == self.tree_of(*state))
    }

    /// The last commit on a tip's own line that is not a merge.
    pub fn last_plain_commit(&self, tip: CommitId) -> Option<CommitId> {
        self.git([
            "rev-list",
            "--first-parent",
            "--no-merges",
            "-1",
            &tip.to_string(),
        ])
        .value()
    }

    /// Whether `tip` has work of its own since `old`. Merging `target` in is no such work.
    pub fn has_new_work(&self, old: CommitId, tip: CommitId, target: CommitId) -> bool {
        if self.contains(old, tip) {
            return false;
        }
        let only_merges_target = |line: &str| {
            let [merge, ours, theirs] = ids(line)[..] else {
                return false;
            };
            // A merge that did not conflict must add nothing of its own.
            self.contains(target, theirs)
                && self
                    .merged_tree(ours, theirs)
                    .is_none_or(|tree| Some(tree) == self.tree_of(merge))
        };
        let own = self
            .git([
                "rev-list",
                "--first-parent",
                "--parents",
                &format!("{old}..{tip}"),
            ])
            .text();
        !self.contains(tip, old) || !own.is_ok_and(|own| own.lines().all(only_merges_target))
    }

    /// Whether nothing but a reflog leads to `commit`.
    pub fn is_left_behind(&self, commit: CommitId) -> bool {
        let own = self.git(["rev-list", "-1", &commit.to_string(), "--not", "--all"]);
        own.value::<CommitId>().is_some()
    }

    /// The newest commits of `tip` that no remote's branch is known to have.
    pub fn unpushed(&self, tip: CommitId) -> Vec<CommitId> {
        let listing = self.git(["rev-list"]).args(unpushed_range(tip));
        ids(&listing.text().unwrap_or_default())
    }

    /// The oldest of the commits that `tips` reach and `others` do not. Whatever holds any of those
    /// commits holds one of these.
    pub fn first_commits_only_in(
        &self,
        tips: &BTreeSet<ObjectId>,
        others: &[ObjectId],
    ) -> Result<Vec<ObjectId>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = tips.iter().map(|tip| format!("{tip}\n"));
        let range: String = wanted
            .chain(others.iter().map(|tip| format!("^{tip}\n")))
            .collect();
        let listing = self.git(["rev-list", "--ignore-missing", "--parents", "--stdin"]);
        let commits: Vec<_> = listing.stdin(range).text()?.lines().map(ids).collect();
        let listed: BTreeSet<_> = commits.iter().filter_map(|line| line.first()).collect();
        let lines = commits.iter().filter_map(|line| line.split_first());
        Ok(lines
            .filter(|(_, parents)| !parents.iter().any(|parent| listed.contains(parent)))
            .map(|(commit, _)| commit.0)
            .collect())
    }

    /// The plain commits on the way to `tip` whose parent is `commit`.
    pub fn made_on_top_of(&self, commit: CommitId, tip: CommitId) -> Vec<CommitId> {
        let path = self
            .git([
                "rev-list",
                "--no-merges",
                "--parents",
                &format!("{commit}..{tip}"),
            ])
            .text();
        let mut children = Vec::new();
        for line in path.unwrap_or_default().lines() {
            if let [child, parent] = ids(line)[..]
                && parent == commit
            {
                children.push(child);
            }
        }
        children
    }

    /// The files of `ours` that merging `theirs` would change. A conflict tells of none.
    pub fn changed_by_merging(&self, ours: CommitId, theirs: CommitId) -> Vec<String> {
        let Some(merged) = self.merged_tree(ours, theirs) else {
            return Vec::new();
        };
        let diff = self.git(["diff-tree", "-r", "-z", "--name-only"]);
        let diff = diff.args([ours.to_string(), merged.to_string()]);
        diff.items().unwrap_or_default()
    }

    /// The tree that merging two commits gives, unless they conflict.
    pub fn merged_tree(&self, ours: CommitId, theirs: CommitId) -> Option<ObjectId> {
        let merge = self.merge([ours, theirs]).ok()?;
        merge.is_clean.then_some(merge.tree)
    }

    /// Whether every object of a commit's tree is here.
    pub fn has_content(&self, commit: ObjectId) -> bool {
        self.git([
            "rev-list",
            "--objects",
            "--quiet",
            "--no-walk",
            &commit.to_string(),
        ])
        .succeeds()
    }

    /// Whether every object that a commit reaches is here.
    pub fn has_history(&self, commit: ObjectId) -> bool {
        self.git(["rev-list", "--objects", "--quiet", &commit.to_string()])
            .succeeds()
    }

    /// The commits that nothing refers to, not even a reflog.
    pub fn dangling_commits(&self) -> Vec<ObjectId> {
        let fsck = self.git([
            "fsck",
            "--connectivity-only",
            "--no-reflogs",
            "--no-progress",
            "--dangling",
        ]);
        let report = fsck.text().unwrap_or_default();
        report
            .lines()
            .filter_map(|line| line.strip_prefix("dangling commit ")?.parse().ok())
            .collect()
    }
}

/// What `git rev-list` takes for the newest commits of `tip` that no remote's branch has.
pub(super) fn unpushed_range(tip: CommitId) -> [String; 4] {
    ["-200", &tip.to_string(), "--not", "--remotes"].map(str::to_owned)
}

pub(super) fn ids(text: &str) -> Vec<CommitId> {
    text.split_whitespace()
        .filter_map(|id| id.parse().ok())
        .collect()
}
