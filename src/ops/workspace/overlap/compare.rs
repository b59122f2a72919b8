//! Which files two copies of the code have both changed, and in which of those they would conflict.

use std::collections::BTreeMap;

use gix::bstr::{BString, ByteSlice};

use super::changes::Changes;
use crate::engine::Context;
use crate::error::Result;
use crate::git::{Paths, Repo, TrialMerges, Worktree};
use crate::model::CommitId;
use crate::warning::Warning;

/// How many of a worktree's other uncommitted files a trial merge takes, to see a rename.
const RENAME_CANDIDATES: usize = 200;

pub(super) struct Collision {
    /// The positions of the two copies.
    pub pair: [usize; 2],
    pub paths: Paths,
    pub conflicts: Paths,
}

impl Collision {
    /// Its paths and its conflicts, as text.
    pub fn lists(&self) -> [Vec<String>; 2] {
        [&self.paths, &self.conflicts].map(|paths| paths.iter().map(BString::to_string).collect())
    }
}

pub(super) fn collisions(
    cx: &Context,
    all: &[Changes],
    pairs: impl Iterator<Item = [usize; 2]>,
) -> Result<Vec<Collision>> {
    let touched = Vec::from_iter(all.iter().map(Changes::all));
    let mut collisions = Vec::new();
    for pair @ [one, other] in pairs {
        let paths = shared(&touched[one], &touched[other]);
        if !paths.is_empty() {
            collisions.push(Collision {
                pair,
                paths,
                conflicts: Paths::new(),
            });
        }
    }
    drop_inherited(&cx.repo, all, &mut collisions);
    if collisions.is_empty() {
        return Ok(collisions);
    }

    let trials = TrialMerges::new(&cx.repo)?;
    let mut contested = BTreeMap::<usize, Paths>::new();
    for collision in &collisions {
        for side in collision.pair {
            contested
                .entry(side)
                .or_default()
                .extend(collision.paths.clone());
        }
    }
    let mut commits = BTreeMap::new();
    for (side, paths) in contested {
        commits.insert(
            side,
            commit_to_merge(&cx.repo, &trials, &all[side], &paths)?,
        );
    }
    let merges = Vec::from_iter(
        collisions
            .iter()
            .map(|found| found.pair.map(|side| commits[&side])),
    );
    for (collision, merged) in collisions.iter_mut().zip(trials.conflicts_of_each(&merges)) {
        let [one, other] = collision.pair;
        match merged {
            Ok(conflicts) => {
                let sides = [&all[one], &all[other]];
                collision.conflicts = between_the_two(&cx.repo, sides, &collision.paths, conflicts);
            }
            Err(cause) => {
                let tasks = all[one].copy.tasks.iter().chain(&all[other].copy.tasks);
                let tasks = tasks.map(|owned| owned.task.id).collect();
                cx.warn(Warning::NotCompared {
                    tasks,
                    cause: cause.into(),
                });
            }
        }
    }
    Ok(collisions)
}

/// Those of a merge's conflicts that are not between one side and what the target has gained since.
fn between_the_two(
    repo: &Repo,
    sides: [&Changes; 2],
    contested: &Paths,
    conflicts: Paths,
) -> Paths {
    let is_missing = |path: &BString| sides.iter().any(|side| !side.has_file(repo, path));
    let may_be_renamed = contested.iter().any(is_missing);
    let mut own = Paths::new();
    for path in conflicts {
        // Git moves a file aside as `NAME~COMMIT` where the other side has a folder.
        let unmoved = path
            .rsplit_once_str("~")
            .map(|(name, _)| BString::from(name));
        // After a rename, the conflict is under a name that one side has never seen.
        let is_new_name = may_be_renamed && is_missing(&path);
        if let Some(name) = unmoved.filter(|name| contested.contains(name)) {
            own.insert(name);
        } else if contested.contains(&path) || is_new_name {
            own.insert(path);
        }
    }
    own
}

/// The paths in both sets, and each that is a file in one where the other has a folder.
fn shared(one: &Paths, other: &Paths) -> Paths {
    let mut shared = one & other;
    for (inside, files) in [(one, other), (other, one)] {
        for path in inside {
            let mut folders = path.find_iter("/").map(|end| path[..end].as_bstr());
            if let Some(folder) = folders.find(|folder| files.contains(*folder)) {
                shared.extend([folder.to_owned(), path.clone()]);
            }
        }
    }
    shared
}

/// A branch that stands on another has that one's changes, and has not made them.
fn drop_inherited(repo: &Repo, all: &[Changes], collisions: &mut Vec<Collision>) {
    let has_commits = |found: &&mut Collision| {
        found
            .pair
            .iter()
            .any(|side| !all[*side].committed.is_empty())
    };
    let with_commits = Vec::from_iter(collisions.iter_mut().filter(has_commits));
    let tips = Vec::from_iter(
        with_commits
            .iter()
            .map(|found| found.pair.map(|side| all[side].copy.tip)),
    );
    for (collision, base) in with_commits.into_iter().zip(repo.merge_base_of_each(&tips)) {
        let Some(base) = base else { continue };
        let is_inherited = |path: &BString, side: &Changes| {
            side.committed.contains(path)
                && !side.uncommitted.contains(path)
                && repo.agree_on([base, side.copy.tip], path)
        };
        let pair = collision.pair;
        collision
            .paths
            .retain(|path| !pair.iter().any(|side| is_inherited(path, &all[*side])));
    }
    collisions.retain(|collision| !collision.paths.is_empty());
}

/// The copy's tip, with as much of what is uncommitted as bears on the contested paths.
fn commit_to_merge(
    repo: &Repo,
    trials: &TrialMerges<'_>,
    side: &Changes,
    contested: &Paths,
) -> Result<CommitId> {
    let mut paths = &side.uncommitted & contested;
    let Some(checkout) = side.copy.checkout.as_ref().filter(|_| !paths.is_empty()) else {
        return Ok(side.copy.tip);
    };
    if paths.iter().any(|path| !side.has_file(repo, path)) {
        let mut uncommitted = side.uncommitted.clone();
        if side.is_partial {
            uncommitted = Worktree::uncommitted_in_each(&[(&checkout.worktree, None)]).remove(0)?;
        }
        paths.extend(uncommitted.into_iter().take(RENAME_CANDIDATES));
    }
    Ok(trials.commit_on_disk(checkout, &paths)?)
}
