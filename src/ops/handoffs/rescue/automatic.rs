//! The rescues that a harness's hooks save by themselves, with `handoff.autoRescue`.
//!
//! A harness gives such a hook as little as a second. So a process of its own does the work, and
//! goes on if the hook has to return first.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::request::{Ownership, RescueTask, TranscriptChoice};
use super::run::rescue;
use crate::engine::Context;
use crate::error::Result;
use crate::harness::Homes;
use crate::model::{Actor, TaskId, TaskState};
use crate::warning::Warning;

/// Starts the process if the user wants it and there is a task to save, and waits at most
/// `patience` for it.
pub fn start(
    cx: &Context,
    me: &Actor,
    transcript: Option<&Path>,
    patience: Duration,
) -> Result<()> {
    if !cx.repo.config_flag("handoff.autoRescue") || begun_tasks(cx, me)?.is_empty() {
        return Ok(());
    }
    let mut arguments =
        Vec::from(["hook", "rescue", &format!("--as={}", me.name)].map(OsString::from));
    if let Some(path) = transcript {
        arguments.extend(["--".into(), path.into()]);
    }
    Ok(cx.repo.run_own_program_for(&arguments, patience)?)
}

/// The work of that process. The tasks stay their owner's, since a session also ends on `/clear`.
pub fn save_all(cx: &Context, transcript: Option<&Path>, homes: &Homes) -> Result<()> {
    for task in begun_tasks(cx, &cx.actor()?)? {
        let request = RescueTask {
            task: task.into(),
            to: None,
            ownership: Ownership::Kept,
            transcript: TranscriptChoice::Offered(transcript.map(Path::to_owned)),
            worktree: None,
            homes: homes.clone(),
        };
        if let Err(cause) = rescue(cx, &request) {
            cx.warn(Warning::NotRescued { task, cause });
        }
    }
    Ok(())
}

/// Those for which the agent has written a handoff need none, and `run` saves its own.
fn begun_tasks(cx: &Context, me: &Actor) -> Result<Vec<TaskId>> {
    let ledger = cx.peek()?.ledger;
    let backlog = ledger.backlog()?;
    let begun = backlog
        .held_by(me)
        .filter(|task| task.state != TaskState::Pending && task.offers.is_empty());
    let mut begun = ledger.find_all(begun.map(|task| task.id))?;
    begun.retain(|task| !task.is_held_by_run(cx.now()));
    Ok(begun.into_iter().map(|task| task.id).collect())
}
