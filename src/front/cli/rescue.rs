//! `rescue`.

use std::path::PathBuf;

use clap::Args;

use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::input;
use crate::front::report::Report;
use crate::front::view::handoff_outcomes;
use crate::model::Name;
use crate::ops::handoffs::rescue::{self, Ownership, RescueTask, TranscriptChoice};

#[derive(Args)]
pub struct Rescue {
    /// The task whose agent has stopped
    task: RecordName,
    /// The receiver [default: whoever claims the task next]
    #[arg(long, value_name = "NAME")]
    to: Option<Name>,
    /// A transcript of Claude Code, Codex or Gemini CLI [default: the owner's, if it is found]
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Use only the task and its code
    #[arg(long, conflicts_with = "transcript")]
    no_transcript: bool,
    /// The worktree whose code is saved [default: the owner's]
    #[arg(long, value_name = "PATH")]
    worktree: Option<PathBuf>,
    /// Save the rescue, but leave the task with its owner
    #[arg(long, conflicts_with = "to")]
    keep_owner: bool,
}

impl Run for Rescue {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let transcript = match self.transcript {
            Some(file) => TranscriptChoice::File(file),
            None if self.no_transcript => TranscriptChoice::Without,
            None => TranscriptChoice::Find,
        };
        let request = RescueTask {
            task: self.task,
            to: self.to,
            ownership: if self.keep_owner {
                Ownership::Kept
            } else {
                Ownership::Released
            },
            transcript,
            worktree: self.worktree,
            homes: input::homes().unwrap_or_default(),
        };
        handoff_outcomes::rescued(out, rescue::rescue(cx, &request)?);
        Ok(())
    }
}
