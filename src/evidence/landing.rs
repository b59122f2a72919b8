//! Whether a target holds a task's work.

use std::collections::HashSet;

use super::history::{Commit, History, LinkState};
use crate::git::Repo;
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
}

/// Where `work`, oldest first, stands towards the history's target.
pub(super) fn of<'l>(repo: &Repo, history: &History<'_>, work: &'l [Link]) -> Landing<'l> {
    let Some((last, earlier)) = work.split_last() else {
        return Landing::NoCommit;
    };
    let (commit, state) = match history.find(last) {
        Some((commit, state)) if commit.merged => (commit, state),
        found => {
            let copy = found.map(|(commit, _)| commit);
            return match holder_by_merging(repo, history, last, copy) {
                Some(holder) => Landing::Landed(holder),
                None => Landing::Elsewhere {
                    link: last,
                    copy: copy.map(|copy| copy.id),
                },
            };
        }
    };
    let mut merged = Vec::new();
    for link in earlier {
        match history.find(link) {
            Some((copy, _)) if copy.merged => merged.push((link, copy)),
            // A squash may hold earlier commits past recognition.
            Some((copy, _)) if !matches!(state, LinkState::Squashed) => {
                return Landing::Elsewhere {
                    link,
                    copy: Some(copy.id),
                };
            }
            _ => {}
        }
    }
    merged.push((last, commit));
    first_reverted(history, &merged, commit).unwrap_or(Landing::Landed(commit.id))
}

/// Asks git, for work that the history does not recognise: a commit that only deletes, say, or one
/// whose date is wrong.
fn holder_by_merging(
    repo: &Repo,
    history: &History<'_>,
    link: &Link,
    copy: Option<&Commit>,
) -> Option<CommitId> {
    let mut tips = history.target.tips.iter().copied();
    let Some(copy) = copy else {
        let is_here = repo.has_commit(link.commit).unwrap_or(false);
        if is_here && tips.clone().any(|tip| repo.contains(tip, link.commit)) {
            return Some(link.commit);
        }
        return tips.find(|tip| is_here && repo.has_landed(link.commit, *tip));
    };
    // Trial merges are slow, and pointless unless the target has changed the same files since.
    let is_merge = copy.paths.is_empty();
    let changed = history.last_to_change(&copy.paths);
    if !is_merge && changed.is_none_or(|last| last.time < link.authored) {
        return None;
    }
    tips.find(|tip| repo.has_landed(copy.id, *tip))
}

/// A revert from before the `last` of the work is part of that work, or was made good by it.
fn first_reverted<'l>(
    history: &History<'_>,
    merged: &[(&'l Link, &Commit)],
    last: &Commit,
) -> Option<Landing<'l>> {
    let files: HashSet<_> = merged.iter().flat_map(|(_, copy)| &copy.paths).collect();
    for (link, copy) in merged {
        let declared = copy.reverted_by.and_then(|id| history.get(id));
        if let Some(revert) = declared.or_else(|| history.backed_out_by(copy, &files))
            && revert.position < last.position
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
