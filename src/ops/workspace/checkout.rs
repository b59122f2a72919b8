//! Putting this worktree where a task's or a handoff's work stands.

use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::{Branch, CommitId, Handoff, Snapshot, Task};
use crate::warning::Warning;

pub enum Checkout {
    /// The ledger knows of no work.
    Nothing,
    /// `branch` is absent if HEAD is detached. `files` counts the uncommitted ones.
    Done {
        branch: Option<Branch>,
        commit: Option<CommitId>,
        files: usize,
    },
}

/// Where the ledger says that the work stands.
struct Source<'a> {
    branch: Option<&'a Branch>,
    /// Absent on a branch that has no commit yet.
    base: Option<CommitId>,
    snapshot: Option<&'a Snapshot>,
}

impl<'a> Source<'a> {
    fn of(repo: &Repo, task: Option<&'a Task>, handoff: Option<&'a Handoff>) -> Self {
        // A snapshot from before the handoff has been overtaken by whatever the sender committed
        // since.
        let is_current = |last: &&Snapshot| {
            handoff.is_none_or(|handoff| last.at > handoff.sent || handoff.git.commit == last.base)
        };
        let last = task
            .and_then(|task| task.snapshots.last())
            .filter(is_current);
        let snapshot = last.or(handoff.and_then(|handoff| handoff.snapshot.as_ref()));
        let named = task.and_then(|task| task.branch.as_ref());
        let (branch, base) = match (snapshot, handoff) {
            (Some(snapshot), _) => (snapshot.branch.as_ref(), snapshot.base),
            (None, Some(handoff)) => (handoff.git.branch.as_ref(), handoff.git.commit),
            (None, None) => (named, named.and_then(|branch| repo.branch_tip(branch))),
        };
        Self {
            branch,
            base,
            snapshot,
        }
    }

    /// The tip of `branch`, if work has been committed there since.
    fn newer_tip(&self, repo: &Repo, branch: &Branch) -> Option<CommitId> {
        let base = self.base?;
        repo.branch_tip(branch)
            .filter(|tip| *tip != base && repo.contains(*tip, base))
    }

    /// Whether the commits up to `tip` changed none of the snapshot's files, so that it is still
    /// worth having.
    fn outlasts(&self, repo: &Repo, tip: CommitId) -> bool {
        let (Some(base), Some(snapshot)) = (self.base, self.snapshot) else {
            return false;
        };
        let changed = repo.changed_files(base, tip).unwrap_or_default();
        !snapshot.files.is_empty()
            && !changed
                .iter()
                .any(|file| snapshot.files.contains(&file.path))
    }
}

pub fn check_clean(cx: &Context) -> Result<()> {
    cx.repo.work_dir()?;
    let changes = cx.repo.status()?.changes;
    let Some(first) = changes.first() else {
        return Ok(());
    };
    Err(Error::NotClean {
        changes: changes.len(),
        first: first.path.clone(),
    })
}

/// Checks the work out, with any snapshot as uncommitted changes.
pub fn check_out(cx: &Context, task: Option<&Task>, handoff: Option<&Handoff>) -> Result<Checkout> {
    let repo = &cx.repo;
    let mut source = Source::of(repo, task, handoff);
    let Some(wanted) = source
        .snapshot
        .map(|snapshot| snapshot.commit)
        .or(source.base)
    else {
        cx.warn(Warning::NothingToCheckOut);
        return Ok(Checkout::Nothing);
    };
    fetch_if_missing(cx, wanted)?;

    // The branch to use where the work's own is taken.
    let spare = match task {
        Some(task) => Some(Branch::for_id("handoff", task.id)),
        None => handoff.map(|handoff| Branch::for_id("handoff", handoff.id)),
    };
    let mut branches: Vec<_> = source.branch.into_iter().chain(&spare).collect();

    // Work that has been committed since is never hidden behind an older state of the same files.
    let newer = branches.iter().rev().find_map(|&branch| {
        let tip = source.newer_tip(repo, branch)?;
        (Some(branch) == spare.as_ref() || !source.outlasts(repo, tip)).then_some((branch, tip))
    });
    if let Some((branch, tip)) = newer {
        if let Some(left) = source
            .snapshot
            .take()
            .filter(|snapshot| !snapshot.files.is_empty())
        {
            cx.warn(Warning::NewerWork {
                branch: branch.clone(),
                snapshot: left.commit,
            });
        }
        source.base = Some(tip);
        branches.insert(0, branch);
    }

    if let Some(base) = source.base {
        repo.switch(&branches, base)?;
    }
    if let Some(snapshot) = source.snapshot {
        repo.unpack(source.base, snapshot.commit)?;
    }
    let files = source.snapshot.map_or(0, |snapshot| snapshot.files.len());
    Ok(Checkout::Done {
        branch: repo.current_branch(),
        commit: source.base,
        files,
    })
}

fn fetch_if_missing(cx: &Context, commit: CommitId) -> Result<()> {
    if cx.repo.has_commit(commit)? || (cx.pull().is_ok() && cx.repo.has_commit(commit)?) {
        return Ok(());
    }
    Err(Error::CommitMissing(commit))
}
