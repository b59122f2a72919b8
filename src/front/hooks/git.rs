//! The hooks that git runs. Only a refusal that was asked for stops a commit or a push; any failure of ours
//! is a warning.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use clap::Subcommand;

use crate::error::{Code, Error, Result};
use crate::front::cli::{Front, Standalone, page_for};
use crate::front::input;
use crate::front::report::Report;
use crate::git::ObjectId;
use crate::ops::policy::{Update, is_ledger, pre_push, pre_receive};
use crate::ops::{Context, Options, commits, trailers};
use crate::store::Ledger;

#[derive(Subcommand)]
pub enum Call {
    #[command(hide = true)]
    PrePush { remote: Option<String>, url: Option<String> },
    #[command(hide = true)]
    PreCommit,
    #[command(hide = true)]
    CommitMsg { file: PathBuf },
    #[command(hide = true)]
    PostCommit,
    #[command(hide = true)]
    PostRewrite { command: Option<String> },
    #[command(hide = true)]
    PreReceive,
    #[command(hide = true)]
    PostReceive,
}

impl Standalone for Call {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        let is_server = matches!(self, Self::PreReceive);
        if !is_server && input::variable("HANDOFF_HOOKS").is_some_and(|value| value == "0") {
            return Ok(());
        }
        // A commit never waits for the network.
        let options = Options {
            sync: Some(false).filter(|_| !matches!(self, Self::PrePush { .. })),
            ..Options::default()
        };
        let faults = front.open(None, options).and_then(|mut cx| {
            let faults = self.faults(&mut cx);
            out.warnings.extend(cx.take_warnings());
            faults
        });
        match faults {
            Ok(faults) if faults.is_empty() => Ok(()),
            Ok(faults) => Err(Code::Refused
                .error(faults.join("\n"), if is_server { "" } else { "git's --no-verify skips this check" })),
            Err(error) if is_server => Err(error),
            Err(error) => {
                out.warnings.push(format!("git handoff: {error}"));
                Ok(())
            }
        }
    }
}

/// What `read` makes of the first words of each line on stdin.
fn stdin_lines<const WORDS: usize, T>(read: impl Fn([&str; WORDS]) -> Option<T>) -> Vec<T> {
    let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
    lines
        .filter_map(|line| {
            let line = String::from_utf8_lossy(&line);
            read(*line.split(' ').collect::<Vec<_>>().first_chunk()?)
        })
        .collect()
}

fn update(name: &str, old: &str, new: &str) -> Update {
    let id = |hex: &str| hex.parse::<ObjectId>().ok().filter(|id| !id.is_null());
    Update { name: name.to_owned(), old: id(old), new: id(new) }
}

/// The refs of a push, as a client's hook is told them.
fn pushed() -> Vec<Update> {
    stdin_lines(|[_, new, name, old]| Some(update(name, old, new)))
}

/// The same for a server's hook.
fn received() -> Vec<Update> {
    stdin_lines(|[old, new, name]| Some(update(name, old, new)))
}

impl Call {
    /// The reasons to stop what git is doing.
    fn faults(self, cx: &mut Context) -> Result<Vec<String>> {
        let none = |()| Vec::new();
        match self {
            Self::PrePush { remote, url } => pre_push(cx, [remote, url], &pushed()),
            Self::PreCommit => {
                let staged = cx.repo.staged_files()?;
                let taken = commits::reserved(cx, &cx.peek()?.ledger, &staged)?;
                Ok(Vec::from_iter(taken.map(|taken| crate::model::Refusal::Reserved(taken).to_string())))
            }
            Self::CommitMsg { file } => {
                let authored = input::variable("GIT_AUTHOR_DATE")
                    .and_then(|date| date.trim_start_matches('@').split(' ').next()?.parse().ok());
                trailers::add(cx, &cx.cwd.join(file), authored.map(crate::model::Timestamp::from_unix))
                    .map(none)
            }
            Self::PostCommit => trailers::link_head(cx).map(none),
            Self::PostRewrite { .. } => {
                let rewritten = stdin_lines(|[old, new]| old.parse().ok().zip(new.parse().ok()));
                trailers::follow(cx, &rewritten).map(none)
            }
            Self::PreReceive => {
                if let Some(it) = input::variable("GIT_QUARANTINE_PATH") {
                    cx.repo.read_quarantine(it.as_ref())?;
                }
                pre_receive(cx, &received())
            }
            Self::PostReceive => {
                match (cx.repo.config("handoff.publish"), received().iter().rfind(is_ledger)) {
                    (Some(file), Some(update)) => {
                        publish(&Ledger::at(&cx.repo, update.new)?, Path::new(&file)).map(none)
                    }
                    _ => Ok(Vec::new()),
                }
            }
        }
    }
}

/// Replaces the page in one step, so that a web server never reads half of it.
fn publish(ledger: &Ledger<'_>, file: &Path) -> Result<()> {
    let draft = file.with_extension(format!("{}.tmp", std::process::id()));
    std::fs::write(&draft, page_for(ledger, file)?)
        .and_then(|()| std::fs::rename(&draft, file))
        .map_err(Error::at(file))
}
