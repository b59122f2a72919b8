//! Where the work of each owned task is, as far as this clone can see.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::pushed::PushedBranches;
use crate::engine::{place_of, site_of};
use crate::error::Result;
use crate::git::{CheckedOut, Repo, Worktree};
use crate::model::{Actor, Branch, CommitId, Sum, TaskId, Timestamp, Whereabouts};
use crate::store::Ledger;

/// One copy of the code, with the tasks whose work it holds. Tasks that share one cannot be told
/// apart.
pub(super) struct WorkCopy {
    pub tasks: Vec<Owned>,
    pub tip: CommitId,
    /// The worktree of this clone that it is checked out in.
    pub checkout: Option<CheckedOut>,
    /// The branch that it is to be merged into.
    pub target: Option<Branch>,
}

impl WorkCopy {
    pub fn shares_a_task_with(&self, other: &Self) -> bool {
        let is_others = |own: &Owned| other.tasks.iter().any(|it| it.task.id == own.task.id);
        self.tasks.iter().any(is_others)
    }

    /// One task stands for all that its owner has here.
    pub fn latest_of_each_owner(&self) -> Vec<&Owned> {
        let mut latest = Vec::from_iter(&self.tasks);
        latest.sort_by_key(|owned| (owned.owner.id, Reverse((owned.since, owned.task.number))));
        latest.dedup_by_key(|owned| owned.owner.id);
        latest
    }
}

#[derive(Clone)]
pub(super) struct Owned {
    pub task: Whereabouts,
    pub owner: Actor,
    pub since: Timestamp,
}

pub(super) struct Located {
    pub copies: Vec<WorkCopy>,
    /// The tasks whose work this clone does not have.
    pub unseen: Vec<Owned>,
}

pub(super) fn owned_tasks(ledger: &Ledger<'_>) -> Result<Vec<Owned>> {
    let tasks = ledger.whereabouts()?.into_iter();
    let owned = |task: Whereabouts| {
        let (owner, since) = task.worker.clone()?;
        Some(Owned { task, owner, since })
    };
    Ok(tasks.filter_map(owned).collect())
}

pub(super) fn locate(ledger: &Ledger<'_>, tasks: &[Owned]) -> Result<Located> {
    let repo = ledger.repo();
    let mut checkouts = HashMap::new();
    for checkout in repo.checkouts()? {
        checkouts.insert(site_of(&checkout.worktree), checkout.clone());
        checkouts.insert(place_of(&checkout.worktree.top).sum(), checkout);
    }
    let finder = Finder {
        ledger,
        tasks,
        checkouts,
        pushed: PushedBranches::read(repo),
        main: repo.main_branch(),
    };
    let mut located = Located {
        copies: Vec::new(),
        unseen: Vec::new(),
    };
    let mut positions = HashMap::new();
    for owned in tasks {
        let places = finder.places_of(owned)?;
        if places.is_empty() {
            located.unseen.push(owned.clone());
        }
        for (tip, checkout) in places {
            let top = checkout.map(|checkout| &checkout.worktree.top);
            let position = *positions.entry((tip, top)).or_insert_with(|| {
                located.copies.push(WorkCopy {
                    tasks: Vec::new(),
                    tip,
                    checkout: checkout.cloned(),
                    target: owned.task.target.clone().or(finder.main.clone()),
                });
                located.copies.len() - 1
            });
            located.copies[position].tasks.push(owned.clone());
        }
    }
    Ok(located)
}

/// The worktree of this clone in which a task's owner works on it.
pub fn worktree_of(ledger: &Ledger<'_>, task: TaskId) -> Result<Option<Worktree>> {
    let mut copies = locate(ledger, &owned_tasks(ledger)?)?.copies;
    copies.retain(|copy| copy.tasks.iter().any(|owned| owned.task.id == task));
    Ok(copies
        .into_iter()
        .find_map(|copy| Some(copy.checkout?.worktree)))
}

struct Finder<'a> {
    ledger: &'a Ledger<'a>,
    tasks: &'a [Owned],
    /// By the digest of each one's place, and by that of its site.
    checkouts: HashMap<Sum, CheckedOut>,
    pushed: PushedBranches<'a>,
    main: Option<Branch>,
}

impl Finder<'_> {
    fn repo(&self) -> &Repo {
        self.ledger.repo()
    }

    /// Its owner's copy, and an earlier owner's branch as long as that copy lacks some of it.
    fn places_of(&self, owned: &Owned) -> Result<Vec<(CommitId, Option<&CheckedOut>)>> {
        let checkout = self.checkout_of(owned)?;
        let head = checkout.map(|checkout| checkout.head);
        let own = head.or_else(|| self.last_commit_of(&owned.task));
        let former = owned.task.former_branch.as_ref();
        let former = former
            .filter(|branch| Some(*branch) != owned.task.seen_branch.as_ref())
            .and_then(|branch| self.pushed.tip(branch))
            .filter(|tip| own.is_none_or(|own| !self.repo().contains(own, *tip)));
        let own = own.map(|tip| (tip, checkout)).into_iter();
        Ok(own.chain(former.map(|tip| (tip, None))).collect())
    }

    fn checkout_of(&self, Owned { task, owner, .. }: &Owned) -> Result<Option<&CheckedOut>> {
        let at = |place: Option<Sum>| self.checkouts.get(&place?);
        if let Some(made) = at(task.flow_worktree) {
            return Ok(Some(made));
        }
        let site = at(task.owners_worktree);
        // Its owner is in another clone, even if someone here has checked out its branch.
        if task.owners_worktree.is_some() && site.is_none() {
            return Ok(None);
        }
        if let Some(named) = &task.named_branch
            && self.repo().local_branch(named).is_some()
        {
            return Ok(self.checkout_on(named));
        }
        if let Some(site) = site.filter(|_| task.has_dedicated_site) {
            return Ok(match &task.seen_branch {
                Some(seen) if self.has_gone_over_to_another(site, task) => self.checkout_on(seen),
                _ => Some(site),
            });
        }
        // The owner may have made a worktree since, and written nothing about this task there.
        let place = self.ledger.find(&owner.id)?.and_then(|agent| agent.place);
        let place = place.map(|place| place.sum());
        let is_free = |checkout: &&CheckedOut| {
            let site_there = Some(site_of(&checkout.worktree));
            let mut others = self.tasks.iter();
            let is_anothers = others.any(|other| other.task.owners_worktree == site_there);
            site.is_none() || (checkout.worktree.is_linked() && !is_anothers)
        };
        Ok(at(place).filter(is_free).or(site))
    }

    fn checkout_on(&self, branch: &Branch) -> Option<&CheckedOut> {
        self.checkouts
            .values()
            .find(|checkout| checkout.branch.as_ref() == Some(branch))
    }

    /// Whether a task's worktree is now on the branch of another task.
    fn has_gone_over_to_another(&self, site: &CheckedOut, task: &Whereabouts) -> bool {
        let is_its_branch = |other: &Owned| {
            [&other.task.named_branch, &other.task.seen_branch].contains(&&site.branch)
        };
        site.branch.is_some()
            && site.branch != task.seen_branch
            && self.tasks.iter().any(is_its_branch)
    }

    /// The newest of the task's work that is in no worktree here.
    fn last_commit_of(&self, task: &Whereabouts) -> Option<CommitId> {
        let repo = self.repo();
        let is_here = |commit: &CommitId| repo.has_commit(*commit).unwrap_or(false);
        let mut branches = branches_of(task).filter(|name| Some(*name) != self.main.as_ref());
        let tip = branches.find_map(|name| self.pushed.tip(name));
        let tip = tip.or(task.last_commit.filter(is_here));
        let goes_on = |snapshot: &CommitId| tip.is_none_or(|tip| repo.contains(*snapshot, tip));
        task.last_snapshot.filter(is_here).filter(goes_on).or(tip)
    }
}

pub(super) fn branches_of(task: &Whereabouts) -> impl Iterator<Item = &Branch> {
    task.named_branch.iter().chain(&task.seen_branch)
}
