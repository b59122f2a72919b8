//! Running a task's verify commands, the one thing from a ledger that ever runs.
//!
//! A command runs only if it was written in this clone or trusted here. Trust is kept by the
//! command's SHA-256, outside the ledger, so no other clone can grant it.

use std::process::{Command, Stdio};

use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::{Error, Result};
use crate::model::{Action, Actor, Digest, Task, Text, Unknown, Verification};
use crate::ops::tasks::details::TaskDetails;
use crate::warning::Warning;

fn trust_file(command: &Text) -> String {
    format!("trusted/{}", Digest::of(command.as_bytes()))
}

/// Trusts commands in this clone from now on. If that cannot be saved, they are asked about again.
pub fn trust(cx: &Context, commands: &[Text]) -> Result<()> {
    for command in commands {
        cx.warn_all(
            cx.repo
                .write_local(&trust_file(command), b"")
                .err()
                .map(Warning::TrustNotSaved),
        );
    }
    Ok(())
}

pub fn shell(script: &str) -> Command {
    let mut shell = Command::new(gix::path::env::shell());
    shell.args(["-c", script]);
    shell
}

pub struct VerifyTask {
    pub task: RecordName,
    /// Trust its commands that were written elsewhere.
    pub trust: bool,
}

pub struct Verified {
    pub task: TaskDetails,
    /// Absent in a dry run.
    pub run: Option<Verification>,
}

/// Runs the commands until one fails, with their output on stderr, and records the result.
pub fn verify(cx: &Context, request: &VerifyTask) -> Result<Written<Verified>> {
    let mut run = None;
    if let Some((task, by)) = cx.rehearse(|tx| Ok((tx.task(&request.task)?, tx.actor.clone())))? {
        let untrusted = untrusted_commands(cx, &task, request)?;
        run = cx.perform(|| {
            trust(cx, &untrusted)?;
            run_commands(cx, &task.verify, by)
        })?;
        if run.is_none() {
            cx.warn_all(task.verify.into_iter().map(Warning::WouldRun));
        }
    }
    let saved = cx.write(Reach::Local, &(&request.task, "verify"), |tx| {
        let task = tx.task(&request.task)?.id;
        if let Some(run) = &run {
            tx.emit(Action::Verify {
                task,
                run: Verification {
                    by: tx.actor.clone(),
                    ..run.clone()
                },
            })?;
        }
        Ok(task)
    })?;
    let task = TaskDetails::read(&saved.ledger, saved.value, cx.now())?;
    let run = if saved.repeated {
        task.task.verifications.last().cloned()
    } else {
        run
    };
    Ok(saved.outcome(Verified { task, run }))
}

/// The task's commands that the request has to trust before they may run.
fn untrusted_commands(cx: &Context, task: &Task, request: &VerifyTask) -> Result<Vec<Text>> {
    cx.repo.work_dir()?;
    if task.verify.is_empty() {
        return Err(Error::NoVerifyCommand(task.id));
    }
    let is_trusted = |command: &Text| cx.repo.local_path(&trust_file(command)).exists();
    let commands: Vec<_> = task
        .verify
        .iter()
        .filter(|command| !is_trusted(command))
        .cloned()
        .collect();
    if !commands.is_empty() && !request.trust {
        return Err(Error::Untrusted {
            task: task.id,
            commands,
        });
    }
    Ok(commands)
}

fn run_commands(cx: &Context, commands: &[Text], by: Actor) -> Result<Verification> {
    let top = cx.repo.work_dir()?;
    let status = cx.repo.status()?;
    let mut ran = Vec::new();
    let mut passed = true;
    for command in commands {
        let exit = shell(command)
            .current_dir(top)
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .status();
        let exit = exit.map_err(Error::at(gix::path::env::shell()))?;
        passed = exit.success();
        ran.push(if passed {
            command.to_string()
        } else {
            format!("{command} ({exit})")
        });
        if !passed {
            break;
        }
    }
    Ok(Verification {
        by,
        at: cx.now(),
        text: Text::clipped(&ran.join("\n")),
        passed,
        commit: status.head,
        dirty: status.changes.iter().any(|change| change.is_tracked()),
        unknown: Unknown::new(),
    })
}
