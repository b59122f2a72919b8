//! Taking tasks, keeping them, and giving them up.

use super::details::{TaskDetails, changed, write_one};
use super::order;
use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, fresh};
use crate::error::{Error, Result};
use crate::model::{Action, Brief, Edit, Name, OrderKey, Refusal, Span, StepId, TaskId, Title};
use crate::ops::workspace::checkout::{self, Checkout};
use crate::ops::workspace::snapshot;
use crate::warning::Warning;

/// How often a claim of the next task tries another after losing one at the remote.
const NEXT_ATTEMPTS: usize = 20;

pub struct ClaimTask {
    /// With none, the most urgent task that is ready.
    pub task: Option<RecordName>,
    pub lease: Option<Span>,
    /// Also put this worktree where the task's work stands.
    pub checkout: bool,
}

pub struct Claimed {
    pub task: TaskDetails,
    pub checkout: Option<Checkout>,
    /// The unfinished work that the user should be asked about.
    pub undecided: Vec<Brief>,
}

pub fn claim(cx: &Context, request: &ClaimTask) -> Result<Written<Claimed>> {
    if request.checkout {
        checkout::check_clean(cx)?;
    }
    let saved = write_claim(cx, request)?;
    let task = TaskDetails::read(&saved.ledger, saved.value)?;
    if task.blocked {
        cx.warn(Warning::Blocked(saved.value));
    }
    let mut checkout = None;
    if request.checkout {
        checkout = saved.then(|| checkout::check_out(cx, Some(&task.task), None))?;
    }
    let undecided = order::undecided(&saved.ledger, &saved.actor, Some(saved.value), cx.now())?;
    Ok(saved.outcome(Claimed {
        task,
        checkout,
        undecided,
    }))
}

fn write_claim<'r>(
    cx: &'r Context,
    ClaimTask {
        task: name, lease, ..
    }: &ClaimTask,
) -> Result<Saved<'r, TaskId>> {
    let mut lost = Vec::new();
    loop {
        let mut attempt = None;
        let saved = cx.write(Reach::Claim, &("claim", name, lease), |tx| {
            // Any ready task will do, so the claims lost on the way need nobody's attention.
            for conflict in &lost {
                tx.emit(Action::DropConflict {
                    conflict: *conflict,
                })?;
            }
            let task = match name {
                Some(name) => tx.task(name)?.id,
                None => next(tx)?,
            };
            tx.emit(Action::Claim {
                task,
                lease: *lease,
            })?;
            attempt = tx.last_event().map(|event| event.id);
            Ok(task)
        });
        match (saved, attempt) {
            (Err(Error::Lost { .. }), Some(event))
                if name.is_none() && lost.len() < NEXT_ATTEMPTS =>
            {
                lost.push(event)
            }
            (saved, _) => return saved,
        }
    }
}

fn next(tx: &Transaction<'_>) -> Result<TaskId> {
    let order = tx.ledger.find(&OrderKey)?.unwrap_or_default();
    let backlog = tx.ledger.backlog()?;
    let next = backlog.next(&tx.actor, &order, tx.now, tx.cx.repo.case());
    next.map(|task| task.id).ok_or(Error::NothingReady)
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
    let work = wip
        .then(|| snapshot::capture(cx, &cx.repo.worktree()?))
        .transpose()?;
    let saved = cx.write(Reach::Shared, &("release", name, wip), |tx| {
        let tasks: Vec<_> = named_or_own(tx, name.as_ref())?
            .iter()
            .map(|task| task.id)
            .collect();
        for task in &tasks {
            tx.emit(Action::Release { task: *task })?;
            if let Some(work) = &work {
                work.attach(tx, *task)?;
            }
        }
        Ok(tasks)
    })?;
    Ok(saved.outcome(TaskDetails::read_all(&saved.ledger, &saved.value)?))
}

fn named_or_own(tx: &Transaction<'_>, name: Option<&RecordName>) -> Result<Vec<Brief>> {
    Ok(match name {
        Some(name) => vec![Brief::from(&tx.task(name)?)],
        None => tx.ledger.backlog()?.held_by(&tx.actor).cloned().collect(),
    })
}

pub struct AssignTask {
    pub task: RecordName,
    pub to: Name,
}

pub fn assign(cx: &Context, AssignTask { task, to }: &AssignTask) -> Result<Written<TaskDetails>> {
    changed(&write_one(
        cx,
        Reach::Shared,
        task,
        &("assign", to),
        |tx, task| {
            Ok(Action::Assign {
                task: task.id,
                to: tx.actor_named(to)?,
            })
        },
    )?)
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
        for task in named_or_own(tx, name.as_ref())? {
            if let Some(lease) = lease.or(task.lease.map(|old| old.duration)) {
                tx.emit(Action::Renew {
                    task: task.id,
                    lease,
                })?;
                renewed.push(task.id);
            }
        }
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
    Ok(saved.outcome(TaskDetails::read_all(&saved.ledger, &saved.value)?))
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
