//! What can be said of all unfinished tasks at once: which are ready, and what is next.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::{Actor, Brief, Case, Holdings, Order, TaskId, TaskState, Timestamp, Tree};

/// Every task that is not completed, most urgent first.
#[derive(Clone, Default)]
pub struct Backlog {
    tasks: Vec<Brief>,
    structure: OnceCell<Structure>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// It needs a task that is not completed, or the answer to a blocking handoff or question.
    Blocked,
    /// A task that it is part of is deferred or blocked.
    ForParent,
}

/// What follows from the tasks' parents and dependencies.
#[derive(Clone)]
struct Structure {
    tree: Tree,
    /// The tasks whose children wait: they are deferred or blocked, or lie below one that is.
    holding_back: HashSet<TaskId>,
    with_open_children: HashSet<TaskId>,
}

impl Structure {
    fn of(tasks: &[Brief]) -> Self {
        let mut structure = Self {
            tree: Tree::new(tasks.iter().map(|task| (task.id, task.parent))),
            holding_back: HashSet::new(),
            with_open_children: HashSet::new(),
        };
        for node in structure.tree.nodes() {
            let task = &tasks[node.position];
            // A parent that needs a task of its own must not keep that task from starting.
            let is_outside = |need: TaskId| !structure.tree.is_below(need, task.id);
            if task.state == TaskState::Deferred
                || task.awaits_an_answer()
                || node
                    .parent
                    .is_some_and(|parent| structure.holding_back.contains(&parent))
                || structure.awaited(task).any(is_outside)
            {
                structure.holding_back.insert(task.id);
            }
            if task.state.is_open() {
                structure.with_open_children.extend(node.parent);
            }
        }
        structure
    }

    fn awaited(&self, task: &Brief) -> impl Iterator<Item = TaskId> {
        // A task cannot wait for what it is part of, since that waits for it.
        let is_awaited =
            |need: &TaskId| self.tree.node(*need).is_some() && !self.tree.is_below(task.id, *need);
        task.needs.iter().copied().filter(is_awaited)
    }
}

impl Backlog {
    pub fn new(mut tasks: Vec<Brief>) -> Self {
        tasks.sort_by_cached_key(|task| (task.priority, task.number, task.id));
        Self {
            tasks,
            structure: OnceCell::new(),
        }
    }

    /// The backlog as a reader sees it at `now`, with the tasks open whose deferral has ended.
    pub fn at(self: Rc<Self>, now: Timestamp) -> Rc<Self> {
        if !self.tasks.iter().any(|task| task.is_due(now)) {
            return self;
        }
        let mut tasks = Rc::unwrap_or_clone(self).tasks;
        for task in &mut tasks {
            task.wake_if_due(now);
        }
        Rc::new(Self::new(tasks))
    }

    fn structure(&self) -> &Structure {
        self.structure.get_or_init(|| Structure::of(&self.tasks))
    }

    /// The positions of its nodes are those in [`Self::unfinished`].
    pub fn tree(&self) -> &Tree {
        &self.structure().tree
    }

    pub fn get(&self, id: TaskId) -> Option<&Brief> {
        Some(&self.tasks[self.tree().node(id)?.position])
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

    /// What keeps it from starting, if anything does.
    pub fn wait(&self, task: &Brief) -> Option<Wait> {
        if task.state == TaskState::Completed {
            return None;
        }
        let needs_another = !task.needs.is_empty() && self.awaited(task).next().is_some();
        if needs_another || task.awaits_an_answer() {
            return Some(Wait::Blocked);
        }
        let parent = task.parent?;
        self.structure()
            .holding_back
            .contains(&parent)
            .then_some(Wait::ForParent)
    }

    /// The unfinished tasks that it needs.
    pub fn awaited(&self, task: &Brief) -> impl Iterator<Item = TaskId> {
        self.structure().awaited(task)
    }

    pub fn has_open_children(&self, id: TaskId) -> bool {
        self.structure().with_open_children.contains(&id)
    }

    /// Whether anyone could claim it now and start.
    pub fn is_ready(&self, task: &Brief, now: Timestamp) -> bool {
        let free = if task.owner.is_some() {
            task.lease_expired(now)
        } else {
            task.offers.is_empty()
        };
        task.state.is_open()
            && free
            && task.flow.is_none()
            && self.wait(task).is_none()
            && !self.has_open_children(task.id)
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

    /// Work that others have begun and left, which `actor` could finish before starting more, and
    /// that the user has not ruled on. Tasks that nobody has taken up have no bearing on it.
    pub fn undecided(&self, actor: &Actor, order: &Order, now: Timestamp) -> Vec<&Brief> {
        let mut passed_over: HashSet<_> = order.tasks().collect();
        // A workflow moves its task along, and the task's parent too.
        for task in self.open().filter(|task| task.flow.is_some()) {
            passed_over.insert(task.id);
            passed_over.extend(task.parent);
        }
        let is_left = |task: &&Brief| match &task.owner {
            Some(owner) => owner != actor && task.lease_expired(now),
            None => task.released || task.state != TaskState::Pending,
        };
        let left = self.open().filter(is_left);
        left.filter(|task| !passed_over.contains(&task.id))
            .collect()
    }
}
