//! Taking tasks, keeping them, and giving them up.

use super::details::{TaskDetails, all_changed, changed};
use super::filter::Filter;
use super::several::TaskNames;
use super::{order, unconfirmed};
use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, fresh};
use crate::error::{Error, Result};
use crate::model::rules::Fallbacks;
use crate::model::{
    Action, Brief, Claim, Edit, EventId, Handoff, HandoffState, Name, OrderKey, Refusal, Span,
    StepId, Task, TaskId, Timestamp, Title, Wait,
};
use crate::ops::evidence::prerequisites;
use crate::ops::handoffs::drift::{self, Drift};
use crate::ops::workspace::checkout::{Arrival, Checkout};
use crate::ops::workspace::snapshot;
use crate::ops::workspace::source::Subject;
use crate::warning::Warning;

/// How often a claim of the next task tries another after losing one at the remote.
const NEXT_ATTEMPTS: usize = 20;

pub struct ClaimTask {
    /// With none, the most urgent task that is ready.
    pub task: Option<RecordName>,
    /// Which tasks that choice is among.
    pub filter: Filter,
    pub lease: Option<Span>,
    /// Also put this worktree where the task's work stands.
    pub checkout: bool,
    /// The beginning of the commit of the snapshot to check out, in place of the newest work.
    pub snapshot: Option<String>,
}

pub struct Claimed {
    pub task: TaskDetails,
    pub arrival: Option<Arrival>,
    /// The rescue that came with the task, and what has changed since.
    pub rescue: Option<(Drift, Handoff)>,
    /// The unfinished work that the user should be asked about.
    pub undecided: Vec<Brief>,
}

pub fn claim(cx: &Context, request: &ClaimTask) -> Result<Written<Claimed>> {
    let mut checkout = Checkout::new(cx, request.checkout)?;
    let began = cx.now();
    let saved = write_claim(cx, request, &mut checkout)?;
    let task = TaskDetails::read(&saved.ledger, saved.value, cx.now())?;
    match task.wait {
        Some(Wait::Blocked) => cx.warn(Warning::Blocked(saved.value)),
        Some(Wait::ForParent) => cx.warn(Warning::WaitsForParent(saved.value)),
        None => {}
    }
    let subject = Subject::task(&task.task, request.snapshot.as_deref());
    let rescue = match received_rescue(&saved, &task.task, began)? {
        Some(rescue) => Some((drift::drift(cx, &saved.ledger, &rescue)?, rescue)),
        None => None,
    };
    let arrival = checkout.finish(&saved, subject)?;
    prerequisites::warn_of_missing(cx, &saved.ledger, &task.task);
    let undecided = order::undecided(&saved.ledger, &saved.actor, Some(saved.value), cx.now())?;
    Ok(saved.outcome(Claimed {
        task,
        arrival,
        rescue,
        undecided,
    }))
}

fn received_rescue(
    saved: &Saved<'_, TaskId>,
    task: &Task,
    began: Timestamp,
) -> Result<Option<Handoff>> {
    let last = task.handoffs.last().map(|last| last.id);
    let is_now = |at: Timestamp| at >= began || saved.repeated;
    let has_just_come = |handoff: &Handoff| match handoff.state {
        _ if !handoff.rescue => false,
        // Whoever turned it down did nothing with it.
        HandoffState::Rejected => task.owner.as_ref().is_some_and(|claim| is_now(claim.at)),
        _ => handoff.is_to(&saved.actor) && handoff.accepted.is_some_and(is_now),
    };
    Ok(saved.ledger.find_all(last)?.pop().filter(has_just_come))
}

fn write_claim<'r>(
    cx: &'r Context,
    request: &ClaimTask,
    checkout: &mut Checkout<'_>,
) -> Result<Saved<'r, TaskId>> {
    let ClaimTask {
        task: name,
        filter,
        lease,
        snapshot,
        ..
    } = request;
    let mut lost = Vec::new();
    loop {
        let mut attempt = None;
        let mut earlier = None;
        let saved = cx.write(Reach::Claim, &("claim", name, lease, filter), |tx| {
            // Any ready task will do, so the claims lost on the way need nobody's attention.
            for conflict in &lost {
                tx.emit(Action::DropConflict {
                    conflict: *conflict,
                })?;
            }
            let claim = |task| Action::Claim {
                task,
                lease: *lease,
            };
            let task = if let Some(name) = name {
                let task = tx.task(name)?;
                earlier = task.owner;
                tx.emit(claim(task.id))?;
                task.id
            } else {
                // A checkout has been tried out for the first choice only.
                let choices = if request.checkout { 1 } else { Fallbacks::MOST };
                let mut tasks = next(tx, filter, checkout.unfinished_task(), choices)?.into_iter();
                let first = tasks.next().ok_or(Error::NothingReady)?;
                tx.emit_claim_if_free(claim(first), tasks.collect())?;
                first
            };
            attempt = tx.last_event().map(|event| event.id);
            let claimed = tx.ledger.require(&task)?;
            checkout.prepare(tx, Subject::task(&claimed, snapshot.as_deref()))?;
            Ok(task)
        });
        match (saved, attempt) {
            (Err(Error::Lost { .. }), Some(event))
                if name.is_none() && lost.len() < NEXT_ATTEMPTS =>
            {
                lost.push(event)
            }
            (Ok(mut saved), Some(event)) => {
                match saved.claimed_instead()? {
                    Some(task) => saved.value = task,
                    None if name.is_some() => warn_of_namesake(cx, &saved, earlier, event)?,
                    None => unconfirmed::remember(cx, &saved),
                }
                return Ok(saved);
            }
            (saved, _) => return saved,
        }
    }
}

/// Says so if the caller's name had taken the task in another clone, before `event` was decided or
/// while it was on its way.
fn warn_of_namesake(
    cx: &Context,
    saved: &Saved<'_, TaskId>,
    earlier: Option<Claim>,
    event: EventId,
) -> Result<()> {
    let is_elsewhere = match earlier.filter(|claim| claim.by == saved.actor) {
        Some(claim) => (claim.clone).is_some_and(|clone| clone != cx.clone_place().sum()),
        None => (saved.ledger.require(&saved.value)?.owner)
            .is_some_and(|claim| claim.by == saved.actor && claim.id != event),
    };
    cx.warn_all(is_elsewhere.then(|| Warning::HeldInAnotherClone {
        task: saved.value,
        name: saved.actor.name.clone(),
    }));
    Ok(())
}

/// The `most` most urgent tasks that are ready, unless the caller has yet to finish checking one
/// out.
fn next(
    tx: &Transaction<'_>,
    filter: &Filter,
    unfinished: Option<TaskId>,
    most: usize,
) -> Result<Vec<TaskId>> {
    if let Some(task) = tx.ledger.find_all(unfinished)?.pop()
        && task.state.is_open()
        && task.holder() == Some(&tx.actor)
    {
        return Ok(vec![task.id]);
    }
    let order = tx.ledger.find(&OrderKey)?.unwrap_or_default();
    let selection = filter.resolve(&tx.ledger)?;
    let backlog = tx.ledger.backlog_at(tx.now)?;
    let tasks = backlog.claimable(&tx.actor, &order, tx.now, tx.cx.repo.case());
    let tasks = tasks.filter(|task| selection.has(task));
    Ok(tasks.take(most).map(|task| task.id).collect())
}

pub struct ReleaseTasks {
    /// With none, all of the caller's.
    pub task: Option<RecordName>,
    /// Save this worktree's changes with them.
    pub wip: bool,
}

pub fn release(
    cx: &Context,
    ReleaseTasks { task: name, wip }: &ReleaseTasks,
) -> Result<Written<Vec<TaskDetails>>> {
    let work = snapshot::capture_if(cx, *wip, None)?;
    let saved = cx.write(Reach::Shared, &("release", name, wip), |tx| {
        let tasks: Vec<_> = named_or_own(tx, name.as_ref())?
            .iter()
            .map(|task| task.id)
            .collect();
        let releases = tasks.iter().map(|task| Action::Release { task: *task });
        tx.emit_all(releases.collect())?;
        if let Some(work) = &work {
            for task in &tasks {
                work.attach(tx, *task)?;
            }
        }
        Ok(tasks)
    })?;
    all_changed(&saved)
}

fn named_or_own(tx: &Transaction<'_>, name: Option<&RecordName>) -> Result<Vec<Brief>> {
    Ok(match name {
        Some(name) => vec![Brief::from(&tx.task(name)?)],
        None => tx.ledger.backlog()?.held_by(&tx.actor).cloned().collect(),
    })
}

pub struct AssignTasks {
    pub tasks: TaskNames,
    pub to: Name,
}

pub fn assign(
    cx: &Context,
    AssignTasks { tasks, to }: &AssignTasks,
) -> Result<Written<Vec<TaskDetails>>> {
    let fingerprint = (&tasks.first, ("assign", to), &tasks.others);
    all_changed(&cx.write(Reach::Shared, &fingerprint, |tx| {
        tasks.change_each(tx, |tx, task| {
            tx.emit(Action::Assign {
                task: task.id,
                to: tx.actor_named(to)?,
            })
        })
    })?)
}

pub struct AssignStep {
    pub task: TaskId,
    pub step: StepId,
    pub to: Name,
}

/// Moves one step to a task of its own, which the old task then needs.
pub fn assign_step(cx: &Context, request: &AssignStep) -> Result<Written<TaskDetails>> {
    changed(&cx.write(
        Reach::Shared,
        &("assign step", request.task, request.step, &request.to),
        |tx| {
            let old = tx.ledger.require(&request.task)?;
            let step = old
                .steps
                .iter()
                .find(|step| step.id == request.step)
                .ok_or(Refusal::StepGone(old.id))?;
            let with = Edit {
                steps: vec![step.clone()],
                parent: Some(old.id),
                priority: Some(old.priority),
                ..Edit::default()
            };
            let task = fresh();
            let title = Title::clipped(&step.text).unwrap_or(old.title);
            tx.emit(Action::Add {
                task,
                title,
                head: old.head,
                with: Box::new(with),
            })?;
            tx.emit(Action::DropSteps {
                task: old.id,
                steps: vec![step.id],
            })?;
            tx.emit(Action::edit(
                old.id,
                Edit {
                    needs: vec![task],
                    ..Edit::default()
                },
            ))?;
            tx.emit(Action::Assign {
                task,
                to: tx.actor_named(&request.to)?,
            })?;
            Ok(task)
        },
    )?)
}

pub struct RenewLeases {
    /// With none, all of the caller's.
    pub task: Option<RecordName>,
    /// The new length, which also starts a lease where there is none.
    pub lease: Option<Span>,
}

pub fn renew(
    cx: &Context,
    RenewLeases { task: name, lease }: &RenewLeases,
) -> Result<Written<Vec<TaskDetails>>> {
    let mut lost = Vec::new();
    let saved = cx.write(Reach::Shared, &("renew", name, lease), |tx| {
        if name.is_none() {
            lost = leases_taken_over(tx)?;
        }
        let mut renewed = Vec::new();
        let mut renewals = Vec::new();
        for task in named_or_own(tx, name.as_ref())? {
            if let Some(lease) = lease.or(task.lease.map(|old| old.duration)) {
                renewals.push(Action::Renew {
                    task: task.id,
                    lease,
                });
                renewed.push(task.id);
            }
        }
        tx.emit_all(renewals)?;
        if renewed.is_empty() {
            return Err(lost
                .first()
                .map_or(Error::NoLease(tx.actor.name.clone()), |lost| {
                    lost.clone().into()
                }));
        }
        Ok(renewed)
    })?;
    cx.warn_all(lost);
    all_changed(&saved)
}

/// A lease that was taken over is the very thing that its holder wants to hear of.
fn leases_taken_over(tx: &Transaction<'_>) -> Result<Vec<Refusal>> {
    let leased = tx
        .ledger
        .find(&tx.actor.id)?
        .map(|agent| agent.leased)
        .unwrap_or_default();
    let mut lost = Vec::new();
    for task in tx.ledger.find_all(leased)? {
        if let Some(holder) = task.holder()
            && *holder != tx.actor
            && task.former.as_ref() == Some(&tx.actor)
        {
            lost.push(Refusal::TakenOver {
                task: task.id,
                by: holder.name.clone(),
            });
        }
    }
    Ok(lost)
}
