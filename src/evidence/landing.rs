//! Whether a target holds a task's work.

use std::collections::HashSet;

use super::copies::LinkState;
use super::history::{Commit, History};
use super::link;
use crate::git::Repo;
use crate::model::{CommitId, Link, TaskId};

const BRANCHES_TRIED: usize = 5;

pub enum Landing<'l> {
    NoCommit,
    /// This commit of the target holds the last of the work.
    Landed(CommitId),
    /// `copy` is where the link's work is today, if this clone has it on a branch.
    Elsewhere {
        link: &'l Link,
        copy: Option<CommitId>,
    },
    Reverted {
        link: &'l Link,
        by: CommitId,
    },
    /// The history is shallow, and may have held it before its end.
    OutOfSight(&'l Link),
}

/// Where the `work` of a task, oldest first, stands towards the history's target.
pub(super) fn of<'l>(
    repo: &Repo,
    history: &History<'_>,
    task: TaskId,
    work: &'l [Link],
) -> Landing<'l> {
    let Some((last, earlier)) = work.split_last() else {
        return Landing::NoCommit;
    };
    let elsewhere = |link, copy: Option<&Commit>| Landing::Elsewhere {
        link,
        copy: copy.map(|copy| copy.id),
    };
    let (holder, state) = match find(history, task, last) {
        Some((commit, state)) if commit.merged => (commit, state),
        found => {
            let copy = found.map(|(commit, _)| commit);
            let Some(id) = holder_by_merging(repo, history, last, copy) else {
                if copy.is_none() && history.is_cut_after(last.authored) {
                    return Landing::OutOfSight(last);
                }
                return elsewhere(last, copy);
            };
            let Some(holder) = history.get(id) else {
                return Landing::Landed(id);
            };
            (holder, LinkState::Squashed)
        }
    };
    let original = history.get(last.commit).filter(|own| !own.merged);
    if original.is_some_and(|original| has_more(repo, original, holder)) {
        return elsewhere(last, original);
    }
    let mut merged = Vec::new();
    for (position, link) in earlier.iter().enumerate() {
        let copy = find(history, task, link).map(|(copy, _)| copy);
        let later = &work[position + 1..];
        match copy {
            Some(copy) if copy.merged => merged.push((link, copy)),
            // A squash may hold earlier commits past recognition.
            Some(_) if !matches!(state, LinkState::Squashed) => return elsewhere(link, copy),
            _ if is_left_out(repo, link, later, holder) => return elsewhere(link, copy),
            _ => {}
        }
    }
    merged.push((last, holder));
    first_reverted(history, &merged, holder).unwrap_or(Landing::Landed(holder.id))
}

/// What `History::find_for` does, and also a squash of the link's whole branch.
fn find<'h>(
    history: &'h History<'_>,
    task: TaskId,
    link: &Link,
) -> Option<(&'h Commit, LinkState)> {
    let found = history.find_for(task, link);
    if found.is_some_and(|(commit, _)| commit.merged) {
        return found;
    }
    let squash = squash_of_its_branch(history.repo, history, found?.0);
    squash.map(|squash| (squash, LinkState::Squashed)).or(found)
}

/// The merged commit that squashes a whole branch on which `commit` is not the last.
fn squash_of_its_branch<'h>(
    repo: &Repo,
    history: &'h History<'_>,
    commit: &Commit,
) -> Option<&'h Commit> {
    history
        .last_to_change(&commit.paths)
        .filter(|last| last.time >= commit.time)?;
    let branches = repo.branches_holding(commit.id);
    branches.iter().take(BRANCHES_TRIED).find_map(|branch| {
        let tip = repo.last_plain_commit(repo.commit(branch)?)?;
        let (squash, _) = history.find(&link::to(repo, tip).ok()?)?;
        let is_whole = || repo.merged_tree(squash.id, tip) == repo.tree_of(squash.id);
        (squash.merged && is_whole()).then_some(squash)
    })
}

/// Whether merging `original` would still change one of its files in its merged `copy`, as when it
/// was amended afterwards. A conflict tells nothing, since whoever merged it may have settled one.
fn has_more(repo: &Repo, original: &Commit, copy: &Commit) -> bool {
    let changed = repo.changed_by_merging(copy.id, original.id);
    changed.iter().any(|path| original.paths.contains(path))
}

/// Whether `holder` lacks what was left of an `earlier` commit in the last that built on it.
fn is_left_out(repo: &Repo, earlier: &Link, later: &[Link], holder: &Commit) -> bool {
    let builds_on_it = |link: &&Link| repo.contains(link.commit, earlier.commit);
    let Some(last) = later.iter().rfind(builds_on_it) else {
        return false;
    };
    let [kept, landed] = [last.commit, holder.id].map(|at| link::traces_in(repo, earlier, at));
    !link::is_most(kept.intersection(&landed).count(), kept.len())
}

/// Asks git, for work that the history does not recognise: one whose date is wrong, say.
fn holder_by_merging(
    repo: &Repo,
    history: &History<'_>,
    link: &Link,
    copy: Option<&Commit>,
) -> Option<CommitId> {
    let work = copy.map_or(link.commit, |copy| copy.id);
    let is_worth_asking = match copy {
        None => repo.has_commit(work).unwrap_or(false),
        // Trial merges are slow, and pointless unless the target has changed the same files since.
        Some(copy) => {
            let changed = history.last_to_change(&copy.paths);
            copy.paths.is_empty() || changed.is_some_and(|last| last.time >= link.authored)
        }
    };
    if !is_worth_asking {
        return None;
    }
    history.target.tips.iter().find_map(|tip| {
        if repo.contains(*tip, work) {
            return Some(work);
        }
        repo.squashed_states(work, *tip).next_back()
    })
}

/// A revert from before the `last` of the work was made good by it. One that is the last is part of
/// the work, if it leaves some of that standing.
fn first_reverted<'l>(
    history: &History<'_>,
    merged: &[(&'l Link, &Commit)],
    last: &Commit,
) -> Option<Landing<'l>> {
    let files: HashSet<_> = merged.iter().flat_map(|(_, copy)| &copy.paths).collect();
    let mut copies = merged.iter().map(|(_, copy)| copy);
    let is_all_undone = copies.all(|copy| copy.is_revert || copy.reverted_by.is_some());
    for (link, copy) in merged {
        let declared = copy.reverted_by.and_then(|id| history.get(id));
        if let Some(revert) = declared.or_else(|| history.backed_out_by(copy, &files))
            && (revert.position < last.position || is_all_undone)
            && !history.is_reapplied(link, revert)
        {
            return Some(Landing::Reverted {
                link,
                by: revert.id,
            });
        }
    }
    None
}
