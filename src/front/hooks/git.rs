//! The hooks that git runs. Only a refusal that was asked for stops a commit or a push; any failure of ours is a warning.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use crate::error::{Code, Error, Result};
use crate::front::cli::{Front, Standalone, page_for};
use crate::front::input;
use crate::front::report::Report;
use crate::git::ObjectId;
use crate::ops::policy::{self, Update};
use crate::ops::{Context, Options, commits, init};
use crate::store::{LEDGER, Ledger};
use crate::sync::{BRANCH, Remote, server};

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

/// The words of each line on stdin.
fn stdin_lines() -> Vec<Vec<String>> {
    let lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
    lines.map(|line| String::from_utf8_lossy(&line).split(' ').map(str::to_owned).collect()).collect()
}

/// The refs of a push, from lines that have the ref's name, its old id and its new one in these columns.
fn updates([name, old, new]: [usize; 3]) -> Vec<Update> {
    let id = |word: &String| word.parse::<ObjectId>().ok().filter(|id| !id.is_null());
    let update = |words: Vec<String>| {
        Some(Update { name: words.get(name)?.clone(), old: id(words.get(old)?), new: id(words.get(new)?) })
    };
    stdin_lines().into_iter().filter_map(update).collect()
}

fn is_ledger(update: &&Update) -> bool {
    [LEDGER, BRANCH].contains(&update.name.as_str())
}

impl Call {
    /// The reasons to stop what git is doing.
    fn faults(self, cx: &mut Context) -> Result<Vec<String>> {
        let none = |()| Vec::new();
        match self {
            Self::PrePush { remote, url } => pre_push(cx, [remote, url], &updates([2, 3, 1])),
            Self::PreCommit => {
                let staged =
                    cx.repo.git(["diff", "--cached", "--name-only", "--no-renames", "-z"]).items()?;
                let taken = commits::reserved(cx, &cx.peek()?.ledger, &staged)?;
                Ok(Vec::from_iter(taken.map(|taken| crate::model::Refusal::Reserved(taken).to_string())))
            }
            Self::CommitMsg { file } => commits::add_trailer(cx, &cx.cwd.join(file)).map(none),
            Self::PostCommit => commits::link_head(cx).map(none),
            Self::PostRewrite { .. } => {
                let pair =
                    |words: Vec<String>| Some((words.first()?.parse().ok()?, words.get(1)?.parse().ok()?));
                commits::follow(cx, &stdin_lines().into_iter().filter_map(pair).collect::<Vec<_>>()).map(none)
            }
            Self::PreReceive => pre_receive(cx, &updates([2, 0, 1])),
            Self::PostReceive => {
                match (cx.repo.config("handoff.publish"), updates([2, 0, 1]).iter().rfind(is_ledger)) {
                    (Some(file), Some(update)) => {
                        publish(&Ledger::at(&cx.repo, update.new)?, Path::new(&file)).map(none)
                    }
                    _ => Ok(Vec::new()),
                }
            }
        }
    }
}

fn pre_push(cx: &Context, target: [Option<String>; 2], updates: &[Update]) -> Result<Vec<String>> {
    let is_authority = |remote: Remote| {
        let url = cx.repo.config(&format!("remote.{}.url", remote.name));
        target.iter().flatten().any(|it| *it == remote.name || Some(it) == url.as_ref())
    };
    // If the user's push names the ledger, moving it from here would make that push fail.
    let names_ours = |it: &Update| {
        it.name.starts_with("refs/handoff/") || it.name == crate::store::notes::NOTES || is_ledger(&it)
    };
    if Remote::configured(&cx.repo).is_some_and(is_authority) && !updates.iter().any(names_ours) {
        match init::sync(cx, None) {
            Ok(synced) if synced.conflicts.is_empty() => {}
            Ok(_) => cx.warn("the sync set changes aside; see `git handoff conflicts`"),
            Err(Error::Stated { message, hint, .. }) => {
                cx.warn(format!("the handoff ledger was not synced: {message}; {hint}"))
            }
            Err(error) => cx.warn(format!("the handoff ledger was not synced: {error}")),
        }
    }
    if policy::is_on(&cx.repo) { policy::check(cx, &cx.peek()?.ledger, updates) } else { Ok(Vec::new()) }
}

fn pre_receive(cx: &mut Context, updates: &[Update]) -> Result<Vec<String>> {
    input::variable("GIT_QUARANTINE_PATH")
        .iter()
        .try_for_each(|objects| cx.repo.read_quarantine(objects.as_ref()))?;
    let (repo, mut faults) = (&cx.repo, Vec::new());
    for update in updates.iter().filter(is_ledger) {
        faults.extend(server::check(repo, update.old, update.new)?);
    }
    if policy::is_on(repo) && faults.is_empty() && updates.iter().any(|update| !is_ledger(&update)) {
        let pushed = updates.iter().rfind(is_ledger).and_then(|update| update.new);
        let tip = pushed.or(repo.read_ref(BRANCH)?).or(repo.read_ref(LEDGER)?);
        faults.extend(policy::check(cx, &Ledger::at(repo, tip)?, updates)?);
    }
    Ok(faults)
}

/// Replaces the page in one step, so that a web server never reads half of it.
fn publish(ledger: &Ledger<'_>, file: &Path) -> Result<()> {
    let draft = file.with_extension(format!("{}.tmp", std::process::id()));
    std::fs::write(&draft, page_for(ledger, file)?)
        .and_then(|()| std::fs::rename(&draft, file))
        .map_err(Error::at(file))
}
