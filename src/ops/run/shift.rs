//! Having runners work on a task, one after another, until one of them ends well.

use std::process::Command;

use super::gathering::briefing;
use super::job::Job;
use super::locks::unlock_refs;
use super::log::Section;
use super::outcome::{Fault, Reason, Setback, Stage, Stop};
use super::process::Exit;
use super::questions::{check_nothing_asked, questions_to_user};
use super::runners::Runner;
use super::transcripts::Transcripts;
use super::watch::Watch;
use crate::engine::{Context, Reach};
use crate::error::Result;
use crate::git::Worktree;
use crate::harness::runner::tells_of_limit;
use crate::model::{CommitId, Span, Task};
use crate::ops::handoffs::launch;
use crate::store::local::PROMPTS;
use crate::warning::Warning;

/// `setback` is why the last attempt was not taken. Returns where HEAD stood when the last runner
/// began.
pub fn work(
    job: &mut Job<'_>,
    worktree: &Worktree,
    setback: Option<&Setback>,
) -> Result<CommitId, Reason> {
    let run = job.run;
    let before = job.read()?;
    let moves = |task: &Task| task.flow.as_ref().map(|flow| flow.moves.len());
    loop {
        run.brake.check_for_runners()?;
        let runners = run.runners.available(before.running_flow());
        let turn = job.failures.checked_rem(runners.len());
        let runner = runners[turn.ok_or(Stop::Limits)?];
        let asked_before = job.act(|cx| questions_to_user(job, cx))?;
        job.show(Stage::Working {
            runner: runner.name.clone(),
            step: before.running_flow().map(|flow| flow.step.clone()),
        });
        let head = job.head()?;
        let (fault, output) = take_shift(job, worktree, runner, setback)?;

        let task = job.keep_hold()?;
        job.act(|cx| check_nothing_asked(job, cx, &task, &asked_before))?;
        let Some(fault) = fault.filter(|_| moves(&task) == moves(&before)) else {
            return Ok(head);
        };
        let name = runner.name.clone();
        if let Fault::Limit = fault {
            run.runners.let_rest(runner);
        } else {
            job.failures += 1;
        }
        if job.failures >= run.request.attempts.max(runners.len()) {
            return Err(Reason::RunnersFailed {
                runner: name,
                fault,
                output,
            });
        }
        if run.runners.available(before.running_flow()).is_empty() {
            return Err(Stop::Limits.into());
        }
        job.show(Stage::Rescuing {
            runner: name,
            fault,
        });
        job.rescue(worktree);
        job.write(Reach::Local, |tx| job.emit_claim(tx))?;
    }
}

/// Runs one runner and records what it took. Returns how it failed, if it did, and the end of
/// what it printed.
fn take_shift(
    job: &mut Job<'_>,
    worktree: &Worktree,
    runner: &Runner,
    setback: Option<&Setback>,
) -> Result<(Option<Fault>, String), Reason> {
    let run = job.run;
    let (command, section) = job.act(|cx| command(job, cx, worktree, runner, setback))?;
    let mut watch = Watch::new(job, worktree);
    let exit = (run.processes).run(command, run.request.timeout, || watch.look());
    let began = watch.began;
    if !matches!(exit, Ok(Exit::Status(status)) if status.success()) {
        // It may have been ended in the middle of a write.
        worktree.remove_stale_locks();
        job.act(|cx| {
            unlock_refs(&cx.repo, &[]);
            Ok::<_, Reason>(())
        })?;
    }

    let transcripts = Transcripts::find(job, worktree, began);
    transcripts.charge_to_budget(job);
    let duration = Span(began.elapsed().unwrap_or_default().as_secs());
    let agent = if job.is_in_flow() {
        &job.agent
    } else {
        &runner.name
    };
    transcripts.record_effort(job, agent, Some(duration));
    if run.request.most_tokens.is_some() && !transcripts.have_counts() {
        job.warn(Warning::TokensUnknown(runner.name.clone()));
    }
    job.transcript.clone_from(&transcripts.main);
    let output = section.tail();
    let fault = match exit? {
        _ if transcripts.end_at_limit() => Some(Fault::Limit),
        Exit::Status(status) if status.success() => None,
        _ if tells_of_limit(&output) => Some(Fault::Limit),
        Exit::Status(status) => Some(Fault::Exited(status)),
        Exit::TimedOut => Some(Fault::TimedOut(run.request.timeout)),
    };
    Ok((fault, output))
}

fn command(
    job: &Job<'_>,
    cx: &Context,
    worktree: &Worktree,
    runner: &Runner,
    setback: Option<&Setback>,
) -> Result<(Command, Section)> {
    let prompt = (job.run.request.prompt)(&briefing(job, cx, worktree, setback)?);
    let name = format!("{PROMPTS}/{}.md", job.id());
    let mut command = launch::agent(cx, &runner.command, &name, &prompt, &worktree.top)?;
    // By its session the ledger knows an agent from the user, in a harness that leaves no mark.
    command
        .env("HANDOFF_AGENT", &*job.agent)
        .env("HANDOFF_SESSION", format!("{}-{}", job.agent, job.id()))
        .env("HANDOFF_TASK", job.id().to_string());
    let heading = format!("{}, as {}", runner.name, job.agent);
    let section = Section::begin(cx, job.id(), &heading, &mut command)?;
    Ok((command, section))
}
