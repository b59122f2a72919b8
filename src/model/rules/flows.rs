//! A task's way through the agents' steps of its workflow.

use super::acting::Acting;
use crate::model::edit::add_new;
use crate::model::text::listed;
use crate::model::workflow::{self, BLOCKED, Chore, FlowStep, Workflow};
use crate::model::{
    ActiveFlow, Advance, DefinitionKey, Flow, Handoff, HandoffState, Move, Refusal, Result, Slug,
    SprintKey, Task, TaskState, Unknown, WrongMove,
};

impl Acting<'_, '_> {
    pub(super) fn start(
        &mut self,
        task: &mut Task,
        flow: &Flow,
        workflow: &Workflow,
    ) -> Result<()> {
        task.check_open()?;
        task.check_outside_flow()?;
        workflow.check()?;
        check_roles(flow, workflow)?;
        let first = workflow
            .steps
            .first()
            .expect("a checked workflow has steps");

        // Only the roles and the setting come from the event, so that none can start past a gate.
        let mut flow = Flow {
            definition: workflow.sum(),
            step: first.id.clone(),
            role: first.role.clone(),
            gated: workflow.steps.iter().any(FlowStep::is_gate),
            approval: None,
            moves: Vec::new(),
            ..flow.clone()
        };
        for holder in flow.roles.values_mut() {
            *holder = self.enrol(holder)?;
        }
        if let Some(name) = &flow.sprint {
            let mut sprint = self.running_sprint(name)?;
            add_new(&mut sprint.tasks, [&task.id]);
            self.draft.put(SprintKey::of(name), sprint);
        }
        if let Some(holder) = flow.holder() {
            self.give(task, holder)?;
        }
        self.draft
            .put(DefinitionKey(flow.definition), workflow.clone());
        task.flow = Some(flow);
        Ok(())
    }

    pub(super) fn advance(&mut self, task: &mut Task, advance: &Advance) -> Result<()> {
        let mut active = self.draft.active_flow(task)?;
        self.check_advance(task, &active, advance)?;

        self.give(task, &self.actor.clone())?;
        let sent_back =
            workflow::sends_back(&advance.outcome) && active.outcomes() == &active.step.then;
        for received in self
            .open_handoffs(task)?
            .into_iter()
            .filter(|handoff| handoff.in_flow)
        {
            self.end(
                Handoff {
                    sent_back,
                    ..received
                },
                HandoffState::Completed,
            );
        }
        if let Some(handoff) = &advance.handoff {
            self.post(handoff, Some(task))?;
            // With nobody to receive it, a handoff is kept for the record alone.
            if handoff.to.as_ref().is_none_or(|to| *to == self.actor) {
                self.end(self.draft.require(&handoff.id)?, HandoffState::Completed);
            }
        }
        if let Some(effort) = &advance.effort {
            self.record_effort(effort)?;
        }
        task.branch = advance.branch.clone().or(task.branch.take());
        active.flow.start = advance.start.or(active.flow.start);
        active.flow.tip = advance.tip.or(active.flow.tip);
        active.flow.worktree = advance.worktree.clone().or(active.flow.worktree.take());
        self.leave_step(task, active, &advance.outcome)
    }

    fn check_advance(&self, task: &Task, active: &ActiveFlow, advance: &Advance) -> Result<()> {
        let refuse = |fault| Err(active.wrong_move(fault).into());
        active.check_turn(&self.actor)?;
        if advance.from != active.flow.step || advance.turn != active.flow.moves.len() {
            return refuse(WrongMove::Overtaken);
        }
        let target = active.target(&advance.outcome)?;
        if let Some(receiver) = active.receiver(target, &self.actor)
            && advance.handoff.is_none()
        {
            return refuse(WrongMove::NoHandoff(receiver.name.clone()));
        }
        if task.needs_effort(&active.step, &advance.outcome, self.now()) && advance.effort.is_none()
        {
            return refuse(WrongMove::NoEffort);
        }
        if &*advance.outcome == BLOCKED {
            return Ok(());
        }
        // Release 0.1 let an agent past a gate with a quote where no relay was allowed.
        let counts = self
            .draft
            .gate(task.id)?
            .is_some_and(|gate| gate.approval.is_some());
        if active.flow.approval.is_some() && !counts {
            return refuse(WrongMove::AwaitsUser);
        }
        if active.step.chores.contains(&Chore::CheckTask) {
            check_plan(task)?;
        }
        Ok(())
    }

    /// Leaves the flow's present step by `outcome`.
    pub(super) fn leave_step(
        &mut self,
        task: &mut Task,
        active: ActiveFlow,
        outcome: &Slug,
    ) -> Result<()> {
        let target = active.target(outcome)?.clone();
        let ActiveFlow {
            mut flow,
            workflow,
            step,
            ..
        } = active;
        flow.moves.push(Move {
            from: step.id.clone(),
            outcome: outcome.clone(),
            by: self.actor.clone(),
            at: self.now(),
            handoff: self.event.action.handoff(),
            unknown: Unknown::new(),
        });
        if workflow::sends_back(outcome) {
            flow.approval = None;
        }
        if let Some(next) = workflow.step(&target) {
            flow.step = next.id.clone();
            flow.role = next.role.clone();
        }
        task.flow = Some(flow);
        task.parked = None;

        if let Some(state) = workflow::ending(&target) {
            if state == TaskState::Completed {
                // The workflow's reviews vouch for the steps that nobody ticked.
                for step in &mut task.steps {
                    step.done = true;
                }
            }
            return self.close(task, state);
        }
        if let Some(state) = step.sets
            && target != step.id
        {
            task.state = state;
        }
        Ok(())
    }
}

fn check_roles(flow: &Flow, workflow: &Workflow) -> Result<(), Refusal> {
    let missing: Vec<_> = workflow
        .roles
        .iter()
        .filter(|role| !flow.roles.contains_key(*role))
        .cloned()
        .collect();
    let mut faults: Vec<_> = missing
        .iter()
        .map(|role| format!("nobody holds the role {role}"))
        .collect();
    for role in flow.roles.keys() {
        if !workflow.roles.contains(role) || &**role == workflow::USER {
            faults.push(format!("{role} is not one of: {}", listed(&workflow.roles)));
        }
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Refusal::Roles { missing, faults })
    }
}

fn check_plan(task: &Task) -> Result<(), Refusal> {
    let mut missing = Vec::new();
    if task.body.is_none() {
        missing.push("body");
    }
    if task.criteria.is_empty() {
        missing.push("criteria");
    }
    if missing.is_empty() {
        Ok(())
    } else {
        Err(Refusal::NoPlan {
            task: task.id,
            missing,
        })
    }
}
