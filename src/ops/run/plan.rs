//! Choosing a run's tasks. Anyone who can push the ledger can write one, so this happens once.

use std::collections::HashSet;

use super::outcome::Reason;
use super::request::RunTasks;
use crate::engine::Context;
use crate::error::Result;
use crate::model::{Brief, DonePolicy, Draft, OrderKey, Schedule, Slot, Task};
use crate::store::Ledger;

pub struct Chosen {
    /// As it read when the run began.
    pub task: Task,
    /// The tasks of a stage can run at once. One that waits for a deferred task has none.
    pub stage: Option<usize>,
    /// It has a verify command, or work may be merged without one.
    pub may_be_merged: bool,
    /// It needs a verify command and has none. A parent with no work of its own needs none.
    pub lacks_verify: bool,
}

/// In the order in which they are begun, as far as they are ready.
pub fn choose(cx: &Context, ledger: &Ledger<'_>, request: &RunTasks) -> Result<Vec<Chosen>> {
    let now = cx.now();
    let selection = request.filter.resolve(ledger)?;
    let order = ledger.find(&OrderKey)?.unwrap_or_default();
    let backlog = ledger.backlog_at(now)?;
    let schedule = Schedule::of(&backlog);
    let of_completed = ledger.completed_children()?.into_iter();
    let of_completed = HashSet::<_>::from_iter(of_completed.map(|(_, parent)| parent));
    let is_parent = |id| backlog.has_open_children(id) || of_completed.contains(&id);
    let needs_verify =
        !request.allows_unverified || Draft::new(ledger).done_policy()? != DonePolicy::Anything;

    let mut chosen = Vec::new();
    let is_wanted = |brief: &&Brief| selection.has(brief) && !order.leave.contains(&brief.id);
    for brief in backlog.open().filter(is_wanted) {
        let task = ledger.require(&brief.id)?.at(now);
        let is_free = task.owner.is_none() || brief.lease_expired(now);
        let is_plain = task.running_flow().is_none();
        if is_plain && !is_free && task.run_hold().is_none() {
            continue;
        }
        let may_be_merged = !is_plain || !needs_verify || !task.verify.is_empty();
        let lacks_verify = !may_be_merged && (has_steps_left(&task) || !is_parent(task.id));
        chosen.push(Chosen {
            stage: match schedule.slot(task.id) {
                Some(Slot::Stage(stage)) => Some(stage),
                _ => None,
            },
            may_be_merged,
            lacks_verify,
            task,
        });
    }
    chosen.sort_by_key(|Chosen { task, stage, .. }| {
        let place = order.first.iter().position(|id| *id == task.id);
        (
            stage.unwrap_or(usize::MAX),
            is_parent(task.id),
            place.unwrap_or(usize::MAX),
        )
    });
    Ok(chosen)
}

pub fn has_steps_left(task: &Task) -> bool {
    task.steps.iter().any(|step| !step.done)
}

impl Chosen {
    /// Refuses a task that asks for something else by now. Its own agent may add steps and paths.
    pub fn check_same_goal(&self, present: &Task) -> Result<(), Reason> {
        let Self { task, .. } = self;
        let is_same = present.title == task.title
            && present.body == task.body
            && present.criteria == task.criteria
            && present.verify == task.verify;
        if is_same {
            Ok(())
        } else {
            Err(Reason::Changed)
        }
    }

    /// Refuses to begin a task that an agent would read otherwise than the user did. Only a run
    /// that `shares` its work with other machines goes on from work that has arrived since.
    pub fn check_unchanged(&self, present: &Task, shares: bool) -> Result<(), Reason> {
        self.check_same_goal(present)?;
        let flow_of = |task: &Task| task.running_flow().map(|flow| flow.definition);
        let work = |task: &Task| {
            let counts = [task.snapshots.len(), task.handoffs.len()];
            (task.scope(), task.branch.clone(), counts)
        };
        let has_been_worked_on = shares && (present.former.is_some() || present.owner.is_some());
        if flow_of(present) == flow_of(&self.task)
            && (work(present) == work(&self.task) || has_been_worked_on)
        {
            Ok(())
        } else {
            Err(Reason::Changed)
        }
    }
}
