//! The user's branches, here and as last fetched.

use super::{Repo, Result, Worktree};
use crate::model::{Branch, CommitId, folders_above};

impl Repo {
    pub fn head(&self) -> Option<CommitId> {
        if self.reftable {
            self.commit("HEAD")
        } else {
            Some(CommitId(self.gix.head().ok()?.id()?.detach()))
        }
    }

    pub fn current_branch(&self) -> Option<Branch> {
        let head = self.symbolic_target("HEAD")?;
        head.strip_prefix("refs/heads/")?.parse().ok()
    }

    /// The full name of the ref that a symbolic one leads to.
    fn symbolic_target(&self, name: &str) -> Option<String> {
        if self.reftable {
            return self.git(["symbolic-ref", "--quiet", name]).text().ok();
        }
        let target = self.gix.refs.try_find_loose(name).ok()??.target;
        Some(target.try_name()?.as_bstr().to_string())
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
        self.furthest(self.branch_tips(name))
    }

    /// The one of `tips` that holds all the others, or the first if they have diverged.
    pub fn furthest(&self, tips: impl IntoIterator<Item = CommitId>) -> Option<CommitId> {
        tips.into_iter()
            .reduce(|best, tip| if self.contains(tip, best) { tip } else { best })
    }

    /// The furthest of `tips` that has commits on top of `base`.
    pub fn furthest_beyond(&self, base: CommitId, tips: Vec<CommitId>) -> Option<CommitId> {
        let newer = tips
            .into_iter()
            .filter(|tip| *tip != base && self.contains(*tip, base));
        self.furthest(newer)
    }

    /// The branch that finished work goes to.
    pub fn main_branch(&self) -> Option<Branch> {
        self.known_main_branch().or_else(|| self.current_branch())
    }

    /// Whether only HEAD says which of several branches is the main one.
    pub fn main_branch_is_a_guess(&self) -> bool {
        self.known_main_branch().is_none()
            && self
                .list_refs("refs/heads/")
                .is_ok_and(|branches| branches.len() > 1)
    }

    fn known_main_branch(&self) -> Option<Branch> {
        let known = [
            self.config("handoff.mainBranch"),
            self.remote_default_branch(),
            self.served_default_branch(),
            self.config("init.defaultBranch"),
        ];
        let mut names = known
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(["main", "master", "trunk"]);
        let name = names.find(|name| !self.branch_tips(name).is_empty())?;
        name.parse().ok()
    }

    /// The branch that a bare repository's clones take for the main one.
    fn served_default_branch(&self) -> Option<String> {
        if self.work_dir.is_some() {
            return None;
        }
        self.current_branch().map(|branch| branch.to_string())
    }

    /// The branches that hold `commit`: ours, and then the remotes' as `origin/topic`.
    pub fn branches_holding(&self, commit: CommitId) -> Vec<String> {
        let listing = self
            .git([
                "for-each-ref",
                "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)",
            ])
            .args([
                &format!("--contains={commit}"),
                "refs/heads",
                "refs/remotes",
            ]);
        let names = listing.text().unwrap_or_default();
        names.split_whitespace().map(str::to_owned).collect()
    }

    /// The branch that HEAD names on the first remote for which that is known.
    fn remote_default_branch(&self) -> Option<String> {
        self.remotes().into_iter().find_map(|remote| {
            let folder = format!("refs/remotes/{remote}/");
            let head = self.symbolic_target(&format!("{folder}HEAD"))?;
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

    /// Where letter case is ignored, `Main` is the file of the branch `main`.
    pub fn is_same_branch(&self, one: &str, other: &str) -> bool {
        self.case().fold(one) == self.case().fold(other)
    }

    /// The first of `branches` that no other worktree is on, and that would lose nothing by
    /// standing at `commit`, or by having no commit.
    pub fn free_branch(
        &self,
        branches: &[Branch],
        commit: Option<CommitId>,
    ) -> Result<Option<Branch>> {
        let in_use = self
            .git(["worktree", "list", "--porcelain", "-z"])
            .items()?;
        let current = self.current_branch();
        let set_aside = Vec::from_iter(
            self.worktrees()
                .iter()
                .filter_map(Worktree::branch_set_aside),
        );
        for name in branches {
            if set_aside
                .iter()
                .any(|other| self.is_same_branch(other, name))
            {
                continue;
            }
            let line = format!("branch refs/heads/{name}");
            let is_free = current.as_ref() == Some(name)
                || !in_use.iter().any(|other| self.is_same_branch(other, &line));
            let can_move = match self.local_branch(name) {
                Some(tip) => commit.is_some_and(|commit| self.contains(commit, tip)),
                None => self.has_room_for(name)?,
            };
            if is_free && can_move {
                return Ok(Some(name.clone()));
            }
        }
        Ok(None)
    }

    /// Git cannot have both of the branches `a` and `a/b`.
    fn has_room_for(&self, name: &Branch) -> Result<bool> {
        let mut folders = folders_above(name);
        Ok(folders.all(|folder| self.local_branch(folder).is_none())
            && self.list_refs(&format!("refs/heads/{name}/"))?.is_empty())
    }

    /// Puts HEAD on `branch`, or detaches it, at `commit`. No file is touched.
    pub fn move_head(&self, branch: Option<&Branch>, commit: Option<CommitId>) -> Result<()> {
        let name_of = |branch: Option<&Branch>, commit: Option<CommitId>| match (branch, commit) {
            (Some(branch), _) => branch.to_string(),
            (None, commit) => commit.map(|id| id.to_string()).unwrap_or_default(),
        };
        // `git switch -` finds the last branch by these words.
        let why = format!(
            "checkout: moving from {} to {}",
            name_of(self.current_branch().as_ref(), self.head()),
            name_of(branch, commit)
        );
        let target = branch.map_or("HEAD".to_owned(), |name| format!("refs/heads/{name}"));
        let new = branch.filter(|name| self.local_branch(name).is_none());
        if let Some(commit) = commit {
            self.git(["update-ref", "--no-deref", "-m", &why, &target])
                .args([commit.to_string()])
                .check()?;
        }
        if branch.is_some() {
            self.git(["symbolic-ref", "-m", &why, "HEAD", &target])
                .check()?;
        }
        if let Some(name) = new {
            self.track_namesake(name);
        }
        Ok(())
    }

    /// Has a new branch follow a remote's of the same name, as `git switch` would.
    fn track_namesake(&self, name: &Branch) {
        for remote in self.remotes() {
            let upstream = format!("--set-upstream-to=refs/remotes/{remote}/{name}");
            if self.git(["branch", "--quiet", &upstream, name]).succeeds() {
                return;
            }
        }
    }
}
