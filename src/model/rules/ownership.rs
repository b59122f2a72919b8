//! Who holds a task, and who may change that.

use super::tasks::{add_new, still_open, unowned_state};
use super::*;

/// Checks that the event's author stands towards the task as they did when they made the event.
pub fn check_standing(event: &Event, task: &Task) -> Result<(), Refusal> {
    let Some(claim) = &task.owner else {
        // Releasing or claiming again what has become free harms nobody.
        let harmless = matches!(event.action, Action::Release { .. } | Action::Claim { .. });
        if event.as_owner && !harmless {
            return Err(Refusal::NotOwner { task: task.id, actor: event.actor.name.clone() });
        }
        return Ok(());
    };
    let names_this_claim = |named: &Override| {
        named.claim == claim.id
            && named.expired.is_none_or(|at| task.lease().map(|it| it.expires) == Some(at))
    };
    if claim.by == event.actor || event.overrides.as_ref().is_some_and(names_this_claim) {
        return Ok(());
    }
    if let Some(flow) = task.running_flow().filter(|flow| flow.check_turn(task.id, &event.actor).is_ok()) {
        return Err(flow.wrong_move(task.id, "is yours, but you have yet to accept its handoff"));
    }
    let id = task.id;
    let by = claim.by.name.clone();
    Err(match &task.former {
        Some(former) if *former == event.actor => Refusal::TakenOver { task: id, by },
        _ => Refusal::Owned { task: id, by },
    })
}

impl<S: State> Rules<'_, S> {
    pub(super) fn check_paths(&self, task: TaskId, paths: &[RepoPath], holder: &Actor) -> Outcome<S> {
        if paths.is_empty() || self.event.forced.is_some() {
            return Ok(());
        }
        let clash = self.state.backlog()?.clash(task, paths, holder, self.event.at);
        clash.map_or(Ok(()), |taken| Err(Refusal::Reserved(taken).into()))
    }

    pub(super) fn claim(&mut self, task: &mut Task, lease: Option<Span>) -> Outcome<S> {
        self.assign(task, &self.actor.clone())?;
        begin(task);
        lease.map_or(Ok(()), |lease| self.lease(task, lease))
    }

    pub(super) fn assign(&mut self, task: &mut Task, to: &Actor) -> Outcome<S> {
        still_open(task)?;
        if task.holder() == Some(to) {
            return Ok(());
        }
        let has_role = |flow: &workflow::Flow| flow.roles.values().any(|holder| holder == to);
        if self.event.forced.is_none() && !task.running_flow().is_some_and(has_role) {
            tasks::outside_flow(task)?;
        }
        self.check_paths(task.id, &task.paths, to)?;
        self.tell_displaced(task)?;
        self.give(task, to)
    }

    /// Makes `to` the owner, with no questions asked.
    pub(super) fn give(&mut self, task: &mut Task, to: &Actor) -> Outcome<S> {
        if task.holder() == Some(to) {
            return Ok(());
        }
        let by = self.enrol(to)?;
        let harness =
            if by == self.actor { self.event.harness.clone() } else { self.state.require(&by.id)?.harness };
        let id = self.event.id;
        let at = self.event.at;
        let claim = Claim { by, id, at, harness, lease: None, unknown: Unknown::new() };
        task.former = task.owner.replace(claim).map(|old| old.by);
        Ok(())
    }

    pub(super) fn release(&mut self, task: &mut Task) -> Outcome<S> {
        still_open(task)?;
        self.tell_displaced(task)?;
        if let Some(claim) = task.owner.take() {
            task.former = Some(claim.by);
            if task.state == TaskState::InProgress && task.running_flow().is_none() {
                task.state = unowned_state(task);
            }
        }
        Ok(())
    }

    /// Nobody loses a task without being told.
    fn tell_displaced(&mut self, task: &Task) -> Outcome<S> {
        let Some(holder) = task.holder().filter(|holder| **holder != self.actor) else { return Ok(()) };
        let why = self.event.forced.as_deref().unwrap_or("your lease had expired");
        self.notify(holder, &format!("{} ({}) is no longer yours: {why}", task.id, task.title))
    }

    pub(super) fn lease(&mut self, task: &mut Task, duration: Span) -> Outcome<S> {
        if duration == Span(0) {
            return Err(Refusal::malformed("lease", "0s", "it must last at least a second").into());
        }
        still_open(task)?;
        let Some(claim) = &mut task.owner else {
            return Err(Refusal::NotOwner { task: task.id, actor: self.actor.name.clone() }.into());
        };
        claim.lease = Some(Lease::starting(self.event.at, duration));
        self.track_lease(task)
    }

    /// Lets the owner's later writes find the task, to renew its lease.
    pub(super) fn track_lease(&mut self, task: &Task) -> Outcome<S> {
        let Some(holder) = task.holder().filter(|_| task.lease().is_some()) else { return Ok(()) };
        let mut agent = self.state.require(&holder.id)?;
        add_new(&mut agent.leased, [&task.id]);
        self.state.put(&agent.id, &agent)
    }

    /// Renews the leases of `agent`, who has just written, and forgets those that it no longer holds.
    pub(super) fn renew_leases(&mut self, agent: &mut Agent) -> Outcome<S> {
        for id in std::mem::take(&mut agent.leased) {
            let Some(mut task) = self.state.get(&id)? else { continue };
            let claim = task.owner.as_mut().filter(|claim| claim.by.id == agent.id);
            let Some(lease) = claim.and_then(|claim| claim.lease.as_mut()) else { continue };
            agent.leased.push(id);
            let renewed = Lease::starting(self.event.at, lease.duration);
            if renewed.expires > lease.expires {
                *lease = renewed;
                // Not through `save`: a renewal is no change that `--expect` should trip over.
                self.state.put(&id, &task)?;
            }
        }
        Ok(())
    }

    pub(super) fn order(&mut self, answer: &Order) -> Outcome<S> {
        let old = self.state.get(&ORDER)?.unwrap_or_default();
        let backlog = self.state.backlog()?;
        let stands = |id: &&TaskId| {
            !answer.first.contains(id)
                && !answer.leave.contains(id)
                && backlog.open().any(|task| task.id == **id)
        };
        let mut order = answer.clone();
        add_new(&mut order.first, old.first.iter().filter(stands));
        add_new(&mut order.leave, old.leave.iter().filter(stands));
        add_new(&mut order.settled, old.settled.iter().filter(stands));
        self.state.put(&ORDER, &order)
    }
}

/// Marks a task that someone has taken up as begun. A workflow sets its task's state itself.
pub(super) fn begin(task: &mut Task) {
    if task.state == TaskState::Pending && task.running_flow().is_none() {
        task.state = TaskState::InProgress;
    }
}
