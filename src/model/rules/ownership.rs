//! Who holds a task, and who may change that.

use std::collections::HashSet;

use super::acting::Acting;
use super::snapshots;
use crate::model::edit::add_new;
use crate::model::{
    Action, Actor, Brief, Claim, Event, InvalidInput, Order, OrderKey, Override, Refusal, Result,
    Span, Task, TaskId, TaskState, WrongMove, invariants,
};

/// Checks that the event's author stands towards the task as they did when they made the event.
pub fn check_standing(event: &Event, task: &Task) -> Result<(), Refusal> {
    let Some(claim) = &task.owner else {
        // Releasing or claiming again what has become free harms nobody.
        let harmless = matches!(event.action, Action::Release { .. } | Action::Claim { .. });
        if event.as_owner && !harmless {
            return Err(Refusal::NotOwner {
                task: task.id,
                actor: event.actor.name.clone(),
            });
        }
        return Ok(());
    };
    let expires = task.lease().map(|lease| lease.expires);
    let names_this_claim = |named: &Override| {
        named.claim == claim.id && (named.expired.is_none() || named.expired == expires)
    };
    if claim.by == event.actor || event.overrides.as_ref().is_some_and(names_this_claim) {
        return Ok(());
    }
    if let Some(flow) = task.running_flow()
        && flow.holder() == Some(&event.actor)
    {
        return Err(flow.wrong_move(task.id, WrongMove::NotAccepted));
    }
    let by = claim.by.name.clone();
    if task.former.as_ref() == Some(&event.actor) {
        Err(Refusal::TakenOver { task: task.id, by })
    } else {
        Err(Refusal::Owned { task: task.id, by })
    }
}

impl Acting<'_, '_> {
    /// Changes a task, if the event's author may.
    pub(super) fn change(
        &mut self,
        id: TaskId,
        change: impl FnOnce(&mut Self, &mut Task) -> Result<()>,
    ) -> Result<()> {
        let old = self.draft.require(&id)?;
        if self.event.action.needs_ownership() {
            check_standing(self.event, &old)?;
        }
        let mut task = old.clone();
        change(self, &mut task)?;
        if task != old {
            self.draft.put(id, task);
        }
        Ok(())
    }

    pub(super) fn claim(&mut self, task: &mut Task, lease: Option<Span>) -> Result<()> {
        if self.event.if_free && !self.event.as_owner && task.holder() == Some(&self.actor) {
            let by = self.actor.name.clone();
            return Err(Refusal::Owned { task: task.id, by }.into());
        }
        self.check_no_other_run(task)?;
        self.forget_lapsed_hold(task);
        self.assign(task, &self.actor.clone())?;
        task.parked = None;
        if let Some(claim) = &mut task.owner {
            if claim.clone != self.event.clone {
                claim.site = None;
            }
            claim.clone = self.event.clone;
        }
        task.begin();
        self.receive_rescue(task)?;
        // Claiming one's own task again asks for its paths back, which a lapsed lease let go.
        let lapsed = task.lease().filter(|lease| lease.has_expired(self.now()));
        match lease.or(lapsed.map(|lease| lease.duration)) {
            Some(duration) => self.lease(task, duration),
            None => Ok(()),
        }
    }

    pub(super) fn assign(&mut self, task: &mut Task, to: &Actor) -> Result<()> {
        task.check_open()?;
        let has_role = task
            .running_flow()
            .is_some_and(|flow| flow.roles.values().any(|holder| holder == to));
        if task.holder() != Some(to) && !has_role && !self.is_forced() {
            task.check_outside_flow()?;
        }
        self.give(task, to)
    }

    /// Makes `to` the owner.
    pub(super) fn give(&mut self, task: &mut Task, to: &Actor) -> Result<()> {
        if task.holder() == Some(to) {
            return Ok(());
        }
        let by = self.enrol(to)?;
        task.parked = None;
        self.pass_rescue_on(task, &by)?;
        let (harness, clone) = if by == self.actor {
            (self.event.harness.clone(), self.event.clone)
        } else {
            let agent = self.draft.find(&by.id)?;
            (agent.and_then(|agent| agent.harness), None)
        };
        let claim = Claim {
            clone,
            ..Claim::new(by, self.event.id, self.now(), harness)
        };
        match task.owner.replace(claim) {
            Some(ended) => task.remember(ended),
            None => task.former = None,
        }
        Ok(())
    }

    /// Remembers where the owner works on the event's task. A write from somewhere else, such as
    /// an MCP server in the main checkout, does not move work that has a site of its own.
    pub(super) fn note_site(&mut self) -> Result<()> {
        let Event { action, site, .. } = self.event;
        let (Some(id), Some(site)) = (action.task(), site) else {
            return Ok(());
        };
        let is_own = |task: &Task| task.state.is_open() && task.holder() == Some(&self.actor);
        let Some(mut task) = self.draft.find(&id)?.filter(is_own) else {
            return Ok(());
        };
        let shows_the_work = matches!(
            action,
            Action::Claim { .. } | Action::Accept { .. } | Action::Link { .. }
        );
        let moves = match task.site() {
            None => true,
            Some(old) if old == site => false,
            Some(old) if !old.is_dedicated() => shows_the_work || site.is_dedicated(),
            Some(_) if shows_the_work => site.is_dedicated(),
            // A new branch in its own worktree is this task's, unless the owner has others.
            Some(old) if old.worktree == site.worktree && site.branch.is_some() => {
                let backlog = self.draft.base().backlog()?;
                backlog.held_by(&self.actor).all(|held| held.id == id)
            }
            Some(_) => false,
        };
        if moves && let Some(claim) = &mut task.owner {
            claim.site = Some(site.clone());
            self.draft.put(id, task);
        }
        Ok(())
    }

    /// Whether `to` could own the task without sharing a path. An action that passes a task on
    /// only in passing asks first, since it must not be refused over that.
    pub(super) fn paths_are_free(&self, task: &Task, to: &Actor) -> Result<bool> {
        Ok(task.paths.is_empty()
            || self
                .draft
                .holdings(self.now(), self.case())?
                .allow(&Brief::from(task), to))
    }

    pub(super) fn release(&mut self, task: &mut Task) -> Result<()> {
        task.check_open()?;
        if self.works_under_run(task) {
            return Err(Refusal::HeldByRun(task.id).into());
        }
        task.disown();
        Ok(())
    }

    pub(super) fn lease(&mut self, task: &mut Task, duration: Span) -> Result<()> {
        if duration == Span(0) {
            return Err(
                InvalidInput::malformed("lease", "0s", "it must last at least a second").into(),
            );
        }
        task.check_open()?;
        if task.lease().is_none() {
            self.forget_lapsed_hold(task);
        }
        // An agent cannot hasten the end of a run's hold.
        let duration = match task.lease() {
            Some(hold) if self.works_under_run(task) => duration.max(hold.duration),
            _ => duration,
        };
        let Some(claim) = &mut task.owner else {
            return Err(Refusal::NotOwner {
                task: task.id,
                actor: self.actor.name.clone(),
            }
            .into());
        };
        claim.start_lease(self.now(), duration);
        Ok(())
    }

    /// Renews the leases of the event's author, but none whose paths someone else has taken since.
    pub(super) fn renew_leases(&mut self) -> Result<()> {
        let Some(agent) = self.draft.find(&self.actor.id)? else {
            return Ok(());
        };
        let now = self.now();
        let mut still_leased = Vec::new();
        let mut renewed = Vec::new();
        for id in agent.leased {
            let Some(old) = self.draft.find(&id)? else {
                // It may be mended later, and its lease with it.
                if self.draft.contains(&id)? {
                    still_leased.push(id);
                }
                continue;
            };
            let (Some(lease), Some(mut claim)) = (old.lease(), old.owner.clone()) else {
                continue;
            };
            if claim.by != self.actor {
                continue;
            }
            still_leased.push(id);
            if now.after(lease.duration) > lease.expires {
                claim.start_lease(now, lease.duration);
                self.draft.put(
                    id,
                    Task {
                        owner: Some(claim),
                        ..old.clone()
                    },
                );
                renewed.push(old);
            }
        }
        self.draft
            .update(agent.id, |agent| agent.leased = still_leased)?;

        if renewed.iter().any(|task| !task.paths.is_empty()) {
            let ids = HashSet::<_>::from_iter(renewed.iter().map(|task| task.id));
            self.date_new_holdings(|id| ids.contains(&id))?;
            let mut clashing = HashSet::new();
            for clash in invariants::clashes(self.draft, now, self.case())? {
                clashing.extend([clash.new.task, clash.other.task]);
            }
            for old in renewed {
                if clashing.contains(&old.id) {
                    self.draft.put(old.id, old);
                }
            }
        }
        Ok(())
    }

    pub(super) fn order(&mut self, answer: &Order) -> Result<()> {
        let old = self.draft.find(&OrderKey)?.unwrap_or_default();
        let backlog = self.draft.base().backlog()?;
        let stands = |id: &&TaskId| {
            !answer.first.contains(id)
                && !answer.leave.contains(id)
                && backlog.open().any(|task| task.id == **id)
        };
        let mut order = Order {
            unknown: old.unknown,
            ..answer.clone()
        };
        order.unknown.extend(answer.unknown.clone());
        add_new(&mut order.first, old.first.iter().filter(stands));
        add_new(&mut order.leave, old.leave.iter().filter(stands));
        add_new(&mut order.settled, old.settled.iter().filter(stands));
        self.draft.put(OrderKey, order);
        Ok(())
    }

    /// Anyone may reopen a task.
    pub(super) fn reopen(&mut self, task: &mut Task) {
        if task.state.is_open() {
            return;
        }
        if task.state == TaskState::Completed {
            snapshots::reopen(task);
        }
        task.open_again(Some(&self.actor));
    }
}
