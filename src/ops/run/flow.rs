//! The job of a task in a workflow: each step in turn, up to the user's gate or the end.
//!
//! The workflow's own roles merge the work, into the branch that the workflow has.

use std::collections::HashMap;

use super::commit::{self, Committed};
use super::job::Job;
use super::outcome::{Reason, Setback, Stage};
use super::{into_branch, shift, verifying};
use crate::engine::{Context, Reach, Transaction};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::workflow::{BLOCKED, Chore};
use crate::model::{Action, ActiveFlow, Draft, HandoffState, Refusal, Slug, Task, TaskState};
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
        let active = job.act(|cx| read_step(cx, &task))?;
        let step = &active.step.id;
        let visited = visits.entry(step.clone()).or_default();
        *visited += 1;
        if *visited > job.run.request.attempts {
            return Err(Reason::GoesInCircles(step.clone()));
        }
        let holder = active.flow.holder().ok_or(Reason::AtGate(step.clone()))?;
        job.agent = holder.name.clone();
        job.failures = 0;
        if active.is_mechanical() {
            if active.step.chores.contains(&Chore::RemoveWorktree) {
                job.worktree = None;
            }
            take_hold(job)?;
            job.act(|cx| advance::advance(cx, &AdvanceFlow::without_message(task.id)))?;
        } else {
            let worktree = prepare_worktree(job, &task, &active)?;
            job.worktree = Some(worktree.clone());
            take_hold(job)?;
            have_step_taken(job, &worktree, &active)?;
        }
    }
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

fn take_hold(job: &Job<'_>) -> Result<()> {
    job.write(Reach::Claim, |tx| emit_claim(job, tx))
}

/// Accepts the handoff that waits for the role, and takes hold of the task.
pub fn emit_claim(job: &Job<'_>, tx: &mut Transaction<'_>) -> Result<()> {
    let task = tx.ledger.require(&job.id())?;
    // Accepting begins a new claim, after which the rules cannot see the other run.
    if let Some(holder) = task.holder()
        && task.is_held_by_run(tx.now)
        && !job.run.holds(&task)
    {
        let by = holder.name.clone();
        return Err(Refusal::Owned { task: task.id, by }.into());
    }
    for handoff in tx.ledger.find_all(task.open_handoffs().map(|it| it.id))? {
        if handoff.in_flow && handoff.state == HandoffState::Sent && handoff.is_to(&tx.actor) {
            tx.emit(Action::Accept {
                handoff: handoff.id,
                task: Some(task.id),
                place: tx.cx.place(),
            })?;
        }
    }
    job.emit_claim(tx)
}

fn have_step_taken(
    job: &mut Job<'_>,
    worktree: &Worktree,
    active: &ActiveFlow,
) -> Result<(), Reason> {
    let step = &active.step;
    let mut setback = None;
    let mut attempts = 0;
    loop {
        attempts += 1;
        let before = shift::work(job, worktree, setback.as_ref())?;
        let task = job.read()?;
        let moves = task.flow.as_ref().map_or(&[][..], |flow| &flow.moves);
        match moves.get(active.flow.moves.len()..).and_then(<[_]>::last) {
            Some(made) if &*made.outcome == BLOCKED => {
                return Err(Reason::BlockedAtStep(made.from.clone()));
            }
            Some(_) if step.is_implementing() => {
                return match commit::finish(job, worktree, before)? {
                    Committed::Not(setback) => Err(Reason::SentBack { setback, attempts }),
                    Committed::ByRunner(work) | Committed::ForRunner(work) => {
                        verifying::check_for_review(job, work)
                    }
                };
            }
            Some(_) => return Ok(()),
            None if task.running_flow().is_none() => return Ok(()),
            None => {}
        }
        let why = Setback::NotAdvanced(step.id.clone());
        if attempts >= job.run.request.attempts {
            return Err(Reason::SentBack {
                setback: why,
                attempts,
            });
        }
        job.show(Stage::SentBack(why.to_string()));
        setback = Some(why);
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
        let branch = task.branch.clone().unwrap_or(spare_branch(task.id));
        if run.request.push {
            // It may never have been pushed.
            let _ = cx.remote(None)?.fetch_branch(repo, &branch);
        }
        let base = active.flow.base();
        let start = repo.branch_tip(&branch).or_else(|| repo.branch_tip(base));
        let start = start.ok_or_else(|| Error::BranchMissing(base.to_owned()))?;
        let worktree = match run.worktrees.of_task(repo, task.id) {
            Some(worktree) => worktree,
            None => (run.worktrees).add(repo, task.id, start, |_| Ok(()))?,
        };
        let _still = run.worktrees.hold_still();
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
