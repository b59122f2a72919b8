//! The job of a task in a workflow: each step in turn, up to the user's gate or the end.
//!
//! The workflow's own roles merge the work, into the branch that the workflow has.

use std::collections::HashMap;

use super::job::Job;
use super::outcome::{Reason, Setback};
use super::{claiming, implementing, into_branch, needs, shift};
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::workflow::{BLOCKED, Chore, FlowStep};
use crate::model::{ActiveFlow, Branch, Draft, Handoff, Slug, Task, TaskState};
use crate::ops::evidence::prerequisites;
use crate::ops::workflow::advance::{self, AdvanceFlow};
use crate::ops::workflow::guidance::{self, Prerequisite};
use crate::ops::workspace::source::spare_branch;

pub fn take_through(job: &mut Job<'_>) -> Result<(), Reason> {
    let mut visits = HashMap::<Slug, usize>::new();
    loop {
        job.run.brake.check()?;
        let task = job.read()?;
        if task.running_flow().is_none() {
            return check_ended_well(job, &task);
        }
        job.chosen.check_same_goal(&task)?;
        job.act(|cx| check_own_handoffs(job, cx, &task))?;
        let active = job.act(|cx| read_step(cx, &task))?;
        let step = &active.step.id;
        let visited = visits.entry(step.clone()).or_default();
        *visited += 1;
        if *visited > job.run.request.attempts {
            return Err(Reason::GoesInCircles(step.clone()));
        }
        let holder = active.flow.holder().ok_or(Reason::AtGate(step.clone()))?;
        job.agent = holder.name.clone();
        (job.failures, job.attempts) = (0, 0);
        let claim = |job: &Job<'_>| claiming::confirm(job, claiming::claim(job)?);
        if active.is_mechanical() {
            if active.step.chores.contains(&Chore::RemoveWorktree) {
                job.worktree = None;
            }
            claim(job)?;
            job.act(|cx| advance::advance(cx, &AdvanceFlow::without_message(task.id)))?;
        } else {
            job.act(|cx| check_has_code(job, cx, &task, &active))?;
            let worktree = prepare_worktree(job, &task, &active)?;
            job.worktree = Some(worktree.clone());
            claim(job)?;
            if !active.step.is_implementing() {
                implementing::finish(job, &worktree)?;
            }
            have_step_taken(job, &worktree, &active)?;
        }
    }
}

/// Refuses to pass on what was written in another clone since the run began, unless the run shares
/// its work with other machines.
fn check_own_handoffs(job: &Job<'_>, cx: &Context, task: &Task) -> Result<(), Reason> {
    if job.run.request.push {
        return Ok(());
    }
    let new = task.handoffs.iter().skip(job.chosen.task.handoffs.len());
    let new = cx.read()?.ledger.find_all(new.map(|it| it.id))?;
    let is_foreign = |it: &Handoff| it.in_flow && it.git.clone != Some(job.run.clone);
    if new.iter().any(is_foreign) {
        return Err(Reason::Changed);
    }
    Ok(())
}

/// Refuses a step whose code is on another machine. Once it is approved, its branch may be gone.
fn check_has_code(
    job: &Job<'_>,
    cx: &Context,
    task: &Task,
    active: &ActiveFlow,
) -> Result<(), Reason> {
    let ActiveFlow { flow, workflow, .. } = active;
    let repo = &cx.repo;
    if job.run.request.push {
        for branch in flow.base.iter().chain(&task.branch) {
            // It may never have been pushed.
            let _ = cx.remote(None)?.fetch_branch(repo, branch);
        }
        needs::check(job.run, &cx.read()?.ledger, task)?;
    }
    let is_implemented = flow.approval.is_none()
        && flow.moves.iter().any(|made| {
            workflow
                .step(&made.from)
                .is_some_and(FlowStep::is_implementing)
        });
    let own = is_implemented.then(|| branch_of(task));
    let mut wanted = flow.base.iter().cloned().chain(own);
    match wanted.find(|name| repo.branch_tip(name).is_none()) {
        Some(branch) => Err(Reason::LacksBranch(branch)),
        None => Ok(()),
    }
}

/// A workflow need not make a branch, and before it does there is none.
fn branch_of(task: &Task) -> Branch {
    task.branch.clone().unwrap_or(spare_branch(task.id))
}

/// Refuses a step that waits for the user, at the gate or because the approval does not count.
pub fn read_step(cx: &Context, task: &Task) -> Result<ActiveFlow, Reason> {
    let ledger = cx.read()?.ledger;
    let next = guidance::of(cx, &ledger, task)?;
    let needs_approval = matches!(
        next.first,
        Some(Prerequisite::ApproveAgain | Prerequisite::Sign)
    );
    if next.holder.is_none() || needs_approval {
        return Err(Reason::AtGate(next.step));
    }
    Ok(Draft::new(&ledger).active_flow(task)?)
}

fn check_ended_well(job: &Job<'_>, task: &Task) -> Result<(), Reason> {
    if task.state != TaskState::Completed {
        return Err(Reason::Closed(task.state));
    }
    if job.act(|cx| prerequisites::is_merged(&cx.repo, task))? {
        return Ok(());
    }
    let base = task.flow.as_ref().map_or("its target", |flow| flow.base());
    Err(Reason::NotLanded(base.to_owned()))
}

fn have_step_taken(
    job: &mut Job<'_>,
    worktree: &Worktree,
    active: &ActiveFlow,
) -> Result<(), Reason> {
    let step = &active.step;
    let mut setback = None;
    loop {
        if step.is_implementing() {
            implementing::begin(job, job.head()?)?;
        }
        let before = shift::work(job, worktree, setback.as_ref())?;
        let task = job.read()?;
        let moves = task.flow.as_ref().map_or(&[][..], |flow| &flow.moves);
        match moves.get(active.flow.moves.len()..).and_then(<[_]>::last) {
            Some(made) if &*made.outcome == BLOCKED => {
                return Err(Reason::BlockedAtStep(made.from.clone()));
            }
            Some(_) if step.is_implementing() => {
                implementing::begin(job, before)?;
                return implementing::finish(job, worktree);
            }
            Some(_) => return Ok(()),
            None if task.running_flow().is_none() => return Ok(()),
            None => setback = Some(job.send_back(Setback::NotAdvanced(step.id.clone()))?),
        }
    }
}

/// The worktree that the workflow has made, if that is in this clone, or else one of the run's.
fn prepare_worktree(job: &Job<'_>, task: &Task, active: &ActiveFlow) -> Result<Worktree> {
    let run = job.run;
    job.act(|cx| {
        let repo = &cx.repo;
        if let Some(made) = run.worktree_of_flow(cx, task) {
            return Ok(made);
        }
        let branch = branch_of(task);
        let base = active.flow.base();
        let start = repo.branch_tip(&branch).or_else(|| repo.branch_tip(base));
        let start = start.ok_or_else(|| Error::BranchMissing(base.to_owned()))?;
        let worktree = match run.worktrees.of_task(repo, task.id) {
            Some(worktree) => worktree,
            None => (run.worktrees).add(repo, task.id, start, |_| Ok(()))?,
        };
        let _paused = run.worktrees.pause_changes();
        repo.ensure_branch(&branch, start)?;
        if worktree.unfinished_command().is_none() {
            if worktree.status()?.branch.as_ref() != Some(&branch) {
                into_branch::check_free(repo, &branch)?;
            }
            worktree.switch_to(&branch)?;
            if repo.local_branch(&branch) != Some(start) {
                worktree.begin_merge(start, "Catch up");
            }
            job.update_submodules(&worktree);
        }
        Ok(worktree)
    })
}
