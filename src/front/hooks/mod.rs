//! `hook`: installing the git hooks, and everything that git or a harness calls by itself.

mod git;
mod harness;

use std::path::PathBuf;

use clap::{Args, Subcommand};

pub use self::harness::context_of;
use super::cli::{Front, Standalone};
use super::report::Report;
use crate::error::{Error, Result};
use crate::ops::Options;
use crate::ops::git_hooks::{self, Hook as GitHook};

#[derive(Args)]
pub struct Hook {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Install the hooks that carry the ledger on push and link commits to tasks
    #[command(after_help = example!("hook install --server --publish /srv/www/handoff.html"))]
    Install(Install),
    /// Remove every hook of ours, and put back those that were there
    #[command(after_help = example!("hook uninstall"))]
    Uninstall {
        /// Report, but change nothing
        #[arg(long)]
        dry_run: bool,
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
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        match self.action {
            Action::Install(install) => install.start(front, out),
            Action::Uninstall { dry_run } => {
                let removed =
                    git_hooks::uninstall(&front.open(None, Options { dry_run, ..Options::default() })?)?;
                for hook in &removed {
                    out.screen.say(format!("{} {hook}", if dry_run { "Would remove" } else { "Removed" }));
                }
                out.set("removed", removed);
                Ok(())
            }
            Action::Git(call) => call.start(front, out),
            Action::Harness(call) => call.start(front, out),
        }
    }
}

impl Standalone for Install {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        let cx = front.open(None, Options { dry_run: self.dry_run, ..Options::default() })?;
        if let Some(file) = self.publish.as_ref().filter(|_| !self.dry_run) {
            let file = std::path::absolute(file).map_err(Error::at(file))?;
            cx.repo.configure(["handoff.publish".as_ref(), file.as_os_str()])?;
        }
        let mut hooks = if self.server {
            vec![GitHook::PreReceive]
        } else {
            [GitHook::PrePush].into_iter().chain(GitHook::LINKING).collect()
        };
        if self.guard {
            hooks.push(GitHook::PreCommit);
        }
        if self.server && (self.publish.is_some() || cx.repo.config("handoff.publish").is_some()) {
            hooks.push(GitHook::PostReceive);
        }
        let installed = git_hooks::install(&cx, &hooks)?;
        for it in &installed {
            let verb = if !it.changed {
                "Already has"
            } else if self.dry_run {
                "Would install"
            } else {
                "Installed"
            };
            out.screen.say(it.advice.clone().unwrap_or_else(|| format!("{verb} {}", it.hook)));
        }
        out.set("hooks", installed);
        Ok(())
    }
}
