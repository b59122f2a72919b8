//! The worktrees of a run: one for each task, and one in which merges are verified.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::brake::lock;
use crate::engine::{Context, place_of};
use crate::error::{Error, Result};
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, Snapshot, Task, TaskId};
use crate::ops::workspace::capture::capture;
use crate::ops::workspace::source::spare_branch;
use crate::os;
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
    pub fn new(repo: &Repo) -> Result<Self> {
        let mut stem = repo.place_for_worktree("run-");
        if let Some(folder) = repo.config_path("handoff.runFolder") {
            // A relative one is beside the project.
            let folder = stem.with_file_name(folder);
            std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
            let folder = os::real_path(&folder).map_err(Error::at(&folder))?;
            stem = folder.join(stem.file_name().unwrap_or_default());
        }
        Ok(Self {
            stem,
            changing: Mutex::default(),
        })
    }

    /// No worktree is added or removed until this is dropped.
    pub fn pause_changes(&self) -> MutexGuard<'_, ()> {
        lock(&self.changing)
    }

    fn place(&self, topic: &str) -> PathBuf {
        let mut top = self.stem.clone();
        top.as_mut_os_string().push(topic);
        top
    }

    pub fn is_one_of_them(&self, top: &Path) -> bool {
        let topic = self.topic_of(top);
        topic.is_some_and(|topic| topic == SCRATCH || TaskId::from_text(topic).is_some())
    }

    /// The reverse of [`Self::place`].
    fn topic_of<'a>(&self, top: &'a Path) -> Option<&'a str> {
        if top.parent() != self.stem.parent() {
            return None;
        }
        let stem = self.stem.file_name()?.to_str()?;
        top.file_name()?.to_str()?.strip_prefix(stem)
    }

    /// The one that an earlier attempt has left.
    pub fn of_task(&self, repo: &Repo, task: TaskId) -> Option<Worktree> {
        let top = self.place(&task.to_string());
        let found = repo.worktree_at(&top);
        found.filter(|_| !is_disposable(repo, &top))
    }

    /// The tasks that have one, even half made or half removed.
    pub fn tasks(&self, repo: &Repo) -> Vec<TaskId> {
        let task_of = |worktree: Worktree| TaskId::from_text(self.topic_of(&worktree.top)?);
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
        let _paused = self.pause_changes();
        repo.add_detached_worktree(top, start)?;
        let made = repo.worktree_at(top);
        made.ok_or_else(|| Error::NotAWorktree(top.to_owned()))
    }

    fn discard_if_disposable(&self, repo: &Repo, top: &Path) -> Result<()> {
        if is_disposable(repo, top) {
            let _paused = self.pause_changes();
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

    /// Removes a task's worktree, and its spare branch if `target` has all of that, unless the
    /// worktree holds something that is saved nowhere else. Returns its path if it stays.
    pub fn tidy(&self, cx: &Context, task: &Task, target: CommitId) -> Result<Option<PathBuf>> {
        let repo = &cx.repo;
        let top = self.place(&task.id.to_string());
        let spare = spare_branch(task.id);
        if let Some(worktree) = self.of_task(repo, task.id) {
            let status = worktree.status()?;
            let is_on_other_branch = status.branch.is_some_and(|branch| branch != spare);
            let is_merged = status.head.is_none_or(|head| repo.contains(target, head));
            let is_committed = status.changes.is_empty() && (is_merged || is_on_other_branch);
            if !(is_committed || is_in_snapshot(cx, task, &worktree))
                || has_more(&worktree, status.head.unwrap_or(target))?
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
            let _paused = self.pause_changes();
            repo.git(["branch", "--quiet", "-D", &spare]).succeeds();
        }
        Ok(None)
    }
}

/// Whether the next attempt could begin from the task's last snapshot just as well.
fn is_in_snapshot(cx: &Context, task: &Task, worktree: &Worktree) -> bool {
    let is_saved = |snapshot: &Snapshot| {
        let work = capture(cx, worktree.clone(), None);
        work.is_ok_and(|work| work.is_whole() && work.is_the_same_as(&cx.repo, snapshot))
    };
    task.state.is_open() && task.flow.is_none() && task.snapshots.last().is_some_and(is_saved)
}

/// Whether a worktree holds work that `git status` does not show.
fn has_more(worktree: &Worktree, head: CommitId) -> Result<bool> {
    let ignored = worktree.loose_ignored_files()?;
    Ok(ignored.iter().any(|file| !file.starts_with(outbox::FOLDER))
        || !outbox::files(&worktree.top).is_empty()
        || worktree.has_own_commits_in_repositories(head)?)
}
