//! The hooks that git runs. Only a refusal that was asked for stops a commit or a push; any failure
//! of ours is a warning.

use std::io::Read;
use std::path::PathBuf;

use clap::Subcommand;

use crate::engine::{Context, Options, SyncChoice};
use crate::front::failure::{Code, Result};
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::front::{input, view};
use crate::git::{ObjectId, Waiter};
use crate::model::{Refusal, Timestamp};
use crate::ops::admin::push_policy::{self, Objection, Push, RefUpdate};
use crate::ops::admin::unapproved::{Breach, Lack};
use crate::ops::evidence::{commits, trailers};
use crate::ops::exchange::render;

#[derive(Subcommand)]
pub enum Call {
    /// For git: push the ledger too, and apply the push policy
    #[command(hide = true)]
    PrePush {
        /// The remote that is pushed to
        remote: Option<String>,
        /// Its address
        url: Option<String>,
    },
    /// For git: refuse a commit to paths that someone else has reserved
    #[command(hide = true)]
    PreCommit,
    /// For git: note which template the message began as
    #[command(hide = true)]
    PrepareCommitMsg {
        /// The file with the commit's message
        file: PathBuf,
        /// Where the message came from
        source: Option<String>,
        /// The commit that it was taken from
        commit: Option<String>,
    },
    /// For git: add the trailer that names the commit's task
    #[command(hide = true)]
    CommitMsg {
        /// The file with the commit's message
        file: PathBuf,
    },
    /// For git: link the commit to its task
    #[command(hide = true)]
    PostCommit,
    /// For git: move links to the commits that replace theirs
    #[command(hide = true)]
    PostRewrite {
        /// amend or rebase
        command: Option<String>,
    },
    /// For git: on a server, check a push
    #[command(hide = true)]
    PreReceive,
    /// For git: on a server, write the page that handoff.publish names
    #[command(hide = true)]
    PostReceive,
}

impl Standalone for Call {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        let is_server = matches!(self, Self::PreReceive);
        if !is_server && input::are_hooks_off() {
            return Ok(());
        }
        // A commit never waits for the network.
        let sync = if matches!(self, Self::PrePush { .. }) {
            SyncChoice::Auto
        } else {
            SyncChoice::WithoutWaiting
        };
        let faults = invocation
            .open(Options {
                sync,
                waiter: Waiter::Person,
                ..Options::default()
            })
            .and_then(|mut cx| {
                let faults = self.faults(&mut cx);
                out.take_warnings(&cx);
                faults
            });
        match faults {
            Ok(faults) if faults.is_empty() => Ok(()),
            Ok(faults) => {
                let hint = if is_server {
                    ""
                } else {
                    "git's --no-verify skips this check"
                };
                Err(Code::Refused.failure(faults.join("\n"), hint))
            }
            Err(failure) if is_server => Err(failure),
            Err(failure) => {
                out.warn(format!("git handoff: {}", failure.message()));
                Ok(())
            }
        }
    }
}

fn stdin() -> String {
    let mut bytes = Vec::new();
    // What cannot be read is as if git had said nothing.
    let _ = std::io::stdin().read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What `read` makes of the first words of each line.
fn each_line<const WORDS: usize, T>(
    text: &str,
    read: impl Fn([&str; WORDS]) -> Option<T>,
) -> Vec<T> {
    text.lines()
        .filter_map(|line| read(*line.split(' ').collect::<Vec<_>>().first_chunk()?))
        .collect()
}

fn update(name: &str, old: &str, new: &str) -> RefUpdate {
    let id = |hex: &str| hex.parse::<ObjectId>().ok().filter(|id| !id.is_null());
    RefUpdate {
        name: name.to_owned(),
        old: id(old),
        new: id(new),
    }
}

/// The refs of a push, as a client's hook is told them.
fn pushed() -> Vec<RefUpdate> {
    each_line(&stdin(), |[_, new, name, old]| Some(update(name, old, new)))
}

/// The push as pre-commit describes it, which has read stdin itself. It tells of one ref at most.
fn told_by_pre_commit(cx: &Context) -> Option<Push> {
    let told = |name: &str| input::variable(&format!("PRE_COMMIT_{name}"));
    let commit = |name: &str| Some(cx.repo.commit(&told(name)?)?.0);
    let update = told("REMOTE_BRANCH").map(|name| RefUpdate {
        name,
        old: commit("FROM_REF"),
        new: commit("TO_REF").or_else(|| commit("LOCAL_BRANCH")),
    });
    Some(Push {
        target: [told("REMOTE_NAME")?]
            .into_iter()
            .chain(told("REMOTE_URL"))
            .collect(),
        updates: Vec::from_iter(update),
    })
}

/// The refs of a push, as a server's hook is told them.
fn received() -> Vec<RefUpdate> {
    each_line(&stdin(), |[old, new, name]| Some(update(name, old, new)))
}

impl Call {
    /// The reasons to stop what git is doing.
    fn faults(self, cx: &mut Context) -> Result<Vec<String>> {
        match self {
            Self::PrePush { remote, url } => {
                let mut push = Push {
                    target: remote.into_iter().chain(url).collect(),
                    updates: pushed(),
                };
                if push.updates.is_empty() {
                    push = told_by_pre_commit(cx).unwrap_or(push);
                }
                return Ok(push_policy::pre_push(cx, &push)?
                    .iter()
                    .map(describe)
                    .collect());
            }
            Self::PreReceive => {
                let quarantine = input::variable("GIT_QUARANTINE_PATH").map(PathBuf::from);
                cx.repo.receive(quarantine.as_deref())?;
                return Ok(push_policy::pre_receive(cx, &received())?
                    .iter()
                    .map(describe)
                    .collect());
            }
            Self::PreCommit => {
                let taken = commits::reserved(cx, &cx.repo.own_staged_files()?)?;
                return Ok(Vec::from_iter(
                    taken.map(|taken| Refusal::Reserved(taken).to_string()),
                ));
            }
            Self::PrepareCommitMsg { file, source, .. } => {
                let source = source.or_else(|| input::variable("PRE_COMMIT_COMMIT_MSG_SOURCE"));
                if source.as_deref() == Some("template") {
                    trailers::keep_template(cx, &cx.cwd.join(file))?;
                }
            }
            Self::CommitMsg { file } => trailers::add(cx, &cx.cwd.join(file), author_date())?,
            Self::PostCommit => trailers::link_head(cx)?,
            Self::PostRewrite { .. } => {
                let mut lines = stdin();
                if lines.is_empty()
                    && let Some(command) = input::variable("PRE_COMMIT_REWRITE_COMMAND")
                {
                    lines = cx.repo.rewritten_by(&command);
                }
                let rewritten =
                    each_line(&lines, |[old, new]| old.parse().ok().zip(new.parse().ok()));
                trailers::follow(cx, &rewritten)?;
            }
            Self::PostReceive => {
                if let Some(update) = received().iter().rfind(|update| update.is_ledger()) {
                    render::publish(cx, update.new, &view::html::STYLE)?;
                }
            }
        }
        Ok(Vec::new())
    }
}

/// The author's date of the commit in the making, which git gives as `@SECONDS ZONE`.
fn author_date() -> Option<Timestamp> {
    let date = input::variable("GIT_AUTHOR_DATE")?;
    date.trim_start_matches('@')
        .split(' ')
        .next()?
        .parse()
        .ok()
        .map(Timestamp::from_unix)
}

fn describe(objection: &Objection) -> String {
    match objection {
        Objection::Ledger(fault) => fault.to_string(),
        Objection::Blocked {
            branch,
            task,
            handoff,
        } => format!(
            "{branch} belongs to {task}, whose blocking handoff {} waits for {}",
            handoff.id,
            handoff.addressee()
        ),
        Objection::Unapproved(Breach {
            task,
            base,
            lack,
            wants_signature,
        }) => {
            let why = match lack {
                Lack::Approval => "is not approved",
                Lack::NewerApproval => "came after its approval",
                Lack::Signature => "no listed key has approved",
            };
            let sign = if *wants_signature { " --sign" } else { "" };
            format!(
                "{base} would take in work of {task} that {why}; with that work on the task's \
                 branch and the task at its gate or past it, the user has to run `git handoff \
                 approve {task}{sign}`"
            )
        }
        Objection::GateLifted(task) => {
            format!(
                "this weakens the gate of {task}, which handoff.approvers forbids without a signed \
                 approval; unset that here to redact or remove the gate"
            )
        }
    }
}
