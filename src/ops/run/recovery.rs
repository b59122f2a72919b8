//! Clearing up after a run that was killed. No other can be running in this clone.

use std::collections::BTreeSet;

use super::job::Job;
use super::leaving;
use super::outcome::Stop;
use super::plan::Chosen;
use super::shared::Run;
use super::transcripts::Transcripts;
use crate::engine::Context;
use crate::error::Result;
use crate::model::{Task, TaskId, TaskState};
use crate::ops::workspace::source::SPARE_BRANCHES;
use crate::warning::Warning;

/// Does what it would have done on Ctrl-C, and removes the worktrees and branches that are no
/// longer needed.
pub fn settle_tasks(run: &Run<'_>, cx: &Context, plan: &mut [Chosen]) -> Result<()> {
    run.worktrees.discard_all_disposable(&cx.repo)?;
    let ledger = cx.read()?.ledger;
    let backlog = ledger.backlog()?;
    let leased = backlog.open().filter(|task| task.lease.is_some());
    for task in ledger.find_all(leased.map(|task| task.id))? {
        if !run.holds(&task) {
            continue;
        }
        let id = task.id;
        let_go(run, cx, task)?;
        // What has just been saved is no change by someone else.
        if let Some(chosen) = plan.iter_mut().find(|chosen| chosen.task.id == id) {
            let saved = cx.read()?.ledger.require(&id)?;
            chosen.task.snapshots = saved.snapshots;
            chosen.task.handoffs = saved.handoffs;
        }
    }
    let with_worktrees = run.worktrees.tasks(&cx.repo);
    let branches = cx.repo.list_refs(SPARE_BRANCHES)?.into_iter();
    let with_branches =
        branches.filter_map(|(name, _)| TaskId::from_text(&name[SPARE_BRANCHES.len()..]));
    let left = BTreeSet::from_iter(with_branches.chain(with_worktrees.iter().copied()));
    for task in ledger.find_all(left)? {
        let is_of_a_run = with_worktrees.contains(&task.id) || !task.merges.is_empty();
        if task.state == TaskState::Completed && is_of_a_run {
            cx.warn_all(leaving::tidy(run, cx, &task)?.map(Warning::WorktreeKept));
        }
    }
    Ok(())
}

fn let_go(run: &Run<'_>, cx: &Context, task: Task) -> Result<()> {
    let Some(claim) = task.owner.clone() else {
        return Ok(());
    };
    let worktree = run.worktree_of(cx, &task);
    let abandoned = Chosen {
        task,
        stage: None,
        may_be_merged: false,
        lacks_verify: false,
    };
    let mut job = Job::new(run, 0, &abandoned, claim.by.name);
    if let Some(worktree) = worktree {
        worktree.remove_stale_locks();
        let transcripts = Transcripts::find(&job, &worktree, claim.at.to_system_time());
        job.worktree = Some(worktree);
        transcripts.record_effort(&job, &job.agent, None);
        job.transcript = transcripts.main;
    }
    leaving::let_go(&mut job, &Stop::Interrupted.into())
}
