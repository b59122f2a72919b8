//! Every pair of tasks that have changed the same files.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::changes::{self, Changes};
use super::compare;
use super::locate::{self, Located, Owned, WorkCopy};
use super::pushed::PushedBranches;
use crate::engine::{Answer, Context, Fetched};
use crate::error::Result;
use crate::model::{Branch, Name, TaskId, Title};
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Overlaps {
    /// Those that would conflict come first.
    pub overlaps: Vec<Overlap>,
    /// How many tasks were compared, and those whose work this clone cannot see.
    pub compared: usize,
    pub unseen: Vec<Party>,
    /// The tasks of several owners in one worktree, whose changes cannot be told apart.
    pub together: Vec<Vec<Party>>,
}

pub struct Overlap {
    pub tasks: [Party; 2],
    /// The files that both have changed, and those in which a merge would conflict.
    pub paths: Vec<String>,
    pub conflicts: Vec<String>,
}

pub struct Party {
    pub id: TaskId,
    pub title: Title,
    pub owner: Name,
}

impl From<&Owned> for Party {
    fn from(Owned { task, owner, .. }: &Owned) -> Self {
        Self {
            id: task.id,
            title: task.title.clone(),
            owner: owner.name.clone(),
        }
    }
}

/// Where sync is on, it first fetches the ledger and the branches of other clones' tasks.
pub fn overlaps(cx: &Context) -> Result<Answer<Overlaps>> {
    let fetched = cx.fetch_first();
    let view = cx.read()?;
    if fetched == Fetched::Done || cx.wants_sync() {
        fetch_branches(cx, &view.ledger)?;
    }
    Ok(view.answer(compare_all(cx, &view.ledger)?))
}

fn fetch_branches(cx: &Context, ledger: &Ledger<'_>) -> Result<()> {
    let tasks = locate::owned_tasks(ledger)?;
    let Located { copies, unseen } = locate::locate(ledger, &tasks)?;
    let elsewhere = copies.iter().filter(|copy| copy.checkout.is_none());
    let mut branches = BTreeSet::<Branch>::new();
    for Owned { task, .. } in elsewhere.flat_map(|copy| &copy.tasks).chain(&unseen) {
        branches.extend(locate::branches_of(task).cloned());
    }
    branches.extend(
        tasks
            .iter()
            .filter_map(|owned| owned.task.former_branch.clone()),
    );
    if let Some(remote) = cx.remote_to_fetch_from()
        && !branches.is_empty()
    {
        // Without their targets, what others have merged would pass for these tasks' work.
        branches.extend(tasks.iter().filter_map(|owned| owned.task.target.clone()));
        branches.extend(cx.repo.main_branch());
        let fetched = PushedBranches::fetch(&cx.repo, &remote, &branches);
        cx.warn_all(fetched.err().map(Warning::Failed));
    }
    Ok(())
}

/// As far as this clone can tell without the network, and without writing.
pub fn known(cx: &Context) -> Result<Vec<Overlap>> {
    Ok(compare_all(cx, &cx.peek()?.ledger)?.overlaps)
}

fn compare_all(cx: &Context, ledger: &Ledger<'_>) -> Result<Overlaps> {
    let tasks = locate::owned_tasks(ledger)?;
    let Located { copies, unseen } = locate::locate(ledger, &tasks)?;
    let mut unseen = BTreeSet::from_iter(unseen.iter().map(|owned| owned.task.id));
    let together = copies.iter().filter_map(sharers_of).collect();
    let mut overlaps = Vec::new();
    if copies.len() > 1 {
        let all = changes::read_all(cx, copies);
        let unread = all.iter().filter(|changes| !changes.is_read);
        let unread = unread.flat_map(|changes| &changes.copy.tasks);
        unseen.extend(unread.map(|owned| owned.task.id));
        overlaps = between_each_two(cx, &all)?;
    }
    let unseen_tasks = tasks.iter().filter(|owned| unseen.contains(&owned.task.id));
    Ok(Overlaps {
        overlaps,
        compared: tasks.len() - unseen.len(),
        unseen: unseen_tasks.map(Party::from).collect(),
        together,
    })
}

fn sharers_of(copy: &WorkCopy) -> Option<Vec<Party>> {
    let tasks = copy.latest_of_each_owner();
    (copy.checkout.is_some() && tasks.len() > 1)
        .then(|| tasks.into_iter().map(Party::from).collect())
}

fn between_each_two(cx: &Context, all: &[Changes]) -> Result<Vec<Overlap>> {
    let pairs = (0..all.len())
        .flat_map(|later| (0..later).map(move |earlier| [earlier, later]))
        .filter(|[one, other]| !all[*one].copy.shares_a_task_with(&all[*other].copy));
    let mut overlaps = Vec::<Overlap>::new();
    let mut pairs_told = BTreeSet::new();
    let mut collisions = compare::collisions(cx, all, pairs)?;
    collisions.sort_by_key(|collision| Reverse(collision.conflicts.len()));
    for collision in collisions {
        let [ones, others] = collision
            .pair
            .map(|side| all[side].copy.latest_of_each_owner());
        for one in ones {
            for other in &others {
                // A task that has changed hands is in two places, and the worse one is told.
                if pairs_told.insert(BTreeSet::from([one.task.id, other.task.id])) {
                    let [paths, conflicts] = collision.lists();
                    overlaps.push(Overlap {
                        tasks: [one.into(), (*other).into()],
                        paths,
                        conflicts,
                    });
                }
            }
        }
    }
    Ok(overlaps)
}
