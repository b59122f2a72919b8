//! Running a task's verify commands, the one thing from a ledger that ever runs.
//!
//! A command runs only if it was written in this clone or trusted here. Trust is kept by the
//! command's SHA-256, outside the ledger, so no other clone can grant it.

use std::process::Stdio;

use crate::engine::{Context, Reach, RecordName, Transaction, Written};
use crate::error::{Error, Result};
use crate::evidence::checkout::TestedCheckout;
use crate::model::{Action, Digest, Task, TaskId, Text, Verification};
use crate::ops::tasks::details::TaskDetails;
use crate::os;
use crate::warning::Warning;

fn trust_file(command: &Text) -> String {
    format!("trusted/{}", Digest::of(command.as_bytes()))
}

pub fn is_trusted(cx: &Context, command: &Text) -> bool {
    cx.repo.local_path(&trust_file(command)).exists()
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

/// Runs the commands, and records the result.
pub fn verify(cx: &Context, request: &VerifyTask) -> Result<Written<Verified>> {
    let run = run(cx, request, |_, _| Ok(()))?;
    let saved = cx.write(Reach::Local, &(&request.task, "verify"), |tx| {
        let task = tx.task(&request.task)?.id;
        if let Some(run) = &run {
            record(tx, task, run)?;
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

pub fn record(tx: &mut Transaction<'_>, task: TaskId, run: &Verification) -> Result<()> {
    let run = Verification {
        by: tx.actor.clone(),
        ..run.clone()
    };
    tx.emit(Action::Verify { task, run })
}

/// Runs the commands until one fails, with their output on stderr, unless `check` finds that to be
/// in vain. A dry run and a repeat run nothing.
pub fn run(
    cx: &Context,
    request: &VerifyTask,
    check: impl FnOnce(&Transaction<'_>, &Task) -> Result<()>,
) -> Result<Option<Verification>> {
    let rehearsed = cx.rehearse(|tx| {
        let task = tx.task(&request.task)?;
        check(tx, &task)?;
        let holdings = tx.ledger.backlog()?.holdings(tx.now, cx.repo.case());
        Ok((task, tx.actor.clone(), holdings))
    })?;
    let Some((task, by, holdings)) = rehearsed else {
        return Ok(None);
    };
    let untrusted = untrusted_commands(cx, &task, request)?;
    let run = cx.perform(|| {
        trust(cx, &untrusted)?;
        let checkout = TestedCheckout::read(&cx.repo, &task, &holdings)?;
        let (text, passed) = run_commands(cx, &task.verify)?;
        Ok(checkout.into_run(by, cx.now(), text, passed))
    })?;
    if run.is_none() {
        cx.warn_all(task.verify.into_iter().map(Warning::WouldRun));
    }
    Ok(run)
}

/// The task's commands that the request has to trust before they may run.
fn untrusted_commands(cx: &Context, task: &Task, request: &VerifyTask) -> Result<Vec<Text>> {
    cx.repo.work_dir()?;
    if task.verify.is_empty() {
        return Err(Error::NoVerifyCommand(task.id));
    }
    let commands: Vec<_> = task
        .verify
        .iter()
        .filter(|command| !is_trusted(cx, command))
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

fn run_commands(cx: &Context, commands: &[Text]) -> Result<(Text, bool)> {
    let top = cx.repo.work_dir()?;
    run_each(commands, |command| {
        let exit = os::shell(command)
            .current_dir(top)
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .status();
        let exit = exit.map_err(Error::at(gix::path::env::shell()))?;
        Ok((!exit.success()).then(|| exit.to_string()))
    })
}

/// The commands that ran, with how the last failed if it did, and whether all passed. `run` runs
/// one, and says how that failed.
pub fn run_each<E>(
    commands: &[Text],
    mut run: impl FnMut(&Text) -> Result<Option<String>, E>,
) -> Result<(Text, bool), E> {
    for (position, command) in commands.iter().enumerate() {
        if let Some(how) = run(command)? {
            let ran = Verification::text_of(&commands[..=position]);
            return Ok((Text::clipped(&format!("{ran} ({how})")), false));
        }
    }
    Ok((Verification::text_of(commands), true))
}
