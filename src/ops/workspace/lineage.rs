//! How a worktree's work stands to its task's last snapshot, which a new one would hide.

use std::collections::BTreeSet;

use super::capture::Work;
use super::memory;
use super::source::SPARE;
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, Snapshot};

pub enum Lineage {
    /// It goes on from there.
    Continues,
    /// It is other work, so whoever gets it has to hear of the last snapshot too.
    Displaces,
    /// It is no work at all.
    Empty,
}

pub fn lineage(repo: &Repo, work: &Work, last: &Snapshot) -> Lineage {
    let holds = |tip: Option<CommitId>, commit: Option<CommitId>| {
        commit.is_none_or(|commit| tip.is_some_and(|tip| repo.contains(tip, commit)))
    };
    let follows = holds(work.stash.base, last.base);
    let has_no_files = last.files.is_empty();
    let folder = work.branch.as_ref().and_then(|name| name.split_once('/'));
    let is_on_spare = folder.is_some_and(|(folder, _)| folder == SPARE);
    let continues = if memory::has_held(repo, &work.worktree, last.commit) {
        // Its commits may have been amended or rebased.
        (follows || work.branch == last.branch || is_on_spare)
            && (has_no_files || files_taken_up(&work.worktree, last, work.commit) > 0)
    } else {
        let committed = work
            .stash
            .base
            .map_or(0, |head| files_taken_up(&work.worktree, last, head));
        follows && committed == last.files.len()
    };

    let has_commits = !holds(last.base, work.stash.base)
        && (continues
            || work
                .stash
                .base
                .is_some_and(|head| is_own_commit(repo, head, last)));
    let is_the_same = has_no_files && last.base == work.stash.base;
    if work.files.is_empty() && !has_commits && !is_the_same {
        Lineage::Empty
    } else if continues {
        Lineage::Continues
    } else {
        Lineage::Displaces
    }
}

/// How many of a snapshot's listed files differ between its base and `commit`.
pub fn files_taken_up(worktree: &Worktree, snapshot: &Snapshot, commit: CommitId) -> usize {
    let base = snapshot
        .base
        .map_or(commit.0.kind().empty_tree(), |base| base.0);
    // If the base is not in this clone, nothing here was built on it.
    let edits = worktree.diff(base, commit.0).unwrap_or_default();
    let changed: BTreeSet<_> = edits.keys().map(ToString::to_string).collect();
    snapshot
        .files
        .iter()
        .filter(|file| changed.contains(*file))
        .count()
}

/// Whether a commit is more than where the project stands.
fn is_own_commit(repo: &Repo, head: CommitId, last: &Snapshot) -> bool {
    let Some(main) = repo.main_branch() else {
        return true;
    };
    let mut known = repo.remote_branches(&main);
    if known.is_empty() && last.branch.as_ref() != Some(&main) {
        known.extend(repo.local_branch(&main));
    }
    !known.into_iter().any(|tip| repo.contains(tip, head))
}
