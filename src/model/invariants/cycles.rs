//! No task needs itself, or is its own ancestor.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use crate::model::{Draft, Edge, Result, Task, TaskId};

type Graph = HashMap<TaskId, BTreeSet<TaskId>>;

/// The cycles that run through a new edge. Each begins with that edge and ends where it began.
pub fn cycles(draft: &Draft<'_>) -> Result<Vec<(Edge, Vec<TaskId>)>> {
    let changed = draft.differences::<TaskId>()?;
    // Nothing refers to a task that is added by itself, so what it refers to need not be read.
    if let [task] = &changed[..]
        && !draft.before().contains(&task.key)?
        && !task
            .new
            .iter()
            .any(|new| new.needs.iter().chain(&new.parent).any(|id| *id == new.id))
    {
        return Ok(Vec::new());
    }
    let mut cycles = Vec::new();
    for edge in [Edge::Needs, Edge::Parent] {
        let mut added = Vec::new();
        for task in &changed {
            let [old, new] = task.sides().map(|side| targets(side, edge));
            added.extend(new.difference(&old).map(|to| (task.key, *to)));
        }
        let mut graph = reachable(draft, edge, added.iter().map(|(_, to)| *to).collect())?;
        drop_dead_ends(&mut graph);
        for (from, to) in added {
            if let Some(way_back) = path(&graph, to, from) {
                cycles.push((edge, [vec![from], way_back].concat()));
                // With this edge reported, the rest of its cycle is no fault.
                graph.entry(from).or_default().remove(&to);
            }
        }
    }
    Ok(cycles)
}

fn targets(task: Option<&Task>, edge: Edge) -> BTreeSet<TaskId> {
    match edge {
        Edge::Needs => task.iter().flat_map(|task| &task.needs).copied().collect(),
        Edge::Parent => task.iter().filter_map(|task| task.parent).collect(),
    }
}

fn reachable(draft: &Draft<'_>, edge: Edge, mut pending: Vec<TaskId>) -> Result<Graph> {
    let mut graph = Graph::new();
    while let Some(id) = pending.pop() {
        if let Entry::Vacant(unseen) = graph.entry(id) {
            pending.extend(
                unseen
                    .insert(targets(draft.find(&id)?.as_ref(), edge))
                    .iter(),
            );
        }
    }
    Ok(graph)
}

/// Removes the tasks from which no cycle can be reached. That is nearly always all of them, which
/// keeps an import of many tasks from searching once for each.
fn drop_dead_ends(graph: &mut Graph) {
    let mut sources = HashMap::<TaskId, Vec<TaskId>>::new();
    let mut dead_ends = Vec::new();
    for (from, targets) in graph.iter() {
        for to in targets {
            sources.entry(*to).or_default().push(*from);
        }
        if targets.is_empty() {
            dead_ends.push(*from);
        }
    }
    while let Some(dead_end) = dead_ends.pop() {
        graph.remove(&dead_end);
        for from in sources.remove(&dead_end).unwrap_or_default() {
            let targets = graph.entry(from).or_default();
            targets.remove(&dead_end);
            if targets.is_empty() {
                dead_ends.push(from);
            }
        }
    }
}

/// The tasks on a way from `start` to `goal`, both included.
fn path(graph: &Graph, start: TaskId, goal: TaskId) -> Option<Vec<TaskId>> {
    let mut reached_from = HashMap::from([(start, None)]);
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        if id == goal {
            let mut path: Vec<_> = std::iter::successors(Some(id), |id| reached_from[id]).collect();
            path.reverse();
            return Some(path);
        }
        for next in graph.get(&id).into_iter().flatten() {
            if let Entry::Vacant(unseen) = reached_from.entry(*next) {
                unseen.insert(Some(id));
                pending.push(*next);
            }
        }
    }
    None
}
