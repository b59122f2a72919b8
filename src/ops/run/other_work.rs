//! Commits that someone has made for a task by hand, and that no snapshot has.

use super::outcome::Reason;
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, Task};

/// Whether a branch or a checkout has a commit, which one that was thrown away lacks.
pub fn is_kept(repo: &Repo, commit: CommitId) -> bool {
    let checkouts = repo.checkouts().unwrap_or_default();
    !repo.branches_holding(commit).is_empty()
        || checkouts.iter().any(|it| repo.contains(it.head, commit))
}

/// Merges the task's linked commits into its worktree, whose repository `repo` is. A conflict is
/// left for the runner.
pub fn take_in(repo: &Repo, worktree: &Worktree, task: &Task, tip: CommitId) -> Result<(), Reason> {
    for commit in task.commits.iter().rev().map(|link| link.commit) {
        let is_here = || repo.head().is_some_and(|head| repo.contains(head, commit));
        if worktree.unfinished_command().is_some() {
            break;
        }
        if !repo.has_commit(commit)?
            || is_here()
            || repo.has_landed(commit, tip)
            || !is_kept(repo, commit)
        {
            continue;
        }
        let is_merged = worktree.begin_merge(commit, &format!("Merge {}", commit.short()));
        if !is_merged && worktree.unfinished_command().is_none() {
            return Err(Reason::OtherWork(commit));
        }
    }
    Ok(())
}
