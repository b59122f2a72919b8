//! Whether a target holds a task's work.

use std::collections::HashSet;

use super::history::{Commit, History, LinkState};
use super::link;
use crate::git::{Files, Repo};
use crate::model::{CommitId, Link};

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

/// Where `work`, oldest first, stands towards the history's target.
pub(super) fn of<'l>(repo: &Repo, history: &History<'_>, work: &'l [Link]) -> Landing<'l> {
    let Some((last, earlier)) = work.split_last() else {
        return Landing::NoCommit;
    };
    let elsewhere = |link, copy: Option<&Commit>| Landing::Elsewhere {
        link,
        copy: copy.map(|copy| copy.id),
    };
    let (holder, state) = match history.find(last) {
        Some((commit, state)) if commit.merged => (commit, state),
        found => {
            let copy = found.map(|(commit, _)| commit);
            match holder_by_merging(repo, history, last, copy) {
                Some(id) => match history.get(id) {
                    Some(holder) => (holder, LinkState::Squashed),
                    None => return Landing::Landed(id),
                },
                None if history.is_cut_after(last.authored) && copy.is_none() => {
                    return Landing::OutOfSight(last);
                }
                None => return elsewhere(last, copy),
            }
        }
    };
    let original = history.get(last.commit).filter(|own| !own.merged);
    if original.is_some_and(|original| has_more(repo, original, holder)) {
        return elsewhere(last, original);
    }
    let mut merged = Vec::new();
    for link in earlier {
        let copy = history.find(link).map(|(copy, _)| copy);
        match copy {
            Some(copy) if copy.merged => merged.push((link, copy)),
            // A squash may hold earlier commits past recognition.
            Some(_) if !matches!(state, LinkState::Squashed) => return elsewhere(link, copy),
            _ if is_left_out(repo, link, last, holder) => return elsewhere(link, copy),
            _ => {}
        }
    }
    merged.push((last, holder));
    first_reverted(history, &merged, holder).unwrap_or(Landing::Landed(holder.id))
}

/// Whether merging `original` would still change one of its files in its merged `copy`, as when it
/// was amended afterwards. A conflict tells nothing, since whoever merged it may have settled one.
fn has_more(repo: &Repo, original: &Commit, copy: &Commit) -> bool {
    let Some(merged) = repo.merged_tree(copy.id, original.id) else {
        return false;
    };
    let [before, after] = [repo.tree_of(copy.id), Some(merged)].map(|tree| Files::new(repo, tree));
    let mut paths = original.paths.iter();
    paths.any(|path| before.original(path).ok() != after.original(path).ok())
}

/// Whether `holder` lacks what the `last` commit still had of an `earlier` one.
fn is_left_out(repo: &Repo, earlier: &Link, last: &Link, holder: &Commit) -> bool {
    if holder.id == last.commit || !repo.has_commit(last.commit).unwrap_or(false) {
        return false;
    }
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
