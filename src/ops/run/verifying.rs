//! Running a task's verify commands in the scratch worktree, on nothing but one commit.

use super::brake::lock;
use super::job::Job;
use super::outcome::{Reason, Setback, Stage};
use crate::engine::Reach;
use crate::error::Result;
use crate::evidence::checkout::TestedCheckout;
use crate::git::Worktree;
use crate::model::{CommitId, Verification};
use crate::ops::evidence::verify;
use crate::ops::handoffs::launch;
use crate::os;

pub enum Checked {
    /// With no verification, if the task has no verify command.
    Passed(Option<Verification>),
    Failed(Setback),
}

/// Runs the verify commands on `commit`, as they read when the run began. It records a failure,
/// and leaves a pass for the caller to record. The caller holds the run's `merging`.
pub fn check(job: &Job<'_>, commit: CommitId) -> Result<(Checked, Worktree), Reason> {
    let scratch = job.act(|cx| job.run.worktrees.scratch(&cx.repo, commit))?;
    scratch.reset_to(commit)?;
    let checked = match scratch.update_submodules() {
        Ok(()) if job.chosen.task.verify.is_empty() => Checked::Passed(None),
        Ok(()) => run_commands(job, &scratch, commit)?,
        Err(error) => Checked::Failed(Setback::Submodules {
            output: error.to_string(),
        }),
    };
    Ok((checked, scratch))
}

fn run_commands(job: &Job<'_>, scratch: &Worktree, commit: CommitId) -> Result<Checked, Reason> {
    let mut output = String::new();
    let (text, passed) = verify::run_each(&job.chosen.task.verify, |text| {
        let mut command = os::shell(text);
        launch::start_afresh(&mut command, &scratch.top);
        let failure = job.execute(&format!("verify at {}: {text}", commit.short()), command)?;
        Ok::<_, Reason>(failure.map(|(how, tail)| {
            output = tail;
            how
        }))
    })?;
    let checkout = TestedCheckout::clean(&scratch.top, commit);
    let verification =
        job.act(|cx| Ok::<_, Reason>(checkout.into_run(cx.actor()?, cx.now(), text, passed)))?;
    if !passed {
        record(job, &verification)?;
        let command = verification.last_command().to_owned();
        return Ok(Checked::Failed(Setback::VerifyFailed { command, output }));
    }
    // What the commands have written is no part of the work.
    scratch.reset_to(commit)?;
    Ok(Checked::Passed(Some(verification)))
}

/// Verifies work that a workflow's roles will judge, and records the result for them.
pub fn check_for_review(job: &Job<'_>, work: CommitId) -> Result<(), Reason> {
    if job.chosen.task.verify.is_empty() {
        return Ok(());
    }
    job.show(Stage::Verifying);
    let _in_scratch = lock(&job.run.merging);
    if let (Checked::Passed(Some(passed)), _) = check(job, work)? {
        record(job, &passed)?;
    }
    Ok(())
}

fn record(job: &Job<'_>, verification: &Verification) -> Result<()> {
    job.write(Reach::Local, |tx| {
        verify::record(tx, job.id(), verification)
    })
}
