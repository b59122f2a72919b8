//! The user's rulings.

use super::acting::Acting;
use crate::model::workflow::{APPROVED, DENIED};
use crate::model::{
    ActiveFlow, Approval, CommitId, Gate, GateKey, Refusal, Result, Slug, Task, TaskId, Text,
    Unknown, WrongMove,
};

impl Acting<'_, '_> {
    /// Approves a task at its gate, past its gate, out of its flow, or purged.
    pub(super) fn approve(
        &mut self,
        id: TaskId,
        commit: Option<CommitId>,
        quote: Option<&Text>,
        signature: Option<&String>,
    ) -> Result<()> {
        let task = self.draft.get(&id)?;
        let mut active = None;
        if let Some(task) = &task
            && let Some(flow) = task.running_flow()
        {
            active = at_gate(self.draft.active_flow(task)?);
            let is_early = flow.gated && flow.approval.is_none();
            if active.is_none() && (is_early || self.draft.gate(id)?.is_none()) {
                return Err(flow.wrong_move(id, WrongMove::NotAGate).into());
            }
        }
        let mut gate = self.admitting_gate(id, quote)?;
        let approval = Approval {
            by: self.actor.clone(),
            at: self.now(),
            commit,
            quote: quote.cloned(),
            unknown: Unknown::new(),
        };
        gate.approval = Some(approval.clone());
        // An approval that anyone could have made does not undo one that was signed.
        gate.signature = signature.cloned().or(gate.signature);
        gate.branches = Vec::from_iter(gate.branch().cloned());
        self.draft.put(GateKey(id), gate);

        let Some(mut task) = task else { return Ok(()) };
        if let Some(mut active) = active {
            active.flow.approval = Some(approval);
            self.leave_step(&mut task, active, &Slug::known(APPROVED))?;
            self.pass_on(&mut task, "approved")?;
        } else if let Some(flow) = task.flow.as_mut().filter(|flow| flow.gated) {
            flow.approval = Some(approval);
        }
        self.draft.put(id, task);
        Ok(())
    }

    pub(super) fn deny(&mut self, id: TaskId, reason: &Text, quote: Option<&Text>) -> Result<()> {
        match self.draft.get(&id)? {
            Some(mut task) if task.running_flow().is_some() => {
                self.send_back(&mut task, reason, quote)?;
                self.draft.put(id, task);
                Ok(())
            }
            _ => self.revoke(id, reason, quote),
        }
    }

    /// Takes back the approval of a task that has left its flow, or was purged.
    fn revoke(&mut self, id: TaskId, reason: &Text, quote: Option<&Text>) -> Result<()> {
        let gate = self.admitting_gate(id, quote)?;
        self.draft.put(GateKey(id), gate.denied());
        let Some(mut task) = self.draft.get(&id)? else {
            return Ok(());
        };
        if let Some(flow) = &mut task.flow {
            flow.approval = None;
        }
        self.note(&mut task, Text::clipped(&format!("Denied: {reason}")));
        self.draft.put(id, task);
        Ok(())
    }

    fn send_back(&mut self, task: &mut Task, reason: &Text, quote: Option<&Text>) -> Result<()> {
        let active = self.draft.active_flow(task)?;
        let not_a_gate = active.wrong_move(WrongMove::NotAGate);
        let active = at_gate(active).ok_or(not_a_gate)?;
        let gate = self.admitting_gate(task.id, quote)?;
        self.draft.put(GateKey(task.id), gate.denied());
        self.note(task, Text::clipped(&format!("Denied: {reason}")));
        self.leave_step(task, active, &Slug::known(DENIED))?;
        self.pass_on(task, &format!("denied: {reason}"))
    }

    /// The task's gate, if the event speaks for the user.
    fn admitting_gate(&self, task: TaskId, quote: Option<&Text>) -> Result<Gate> {
        let gate = self.draft.gate(task)?.ok_or(Refusal::NoFlow(task))?;
        gate.admit(&self.event.ruling(quote.is_some()))?;
        Ok(gate)
    }

    /// Tells whoever has the next step of the ruling, and gives them the task if its paths allow.
    fn pass_on(&mut self, task: &mut Task, ruling: &str) -> Result<()> {
        let Some(holder) = task.running_flow().and_then(|flow| flow.holder()).cloned() else {
            return Ok(());
        };
        if self.paths_are_free(task, &holder)? {
            self.give(task, &holder)?;
        }
        self.notices.add(
            &holder,
            task.id,
            format!("{} ({}) was {ruling}", task.id, task.title),
        );
        Ok(())
    }
}

/// The flow as it stands at its gate, if it is there or has just passed it. New work voids an
/// approval, so the user may rule again until the next step is taken.
fn at_gate(active: ActiveFlow) -> Option<ActiveFlow> {
    if active.step.is_gate() {
        return Some(active);
    }
    let step = active.gate_just_passed()?.clone();
    Some(ActiveFlow { step, ..active })
}
