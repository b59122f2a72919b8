//! The commits that a task's saved work lacks, such as those that the user has made by hand.

use super::job::Job;
use super::outcome::Reason;
use super::{commit, needs};
use crate::engine::Context;
use crate::error::Result;
use crate::evidence::Target;
use crate::git::{Repo, Worktree};
use crate::model::CommitId;
use crate::ops::evidence::prerequisites;

/// Whether a branch or a checkout has a commit, which one that was thrown away lacks.
pub fn is_kept(repo: &Repo, commit: CommitId) -> bool {
    if !repo.branches_holding(commit).is_empty() {
        return true;
    }
    let checkouts = repo.checkouts().unwrap_or_default();
    checkouts.iter().any(|it| repo.contains(it.head, commit))
}

/// Merges into a task's worktree what that lacks: its linked commits and, if it goes on from work
/// that is older than a task which it needs, the `tip`. A conflict is left for the runner.
pub fn take_in(job: &Job<'_>, worktree: &Worktree, tip: CommitId) -> Result<(), Reason> {
    if job.head()? != tip && job.act(|cx| lacks_prerequisite(job, cx))? {
        merge(job, worktree, tip)?;
    }
    for commit in job.chosen.task.commits.iter().rev().map(|link| link.commit) {
        let head = job.head()?;
        let is_wanted = job.act(|Context { repo, .. }| {
            let is_lacking = repo.has_commit(commit)? && !repo.contains(head, commit);
            Ok::<_, Reason>(is_lacking && !repo.has_landed(commit, tip) && is_kept(repo, commit))
        })?;
        if is_wanted {
            merge(job, worktree, commit)?;
        }
    }
    Ok(())
}

fn lacks_prerequisite(job: &Job<'_>, cx: &Context) -> Result<bool> {
    let ledger = cx.read()?.ledger;
    let needs = needs::of(&ledger, job.id())?;
    Ok(!prerequisites::missing_in(&Target::head(&cx.repo), &ledger, &needs)?.is_empty())
}

fn merge(job: &Job<'_>, worktree: &Worktree, commit: CommitId) -> Result<(), Reason> {
    let message = format!("Merge {}", commit.short());
    let is_midway = || worktree.unfinished_command().is_some();
    let begins = || is_midway() || worktree.begin_merge(commit, &message) || is_midway();
    if begins() {
        return Ok(());
    }
    // Uncommitted files are in the way.
    commit::finish(job, worktree, job.head()?)?;
    if begins() {
        Ok(())
    } else {
        Err(Reason::OtherWork(commit))
    }
}
