//! The end of a job: saving what is not merged, letting go of the task, and clearing up.

use std::path::PathBuf;
use std::time::Duration;

use super::job::Job;
use super::log;
use super::outcome::{Ending, Reason, TaskEnd};
use super::shared::Run;
use crate::engine::{Context, Reach};
use crate::error::{Error, Result};
use crate::model::masking::Masker;
use crate::model::{Action, Brief, CommitId, RunMark, Task, TaskState, Text};
use crate::warning::Warning;

const SIGNAL_LAG: Duration = Duration::from_millis(100);

pub fn end(mut job: Job<'_>, result: Result<Option<CommitId>, Reason>) -> TaskEnd {
    if let Err(Reason::Failed(_)) = result {
        // Ctrl-C reaches the git that we were waiting for too, and perhaps first.
        std::thread::sleep(SIGNAL_LAG);
    }
    let ending = match (result, job.run.brake.check()) {
        (Ok(merge), _) => Ending::Merged(merge),
        (Err(Reason::Closed(TaskState::Completed)), _) => Ending::Elsewhere,
        (Err(Reason::Failed(_) | Reason::NotCompleted(_)), Err(stop)) => Ending::Left(stop.into()),
        (Err(reason), _) => Ending::Left(reason),
    };
    if job.worktree.is_some() && matches!(ending, Ending::Left(Reason::Stopped(_))) {
        // If it is someone else's by now, there is nothing to let go of.
        let _ = job.keep_hold();
    }
    if let Ending::Left(reason) = &ending
        && let Err(error) = let_go(&mut job, reason)
    {
        job.warn(Warning::Failed(error));
    }
    let used = job.worktree.take().map(|worktree| worktree.top);
    let mut end = TaskEnd {
        task: Brief::from(&job.chosen.task),
        ending,
        log: None,
        worktree: used.filter(|top| top.exists()),
    };
    let cleared = job.act(|cx| {
        let log = cx.repo.local_path(&log::name_of(job.id()));
        end.log = log.exists().then_some(log);
        let task = cx.read()?.ledger.require(&job.id())?;
        end.task = Brief::from(&task);
        let kept = tidy(job.run, cx, &task)?;
        end.worktree = end.worktree.take().filter(|top| top.exists()).or(kept);
        Ok(())
    });
    if let Err(error) = cleared {
        job.warn(Warning::Failed(error));
    }
    end
}

/// Removes a task's worktree if nothing would go with it. Returns its path if it stays.
pub fn tidy(run: &Run<'_>, cx: &Context, task: &Task) -> Result<Option<PathBuf>> {
    let target = task.target().unwrap_or(&run.request.into);
    let tip = cx.repo.branch_tip(target).or(cx.repo.head());
    let tip = tip.ok_or_else(|| Error::BranchMissing(target.to_string()))?;
    run.worktrees.tidy(cx, task, tip)
}

pub fn let_go(job: &mut Job<'_>, reason: &Reason) -> Result<()> {
    let task = job.act(|cx| cx.read()?.ledger.require(&job.id()))?;
    let Some(holder) = task.holder().filter(|_| job.run.holds(&task)) else {
        return Ok(());
    };
    job.agent = holder.name.clone();
    // At a gate, the work is on its branch and the last role has written its own handoff.
    if let Some(worktree) = job.intact_worktree()
        && !matches!(reason, Reason::AtGate(_) | Reason::GoesInCircles(_))
        && (job.transcript.is_some() || job.act(|cx| has_work(cx, &task))?)
    {
        job.rescue(worktree);
    }
    // A gate and a question call for the user by themselves.
    let parks = reason.needs_the_user() && !matches!(reason, Reason::AtGate(_) | Reason::Asked(_));
    let verb = if reason.needs_the_user() {
        "Parked"
    } else {
        "Left"
    };
    let text = Text::clipped(&Masker::default().mask(&format!("{verb}: {reason}")));
    job.write(Reach::Shared, |tx| {
        let note = Action::Note {
            task: task.id,
            text: text.clone(),
            decision: false,
        };
        let mark = RunMark {
            parks,
            ..job.mark()
        };
        if !job.run.holds(&tx.ledger.require(&task.id)?) {
            return Ok(());
        }
        tx.emit_for_run(note, mark)?;
        // A workflow's task stays with its role.
        if task.running_flow().is_none() {
            tx.emit(Action::Release { task: task.id })?;
        }
        Ok(())
    })
}

/// Whether the caller's worktree holds anything that the task's target lacks.
fn has_work(cx: &Context, task: &Task) -> Result<bool> {
    let status = cx.repo.status()?;
    let tip = task.target().and_then(|name| cx.repo.branch_tip(name));
    let is_merged = |(tip, head)| cx.repo.contains(tip, head);
    Ok(!status.changes.is_empty() || !tip.zip(status.head).is_some_and(is_merged))
}
