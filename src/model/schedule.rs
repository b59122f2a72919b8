//! When each unfinished task could be done, if there were agents enough and each took as long.
//!
//! A task starts after what it needs has ended, and after its parent has started. It ends after its
//! children have. A parent with open children is no work of its own, and takes no time.

use super::{Backlog, TaskId, TaskState};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    /// The stage, from 1, by the end of which it is done. The tasks of a stage can run at once.
    Stage(usize),
    /// It is deferred, or waits for a task that is.
    Deferred,
    /// It waits for tasks that wait for one another.
    Stuck,
}

pub struct Schedule<'a> {
    backlog: &'a Backlog,
    /// The start and then the end of each of the backlog's tasks.
    moments: Vec<Moment>,
}

#[derive(Clone, Default)]
struct Moment {
    followers: Vec<usize>,
    /// How many of the moments before it have not been reached.
    unreached: usize,
    stage: usize,
    /// The moment before it that comes latest.
    latest: Option<usize>,
    is_deferred: bool,
}

fn start(position: usize) -> usize {
    2 * position
}

fn end(position: usize) -> usize {
    2 * position + 1
}

impl<'a> Schedule<'a> {
    pub fn of(backlog: &'a Backlog) -> Self {
        let tasks = backlog.unfinished();
        let tree = backlog.tree();
        let position_of = |id: TaskId| Some(tree.node(id)?.position);
        let mut schedule = Self {
            backlog,
            moments: vec![Moment::default(); 2 * tasks.len()],
        };
        for node in tree.nodes() {
            let own = node.position;
            let task = &tasks[own];
            schedule.moments[start(own)].is_deferred = task.state == TaskState::Deferred;
            schedule.connect(start(own), end(own));
            if let Some(parent) = node.parent.and_then(position_of) {
                schedule.connect(start(parent), start(own));
                if task.state.is_open() {
                    schedule.connect(end(own), end(parent));
                }
            }
            for need in backlog.awaited(task).filter_map(position_of) {
                let is_own_part = tree.is_below(tasks[need].id, task.id);
                let waiting = if is_own_part && backlog.has_open_children(task.id) {
                    end(own)
                } else {
                    start(own)
                };
                schedule.connect(end(need), waiting);
            }
        }
        schedule.reach_all();
        schedule
    }

    fn connect(&mut self, before: usize, after: usize) {
        self.moments[before].followers.push(after);
        self.moments[after].unreached += 1;
    }

    fn reach_all(&mut self) {
        let mut reached: Vec<_> = (0..self.moments.len()).rev().collect();
        reached.retain(|at| self.moments[*at].unreached == 0);
        while let Some(at) = reached.pop() {
            if self.work_ending_at(at).is_some() {
                self.moments[at].stage += 1;
            }
            let Moment {
                stage, is_deferred, ..
            } = self.moments[at];
            for follower in std::mem::take(&mut self.moments[at].followers) {
                let next = &mut self.moments[follower];
                if stage > next.stage {
                    next.stage = stage;
                    next.latest = Some(at);
                }
                next.is_deferred |= is_deferred;
                next.unreached -= 1;
                if next.unreached == 0 {
                    reached.push(follower);
                }
            }
        }
    }

    fn work_ending_at(&self, moment: usize) -> Option<TaskId> {
        let position = moment / 2;
        let id = self.backlog.unfinished()[position].id;
        (moment == end(position) && !self.backlog.has_open_children(id)).then_some(id)
    }

    fn end_of(&self, id: TaskId) -> Option<usize> {
        Some(end(self.backlog.tree().node(id)?.position))
    }

    /// Absent for a task that is completed.
    pub fn slot(&self, id: TaskId) -> Option<Slot> {
        let end = &self.moments[self.end_of(id)?];
        Some(if end.unreached > 0 {
            Slot::Stuck
        } else if end.is_deferred {
            Slot::Deferred
        } else {
            Slot::Stage(end.stage)
        })
    }

    /// The longest chain of work that ends in one of `tasks`, from its first task to its last.
    pub fn critical_path(&self, tasks: impl IntoIterator<Item = TaskId>) -> Vec<TaskId> {
        let mut last = None;
        let mut longest = 0;
        for id in tasks {
            if let Some(Slot::Stage(stage)) = self.slot(id)
                && stage > longest
            {
                longest = stage;
                last = self.end_of(id);
            }
        }
        let moments = std::iter::successors(last, |at| self.moments[*at].latest);
        let mut path: Vec<_> = moments.filter_map(|at| self.work_ending_at(at)).collect();
        path.reverse();
        path
    }
}
