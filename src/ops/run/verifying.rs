//! Running a task's verify commands in the scratch worktree, on nothing but one commit.

use super::brake::lock;
use super::job::Job;
use super::log::Section;
use super::outcome::{Reason, Setback, Stage};
use super::process::Exit;
use crate::engine::{Context, Reach};
use crate::error::Result;
use crate::evidence::checkout::TestedCheckout;
use crate::git::Worktree;
use crate::model::{CommitId, Verification};
use crate::ops::evidence::verify;
use crate::ops::handoffs::launch;

/// Runs the verify commands on `candidate`, as they read when the run began. It records a
/// failure, and leaves a pass for the caller to record.
pub fn check(
    job: &Job<'_>,
    cx: &Context,
    scratch: &Worktree,
    candidate: CommitId,
) -> Result<Result<Option<Verification>, Setback>, Reason> {
    let (run, task) = (job.run, &job.chosen.task);
    scratch.reset_to(candidate)?;
    if let Err(error) = scratch.update_submodules() {
        let output = error.to_string();
        return Ok(Err(Setback::Submodules { output }));
    }
    if task.verify.is_empty() {
        return Ok(Ok(None));
    }
    let mut output = String::new();
    let (text, passed) = verify::run_each(&task.verify, |text| {
        let mut command = verify::shell(text);
        launch::start_afresh(&mut command, &scratch.top);
        let heading = format!("verify at {}: {text}", candidate.short());
        let section = Section::begin(cx, task.id, &heading, &mut command)?;
        let timeout = run.request.timeout;
        let exit = (run.processes).run(command, timeout, || Ok(run.brake.check()?))?;
        output = section.tail();
        Ok::<_, Reason>(match exit {
            Exit::Status(status) => (!status.success()).then(|| status.to_string()),
            Exit::TimedOut => Some(format!("stopped after {timeout}")),
        })
    })?;
    let command = text.lines().last().unwrap_or_default().to_owned();
    let checkout = TestedCheckout::clean(&scratch.top, candidate);
    let verification = checkout.into_run(cx.actor()?, cx.now(), text, passed);
    if passed {
        // What the commands have written is no part of the merge.
        scratch.reset_to(candidate)?;
        return Ok(Ok(Some(verification)));
    }
    record(job, &verification)?;
    Ok(Err(Setback::VerifyFailed { command, output }))
}

/// Verifies work that a workflow's roles will judge, and records the result for them.
pub fn check_for_review(job: &Job<'_>, work: CommitId) -> Result<(), Reason> {
    if job.chosen.task.verify.is_empty() {
        return Ok(());
    }
    job.show(Stage::Verifying);
    let _in_scratch = lock(&job.run.merging);
    let scratch = job.act(|cx| job.run.worktrees.scratch(&cx.repo, work))?;
    if let Ok(Some(passed)) = job.act(|cx| check(job, cx, &scratch, work))? {
        record(job, &passed)?;
    }
    Ok(())
}

fn record(job: &Job<'_>, verification: &Verification) -> Result<()> {
    job.write(Reach::Local, |tx| {
        verify::record(tx, job.id(), verification)
    })
}
