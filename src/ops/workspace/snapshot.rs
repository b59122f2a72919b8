//! Giving a task a new snapshot.

use std::path::{Path, PathBuf};

use super::capture::{Work, capture};
use super::inherited::inherit;
use super::lineage::{Lineage, lineage};
use super::memory;
use crate::engine::{
    Context, Preparation, Reach, RecordName, Transaction, Written, is_on_this_machine, lookup,
};
use crate::error::{Error, Result};
use crate::git::{Repo, Worktree};
use crate::model::{
    Action, CommitId, Place, RecordId, Refusal, Slug, Snapshot, Task, TaskId, TaskState, Unknown,
};
use crate::ops::tasks::details::{TaskDetails, changed};
use crate::os;
use crate::sync::{as_it_is_now, snapshot_ref};
use crate::warning::Warning;

/// How many file names a snapshot's record lists. The commit holds them all.
const LISTED: usize = 1000;

/// This worktree's work, if the caller wants it sent along with `message`.
pub fn capture_if(cx: &Context, wanted: bool, message: Option<&str>) -> Result<Option<Work>> {
    if !wanted {
        return Ok(None);
    }
    capture(cx, cx.repo.worktree()?, message).map(Some)
}

impl Work {
    /// The snapshot that a task should go on with: a new one of this work or, where that would
    /// only hide the task's last one, the last one.
    pub fn snapshot_for(&self, tx: &mut Transaction<'_>, task: &Task) -> Result<Option<Snapshot>> {
        Ok(self.new_snapshot(tx, task)?.or_else(|| {
            tx.cx.warn(Warning::LastSnapshotStands(task.id));
            task.snapshots.last().cloned()
        }))
    }

    /// Nothing, where it would only hide the task's last one.
    fn new_snapshot(&self, tx: &mut Transaction<'_>, task: &Task) -> Result<Option<Snapshot>> {
        let subject = task.id.into();
        let Some(last) = task.snapshots.last() else {
            return Ok(Some(self.keep_for(tx, &subject, None)));
        };
        let last = &Snapshot {
            base: as_it_is_now(&tx.cx.repo, last)?.base,
            ..last.clone()
        };
        let displaces = match lineage(&tx.cx.repo, self, last) {
            Lineage::Continues => None,
            Lineage::Displaces => Some(last.commit),
            Lineage::Empty => return Ok(None),
        };
        let work = inherit(&tx.cx.repo, self, last)?;
        Ok(Some(work.keep_for(tx, &subject, displaces)))
    }

    fn known_tip(&self, repo: &Repo) -> Option<CommitId> {
        let base = self.stash.base?;
        let tips = repo.remote_branches(self.branch.as_ref()?).into_iter();
        repo.furthest(tips.filter(|tip| !repo.contains(base, *tip)))
    }

    pub fn attach(&self, tx: &mut Transaction<'_>, task: TaskId) -> Result<()> {
        let known = tx.ledger.require(&task)?;
        check_not_completed(&known)?;
        let Some(snapshot) = self.new_snapshot(tx, &known)? else {
            tx.cx.warn(Warning::LastSnapshotStands(task));
            return Ok(());
        };
        tx.emit(Action::Snapshot { task, snapshot })
    }

    /// Gives the commit its ref, which has to be there before the ledger speaks of it.
    pub fn keep_for(
        &self,
        tx: &mut Transaction<'_>,
        subject: &RecordId,
        displaces: Option<CommitId>,
    ) -> Snapshot {
        tx.prepare(Preparation::KeepSnapshot {
            name: snapshot_ref(subject, self.commit, self.needs_submodule_commits()),
            commit: self.commit,
        });
        tx.prepare(memory::holds(&self.worktree, self.commit));
        let unlisted = |count: usize| (count > LISTED).then(|| count - LISTED);
        let left_out = self.left_out.iter().take(LISTED);
        let snapshot = Snapshot {
            commit: self.commit,
            base: self.stash.base,
            branch: self.branch.clone(),
            known_tip: self.known_tip(&tx.cx.repo),
            by: tx.actor.clone(),
            at: tx.now,
            files: self
                .files
                .iter()
                .take(LISTED)
                .map(ToString::to_string)
                .collect(),
            more_files: unlisted(self.files.len()),
            left_out: left_out.clone().map(|(path, _)| path.clone()).collect(),
            more_left_out: unlisted(self.left_out.len()),
            why_left_out: left_out
                .map(|(path, why)| (path.clone(), Slug::known(why.as_str())))
                .collect(),
            displaces,
            kept: false,
            unknown: Unknown::new(),
        };
        tx.cx.warn_all(Warning::of_gaps(&snapshot));
        snapshot
    }
}

pub struct SaveWork {
    pub task: RecordName,
    /// By default this one or, if that has no changes, the owner's on this machine.
    pub worktree: Option<PathBuf>,
}

/// Saves a task's work. Anyone may, so an agent that has stopped can be rescued without its help.
pub fn save(cx: &Context, request: &SaveWork) -> Result<Written<TaskDetails>> {
    let SaveWork {
        task: name,
        worktree: named,
    } = request;
    let worktree = match named {
        Some(path) => find_worktree(cx, path)?,
        None => usual_worktree(cx, name)?,
    };
    let work = capture(cx, worktree, None)?;
    let saved = cx.write(Reach::Shared, &("snapshot", name, named), |tx| {
        let task = tx.task(name)?;
        check_not_completed(&task)?;
        if named.is_none() {
            check_not_elsewhere(tx, &task, &work)?;
        }
        let snapshot = work.new_snapshot(tx, &task)?;
        tx.emit(Action::Snapshot {
            task: task.id,
            snapshot: snapshot.ok_or(Error::NothingToSave(task.id))?,
        })?;
        Ok(task.id)
    })?;
    changed(&saved)
}

fn usual_worktree(cx: &Context, name: &RecordName) -> Result<Worktree> {
    let ledger = cx.read()?.ledger;
    // A task that is not known yet may come with the write's sync.
    if let Ok(task) = lookup::task(&ledger, name)
        && let Some(owner) = task.holder()
        && cx.me(&ledger)?.as_ref() != Some(owner)
        && let Some(place) = ledger.get(&owner.id)?.and_then(|owner| owner.place)
        && let Some(worktree) = worktree_of(&cx.repo, &place)
    {
        if cx.repo.status()?.changes.is_empty() {
            return Ok(worktree);
        }
        if cx.place().as_ref() != Some(&place) {
            cx.warn(Warning::NotTheOwnersWorktree {
                owner: owner.name.clone(),
                worktree: place.worktree,
            });
        }
    }
    Ok(cx.repo.worktree()?)
}

pub fn worktree_of(repo: &Repo, place: &Place) -> Option<Worktree> {
    let top = Path::new(&place.worktree);
    if !is_on_this_machine(place) {
        return None;
    }
    repo.worktree_at(top)
}

fn check_not_completed(task: &Task) -> Result<(), Refusal> {
    match task.state {
        state @ TaskState::Completed => Err(Refusal::Closed {
            task: task.id,
            state,
        }),
        _ => Ok(()),
    }
}

/// Refuses to pass this worktree off as that of an owner who works in another clone.
fn check_not_elsewhere(tx: &Transaction<'_>, task: &Task, work: &Work) -> Result<()> {
    let is_first_work = task.snapshots.is_empty() && !work.files.is_empty();
    if let Some(owner) = task.holder()
        && *owner != tx.actor
        && !is_first_work
        && let Some(place) = tx.ledger.get(&owner.id)?.and_then(|owner| owner.place)
        && worktree_of(&tx.cx.repo, &place).is_none()
    {
        return Err(Error::WorkElsewhere {
            task: task.id,
            owner: owner.name.clone(),
            place: Box::new(place),
            has_snapshot: !task.snapshots.is_empty(),
        });
    }
    Ok(())
}

/// The worktree of this repository that holds `path`.
pub fn find_worktree(cx: &Context, path: &Path) -> Result<Worktree> {
    let real = os::real_path_if_exists(&cx.cwd.join(path)).unwrap_or_default();
    let mut folders = real.ancestors();
    folders
        .find_map(|folder| cx.repo.worktree_at(folder))
        .ok_or_else(|| Error::NotAWorktree(path.to_owned()))
}
