//! The worktrees of a run: one for each task, and one in which merges are verified.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::brake::lock;
use crate::engine::place_of;
use crate::error::{Error, Result};
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, TaskId};
use crate::ops::workspace::source::spare_branch;
use crate::store::outbox;

const SCRATCH: &str = "merge";

pub struct Worktrees {
    /// Each one's path begins so.
    stem: PathBuf,
    /// Git fails on a worktree that another git has only half made.
    changing: Mutex<()>,
}

/// While this file is there, the worktree holds nobody's work.
fn disposable_file(top: &Path) -> String {
    format!("run/disposable/{}", place_of(top).sum())
}

fn is_disposable(repo: &Repo, top: &Path) -> bool {
    repo.local_path(&disposable_file(top)).exists()
}

impl Worktrees {
    pub fn new(repo: &Repo) -> Self {
        Self {
            stem: repo.place_for_worktree("run-"),
            changing: Mutex::default(),
        }
    }

    /// No worktree is added or removed until this is dropped.
    pub fn hold_still(&self) -> MutexGuard<'_, ()> {
        lock(&self.changing)
    }

    fn place(&self, topic: &str) -> PathBuf {
        let mut top = self.stem.clone();
        top.as_mut_os_string().push(topic);
        top
    }

    /// The one that an earlier attempt has left.
    pub fn of_task(&self, repo: &Repo, task: TaskId) -> Option<Worktree> {
        let top = self.place(&task.to_string());
        let found = repo.worktree_at(&top);
        found.filter(|_| !is_disposable(repo, &top))
    }

    /// The tasks that have one, even half made or half removed.
    pub fn tasks(&self, repo: &Repo) -> Vec<TaskId> {
        let stem = self.stem.to_string_lossy();
        let task_of = |worktree: Worktree| {
            let top = worktree.top.to_string_lossy();
            TaskId::from_text(top.strip_prefix(&*stem)?)
        };
        repo.worktrees().into_iter().filter_map(task_of).collect()
    }

    /// Makes a task's worktree at `start`. If `fill` is cut short, the next try begins afresh.
    pub fn add(
        &self,
        repo: &Repo,
        task: TaskId,
        start: CommitId,
        fill: impl FnOnce(&Worktree) -> Result<()>,
    ) -> Result<Worktree> {
        let top = self.place(&task.to_string());
        let worktree = self.add_disposable(repo, &top, start)?;
        fill(&worktree)?;
        let marked = repo.remove_local(&disposable_file(&top));
        marked.map_err(Error::at(&top))?;
        Ok(worktree)
    }

    /// It is kept from one merge to the next, so that a build there need not begin from nothing.
    pub fn scratch(&self, repo: &Repo, start: CommitId) -> Result<Worktree> {
        let top = self.place(SCRATCH);
        match repo.worktree_at(&top) {
            Some(worktree) if is_disposable(repo, &top) => Ok(worktree),
            _ => self.add_disposable(repo, &top, start),
        }
    }

    fn add_disposable(&self, repo: &Repo, top: &Path, start: CommitId) -> Result<Worktree> {
        self.discard_if_disposable(repo, top)?;
        if top.exists() {
            return Err(Error::InTheWay(top.to_owned()));
        }
        let marked = repo.write_local(&disposable_file(top), b"");
        marked.map_err(Error::at(top))?;
        let _still = self.hold_still();
        repo.add_detached_worktree(top, start)?;
        let made = repo.worktree_at(top);
        made.ok_or_else(|| Error::NotAWorktree(top.to_owned()))
    }

    fn discard_if_disposable(&self, repo: &Repo, top: &Path) -> Result<()> {
        if is_disposable(repo, top) {
            let _still = self.hold_still();
            repo.discard_worktree(top)?;
            let forgotten = repo.remove_local(&disposable_file(top));
            forgotten.map_err(Error::at(top))?;
        }
        Ok(())
    }

    /// Removes the scratch worktree, and any that is half made or half removed.
    pub fn discard_all_disposable(&self, repo: &Repo) -> Result<()> {
        let tasks = self.tasks(repo).into_iter().map(|task| task.to_string());
        let mut topics = tasks.chain([SCRATCH.to_owned()]);
        topics.try_for_each(|topic| self.discard_if_disposable(repo, &self.place(&topic)))
    }

    /// Removes a task's worktree and its spare branch, unless they hold something that `target`
    /// and the other branches lack. Returns the worktree's path if it stays.
    pub fn tidy(&self, repo: &Repo, task: TaskId, target: CommitId) -> Result<Option<PathBuf>> {
        let top = self.place(&task.to_string());
        let spare = spare_branch(task);
        if let Some(worktree) = self.of_task(repo, task) {
            let status = worktree.status()?;
            let is_on_other_branch = status.branch.is_some_and(|branch| branch != spare);
            let has_own_commits =
                !is_on_other_branch && status.head.is_some_and(|head| !repo.contains(target, head));
            if has_own_commits
                || !status.changes.is_empty()
                || !outbox::files(&top).is_empty()
                || !worktree.loose_ignored_files()?.is_empty()
            {
                return Ok(Some(top));
            }
            let marked = repo.write_local(&disposable_file(&top), b"");
            marked.map_err(Error::at(&top))?;
        }
        self.discard_if_disposable(repo, &top)?;
        if let Some(tip) = repo.local_branch(&spare)
            && repo.contains(target, tip)
        {
            // Git refuses if someone has checked it out, and then it may well stay.
            let _still = self.hold_still();
            repo.git(["branch", "--quiet", "-D", &spare]).succeeds();
        }
        Ok(None)
    }
}
