//! Which session a session that begins with `/clear` takes the place of.
//!
//! No harness says so. This clone notes the sessions of each worktree with the process that runs
//! each, and a name passes on only if there is no doubt about whose it is.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::Context;
use crate::error::Result;
use crate::model::{Digest, Name, Session};
use crate::os;

/// A session that has not been heard of for this long has ended without saying so.
const LIFE: Duration = Duration::from_hours(7 * 24);

/// The id of the harness's process, as far as a hook can tell.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Process(pub u32);

#[derive(Serialize, Deserialize)]
struct Noted {
    key: Digest,
    process: Option<Process>,
    /// It has said that it ends for a `/clear`.
    is_cleared: bool,
}

fn folder(cx: &Context) -> String {
    let worktree = cx.place().map(|place| place.worktree).unwrap_or_default();
    let harness = cx.caller.harness.as_deref().unwrap_or_default();
    format!("sessions/{}", Digest::of(worktree + harness))
}

fn file(cx: &Context, key: Digest) -> String {
    format!("{}/{key}", folder(cx))
}

pub fn note_running(cx: &Context, process: Option<Process>) {
    note(cx, process, false);
}

pub fn note_cleared(cx: &Context, process: Option<Process>) {
    note(cx, process, true);
}

// If a note cannot be written or removed, a later session only gets another name.
fn note(cx: &Context, process: Option<Process>, is_cleared: bool) {
    let Some(Session { key, .. }) = cx.caller.session else {
        return;
    };
    let noted = Noted {
        key,
        process,
        is_cleared,
    };
    let content = serde_json::to_vec(&noted).unwrap_or_default();
    let _ = cx.repo.write_local(&file(cx, key), &content);
}

pub fn note_ended(cx: &Context) {
    if let Some(session) = cx.caller.session {
        let _ = cx.repo.remove_local(&file(cx, session.key));
    }
}

/// The name of the session that `/clear` has just ended in this process.
pub fn inherit(cx: &Context, process: Option<Process>) -> Result<Option<Name>> {
    let mut candidates = all_noted(cx);
    if candidates.iter().any(|noted| noted.process == process) {
        candidates.retain(|noted| noted.process == process);
    } else {
        // A hook that runs in a shell of its own has another parent each time.
        candidates.retain(|noted| !noted.process.is_some_and(Process::is_alive));
    }
    if candidates.iter().any(|noted| noted.is_cleared) {
        candidates.retain(|noted| noted.is_cleared);
    }
    let [only] = &candidates[..] else {
        return Ok(None);
    };
    let _ = cx.repo.remove_local(&file(cx, only.key));
    let ledger = cx.peek()?.ledger;
    let agent = Session::from(only.key).agent(&ledger)?;
    Ok(ledger.find_all(agent)?.pop().map(|agent| agent.name))
}

/// The one session that runs in a process, for an MCP server that the same process has started.
pub fn running_in(cx: &Context, process: Process) -> Option<Session> {
    let mut sessions = all_noted(cx);
    sessions.retain(|noted| noted.process == Some(process) && !noted.is_cleared);
    match &sessions[..] {
        [only] => Some(only.key.into()),
        _ => None,
    }
}

fn all_noted(cx: &Context) -> Vec<Noted> {
    let files = cx.repo.local_path(&folder(cx)).read_dir();
    let read =
        |entry: std::fs::DirEntry| serde_json::from_slice(&std::fs::read(entry.path()).ok()?).ok();
    let mut all: Vec<Noted> = files
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect();
    all.retain(|noted| {
        let file = file(cx, noted.key);
        let is_recent = cx.repo.local_age(&file).is_some_and(|age| age < LIFE);
        if !is_recent {
            let _ = cx.repo.remove_local(&file);
        }
        is_recent
    });
    all
}

impl Process {
    pub fn parent() -> Option<Self> {
        os::parent_id().map(Self)
    }

    fn is_alive(self) -> bool {
        os::is_alive(self.0)
    }
}
