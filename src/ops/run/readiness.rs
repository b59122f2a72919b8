//! Whether a chosen task can be begun now, and if not, whether that may change.

use std::rc::Rc;

use super::outcome::{Ending, Reason};
use super::plan::Chosen;
use super::questions::awaited_answer;
use super::shared::Run;
use super::{flow, needs};
use crate::engine::Context;
use crate::error::Result;
use crate::model::{
    Actor, Backlog, Brief, Draft, HandoffState, Holdings, Name, Task, TaskId, TaskState, Wait,
};
use crate::store::Ledger;

pub enum Readiness {
    /// It can be claimed under this name.
    Ready(Name),
    NotYet(Reason),
    /// A run on another machine has it, and this agent works on it.
    WithOtherRun(Name),
    Never(Ending),
}

/// The ledger at one moment.
pub struct Survey<'a> {
    run: &'a Run<'a>,
    cx: &'a Context,
    ledger: Ledger<'a>,
    backlog: Rc<Backlog>,
    holdings: Holdings,
    /// The tasks in the slots. One may pass for completed for a moment, if its hold had lapsed.
    at_work: Vec<TaskId>,
}

impl<'a> Survey<'a> {
    pub fn new(run: &'a Run<'a>, cx: &'a Context, at_work: Vec<TaskId>) -> Result<Self> {
        let ledger = cx.read()?.ledger;
        let backlog = ledger.backlog_at(cx.now())?;
        Ok(Self {
            holdings: backlog.holdings(cx.now(), cx.repo.case()),
            run,
            cx,
            ledger,
            backlog,
            at_work,
        })
    }

    /// `agent` is the name of the slot that is free.
    pub fn of(&self, chosen: &Chosen, agent: &Name) -> Readiness {
        let never = |reason| Readiness::Never(Ending::Left(reason));
        self.examine(chosen, agent).unwrap_or_else(never)
    }

    fn examine(&self, chosen: &Chosen, agent: &Name) -> Result<Readiness, Reason> {
        let id = chosen.task.id;
        let Some(brief) = self.backlog.get(id) else {
            self.ledger.get(&id)?.ok_or(Reason::Purged)?;
            return Ok(Readiness::Never(Ending::Elsewhere));
        };
        if brief.state == TaskState::Deferred {
            return Err(Reason::Closed(brief.state));
        }
        if brief.parked.is_some() && brief.parked != chosen.task.parked_at() {
            return Err(Reason::ParkedElsewhere);
        }
        if chosen.lacks_verify {
            return Err(Reason::NoVerifyCommand);
        }
        if let Some(reason) = self.wait(brief)? {
            return Ok(Readiness::NotYet(reason));
        }
        let now = self.cx.now();
        let task = self.ledger.require(&id)?.at(now);
        if let Some(agent) = self.run.agent_of_other_run(&task, now) {
            return Ok(Readiness::WithOtherRun(agent));
        }
        let mut unsettled = needs::of(&self.ledger, id)?;
        unsettled.retain(|need| self.at_work.contains(need));
        if !unsettled.is_empty() {
            return Ok(Readiness::NotYet(Reason::Needs(unsettled)));
        }
        // The last claim of a killed run may reach this clone only by way of the remote.
        let abandoned_by = task.holder().filter(|_| self.run.holds(&task));
        let obstacle = match task.running_flow() {
            Some(_) => self.obstacle_in_flow(&task)?,
            None if abandoned_by.is_some() => None,
            None => self.obstacle(brief, agent),
        };
        if let Some(reason) = obstacle {
            return Ok(Readiness::NotYet(reason));
        }
        chosen.check_unchanged(&task, self.run.request.push)?;
        // A job that shares its branch looks for itself, once it has fetched that.
        if !self.run.request.push {
            needs::check(self.run, &self.ledger, &task)?;
        }
        let role = task.running_flow().and_then(|flow| flow.holder());
        Ok(Readiness::Ready(
            role.or(abandoned_by)
                .map_or(agent, |holder| &holder.name)
                .clone(),
        ))
    }

    fn wait(&self, brief: &Brief) -> Result<Option<Reason>> {
        if brief.awaits_an_answer() {
            let task = self.ledger.require(&brief.id)?;
            return Ok(awaited_answer(&self.ledger, &task)?.map(Reason::Asked));
        }
        let awaited = match self.backlog.wait(brief) {
            Some(Wait::Blocked) => self.backlog.awaited(brief).collect(),
            Some(Wait::ForParent) => Vec::from_iter(brief.parent),
            None if self.backlog.has_open_children(brief.id) => {
                Draft::new(&self.ledger).open_children(brief.id, self.cx.now())?
            }
            None => return Ok(None),
        };
        Ok(Some(Reason::Needs(awaited)))
    }

    fn obstacle(&self, brief: &Brief, agent: &Name) -> Option<Reason> {
        if !self.backlog.is_ready(brief, self.cx.now()) {
            let holder = brief.owner.as_ref().map(|owner| owner.name.clone());
            return Some(holder.map_or(Reason::Offered, Reason::HeldBy));
        }
        let is_free = self.holdings.allow(brief, &Actor::named(agent.clone()));
        (!is_free).then_some(Reason::PathsHeld)
    }

    /// An agent that has accepted its handoff by itself is at work on the step.
    fn obstacle_in_flow(&self, task: &Task) -> Result<Option<Reason>, Reason> {
        match flow::read_step(self.cx, task) {
            Err(at_gate @ Reason::AtGate(_)) => return Ok(Some(at_gate)),
            read => read?,
        };
        let open = self.ledger.find_all(task.open_handoffs().map(|it| it.id))?;
        let is_accepted = open
            .iter()
            .any(|it| it.in_flow && it.state == HandoffState::Accepted);
        let worker = task
            .holder()
            .filter(|_| is_accepted && task.run_hold().is_none());
        Ok(worker.map(|holder| Reason::HeldBy(holder.name.clone())))
    }
}
