//! Sprints, a task's way through its workflow, and effort.

use super::*;
use crate::model::text::listed;
use crate::model::workflow::{
    self, APPROVED, Advance, Approval, BLOCKED, Chore, DENIED, Flow, FlowStep, Move, Workflow,
};

/// A task's running flow, with its definition and its present step.
pub fn running<S: State>(state: &S, task: &Task) -> Outcome<S, (Flow, Workflow, FlowStep)> {
    let flow = task.running_flow().ok_or(Refusal::NoFlow(task.id))?.clone();
    let gone = || Refusal::Gone(format!("the workflow of {}", task.id));
    let workflow = state.get(&DefinitionKey(flow.definition))?.ok_or_else(gone)?;
    let step = workflow.step(&flow.step).ok_or_else(gone)?.clone();
    Ok((flow, workflow, step))
}

impl<S: State> Rules<'_, S> {
    pub(super) fn open_sprint(&mut self, sprint: &Sprint) -> Outcome<S> {
        let key = SprintKey(sprint.name.clone());
        if self.state.get(&key)?.is_some() {
            return Err(Refusal::Sprint { name: key.0, why: "already exists".to_owned() }.into());
        }
        self.state.put(&key, sprint)
    }

    fn running_sprint(&self, name: &Name) -> Outcome<S, Sprint> {
        let refuse = |why: &str| Err(Refusal::Sprint { name: name.clone(), why: why.to_owned() }.into());
        match self.state.get(&SprintKey(name.clone()))? {
            Some(sprint) if sprint.closed.is_none() => Ok(sprint),
            Some(_) => refuse("is closed"),
            None => refuse("is not in the ledger"),
        }
    }

    pub(super) fn close_sprint(&mut self, name: &Name, retrospective: &Text) -> Outcome<S> {
        let sprint = self.running_sprint(name)?;
        let backlog = self.state.backlog()?;
        let open = listed(backlog.open().map(|task| task.id).filter(|id| sprint.tasks.contains(id)));
        if !open.is_empty() {
            return Err(
                Refusal::Sprint { name: name.clone(), why: format!("still has open tasks: {open}") }.into()
            );
        }
        let closed = Some(self.event.at);
        let retrospective = Some(retrospective.clone());
        self.state.put(&SprintKey(name.clone()), &Sprint { closed, retrospective, ..sprint })
    }

    pub(super) fn start(&mut self, task: &mut Task, flow: &Flow, workflow: &Workflow) -> Outcome<S> {
        tasks::still_open(task)?;
        tasks::outside_flow(task)?;
        workflow.check()?;
        let first = workflow.steps.first().expect("a checked workflow has steps");
        let missing = workflow.roles.iter().filter(|role| !flow.roles.contains_key(*role));
        let strange =
            flow.roles.keys().filter(|role| !workflow.roles.contains(role) || &***role == workflow::USER);
        let faults = missing.map(|role| format!("nobody holds the role {role}; add --role {role}=NAME"));
        let faults =
            faults.chain(strange.map(|it| format!("{it} is not one of: {}", listed(&workflow.roles))));
        Refusal::unless_sound("the list of roles", faults.collect())?;

        // Only the cast and the setting are taken from the event, so that none can start past a gate.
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
            tasks::add_new(&mut sprint.tasks, [&task.id]);
            self.state.put(&SprintKey(name.clone()), &sprint)?;
        }
        if let Some(holder) = flow.roles.get(&flow.role) {
            self.assign(task, holder)?;
        }
        self.state.put(&DefinitionKey(flow.definition), workflow)?;
        task.flow = Some(flow);
        Ok(())
    }

    pub(super) fn advance(&mut self, task: &mut Task, advance: &Advance) -> Outcome<S> {
        let (mut flow, workflow, step) = running(self.state, task)?;
        flow.check_turn(task.id, &self.actor)?;
        if (&advance.from, advance.turn) != (&flow.step, flow.moves.len()) {
            return Err(flow.wrong_move(task.id, "is not where the flow stood when this was written").into());
        }
        let target = flow.target(task.id, &step, &advance.outcome)?;
        if let Some(to) = flow.receiver(&workflow, target, &self.actor).filter(|_| advance.handoff.is_none())
        {
            return Err(flow.wrong_move(task.id, format!("needs a sprint handoff for {}", to.name)).into());
        }
        if step.effort.contains(&advance.outcome) && advance.effort.is_none() {
            let expected = "needs an Effort section with Agent ID, Total Tokens and Duration";
            return Err(flow.wrong_move(task.id, expected).into());
        }
        if step.chores.contains(&Chore::CheckTask) && &*advance.outcome != BLOCKED {
            self.check_task(task)?;
        }

        self.give(task, &self.actor.clone())?;
        for received in self.open_handoffs(task)?.into_iter().filter(|handoff| handoff.in_flow) {
            let sent_back = workflow::sends_back(&advance.outcome) && flow.outcomes(&step) == &step.then;
            self.end(Handoff { sent_back, ..received }, HandoffState::Completed, Some(task))?;
        }
        if let Some(handoff) = &advance.handoff {
            self.post(handoff, Some(task))?;
            // With nobody to receive it, a handoff is kept for the record alone.
            if handoff.to.as_ref().is_none_or(|to| *to == self.actor) {
                self.end(self.state.require(&handoff.id)?, HandoffState::Completed, Some(task))?;
            }
        }
        if let Some(effort) = &advance.effort {
            self.record_effort(effort)?;
        }
        task.branch = advance.branch.clone().or(task.branch.take());
        flow.start = advance.start.or(flow.start);
        flow.worktree = advance.worktree.clone().or(flow.worktree.take());
        self.go(task, flow, &workflow, &step, &advance.outcome)
    }

    fn check_task(&self, task: &Task) -> Outcome<S> {
        let mut faults = Vec::new();
        if task.body.is_none() {
            faults.push(format!("it has no body; run `git handoff update {} --body TEXT`", task.id));
        }
        if task.criteria.is_empty() {
            faults.push(format!("it has no criteria; run `git handoff update {} --criterion TEXT`", task.id));
        }
        for need in &task.needs {
            if self.state.get(need)?.is_none() {
                faults.push(format!("it needs {need}, which is not in the ledger"));
            }
        }
        Ok(Refusal::unless_sound(format!("the plan of {}", task.id), faults)?)
    }

    /// Leaves `step` by `outcome`.
    fn go(
        &mut self,
        task: &mut Task,
        mut flow: Flow,
        workflow: &Workflow,
        step: &FlowStep,
        outcome: &Slug,
    ) -> Outcome<S> {
        let target = flow.target(task.id, step, outcome)?;
        let by = self.actor.clone();
        let at = self.event.at;
        flow.moves.push(Move { from: step.id.clone(), outcome: outcome.clone(), by, at });
        if workflow::sends_back(outcome) {
            flow.approval = None;
        }
        if let Some(next) = workflow.step(target) {
            flow.step = next.id.clone();
            flow.role = next.role.clone();
        }
        task.flow = Some(flow);
        match (workflow::ending(target), step.sets.filter(|_| *target != step.id)) {
            (Some(TaskState::Completed), _) => {
                self.finish(task)?;
                self.complete_parent(task)
            }
            (Some(state), _) => self.close(task, state),
            (None, Some(state)) => {
                task.state = state;
                self.change_parent(task, |_, parent| {
                    parent.state = state;
                    Ok(())
                })
            }
            (None, None) => Ok(()),
        }
    }

    /// The workflow's reviews vouch for the steps that nobody ticked.
    fn finish(&mut self, task: &mut Task) -> Outcome<S> {
        for step in &mut task.steps {
            step.done = true;
        }
        self.close(task, TaskState::Completed)
    }

    fn complete_parent(&mut self, task: &Task) -> Outcome<S> {
        let backlog = self.state.backlog()?;
        if backlog.unfinished().iter().any(|other| other.parent == task.parent && other.id != task.id) {
            return Ok(());
        }
        self.change_parent(task, Self::finish)
    }

    /// Changes a task's parent, unless that is closed or has a workflow of its own.
    fn change_parent(
        &mut self,
        task: &Task,
        change: impl FnOnce(&mut Self, &mut Task) -> Outcome<S>,
    ) -> Outcome<S> {
        let parent = task.parent.map(|id| self.state.get(&id)).transpose()?.flatten();
        match parent.filter(|parent| parent.state.is_open() && parent.running_flow().is_none()) {
            Some(parent) => self.change(parent.id, change),
            None => Ok(()),
        }
    }

    /// The flow of a task that is at a gate, or just past it, if the event speaks for the user.
    fn at_gate(&self, task: &Task, quote: &Option<Text>) -> Outcome<S, (Flow, Workflow, FlowStep)> {
        let (flow, workflow, step) = running(self.state, task)?;
        // New work voids an approval, so the user may rule again until the next step is taken.
        let passed = flow
            .arrival()
            .filter(|last| &*last.outcome == APPROVED)
            .and_then(|last| workflow.step(&last.from));
        let Some(gate) = [Some(&step), passed].into_iter().flatten().find(|step| step.is_gate()).cloned()
        else {
            return Err(flow.wrong_move(task.id, "is not one that the user approves").into());
        };
        let is_agent =
            self.event.harness.is_some() || flow.roles.values().any(|holder| *holder == self.actor);
        if is_agent && !(workflow.relay && quote.is_some()) {
            let relay = if workflow.relay { ", or relay their words with --quote" } else { "" };
            let expected =
                format!("is the user's to approve; ask them to do so in their own terminal{relay}");
            return Err(flow.wrong_move(task.id, expected).into());
        }
        Ok((flow, workflow, gate))
    }

    pub(super) fn approve(
        &mut self,
        task: &mut Task,
        commit: Option<CommitId>,
        quote: &Option<Text>,
    ) -> Outcome<S> {
        let (mut flow, workflow, gate) = self.at_gate(task, quote)?;
        flow.approval =
            Some(Approval { by: self.actor.clone(), at: self.event.at, commit, quote: quote.clone() });
        self.go(task, flow, &workflow, &gate, &Slug::known(APPROVED))?;
        self.pass_on(task, "approved")
    }

    pub(super) fn deny(&mut self, task: &mut Task, reason: &Text, quote: &Option<Text>) -> Outcome<S> {
        let (flow, workflow, gate) = self.at_gate(task, quote)?;
        self.note(task, &Text::clipped(&format!("Denied: {reason}")))?;
        self.go(task, flow, &workflow, &gate, &Slug::known(DENIED))?;
        self.pass_on(task, &format!("denied: {reason}"))
    }

    /// Gives the task to whoever follows a gate, with the user's ruling.
    fn pass_on(&mut self, task: &mut Task, ruling: &str) -> Outcome<S> {
        let Some(holder) = task.running_flow().and_then(|flow| flow.turn().holder) else { return Ok(()) };
        self.give(task, &holder)?;
        self.notify(&holder, &format!("{} ({}) was {ruling}", task.id, task.title))
    }

    /// Effort from a transcript has the same id wherever it is recorded, and the fuller reading stands.
    pub(super) fn record_effort(&mut self, effort: &Effort) -> Outcome<S> {
        match self.state.get(&effort.id)? {
            Some(old) if old.usage.total() >= effort.usage.total() => Ok(()),
            _ => self.state.put(&effort.id, effort),
        }
    }

    pub(super) fn label_effort(&mut self, id: EffortId, label: &EffortLabel) -> Outcome<S> {
        let mut effort = self.state.require(&id)?;
        let old = effort.label;
        let new = label.clone();
        effort.label = EffortLabel {
            task: new.task.or(old.task),
            sprint: new.sprint.or(old.sprint),
            role: new.role.or(old.role),
        };
        self.state.put(&id, &effort)
    }
}
