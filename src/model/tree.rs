//! Tasks arranged under their parents.

use std::collections::HashMap;

use super::TaskId;

/// Each task comes before its children, and siblings keep the order that they were given in.
#[derive(Clone, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    places: HashMap<TaskId, usize>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub id: TaskId,
    /// Absent if it has none among the tasks of the tree.
    pub parent: Option<TaskId>,
    /// Its position among the tasks that the tree was made of.
    pub position: usize,
    pub depth: usize,
    pub is_last_child: bool,
    descendants: usize,
}

impl Tree {
    /// `tasks` are ids, each with its parent.
    pub fn new(tasks: impl IntoIterator<Item = (TaskId, Option<TaskId>)>) -> Self {
        let tasks = Vec::from_iter(tasks);
        let mut children: HashMap<_, _> = tasks.iter().map(|(id, _)| (*id, Vec::new())).collect();
        let mut roots = Vec::new();
        for (position, (_, parent)) in tasks.iter().enumerate() {
            match parent.and_then(|parent| children.get_mut(&parent)) {
                Some(siblings) => siblings.push(position),
                None => roots.push(position),
            }
        }

        let mut tree = Self::default();
        // Where parents form a cycle, no root leads to them, and the first of them becomes one.
        for root in roots.into_iter().chain(0..tasks.len()) {
            let mut pending = vec![(root, None, 0, true)];
            while let Some((position, parent, depth, is_last_child)) = pending.pop() {
                let (id, _) = tasks[position];
                let Some(below) = children.remove(&id) else {
                    continue;
                };
                for (from_end, child) in below.into_iter().rev().enumerate() {
                    pending.push((child, Some(id), depth + 1, from_end == 0));
                }
                tree.places.insert(id, tree.nodes.len());
                tree.nodes.push(Node {
                    id,
                    parent,
                    position,
                    depth,
                    is_last_child,
                    descendants: 0,
                });
            }
        }
        for place in (0..tree.nodes.len()).rev() {
            let node = tree.nodes[place];
            if let Some(parent) = node.parent {
                tree.nodes[tree.places[&parent]].descendants += 1 + node.descendants;
            }
        }
        tree
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn node(&self, id: TaskId) -> Option<&Node> {
        Some(&self.nodes[*self.places.get(&id)?])
    }

    /// Its children, their children, and so on.
    pub fn below(&self, id: TaskId) -> &[Node] {
        match self.places.get(&id) {
            Some(place) => &self.nodes[place + 1..][..self.nodes[*place].descendants],
            None => &[],
        }
    }

    pub fn is_below(&self, task: TaskId, ancestor: TaskId) -> bool {
        let (Some(place), Some(top)) = (self.places.get(&task), self.places.get(&ancestor)) else {
            return false;
        };
        place > top && place - top <= self.nodes[*top].descendants
    }
}
