//! Work in progress, captured as a commit without touching the index or the work tree.

use std::path::{Path, PathBuf};

use crate::engine::{
    Context, Preparation, Reach, RecordName, Saved, Transaction, Written, lookup, place_of,
};
use crate::error::{Error, Result};
use crate::git::{Change, Status, Unstaged, Worktree};
use crate::model::{
    Action, Branch, CommitId, RecordId, Refusal, Snapshot, TaskId, TaskState, Unknown, limits,
    secret,
};
use crate::ops::tasks::details::{TaskDetails, changed};
use crate::sync::{self, Remote, snapshot_ref};
use crate::warning::Warning;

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

pub fn capture(cx: &Context, worktree: &Worktree) -> Result<Work> {
    let Status {
        head,
        branch,
        changes,
        ..
    } = worktree.status()?;
    let mut kept = Vec::new();
    let mut left_out = Vec::new();
    let mut size = 0;
    for change in changes {
        if change.unstaged == Unstaged::Repository {
            continue;
        }
        let file = worktree.file(change.raw.as_ref())?;
        let length = file
            .symlink_metadata()
            .ok()
            .filter(|found| found.is_file())
            .map(|found| found.len());
        if is_credential(cx, &change, &file, length) {
            left_out.push(change.path);
            continue;
        }
        size += length.unwrap_or(0);
        limits::SNAPSHOT.check(size.try_into().unwrap_or(usize::MAX))?;
        kept.push(change);
    }
    if !left_out.is_empty() {
        cx.warn(Warning::Credentials(left_out.clone()));
    }
    let commit = worktree.commit_aside(head, &kept, "Work in progress")?;
    let mut files: Vec<_> = kept.into_iter().map(|change| change.path).collect();
    files.dedup();
    files.truncate(LISTED);
    left_out.truncate(LISTED);
    Ok(Work {
        commit,
        base: head,
        branch,
        files,
        left_out,
    })
}

/// Whether a change would bring credentials along. `length` is absent for a link or a deleted file.
fn is_credential(cx: &Context, change: &Change, file: &Path, length: Option<u64>) -> bool {
    if secret::is_credential_file(&change.path) {
        return change.unstaged != Unstaged::Removed;
    }
    let is_searched = !cx.allows_secrets() && length.is_some_and(|length| length <= SEARCHED);
    is_searched
        && std::fs::read(file)
            .is_ok_and(|bytes| secret::find(&String::from_utf8_lossy(&bytes)).is_some())
}

impl Work {
    /// Gives the commit its ref, which has to be there before the ledger speaks of it.
    pub fn keep_for(&self, tx: &mut Transaction<'_>, subject: &RecordId) -> Snapshot {
        tx.prepare(Preparation::SetRef {
            name: snapshot_ref(subject, self.commit),
            commit: self.commit,
        });
        Snapshot {
            commit: self.commit,
            base: self.base,
            branch: self.branch.clone(),
            by: tx.actor.clone(),
            at: tx.now,
            files: self.files.clone(),
            left_out: self.left_out.clone(),
            unknown: Unknown::new(),
        }
    }

    pub fn attach(&self, tx: &mut Transaction<'_>, task: TaskId) -> Result<()> {
        let snapshot = self.keep_for(tx, &task.into());
        tx.emit(Action::Snapshot { task, snapshot })
    }
}

pub struct SaveWork {
    pub task: RecordName,
    /// By default this one or, if that has no changes, the owner's on this machine.
    pub worktree: Option<PathBuf>,
}

/// Saves a task's work. Anyone may, so an agent that has stopped can be rescued without its help.
pub fn save(
    cx: &Context,
    SaveWork {
        task: name,
        worktree,
    }: &SaveWork,
) -> Result<Written<TaskDetails>> {
    let top = match worktree {
        Some(path) => find_worktree(cx, path)?,
        None => owners_worktree(cx, name)?.map_or_else(|| cx.repo.worktree(), Ok)?,
    };
    let work = capture(cx, &top)?;
    changed(
        &cx.write(Reach::Shared, &("snapshot", name, worktree), |tx| {
            let task = tx.task(name)?;
            if task.state == TaskState::Completed {
                return Err(Refusal::Closed {
                    task: task.id,
                    state: task.state,
                }
                .into());
            }
            work.attach(tx, task.id)?;
            Ok(task.id)
        })?,
    )
}

fn owners_worktree(cx: &Context, name: &RecordName) -> Result<Option<Worktree>> {
    let ledger = cx.read()?.ledger;
    let task = lookup::task(&ledger, name)?;
    let Some(owner) = task.holder() else {
        return Ok(None);
    };
    if cx.me(&ledger)?.as_ref() == Some(owner)
        || !cx.repo.status().is_ok_and(|here| here.changes.is_empty())
    {
        return Ok(None);
    }
    let place = ledger.get(&owner.id)?.and_then(|owner| owner.place);
    let here = place.filter(|place| *place == place_of(place.worktree.as_ref()));
    Ok(here.and_then(|place| cx.repo.worktree_at(place.worktree.as_ref())))
}

/// The worktree of this repository that holds `path`.
pub fn find_worktree(cx: &Context, path: &Path) -> Result<Worktree> {
    let real = cx.cwd.join(path).canonicalize().unwrap_or_default();
    let mut folders = real.ancestors();
    folders
        .find_map(|folder| cx.repo.worktree_at(folder))
        .ok_or_else(|| Error::NotAWorktree(path.to_owned()))
}

/// Deletes the snapshots of a task that a write has completed. With a remote they stay until a
/// sync, which may yet find that the task was not ours to close.
pub fn drop_if_finished(cx: &Context, saved: &Saved<'_, TaskId>) -> Result<()> {
    let task = saved.ledger.find(&saved.value)?;
    let is_finished =
        task.is_some_and(|task| task.state == TaskState::Completed && !task.snapshots.is_empty());
    if is_finished && Remote::configured(&cx.repo).is_none() {
        let dropped = saved.then(|| sync::drop_finished(&saved.ledger));
        cx.warn_all(dropped.err().map(Warning::SnapshotsNotDeleted));
    }
    Ok(())
}
