//! Work in progress, captured as a commit without touching the index or the work tree.

use std::path::{Path, PathBuf};

use super::{Context, Reach, Tx, Written};
use crate::error::{Code, Result};
use crate::git::{Change, Status, Worktree};
use crate::model::text::listed;
use crate::model::*;
use crate::sync::snapshot_ref;

/// How many file names a snapshot's record lists. The commit holds them all.
const LISTED: usize = 1000;
/// Files up to this size are searched for credentials.
const SEARCHED: u64 = 1 << 20;

/// A commit that holds a work tree's changes, and that no ref names yet.
pub struct Work {
    commit: CommitId,
    base: Option<CommitId>,
    branch: Option<Branch>,
    files: Vec<String>,
    left_out: Vec<String>,
}

pub fn capture(cx: &Context, top: &Path) -> Result<Work> {
    let worktree = Worktree(top);
    let Status { head, branch, changes, .. } = worktree.own_status()?;
    let mut kept = Vec::new();
    let mut left_out = Vec::new();
    let mut size = 0;
    for change in changes {
        let file = worktree.path_of(&change)?;
        let length = file.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        if is_credential(cx, &change, &file, length) {
            left_out.push(change.path);
            continue;
        }
        size += length.unwrap_or(0);
        limits::SNAPSHOT.check(size.try_into().unwrap_or(usize::MAX))?;
        kept.push(change);
    }
    if !left_out.is_empty() {
        cx.warn(format!("left out of the snapshot, since they look like credentials: {}", listed(&left_out)));
    }
    let commit = worktree.commit_aside(head, &kept, "Work in progress")?;
    let mut files: Vec<_> = kept.into_iter().map(|change| change.path).collect();
    files.dedup();
    files.truncate(LISTED);
    left_out.truncate(LISTED);
    Ok(Work { commit, base: head, branch, files, left_out })
}

/// Whether a change would bring credentials along. `length` is absent for a link or a deleted file.
fn is_credential(cx: &Context, change: &Change, file: &Path, length: Option<u64>) -> bool {
    if secret::is_credential_file(&change.path) {
        return change.is_new || length.is_some();
    }
    let is_searched = !cx.options.allow_secret && length.is_some_and(|length| length <= SEARCHED);
    is_searched
        && std::fs::read(file).is_ok_and(|bytes| secret::find(&String::from_utf8_lossy(&bytes)).is_some())
}

impl Work {
    pub(super) fn record(&self, tx: &Tx<'_>) -> Snapshot {
        let branch = self.branch.clone();
        let files = self.files.clone();
        let left_out = self.left_out.clone();
        Snapshot {
            commit: self.commit,
            base: self.base,
            branch,
            by: tx.actor.clone(),
            at: tx.now,
            files,
            left_out,
            unknown: Unknown::new(),
        }
    }

    /// Gives the commit its ref, which has to be there before the ledger speaks of it.
    pub(super) fn keep(&self, cx: &Context, subject: &str) -> Result<()> {
        if !cx.options.dry_run {
            cx.repo.set_ref(&snapshot_ref(subject, self.commit), self.commit.0, "snapshot")?;
        }
        Ok(())
    }

    pub(super) fn attach(&self, tx: &mut Tx<'_>, task: TaskId) -> Result<()> {
        tx.emit(Action::Snapshot { task, snapshot: self.record(tx) })?;
        self.keep(tx.cx, &task.to_string())
    }
}

/// Saves a task's work. Anyone may, so an agent that has stopped can be rescued without its help.
///
/// It is taken from `worktree`, or else this one; if that has no changes, from the owner's on this machine.
pub fn snapshot<'r>(cx: &'r Context, name: &str, worktree: Option<&Path>) -> Result<Written<'r, TaskId>> {
    let top = match worktree {
        Some(path) => find_worktree(cx, path)?,
        None => owners_worktree(cx, name)?.map_or_else(|| cx.repo.work_dir().map(Path::to_owned), Ok)?,
    };
    let work = capture(cx, &top)?;
    cx.write(Reach::Shared, &("snapshot", name, worktree), |tx| {
        let task = tx.task(name)?;
        if task.state == TaskState::Completed {
            return Err(Refusal::Closed { task: task.id, state: task.state }.into());
        }
        work.attach(tx, task.id).map(|()| task.id)
    })
}

fn owners_worktree(cx: &Context, name: &str) -> Result<Option<PathBuf>> {
    let ledger = cx.read()?.ledger;
    let me = cx.me(&ledger)?;
    let owner = super::names::task(&ledger, name)?
        .holder()
        .filter(|it| Some(*it) != me.as_ref())
        .map(|it| ledger.get(&it.id));
    let place = owner.transpose()?.flatten().and_then(|owner| owner.place);
    let there = cx.repo.work_dirs().into_iter().find(|top| Some(super::context::place_of(top)) == place);
    Ok(there.filter(|_| cx.repo.status().is_ok_and(|here| here.changes.is_empty())))
}

/// The top of the worktree of this repository that holds `path`.
pub fn find_worktree(cx: &Context, path: &Path) -> Result<PathBuf> {
    let real = cx.cwd.join(path).canonicalize().unwrap_or_default();
    let tops = cx
        .repo
        .work_dirs()
        .into_iter()
        .filter(|top| top.canonicalize().is_ok_and(|top| real.starts_with(top)));
    tops.max_by_key(|top| top.as_os_str().len()).ok_or_else(|| {
        Code::NotFound.error(
            format!("{} is not a worktree of this repository", path.display()),
            "see `git worktree list`",
        )
    })
}
