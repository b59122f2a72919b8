//! The user's branches, here and as last fetched.

use super::{Repo, Result};
use crate::model::{Branch, CommitId};

impl Repo {
    pub fn head(&self) -> Option<CommitId> {
        if self.reftable {
            self.commit("HEAD")
        } else {
            Some(CommitId(self.gix.head().ok()?.id()?.detach()))
        }
    }

    pub fn current_branch(&self) -> Option<Branch> {
        // `--short` gives `heads/x` beside a tag called `x`.
        let head = self.git(["symbolic-ref", "--quiet", "HEAD"]).text().ok()?;
        head.strip_prefix("refs/heads/")?.parse().ok()
    }

    pub fn local_branch(&self, name: &str) -> Option<CommitId> {
        self.read_ref(&format!("refs/heads/{name}"))
            .ok()
            .flatten()
            .map(CommitId)
    }

    /// Where each remote's copy of a branch stood at the last fetch.
    pub fn remote_branches(&self, name: &str) -> Vec<CommitId> {
        let tip = |remote: String| {
            self.read_ref(&format!("refs/remotes/{remote}/{name}"))
                .ok()
                .flatten()
        };
        self.remotes()
            .into_iter()
            .filter_map(tip)
            .map(CommitId)
            .collect()
    }

    /// Every known tip of a branch, the local one first.
    pub fn branch_tips(&self, name: &str) -> Vec<CommitId> {
        self.local_branch(name)
            .into_iter()
            .chain(self.remote_branches(name))
            .collect()
    }

    /// The tip of a branch that holds all the others, or the local one if they have diverged.
    pub fn branch_tip(&self, name: &str) -> Option<CommitId> {
        let tips = self.branch_tips(name).into_iter();
        tips.reduce(|best, tip| if self.contains(tip, best) { tip } else { best })
    }

    /// The branch that finished work goes to.
    pub fn main_branch(&self) -> Option<Branch> {
        let known = [
            self.config("handoff.mainBranch"),
            self.remote_default_branch(),
            self.config("init.defaultBranch"),
        ];
        let mut names = known
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(["main", "master", "trunk"]);
        match names.find(|name| !self.branch_tips(name).is_empty()) {
            Some(name) => name.parse().ok(),
            None => self.current_branch(),
        }
    }

    /// The branch that HEAD names on the first remote for which that is known.
    fn remote_default_branch(&self) -> Option<String> {
        self.remotes().into_iter().find_map(|remote| {
            let folder = format!("refs/remotes/{remote}/");
            let head = self
                .git(["symbolic-ref", "--quiet", &format!("{folder}HEAD")])
                .text()
                .ok()?;
            head.strip_prefix(&folder).map(str::to_owned)
        })
    }

    /// Makes a branch at `start`, unless there is one of that name.
    pub fn ensure_branch(&self, name: &Branch, start: CommitId) -> Result<()> {
        if self.local_branch(name).is_some() {
            return Ok(());
        }
        self.git(["branch", "--no-track", name, &start.to_string()])
            .check()
    }

    /// Moves HEAD to `commit`: on the first of `branches` that is free and would lose nothing, or
    /// else detached.
    pub fn switch(&self, branches: &[&Branch], commit: CommitId) -> Result<()> {
        let in_use = self
            .git(["worktree", "list", "--porcelain", "-z"])
            .items()?;
        let current = self.current_branch();
        let usable = branches.iter().find(|&&name| {
            let is_free = current.as_ref() == Some(name)
                || !in_use.contains(&format!("branch refs/heads/{name}"));
            is_free
                && self
                    .local_branch(name)
                    .is_none_or(|tip| self.contains(commit, tip))
        });
        let how = match usable {
            Some(name) => vec!["-C", name],
            None => vec!["--detach"],
        };
        self.git(["switch", "--quiet"])
            .args(how)
            .args([commit.to_string()])
            .check()
    }
}
