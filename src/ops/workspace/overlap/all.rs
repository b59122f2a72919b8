//! Every pair of tasks that have changed the same files.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::locate::{self, Located, Owned};
use super::{changes, compare};
use crate::engine::{Answer, Context, Fetched};
use crate::error::Result;
use crate::model::{Branch, Name, TaskId, Title};
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Overlaps {
    /// Those that would conflict come first.
    pub overlaps: Vec<Overlap>,
    /// How many tasks were compared, and those whose work this clone does not have.
    pub compared: usize,
    pub unseen: Vec<Party>,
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
    let Located { copies, unseen } = locate::locate(ledger, &locate::owned_tasks(ledger)?)?;
    let elsewhere = copies.iter().filter(|copy| copy.checkout.is_none());
    let mut branches = BTreeSet::<Branch>::new();
    for Owned { task, .. } in elsewhere.flat_map(|copy| &copy.tasks).chain(&unseen) {
        branches.extend(locate::branches_of(task).cloned());
        // Without it, what others have merged would pass for this task's work.
        if !branches.is_empty() {
            branches.extend(task.target.clone().or_else(|| cx.repo.main_branch()));
        }
    }
    if let Some(remote) = cx.remote_to_fetch_from()
        && !branches.is_empty()
    {
        let fetched = remote.fetch_branches(&cx.repo, &Vec::from_iter(branches));
        cx.warn_all(fetched.err().map(Warning::Failed));
    }
    Ok(())
}

/// As far as this clone can tell without the network, and without writing.
pub fn known(cx: &Context) -> Result<Vec<Overlap>> {
    Ok(compare_all(cx, &cx.peek()?.ledger)?.overlaps)
}

fn compare_all(cx: &Context, ledger: &Ledger<'_>) -> Result<Overlaps> {
    let Located { copies, unseen } = locate::locate(ledger, &locate::owned_tasks(ledger)?)?;
    let mut found = Overlaps {
        overlaps: Vec::new(),
        compared: copies.iter().map(|copy| copy.tasks.len()).sum(),
        unseen: unseen.iter().map(Party::from).collect(),
    };
    if copies.len() < 2 {
        return Ok(found);
    }
    let all = changes::read(cx, copies, None);
    let pairs = (0..all.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
    for collision in compare::collisions(cx, &all, pairs)? {
        let [ones, others] = collision.pair.map(|side| &all[side].copy.tasks);
        for one in ones {
            for other in others {
                let [paths, conflicts] = collision.lists();
                found.overlaps.push(Overlap {
                    tasks: [one.into(), other.into()],
                    paths,
                    conflicts,
                });
            }
        }
    }
    found
        .overlaps
        .sort_by_key(|overlap| Reverse(overlap.conflicts.len()));
    Ok(found)
}
