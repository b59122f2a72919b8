//! What can be said of all unfinished tasks at once: which are ready, and what is next.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Actor, Brief, Case, Holdings, Order, TaskId, TaskState, Timestamp};

/// Every task that is not completed, most urgent first.
#[derive(Clone, Default)]
pub struct Backlog {
    tasks: Vec<Brief>,
    ids: OnceCell<HashSet<TaskId>>,
}

impl Backlog {
    pub fn new(mut tasks: Vec<Brief>) -> Self {
        tasks.sort_by_cached_key(|task| (task.priority, task.number, task.id));
        Self {
            tasks,
            ids: OnceCell::new(),
        }
    }

    /// Open and deferred tasks.
    pub fn unfinished(&self) -> &[Brief] {
        &self.tasks
    }

    pub fn into_unfinished(self) -> Vec<Brief> {
        self.tasks
    }

    pub fn open(&self) -> impl Iterator<Item = &Brief> {
        self.tasks.iter().filter(|task| task.state.is_open())
    }

    pub fn held_by<'a>(&'a self, actor: &Actor) -> impl Iterator<Item = &'a Brief> {
        self.open().filter(|task| task.is_held_by(actor))
    }

    pub fn holdings(&self, now: Timestamp, case: Case) -> Holdings {
        Holdings::new(&self.tasks, now, case)
    }

    pub fn is_blocked(&self, task: &Brief) -> bool {
        let ids = || {
            self.ids
                .get_or_init(|| self.tasks.iter().map(|task| task.id).collect())
        };
        task.is_blocked(|need| ids().contains(need))
    }

    /// Whether anyone could claim it now and start.
    pub fn is_ready(&self, task: &Brief, now: Timestamp) -> bool {
        let free = if task.owner.is_some() {
            task.lease_expired(now)
        } else {
            task.offers.is_empty()
        };
        task.state.is_open() && free && task.flow.is_none() && !self.is_blocked(task)
    }

    /// What `actor` could claim, best first: the user's order, then the most urgent, then the
    /// oldest.
    pub fn claimable<'a>(
        &'a self,
        actor: &Actor,
        order: &Order,
        now: Timestamp,
        case: Case,
    ) -> impl Iterator<Item = &'a Brief> {
        let holdings = self.holdings(now, case);
        let first = order
            .first
            .iter()
            .filter_map(|id| self.tasks.iter().find(|task| task.id == *id));
        let rest = self.tasks.iter();
        let rest = rest.filter(|task| !order.first.contains(&task.id));
        first.chain(rest).filter(move |task| {
            self.is_ready(task, now)
                && !task.is_held_by(actor)
                && !order.leave.contains(&task.id)
                && holdings.allow(task, actor)
        })
    }

    /// Begun work that `actor` could finish before starting more, and that the user has not ruled
    /// on. Tasks that nobody has taken up have no bearing on it.
    pub fn undecided(&self, actor: &Actor, order: &Order, now: Timestamp) -> Vec<&Brief> {
        let mut passed_over: HashSet<_> = order.tasks().collect();
        // A workflow moves its task along, and the task's parent too.
        for task in self.open().filter(|task| task.flow.is_some()) {
            passed_over.insert(task.id);
            passed_over.extend(task.parent);
        }
        let could_finish = |task: &&Brief| {
            let abandoned =
                task.released || (task.owner.is_none() && task.state != TaskState::Pending);
            task.is_held_by(actor) || abandoned || task.lease_expired(now)
        };
        let mut tasks: Vec<_> = self
            .open()
            .filter(could_finish)
            .filter(|task| !passed_over.contains(&task.id))
            .collect();
        tasks.sort_by_key(|task| Reverse(task.is_held_by(actor)));
        tasks
    }
}
