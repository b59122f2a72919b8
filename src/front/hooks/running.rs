//! A harness's hook while it runs.

use std::path::PathBuf;

use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::input;
use crate::harness::Harness;
use crate::harness::hook_runner::HookRunner;
use crate::harness::payload::Payload;
use crate::ops::agents::session;
use crate::ops::agents::succession::{self, Process};
use crate::ops::handoffs::rescue::transcript;

pub struct Running {
    pub cx: Context,
    pub payload: Payload,
    pub runner: HookRunner,
}

impl Running {
    /// The event as the harness's replies name it, if that is how its payload does.
    pub fn event(&self) -> Option<&str> {
        let name = self.payload.text(&["hook_event_name"]);
        name.filter(|name| name.starts_with(char::is_uppercase))
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        Some(self.cx.cwd.join(self.payload.text(&["transcript_path"])?))
    }

    /// A harness that Claude Code has launched inherits `CLAUDE_PID`.
    pub fn process(&self) -> Option<Process> {
        let is_claude = matches!(self.runner.harness, Some(Harness::Claude) | None);
        match input::variable("CLAUDE_PID") {
            Some(id) if is_claude => id.parse().ok().map(Process),
            _ => Process::parent(),
        }
    }

    /// Notes what a `/clear` or a rescue will need to know of this session.
    pub fn note_session(&self) -> Result<()> {
        succession::note_running(&self.cx, self.process());
        if let Some(path) = self.transcript()
            && let Some(me) = session::me(&self.cx)?
        {
            transcript::remember(&self.cx, &me, &path);
        }
        Ok(())
    }
}
