//! Running a task's verify commands, the one thing from a ledger that ever runs.
//!
//! A command runs only if it was written in this clone or trusted here. Trust is kept by the command's
//! SHA-256, outside the ledger, so no other clone can grant it.

use std::process::{Command, Stdio};

use super::tasks::act;
use super::{Context, Reach, Written, names};
use crate::error::{Code, Error, Result};
use crate::model::*;

fn trust_file(command: &Text) -> String {
    format!("trusted/{}", Digest::of(command.as_bytes()))
}

/// Trusts the commands that the caller has just written, unless they only went to the outbox.
pub(super) fn trust_own<T>(cx: &Context, written: &Written<'_, T>, commands: &[Text]) {
    for command in commands.iter().filter(|_| written.is_stored()) {
        // If this fails, `verify` asks for --trust.
        let _ = cx.repo.write_local(&trust_file(command), b"");
    }
}

pub(super) fn shell(script: &str) -> Command {
    let mut shell = Command::new(gix::path::env::shell());
    shell.args(["-c", script]);
    shell
}

/// Runs the commands until one fails, with their output on stderr, and records the result.
pub fn verify<'r>(cx: &'r Context, name: &str, trust: bool) -> Result<Written<'r, TaskId>> {
    let task = names::task(&cx.read()?.ledger, name)?;
    let top = cx.repo.work_dir()?;
    if task.verify.is_empty() {
        let hint = format!("add one with `git handoff update {} --verify COMMAND`", task.id);
        return Err(Code::Usage.error(format!("{} has no verify command", task.id), hint));
    }
    let is_trusted =
        |command: &&Text| cx.repo.is_trusted() && cx.repo.local_path(&trust_file(command)).exists();
    let untrusted: Vec<_> = task.verify.iter().filter(|command| !is_trusted(command)).collect();
    if !untrusted.is_empty() && !trust {
        let commands: String =
            untrusted.iter().flat_map(|it| it.lines()).map(|line| format!("\n  {line}")).collect();
        let hint = format!("if they are safe, run `git handoff verify {} --trust`", task.id);
        return Err(
            Code::Untrusted.error(format!("these commands were not written in this clone:{commands}"), hint)
        );
    }
    if cx.options.dry_run {
        cx.warn_all(task.verify.iter().map(|command| format!("would run: {command}")));
        return cx.write(Reach::Local, &"verify", |_| Ok(task.id));
    }
    for command in untrusted {
        cx.warn_all(
            cx.repo
                .write_local(&trust_file(command), b"")
                .err()
                .map(|error| format!("cannot remember the trust: {error}")),
        );
    }
    let status = cx.repo.status()?;
    let mut ran = Vec::new();
    let mut passed = true;
    for command in &task.verify {
        let exit = shell(command).current_dir(top).stdin(Stdio::null()).stdout(std::io::stderr()).status();
        let exit = exit.map_err(Error::at(gix::path::env::shell()))?;
        passed = exit.success();
        ran.push(if passed { command.to_string() } else { format!("{command} ({exit})") });
        if !passed {
            break;
        }
    }
    let text = Text::clipped(&ran.join("\n"));
    let dirty = status.changes.iter().any(|change| change.tracked);
    act(cx, Reach::Local, name, &"verify", |tx, task| {
        let run = Verification {
            by: tx.actor.clone(),
            at: tx.now,
            text: text.clone(),
            passed,
            commit: status.head,
            dirty,
            unknown: Unknown::new(),
        };
        Ok(Action::Verify { task: task.id, run })
    })
}
