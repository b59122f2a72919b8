//! The hold that `run` has on a task.

use super::acting::Acting;
use crate::model::edit::add_new;
use crate::model::{Action, Refusal, Result, RunHold, Task, Text, Unknown};

impl Acting<'_, '_> {
    /// Whether the event's author is the agent that `run` has put to work on the task.
    pub(super) fn works_under_run(&self, task: &Task) -> bool {
        self.event.run_mark.is_none()
            && task.holder() == Some(&self.actor)
            && task.is_held_by_run(self.now())
    }

    /// What such an agent's `done` amounts to.
    pub(super) fn report_finished(&self, task: &mut Task, superseded: Option<&Text>) {
        let text = match superseded {
            Some(why) => format!("Reported as superseded: {why}"),
            None => "Reported as finished".to_owned(),
        };
        self.note(task, Text::clipped(&text));
    }

    /// Work that someone completes over the head of a run has not gone to that run's branch.
    pub(super) fn end_overruled_hold(&self, task: &mut Task) {
        if let Some(claim) = task.owner.as_mut().filter(|claim| claim.by != self.actor) {
            claim.run = None;
        }
    }

    /// The roles of a workflow have the same names on every machine, so a name does not tell two
    /// runs apart.
    pub(super) fn check_no_other_run(&self, task: &Task) -> Result<(), Refusal> {
        match &task.owner {
            Some(claim)
                if self.event.run_mark.is_some()
                    && task.is_held_by_run(self.now())
                    && claim.clone != self.event.clone =>
            {
                let by = claim.by.name.clone();
                Err(Refusal::Owned { task: task.id, by })
            }
            _ => Ok(()),
        }
    }

    /// An agent that takes up a task which `run` has left must not bring the hold back to life.
    pub(super) fn forget_lapsed_hold(&self, task: &mut Task) {
        if !task.is_held_by_run(self.now())
            && let Some(claim) = &mut task.owner
        {
            claim.run = None;
        }
    }

    pub(super) fn follow_run_mark(&mut self) -> Result<()> {
        let event = self.event;
        let (Some(id), Some(mark)) = (event.action.task(), &event.run_mark) else {
            return Ok(());
        };
        let Some(mut task) = self.draft.find(&id)? else {
            return Ok(());
        };
        let Some(claim) = task.owner.as_mut().filter(|claim| claim.by == self.actor) else {
            return Ok(());
        };
        if let Action::Claim { .. } = event.action {
            let unknown = claim.run.take().map(|old| old.unknown);
            claim.run = Some(RunHold {
                into: mark.into.clone(),
                unknown: unknown.unwrap_or_else(Unknown::new),
            });
        } else {
            claim.lease = None;
            task.parked = (mark.parks && task.state.is_open()).then_some(event.at);
            add_new(&mut task.merges, &mark.merge);
        }
        self.draft.put(id, task);
        Ok(())
    }
}
