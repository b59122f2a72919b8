//! The user's side of the repository: work trees, branches and commits.

use std::path::PathBuf;

use super::{Repo, Result};
use crate::model::CommitId;

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub branch: Option<String>,
    pub head: Option<CommitId>,
    pub upstream: Option<String>,
    /// Commits ahead of the upstream, and behind it.
    pub divergence: Option<(usize, usize)>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub tracked: bool,
}

impl Status {
    fn parse(porcelain: &[u8]) -> Self {
        let mut status = Self::default();
        for line in String::from_utf8_lossy(porcelain).split('\0') {
            let mut change = |columns: usize, tracked| {
                let path = line.splitn(columns + 1, ' ').last().unwrap_or_default().to_owned();
                status.changes.push(Change { path, tracked });
            };
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["1", ..] => change(8, true),
                ["u", ..] => change(10, true),
                ["?", ..] => change(1, false),
                ["#", "branch.oid", id] => status.head = id.parse().ok(),
                ["#", "branch.head", name] if name != "(detached)" => status.branch = Some(name.to_owned()),
                ["#", "branch.upstream", name] => status.upstream = Some(name.to_owned()),
                ["#", "branch.ab", counts] => {
                    let counts = counts.split_once(" -");
                    status.divergence = counts.and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
                }
                _ => {}
            }
        }
        status
    }
}

impl Repo {
    /// Starts `git status` and returns a function that waits for it, so that other work can go on meanwhile.
    pub fn start_status(&self) -> Result<impl FnOnce() -> Result<Status> + use<>> {
        let mut git = self.git(["status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall"]);
        let child = self.work_dir.as_ref().map(|_| git.spawn()).transpose()?;
        Ok(move || {
            child.map_or_else(|| Ok(Status::default()), |child| Ok(Status::parse(&git.finish(child)?)))
        })
    }

    pub fn status(&self) -> Result<Status> {
        self.start_status()?()
    }

    /// The commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<CommitId> {
        let revision = format!("{revision}^{{commit}}");
        self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &revision])
            .text()
            .ok()?
            .parse()
            .ok()
    }

    pub fn head(&self) -> Option<CommitId> {
        if self.reftable { self.commit("HEAD") } else { Some(CommitId(self.gix.head().ok()?.id()?.detach())) }
    }

    pub fn current_branch(&self) -> Option<String> {
        self.git(["symbolic-ref", "--quiet", "--short", "HEAD"]).text().ok()
    }

    pub fn is_branch_name(name: &str) -> bool {
        !name.starts_with('-') && gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
    }

    pub fn local_branch(&self, name: &str) -> Option<CommitId> {
        self.read_ref(&format!("refs/heads/{name}")).ok().flatten().map(CommitId)
    }

    /// Where each remote's copy of a branch stood at the last fetch.
    pub fn remote_branches(&self, name: &str) -> Vec<CommitId> {
        let tip = |remote: String| self.read_ref(&format!("refs/remotes/{remote}/{name}")).ok().flatten();
        self.remotes().into_iter().filter_map(tip).map(CommitId).collect()
    }

    /// Every known tip of a branch, the local one first.
    pub fn branch_tips(&self, name: &str) -> Vec<CommitId> {
        self.local_branch(name).into_iter().chain(self.remote_branches(name)).collect()
    }

    /// The tip of a branch that holds all the others, or the local one if they have diverged.
    pub fn branch_tip(&self, name: &str) -> Option<CommitId> {
        self.branch_tips(name)
            .into_iter()
            .reduce(|best, tip| if self.contains(tip, best) { tip } else { best })
    }

    pub fn contains(&self, tip: CommitId, commit: CommitId) -> bool {
        tip == commit
            || self.git(["merge-base", "--is-ancestor", &commit.to_string(), &tip.to_string()]).succeeds()
    }

    /// The name of the branch that finished work goes to.
    pub fn main_branch(&self) -> Option<String> {
        let hosted = self.remotes().into_iter().find_map(|remote| {
            let head =
                self.git(["symbolic-ref", "--quiet", &format!("refs/remotes/{remote}/HEAD")]).text().ok()?;
            head.strip_prefix(&format!("refs/remotes/{remote}/")).map(str::to_owned)
        });
        let usual = self
            .config("init.defaultBranch")
            .into_iter()
            .chain(["main", "master", "trunk"].map(String::from));
        let mut names = self.config("handoff.mainBranch").into_iter().chain(hosted).chain(usual);
        names.find(|name| !self.branch_tips(name).is_empty()).or_else(|| self.current_branch())
    }

    /// The tree that merging two commits gives, unless they conflict.
    pub fn merged_tree(&self, ours: CommitId, theirs: CommitId) -> Option<super::ObjectId> {
        self.git(["merge-tree", "--write-tree", &ours.to_string(), &theirs.to_string()])
            .text()
            .ok()?
            .parse()
            .ok()
    }

    pub fn tree_of(&self, commit: CommitId) -> Option<super::ObjectId> {
        let data = self.read(commit.0, super::Kind::Commit, crate::model::limits::RECORD).ok()?;
        gix::objs::CommitRefIter::from_bytes(&data, self.hash_kind()).tree_id().ok()
    }

    /// The top of each work tree, found without running git.
    pub fn work_dirs(&self) -> Vec<PathBuf> {
        let main = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).map(PathBuf::from);
        let linked = self.gix.worktrees().unwrap_or_default().into_iter().filter_map(|it| it.base().ok());
        let mut dirs: Vec<_> = self.work_dir.clone().into_iter().chain(main).chain(linked).collect();
        dirs.sort();
        dirs.dedup();
        dirs
    }
}
