//! What waits for what, among the unfinished tasks.

use std::collections::{HashMap, HashSet};

use crate::engine::{Answer, Context, RecordName, lookup};
use crate::error::Result;
use crate::model::{Backlog, Brief, Schedule, Slot, TaskId, TaskState, Wait};
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Graph {
    /// In the order of the plan's tree.
    pub tasks: Vec<GraphTask>,
    pub critical_path: Vec<TaskId>,
}

pub struct GraphTask {
    pub task: Brief,
    pub slot: Slot,
    pub is_ready: bool,
    pub wait: Option<Wait>,
    pub has_open_children: bool,
    /// Its parent and the tasks that it waits for, as far as they are in the graph.
    pub parent: Option<TaskId>,
    pub needs: Vec<TaskId>,
}

/// The graph of the open tasks, or of one task with its parts and all that comes after it. Either
/// way it has all that those wait for.
pub fn graph(cx: &Context, around: Option<&RecordName>) -> Result<Answer<Graph>> {
    let view = cx.read()?;
    let now = cx.now();
    let backlog = view.ledger.backlog_at(now)?;
    let wanted = match around {
        Some(name) => with_all_after(&backlog, lookup::task(&view.ledger, name)?.id),
        None => backlog.open().map(|task| task.id).collect(),
    };
    let shown = with_all_before(&backlog, wanted);
    let schedule = Schedule::of(&backlog);
    let mut tasks = Vec::new();
    for node in backlog.tree().nodes() {
        let task = &backlog.unfinished()[node.position];
        if let Some(slot) = schedule.slot(task.id)
            && shown.contains(&task.id)
        {
            tasks.push(GraphTask {
                task: task.clone(),
                slot,
                is_ready: backlog.is_ready(task, now),
                wait: backlog.wait(task),
                has_open_children: backlog.has_open_children(task.id),
                parent: node.parent,
                needs: backlog.awaited(task).collect(),
            });
        }
    }
    let work = tasks.iter().filter(|shown| !shown.has_open_children);
    let critical_path = schedule.critical_path(work.map(|shown| shown.task.id));
    Ok(view.answer(Graph {
        tasks,
        critical_path,
    }))
}

fn with_all_after(backlog: &Backlog, first: TaskId) -> HashSet<TaskId> {
    let mut later = HashMap::<TaskId, Vec<TaskId>>::new();
    for task in backlog.open() {
        for earlier in task.needs.iter().chain(&task.parent) {
            later.entry(*earlier).or_default().push(task.id);
        }
    }
    closure([first], |id| later.remove(&id).unwrap_or_default())
}

/// The tasks with what they need, the parts of that, and the parents of all these.
fn with_all_before(backlog: &Backlog, tasks: HashSet<TaskId>) -> HashSet<TaskId> {
    let mut needed = HashSet::new();
    closure(tasks, |id| {
        let Some(task) = backlog.get(id) else {
            return Vec::new();
        };
        let mut earlier = Vec::from_iter(task.parent);
        for need in backlog.awaited(task).filter(|need| needed.insert(*need)) {
            earlier.push(need);
            earlier.extend(backlog.tree().below(need).iter().map(|node| node.id));
        }
        earlier
    })
}

/// All that can be reached from `first` by steps of `next`.
fn closure(
    first: impl IntoIterator<Item = TaskId>,
    mut next: impl FnMut(TaskId) -> Vec<TaskId>,
) -> HashSet<TaskId> {
    let mut reached = HashSet::new();
    let mut pending = Vec::from_iter(first);
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id));
        }
    }
    reached
}

/// Dependencies form no cycle and parents form none, but the two together can.
pub fn warn_if_stuck(cx: &Context, ledger: &Ledger<'_>, changed: &[TaskId]) -> Result<()> {
    let backlog = ledger.backlog_at(cx.now())?;
    let schedule = Schedule::of(&backlog);
    let mut stuck = changed.to_vec();
    stuck.retain(|id| schedule.slot(*id) == Some(Slot::Stuck));
    if !stuck.is_empty() {
        cx.warn(Warning::Stuck(stuck));
    }
    Ok(())
}

/// Warns of what is amiss with tasks that have just been given a parent or a dependency.
pub fn check_links(cx: &Context, ledger: &Ledger<'_>, changed: &[TaskId]) -> Result<()> {
    for task in ledger.find_all(changed.iter().copied())? {
        let parent = ledger.find_all(task.parent)?.pop();
        if let Some(parent) = parent
            && parent.state == TaskState::Completed
            && task.state.is_open()
        {
            cx.warn(Warning::ParentCompleted {
                task: task.id,
                parent: parent.id,
            });
        }
    }
    warn_if_stuck(cx, ledger, changed)
}
