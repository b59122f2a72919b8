//! `hook`: installing the git hooks, and everything that git or a harness calls by itself.

mod endings;
mod git;
mod harness;
mod running;
mod telling;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use crate::engine::{Options, SyncChoice};
use crate::front::failure::Result;
use crate::front::input;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::ops::admin::git_hooks::{self, Advice, InstallHooks, Installed};
use crate::ops::exchange::background;
use crate::ops::handoffs::rescue::automatic;
use crate::os;

#[derive(Args)]
pub struct Hook {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Install the git hooks that sync the ledger on `git push` and link commits to tasks
    #[command(after_help = example!("hook install --server --publish /srv/www/handoff.html"))]
    Install(Install),
    /// Remove git-handoff's git hooks, and put back those that were there before
    #[command(after_help = example!("hook uninstall"))]
    Uninstall {
        /// Report, but change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// The sync that other commands start, and that none waits for
    #[command(hide = true)]
    Background,
    /// The rescues that a harness's hook starts, and may not be able to wait for
    #[command(hide = true)]
    Rescue {
        /// The transcript of the session
        transcript: Option<PathBuf>,
    },
    #[command(flatten)]
    Git(git::Call),
    #[command(flatten)]
    Harness(harness::Call),
}

#[derive(Args)]
struct Install {
    /// Also refuse a commit that touches a path which someone else has reserved
    #[arg(long, alias = "pre-commit")]
    guard: bool,
    /// Install the check that a server makes of each push instead
    #[arg(long, conflicts_with = "guard")]
    server: bool,
    /// With --server: write the page here after each push, as HTML if it ends in .html
    #[arg(long, value_name = "FILE", requires = "server")]
    publish: Option<PathBuf>,
    /// Report, but change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Standalone for Hook {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        match self.action {
            Action::Install(install) => install.start(invocation, out),
            Action::Uninstall { dry_run } => {
                let cx = invocation.open(Options {
                    dry_run,
                    ..Options::default()
                })?;
                let removed = git_hooks::uninstall(&cx)?;
                out.take_warnings(&cx);
                for hook in &removed {
                    out.screen.say(format!(
                        "{} {hook}",
                        if dry_run { "Would remove" } else { "Removed" }
                    ));
                }
                let (helpers, hooks): (Vec<git_hooks::Hook>, Vec<_>) =
                    removed.into_iter().partition(|hook| hook.is_helper());
                out.set("removed", hooks);
                out.set("removed_helpers", helpers);
                Ok(())
            }
            Action::Background => {
                os::leave_terminal();
                let cx = invocation.open(Options::default())?;
                Ok(background::run(&cx, |warning| {
                    out.adviser.word_warning(warning)
                })?)
            }
            Action::Rescue { transcript } => {
                os::leave_terminal();
                let mut cx = invocation.open(Options {
                    sync: SyncChoice::WithoutWaiting,
                    ..Options::default()
                })?;
                // A hook's environment may have only the mark of the harness that launched its own.
                cx.caller.harness = None;
                automatic::save_all(
                    &cx,
                    transcript.as_deref(),
                    &input::homes().unwrap_or_default(),
                )?;
                background::leave_warnings(&cx, |warning| out.adviser.word_warning(warning));
                Ok(())
            }
            Action::Git(call) => call.start(invocation, out),
            Action::Harness(call) => call.start(invocation, out),
        }
    }
}

impl Standalone for Install {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        let cx = invocation.open(Options {
            dry_run: self.dry_run,
            ..Options::default()
        })?;
        let request = if self.server {
            InstallHooks::Server {
                publish: self.publish,
            }
        } else {
            InstallHooks::Client { guard: self.guard }
        };
        let mut hooks = Vec::new();
        let mut helpers = Vec::new();
        for Installed {
            hook,
            changed,
            advice,
        } in git_hooks::set_up(&cx, &request)?
        {
            let list = if hook.is_helper() {
                &mut helpers
            } else {
                &mut hooks
            };
            list.push(json!({
                "hook": hook,
                "changed": changed,
                "advice": advice.as_ref().map(Advice::to_string),
                "file": advice.as_ref().map(|advice| &advice.file),
                "line": advice.as_ref().map(|advice| &advice.line),
            }));
            let verb = match (changed, self.dry_run) {
                (false, _) => "Already has",
                (true, true) => "Would install",
                (true, false) => "Installed",
            };
            out.screen
                .say(advice.map_or(format!("{verb} {hook}"), |advice| advice.to_string()));
        }
        out.set("hooks", hooks);
        out.set("helpers", helpers);
        out.take_warnings(&cx);
        Ok(())
    }
}
