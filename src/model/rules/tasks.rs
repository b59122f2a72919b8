//! A task's content and its states.

use std::collections::BTreeMap;

use super::acting::Acting;
use crate::model::edit::add_new;
use crate::model::{
    CommitId, Edit, Link, Note, Prose, Refusal, Result, StepId, Sum, Task, TaskId, TaskState, Text,
    Timestamp, Unknown,
};

impl Acting<'_, '_> {
    pub(super) fn add(&mut self, mut task: Task, with: &Edit) -> Result<()> {
        if !self.draft.contains(&task.id)? {
            with.apply_to(&mut task);
            self.draft.put(task.id, task);
        }
        Ok(())
    }

    /// Adds evidence to a task, which anyone may.
    pub(super) fn annotate(&mut self, id: TaskId, annotate: impl FnOnce(&mut Task)) -> Result<()> {
        self.change(id, |_, task| {
            annotate(task);
            Ok(())
        })
    }

    pub(super) fn note(&self, task: &mut Task, text: Text) {
        task.notes.push_back_mut(self.plain_note(text));
    }

    pub(super) fn record_decision(&self, task: &mut Task, text: Text) {
        task.notes.push_back_mut(Note {
            decision: true,
            ..self.plain_note(text)
        });
    }

    fn plain_note(&self, text: Text) -> Note {
        Note {
            by: self.actor.clone(),
            at: self.now(),
            text,
            decision: false,
            unknown: Unknown::new(),
        }
    }

    pub(super) fn done(&mut self, task: &mut Task, superseded: Option<&Text>) -> Result<()> {
        if task.state == TaskState::Completed {
            return Ok(());
        }
        task.check_outside_flow()?;
        if superseded.is_none() {
            let unchecked = (1..).zip(&task.steps).filter(|(_, step)| !step.done);
            let positions: Vec<_> = unchecked.map(|(position, _)| position).collect();
            if !positions.is_empty() {
                return Err(Refusal::Unchecked {
                    task: task.id,
                    positions,
                }
                .into());
            }
            // Whoever finishes a parent's last child has not done the parent's work.
            if task.owner.is_none() && self.event.follows.is_none() {
                self.give(task, &self.actor.clone())?;
            }
        }
        if self.works_under_run(task) {
            self.report_finished(task, superseded);
            return Ok(());
        }
        self.end_overruled_hold(task);
        task.superseded = superseded.cloned();
        self.close(task, TaskState::Completed)
    }

    pub(super) fn defer(
        &mut self,
        task: &mut Task,
        reason: Option<&Text>,
        until: Option<Timestamp>,
    ) -> Result<()> {
        task.check_not_completed()?;
        // A workflow whose next role has gone for good needs a way out, on the record.
        if !self.is_forced() {
            task.check_outside_flow()?;
        }
        if let Some(reason) = reason {
            self.note(task, Text::clipped(&format!("Deferred: {reason}")));
        }
        self.close(task, TaskState::Deferred)?;
        task.until = until;
        Ok(())
    }

    pub(super) fn close(&mut self, task: &mut Task, state: TaskState) -> Result<()> {
        task.state = state;
        task.closed = Some(self.now());
        task.until = None;
        task.parked = None;
        if state == TaskState::Completed {
            let children = self.draft.open_children(task.id, self.now())?;
            if !children.is_empty() {
                let task = task.id;
                return Err(Refusal::OpenChildren { task, children }.into());
            }
            self.keep_unseen_snapshots(task);
            task.questions.clear();
            let evidence = task.evidence_sum();
            task.proof = self
                .event
                .proof
                .clone()
                .filter(|proof| proof.of == evidence);
        }
        if let Some(claim) = &mut task.owner {
            claim.lease = None;
        }
        if let Some(flow) = &mut task.flow {
            flow.ended.get_or_insert(self.now());
        }
        self.end_handoffs_of_closed(task)
    }
}

pub(super) fn edit(
    task: &mut Task,
    edit: &Edit,
    replaces: &BTreeMap<Prose, Sum>,
) -> Result<(), Refusal> {
    for (field, text) in edit.prose() {
        let present = task.prose(field);
        if present != text
            && replaces
                .get(&field)
                .is_some_and(|seen| *seen != Sum::derived(&[present]))
        {
            return Err(Refusal::Overwrites {
                task: task.id,
                field,
            });
        }
    }
    if edit.steps.iter().any(|step| !step.done) {
        task.check_not_completed()?;
    }
    if task.state == TaskState::Completed {
        let written = Vec::from_iter(edit.prose().map(|(field, _)| field));
        add_new(&mut task.final_texts, &written);
    }
    edit.apply_to(task);
    Ok(())
}

pub(super) fn link(task: &mut Task, link: &Link, replaces: &[CommitId]) {
    task.commits
        .retain(|old| old.commit == link.commit || !replaces.contains(&old.commit));
    if task.commits.iter().all(|old| old.commit != link.commit) {
        task.commits.push(link.clone());
    }
}

fn position(task: &Task, id: StepId) -> Result<usize, Refusal> {
    task.steps
        .iter()
        .position(|step| step.id == id)
        .ok_or(Refusal::StepGone(task.id))
}

pub(super) fn check(task: &mut Task, steps: &[StepId]) -> Result<(), Refusal> {
    for step in steps {
        let at = position(task, *step)?;
        task.steps[at].done = true;
    }
    if task.state == TaskState::Pending {
        task.state = TaskState::InProgress;
    }
    Ok(())
}

pub(super) fn uncheck(task: &mut Task, steps: &[StepId]) -> Result<(), Refusal> {
    task.check_not_completed()?;
    for step in steps {
        let at = position(task, *step)?;
        task.steps[at].done = false;
    }
    Ok(())
}

pub(super) fn drop_steps(task: &mut Task, steps: &[StepId]) -> Result<(), Refusal> {
    task.check_not_completed()?;
    task.steps.retain(|step| !steps.contains(&step.id));
    Ok(())
}

pub(super) fn move_step(
    task: &mut Task,
    step: StepId,
    before: Option<StepId>,
) -> Result<(), Refusal> {
    let step = task.steps.remove(position(task, step)?);
    let at = before
        .and_then(|before| position(task, before).ok())
        .unwrap_or(task.steps.len());
    task.steps.insert(at, step);
    Ok(())
}

/// Moves a task between the open states.
pub(super) fn set_state(task: &mut Task, state: TaskState) -> Result<(), Refusal> {
    task.check_open()?;
    task.check_outside_flow()?;
    let refuse = |why| {
        Err(Refusal::BadState {
            task: task.id,
            state,
            why,
        })
    };
    if !state.is_open() {
        return refuse("that is not an open state");
    }
    if state == TaskState::Pending && task.progress().done > 0 {
        return refuse("it has checked steps");
    }
    task.state = state;
    Ok(())
}
