//! The hooks that agent harnesses run. They do nothing where there is no ledger, and always exit 0.

use std::time::Duration;

use clap::{Args, Subcommand};

use super::running::Running;
use super::{endings, telling};
use crate::engine::{Context, Fetched, Options, SyncChoice};
use crate::front::advice::{Adviser, ShellAdviser};
use crate::front::failure::Result;
use crate::front::input;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::harness::Harness;
use crate::harness::hook_runner::HookRunner;
use crate::ops::agents::session;
use crate::ops::exchange::{background, joining};

#[derive(Subcommand)]
pub enum Call {
    /// For a harness: bind the session's name and give the preflight
    #[command(after_help = example!("hook session-start --harness claude"))]
    SessionStart {
        #[command(flatten)]
        args: HookArgs,
        /// In a fresh clone, first turn sync on if the remote has a ledger
        #[arg(long)]
        join: bool,
    },
    /// For a harness: give the inbox items that are new
    #[command(after_help = example!("hook prompt --harness claude"))]
    Prompt(HookArgs),
    /// For a harness: warn of a path that someone else has reserved or changed
    #[command(after_help = example!("hook pre-edit --harness claude"))]
    PreEdit(HookArgs),
    /// For a harness: warn as pre-edit does, or link the commits that a command has made
    #[command(after_help = example!("hook post-tool --harness gemini"))]
    PostTool(HookArgs),
    /// For a harness: at the end of a turn, give new inbox items if no other hook can
    #[command(after_help = example!("hook stop --harness grok"))]
    Stop(HookArgs),
    /// For a harness: on a rate limit, report unavailable and, with handoff.autoRescue, save a
    /// rescue
    #[command(after_help = example!("hook stop-failure --harness claude"))]
    StopFailure(HookArgs),
    /// For a harness: record a subagent's effort
    #[command(after_help = example!("hook subagent-stop --harness claude"))]
    SubagentStop(HookArgs),
    /// For a harness: report that the agent has gone and, with handoff.autoRescue, save a rescue
    #[command(after_help = example!("hook session-end --harness claude"))]
    SessionEnd(HookArgs),
}

#[derive(Args)]
pub struct HookArgs {
    /// The harness whose settings hold this hook
    #[arg(long)]
    harness: Option<Harness>,
}

/// Returns what there is to tell the model.
type Handler = fn(&mut Running) -> Result<Option<String>>;

impl Standalone for Call {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        let (args, event, handler): (_, _, Handler) = match &self {
            Self::SessionStart { args, .. } => (args, "SessionStart", telling::session_start),
            Self::Prompt(args) => (args, "UserPromptSubmit", telling::prompt),
            Self::PreEdit(args) => (args, "PreToolUse", telling::pre_edit),
            Self::PostTool(args) => (args, "PostToolUse", telling::post_tool),
            Self::Stop(args) => (args, "Stop", telling::stop),
            Self::StopFailure(args) => (args, "StopFailure", endings::stop_failure),
            Self::SubagentStop(args) => (args, "SubagentStop", endings::subagent_stop),
            Self::SessionEnd(args) => (args, "SessionEnd", endings::session_end),
        };
        let payload = input::payload(Duration::from_secs(1));
        let runner = HookRunner::detect(args.harness, &payload, input::variable);
        // Only an agent that has already stopped may be kept waiting for the network.
        let sync = if matches!(self, Self::StopFailure(_)) {
            SyncChoice::Auto
        } else {
            SyncChoice::WithoutWaiting
        };
        let options = Options {
            sync,
            ..Options::default()
        };
        let Ok(mut cx) = invocation.open_for(&payload, runner.harness, options) else {
            return Ok(());
        };
        match self {
            Self::SessionStart { join, .. } => match look_for_ledger(cx, join) {
                Ok(ready) => cx = ready,
                Err(failure) => {
                    out.warn(failure.message());
                    return Ok(());
                }
            },
            Self::Prompt(_) | Self::PostTool(_) | Self::Stop(_) => cx.keep_fresh(),
            _ => {}
        }
        if !session::is_in_use(&cx) {
            if matches!(self, Self::SessionStart { join: true, .. }) {
                out.take_warnings(&cx);
            }
            return Ok(());
        }
        let mut hook = Running {
            cx,
            payload,
            runner,
        };
        match handler(&mut hook) {
            Ok(text) => {
                out.document = text.map(|text| runner.reply(hook.event().unwrap_or(event), text))
            }
            Err(failure) => out.warn(failure.message()),
        }
        background::leave_warnings(&hook.cx, |warning| ShellAdviser.word_warning(warning));
        Ok(())
    }
}

/// Joins the remote's ledger, or fetches it if this clone has none yet. After either, the context
/// that is returned has no more need of the network.
fn look_for_ledger(cx: Context, may_join: bool) -> Result<Context> {
    let has_joined = may_join && joining::join(&cx)?;
    if !has_joined && (session::has_ledger(&cx) || cx.fetch_first() == Fetched::NotAsked) {
        return Ok(cx);
    }
    let options = Options {
        sync: SyncChoice::Never,
        ..Options::default()
    };
    Ok(cx.reopen(cx.caller.clone(), options)?)
}
