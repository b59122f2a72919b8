//! The hooks that run when an agent or one of its subagents has stopped.

use std::path::PathBuf;
use std::time::Duration;

use super::running::Running;
use crate::document;
use crate::front::failure::Result;
use crate::front::input;
use crate::harness::Harness;
use crate::harness::payload::Payload;
use crate::ops::agents::unheard::Unheard;
use crate::ops::agents::{session, succession};
use crate::ops::handoffs::rescue::automatic;
use crate::ops::workflow::effort::{Label, RecordTranscript};

/// How long a hook waits for its rescue. Codex allows the end of a session one second, and `setup`
/// asks for ten after a failure.
const PATIENCE_AT_THE_END: Duration = Duration::from_millis(700);
const PATIENCE_AFTER_A_FAILURE: Duration = Duration::from_secs(4);

pub fn stop_failure(hook: &mut Running) -> Result<Option<String>> {
    let Running { cx, payload, .. } = &*hook;
    if let Some(error @ ("rate_limit" | "billing_error")) = payload.text(&["error", "error_type"])
        && let Some(me) = session::me(cx)?
    {
        automatic::start(
            cx,
            &me,
            hook.transcript().as_deref(),
            PATIENCE_AFTER_A_FAILURE,
        )?;
        session::hit_limit(cx, error)?;
    }
    Ok(None)
}

pub fn session_end(hook: &mut Running) -> Result<Option<String>> {
    let cx = &hook.cx;
    // Grok's subagents have sessions that end too.
    if hook.payload.text(&["subagent_type"]).is_some() {
        return Ok(None);
    }
    Unheard::take(cx);
    let is_cleared = hook.payload.text(&["reason"]) == Some("clear");
    if is_cleared {
        succession::note_cleared(cx, hook.process());
    } else {
        succession::note_ended(cx);
    }
    let Some(me) = session::me(cx)? else {
        return Ok(None);
    };
    // Codex also ends a session that is only idle, and one whose name has gone on after `/clear`.
    if !is_cleared && hook.runner.harness != Some(Harness::Codex) {
        session::leave(cx, "the session ended")?;
    }
    automatic::start(cx, &me, hook.transcript().as_deref(), PATIENCE_AT_THE_END)?;
    Ok(None)
}

pub fn subagent_stop(hook: &mut Running) -> Result<Option<String>> {
    let Running { cx, payload, .. } = &*hook;
    let Some(transcript) = payload.text(&["agent_transcript_path"]) else {
        return Ok(None);
    };
    let project = match input::variable("CLAUDE_PROJECT_DIR") {
        Some(folder) => PathBuf::from(folder),
        None => cx.repo.work_dir()?.to_owned(),
    };
    let file = std::fs::read(project.join(".claude/.current-task")).unwrap_or_default();
    let current = Payload::read(document::decode(&file).unwrap_or_default().as_bytes());
    let label = Label {
        task: current
            .text(&["task_id"])
            .map(|name| name.to_owned().into()),
        sprint: current
            .text(&["sprint_id"])
            .and_then(|name| name.parse().ok()),
        role: current
            .text(&["agent_type"])
            .and_then(|role| role.parse().ok()),
    };

    let agent = payload.text(&["agent_id"]).and_then(|id| id.parse().ok());
    session::record_subagent(
        cx,
        RecordTranscript {
            label,
            path: cx.cwd.join(transcript),
            agent,
        },
    )?;
    Ok(None)
}
