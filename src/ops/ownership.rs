//! Taking tasks, giving them up, and deciding which comes first.

use super::tasks::act;
use super::{Context, Reach, Written, wip};
use crate::error::{Code, Error, Result};
use crate::model::*;
use crate::store::Ledger;

/// How often `claim --next` tries another task after losing one at the remote.
const NEXT_ATTEMPTS: usize = 20;

/// Claims a task or, with no name, the most urgent one that is ready.
pub fn claim<'r>(
    cx: &'r Context,
    name: Option<&str>,
    lease: Option<Span>,
    checkout: bool,
) -> Result<Written<'r, TaskId>> {
    if checkout {
        super::checkout::check_clean(cx)?;
    }
    let mut lost = Vec::new();
    loop {
        let mut attempt = None;
        let written = cx.write(Reach::Claim, &("claim", name, lease), |tx| {
            // Any ready task will do, so the claims lost on the way need nobody's attention.
            for conflict in &lost {
                tx.emit(Action::DropConflict { conflict: *conflict })?;
            }
            let task = match name {
                Some(name) => tx.task(name)?.id,
                None => next(&tx.ledger, &tx.actor, tx.now)?,
            };
            tx.emit(Action::Claim { task, lease })?;
            attempt = tx.last_event();
            Ok(task)
        });
        match written {
            Err(Error::Stated { code: Code::Lost, .. }) if name.is_none() && lost.len() < NEXT_ATTEMPTS => {
                lost.extend(attempt)
            }
            Err(error) => return Err(error),
            Ok(written) => {
                let task = written.ledger.require(&written.value)?;
                if super::listing::is_blocked(&written.ledger, &task) {
                    cx.warn(format!("{0} is blocked; see `git handoff show {0}`", task.id));
                }
                return Ok(written);
            }
        }
    }
}

fn next(ledger: &Ledger<'_>, actor: &Actor, now: Timestamp) -> Result<TaskId> {
    let next = ledger
        .backlog()?
        .next(actor, &ledger.get(&OrderKey)?.unwrap_or_default(), now, ledger.repo().case())
        .map(|task| task.id);
    next.ok_or_else(|| Code::NothingReady.error("no task is ready to be claimed", "see `git handoff list`"))
}

/// The unfinished work that `actor` should ask the user about, before starting `starting` or anything else.
pub fn undecided(
    ledger: &Ledger<'_>,
    actor: &Actor,
    starting: Option<TaskId>,
    now: Timestamp,
) -> Result<Vec<Brief>> {
    let backlog = ledger.backlog()?;
    let order = ledger.get(&OrderKey)?.unwrap_or_default();
    if starting.is_some_and(|task| order.first.contains(&task)) {
        return Ok(Vec::new());
    }
    Ok(backlog
        .undecided(actor, &order, now)
        .into_iter()
        .filter(|task| Some(task.id) != starting)
        .cloned()
        .collect())
}

/// Gives up a task or, with no name, all of the caller's. With `wip`, this worktree's changes go with it.
pub fn release<'r>(cx: &'r Context, name: Option<&str>, wip: bool) -> Result<Written<'r, Vec<TaskId>>> {
    let work = wip.then(|| wip::capture(cx, cx.repo.work_dir()?)).transpose()?;
    cx.write(Reach::Shared, &("release", name, wip), |tx| {
        let tasks = match name {
            Some(name) => vec![tx.task(name)?.id],
            None => tx.ledger.backlog()?.held_by(&tx.actor).map(|task| task.id).collect(),
        };
        for task in tasks.iter().copied() {
            tx.emit(Action::Release { task })?;
            if let Some(work) = &work {
                work.attach(tx, task)?;
            }
        }
        Ok(tasks)
    })
}

pub fn assign<'r>(cx: &'r Context, name: &str, to: &Name) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Shared, name, &("assign", to), |tx, task| {
        Ok(Action::Assign { task: task.id, to: tx.actor_named(to)? })
    })
}

/// Moves one step to a task of its own, which `to` holds and the old task then needs.
pub fn assign_step<'r>(cx: &'r Context, id: TaskId, step: StepId, to: &Name) -> Result<Written<'r, TaskId>> {
    cx.write(Reach::Shared, &("assign step", id, step, to), |tx| {
        let old = tx.ledger.require(&id)?;
        let task = super::fresh();
        let step = old.steps.iter().find(|it| it.id == step).ok_or_else(|| Refusal::Stale(id.into()))?;
        let with = Edit {
            steps: vec![step.clone()],
            parent: Some(id),
            priority: Some(old.priority),
            ..Edit::default()
        };
        tx.emit(Action::Add {
            task,
            title: Title::clipped(&step.text).unwrap_or(old.title),
            head: old.head,
            with: Box::new(with),
        })?;
        tx.emit(Action::DropSteps { task: id, steps: vec![step.id] })?;
        tx.emit(Action::edit(id, Edit { needs: vec![task], ..Edit::default() }))?;
        tx.emit(Action::Assign { task, to: tx.actor_named(to)? })?;
        Ok(task)
    })
}

/// Renews the lease on a task or on all of the caller's. Given a duration, it also starts one where there is none.
pub fn renew<'r>(
    cx: &'r Context,
    name: Option<&str>,
    lease: Option<Span>,
) -> Result<Written<'r, Vec<TaskId>>> {
    cx.write(Reach::Shared, &("renew", name, lease), |tx| {
        let held = match name {
            Some(name) => vec![Brief::from(&tx.task(name)?)],
            None => tx.ledger.backlog()?.held_by(&tx.actor).cloned().collect(),
        };
        let durations =
            held.iter().filter_map(|task| Some((task.id, lease.or(task.lease.map(|it| it.duration))?)));
        let renewals: Vec<_> = durations.collect();
        // A lease that was taken over is the very thing that its holder wants to hear of.
        let leased = tx.ledger.get(&tx.actor.id)?.map(|agent| agent.leased).unwrap_or_default();
        for task in tx.ledger.find_all(leased.iter().copied())?.into_iter().filter(|_| name.is_none()) {
            if let Some(holder) =
                task.holder().filter(|it| **it != tx.actor && task.former.as_ref() == Some(&tx.actor))
            {
                let lost = Refusal::TakenOver { task: task.id, by: holder.name.clone() };
                if renewals.is_empty() { Err(lost)? } else { cx.warn(lost.to_string()) }
            }
        }
        if renewals.is_empty() {
            let hint = "claim a task with --lease 6h, or start a lease with `git handoff renew --lease 6h`";
            return Err(Code::Owned.error(format!("{} holds no lease to renew", tx.actor.name), hint));
        }
        for &(task, lease) in renewals.iter() {
            tx.emit(Action::Renew { task, lease })?;
        }
        Ok(renewals.into_iter().map(|(task, _)| task).collect())
    })
}

/// Records the user's answer on what comes first.
pub fn order<'r>(cx: &'r Context, first: &[String], leave: &[String]) -> Result<Written<'r, Order>> {
    cx.write(Reach::Local, &("order", first, leave), |tx| {
        let ids =
            |names: &[String]| names.iter().map(|name| Ok(tx.task(name)?.id)).collect::<Result<Vec<_>>>();
        let first = ids(first)?;
        let leave = ids(leave)?;
        if let Some(both) = first.iter().find(|task| leave.contains(task)) {
            return Err(
                Code::Usage.error(format!("{both} cannot both come first and be left"), "name it once")
            );
        }
        let asked = undecided(&tx.ledger, &tx.actor, None, tx.now)?.into_iter().map(|task| task.id);
        let settled = asked.filter(|task| !first.contains(task) && !leave.contains(task)).collect();
        let order = Order { first, leave, settled, unknown: Unknown::new() };
        tx.emit(Action::Order { order: order.clone() })?;
        Ok(order)
    })
}
