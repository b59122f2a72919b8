//! What can be said of all unfinished tasks at once: which are ready, which paths are taken, what is next.

use std::cmp::Reverse;
use std::collections::HashSet;

use macro_rules_attribute::apply;

use super::*;

/// The part of a task that listings need. It is derived, and cached, so it carries no long text.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Brief {
    pub id: TaskId,
    pub alias: Option<Alias>,
    pub title: Title,
    pub state: TaskState,
    pub owner: Option<Actor>,
    pub harness: Option<Name>,
    pub lease: Option<Lease>,
    pub priority: Priority,
    pub number: u64,
    pub steps: Progress,
    pub paths: Vec<RepoPath>,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    /// The step of its running workflow, and whose turn that is.
    pub flow: Option<Box<workflow::Turn>>,
    /// A blocking handoff is unanswered.
    pub awaits_answer: bool,
    /// A handoff that would move it is waiting to be accepted.
    pub offered: bool,
    pub released: bool,
    pub flagged: bool,
}

impl From<&Task> for Brief {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            alias: task.alias.clone(),
            title: task.title.clone(),
            state: task.state,
            owner: task.holder().cloned(),
            harness: task.owner.as_ref().and_then(|claim| claim.harness.clone()),
            lease: task.lease(),
            priority: task.priority,
            number: task.number,
            steps: task.progress(),
            paths: task.paths.clone(),
            needs: task.needs.clone(),
            parent: task.parent,
            flow: task.running_flow().map(|flow| Box::new(flow.turn())),
            awaits_answer: task.open_handoffs().any(|handoff| handoff.blocking),
            offered: task.open_handoffs().any(|handoff| handoff.moves),
            released: task.owner.is_none() && task.former.is_some(),
            flagged: task.imported.as_ref().is_some_and(|imported| !imported.flags.is_empty()),
        }
    }
}

impl Brief {
    pub fn is_held_by(&self, actor: &Actor) -> bool {
        self.owner.as_ref() == Some(actor)
    }

    /// Whether `actor` holds it, or its workflow waits for them.
    pub fn is_up_to(&self, actor: &Actor) -> bool {
        self.is_held_by(actor) || self.flow.as_ref().is_some_and(|turn| turn.holder.as_ref() == Some(actor))
    }

    pub fn is_blocked(&self, is_unfinished: impl Fn(&TaskId) -> bool) -> bool {
        self.state != TaskState::Completed && (self.awaits_answer || self.needs.iter().any(is_unfinished))
    }

    pub fn lease_expired(&self, now: Timestamp) -> bool {
        self.lease.is_some_and(|lease| lease.has_expired(now))
    }
}

/// The user's answer to "what comes first?".
#[apply(stored)]
#[derive(Default)]
pub struct Order {
    pub first: Vec<TaskId>,
    /// To be left with their owners.
    pub leave: Vec<TaskId>,
    /// The other unfinished work at the time of the answer, which is not asked about again.
    pub settled: Vec<TaskId>,
}

/// A path that an open task with an owner has set aside.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub path: RepoPath,
    pub task: TaskId,
    pub by: Name,
}

/// Every task that is not completed, most urgent first.
#[derive(Default)]
pub struct Backlog {
    tasks: Vec<Brief>,
    ids: std::cell::OnceCell<HashSet<TaskId>>,
}

impl Backlog {
    pub fn new(mut tasks: Vec<Brief>) -> Self {
        tasks.sort_by_cached_key(|task| (task.priority, task.number, task.id));
        Self { tasks, ids: Default::default() }
    }

    /// Open and deferred tasks.
    pub fn unfinished(&self) -> &[Brief] {
        &self.tasks
    }

    pub fn open(&self) -> impl Iterator<Item = &Brief> {
        self.tasks.iter().filter(|task| task.state.is_open())
    }

    pub fn held_by<'a>(&'a self, actor: &Actor) -> impl Iterator<Item = &'a Brief> {
        self.open().filter(|task| task.is_held_by(actor))
    }

    pub fn is_blocked(&self, task: &Brief) -> bool {
        task.is_blocked(|id| {
            self.ids.get_or_init(|| self.tasks.iter().map(|task| task.id).collect()).contains(id)
        })
    }

    /// Whether anyone could claim it now and start.
    pub fn is_ready(&self, task: &Brief, now: Timestamp) -> bool {
        let free = if task.owner.is_some() { task.lease_expired(now) } else { !task.offered };
        task.state.is_open() && free && task.flow.is_none() && !self.is_blocked(task)
    }

    /// The reservations of everyone but `actor`. One lapses with its lease.
    pub fn reserved(&self, actor: Option<&Actor>, now: Timestamp) -> impl Iterator<Item = Reservation> {
        let held = self.open().filter(move |task| !task.paths.is_empty() && !task.lease_expired(now));
        held.filter_map(move |task| Some((task, task.owner.as_ref().filter(|owner| Some(*owner) != actor)?)))
            .flat_map(|(task, owner)| {
                task.paths.iter().map(|path| Reservation {
                    path: path.clone(),
                    task: task.id,
                    by: owner.name.clone(),
                })
            })
    }

    /// The first reservation that stands in the way of `actor` holding `task` with these paths.
    pub fn clash(
        &self,
        task: TaskId,
        paths: &[RepoPath],
        actor: &Actor,
        now: Timestamp,
    ) -> Option<Reservation> {
        if paths.is_empty() {
            return None;
        }
        self.reserved(Some(actor), now)
            .find(|taken| taken.task != task && paths.iter().any(|path| path.overlaps(&taken.path)))
    }

    /// What `actor` should claim: the user's order, then the most urgent, then the oldest.
    pub fn next(&self, actor: &Actor, order: &Order, now: Timestamp) -> Option<&Brief> {
        let ordered = order.first.iter().filter_map(|id| self.tasks.iter().find(|task| task.id == *id));
        ordered.chain(&self.tasks).find(|task| {
            self.is_ready(task, now)
                && !task.is_held_by(actor)
                && !order.leave.contains(&task.id)
                && self.clash(task.id, &task.paths, actor, now).is_none()
        })
    }

    /// Begun work that `actor` could finish before starting more, and that the user has not ruled on.
    pub fn undecided(&self, actor: &Actor, order: &Order, now: Timestamp) -> Vec<&Brief> {
        let decided: HashSet<_> = order.first.iter().chain(&order.leave).chain(&order.settled).collect();
        // A workflow moves its task's parent along too.
        let in_flows = self.open().filter(|task| task.flow.is_some());
        let driven: HashSet<_> = in_flows.flat_map(|task| [Some(task.id), task.parent]).flatten().collect();
        let eligible = |task: &&Brief| {
            let abandoned = task.released || (task.owner.is_none() && task.state != TaskState::Pending);
            (task.is_held_by(actor) || abandoned || task.lease_expired(now)) && !driven.contains(&task.id)
        };
        let mut tasks: Vec<_> =
            self.open().filter(eligible).filter(|task| !decided.contains(&task.id)).collect();
        tasks.sort_by_key(|task| Reverse(task.is_held_by(actor)));
        tasks
    }

    /// An open task whose title has nearly the same words.
    pub fn similar(&self, title: &Title) -> Option<&Brief> {
        let resembles = title.resembles();
        self.open().find(|task| resembles(&task.title))
    }
}
