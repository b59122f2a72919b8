//! `inbox`, `tell`, `ack` and `agent`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use super::Run;
use crate::error::{Code, Result};
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::{Availability, MessageId, Name, Text, text::listed};
use crate::ops::{Context, Written, channel};

#[derive(Args)]
pub struct Inbox {
    /// If it is empty, wait this long for something, fetching when sync is on
    #[arg(long, value_name = "SECONDS", default_value_t = 0, hide_default_value = true)]
    wait: u64,
}

impl Run for Inbox {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let (view, inbox) = channel::inbox(cx, Duration::from_secs(self.wait))?;
        out.version(view.version);
        out.list("handoffs", inbox.handoffs.iter().map(view::handoff::json));
        out.list("messages", inbox.messages.iter().map(view::channel::message_json));
        out.list(
            "conflicts",
            inbox.conflicts.iter().map(|it| view::channel::conflict_json(&view.ledger, it)),
        );
        out.list("approvals", inbox.approvals.iter().map(|task| task.id));
        out.list("accepted", inbox.owed.iter().map(view::handoff::json));
        view::channel::inbox(&mut out.screen, &view.ledger, &inbox, cx.now());
        if out.screen.lines().is_empty() {
            out.screen.say("Nothing waits for you.");
        }
        cx.warn_all(view.ledger.unreadable().iter().map(ToString::to_string));
        Ok(())
    }
}

fn told(out: &mut Report, written: &Written<'_, MessageId>, verb: &str) -> Result<()> {
    let message = written.ledger.require(&written.value)?;
    out.written(written);
    out.set("message", view::channel::message_json(&message));
    let nonce = message.nonce();
    if let Some(nonce) = &nonce {
        out.set("nonce", nonce);
    }
    let to = Tone::Name.of(message.to.as_ref().map_or("everyone", |to| &to.name));
    out.screen.line([
        Tone::Plain.of(verb),
        to,
        Tone::Id.of(message.id),
        Tone::Faint.maybe(nonce.map(|it| format!("(nonce {it})"))),
    ]);
    Ok(())
}

#[derive(Args)]
#[command(override_usage = "git handoff tell [OPTIONS] <NAME|--all> <TEXT|--file FILE>")]
pub struct Tell {
    /// The receiver's name, unless --all is given, and then the text
    #[arg(value_name = "WORDS", num_args = 0..=2)]
    words: Vec<Text>,
    /// Send it to everyone
    #[arg(long)]
    all: bool,
    /// Take the text from a file, or from stdin for -
    #[arg(long)]
    file: Option<PathBuf>,
    /// It wants an answer
    #[arg(long)]
    question: bool,
    /// The message that it answers
    #[arg(long, value_name = "ID")]
    reply_to: Option<String>,
}

impl Run for Tell {
    fn run(mut self, cx: &Context, out: &mut Report) -> Result<()> {
        self.words.extend(input::text(None, self.file.as_deref())?);
        let (to, text) = match (self.all, &self.words[..]) {
            (true, [text]) => (None, text),
            (false, [to, text]) => (Some(to.parse::<Name>()?), text),
            _ => {
                return Err(Code::Usage
                    .error("tell takes a name or --all, and one text", "see `git handoff tell -h`"));
            }
        };
        told(out, &channel::tell(cx, to.as_ref(), text, self.question, self.reply_to.as_deref())?, "Told")
    }
}

#[derive(Args)]
pub struct Ack {
    /// Messages, and handoffs that were completed or rejected
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Run for Ack {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = channel::ack(cx, &self.ids)?;
        out.written(&written);
        out.set("acked", &written.value);
        out.screen.say(format!("Acknowledged {}", listed(&written.value)));
        Ok(())
    }
}

#[derive(Args)]
pub struct Agent {
    #[command(subcommand)]
    action: AgentAction,
}

#[derive(Subcommand)]
enum AgentAction {
    /// List agents with their harness, availability, tasks, lease and worktree
    #[command(after_help = example!("agent list"))]
    List,
    /// Say whether you are working, waiting or unavailable
    #[command(after_help = example!("agent report unavailable --note \"Out of quota until noon\""))]
    Report {
        availability: Availability,
        /// A few words on why
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
    },
    /// Ask an agent to report, at most once in 10 minutes
    #[command(after_help = example!("agent nudge Freya"))]
    Nudge {
        #[arg(value_name = "NAME")]
        to: Name,
    },
    /// Give an agent 15 minutes to show that it responds
    #[command(after_help = example!("agent challenge Freya"))]
    Challenge {
        #[arg(value_name = "NAME")]
        to: Name,
    },
    /// Answer a challenge
    #[command(after_help = example!("agent attest 7k2m9x4q1z"))]
    Attest { nonce: String },
}

impl Run for Agent {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let now = cx.now();
        match self.action {
            AgentAction::List => {
                let view = cx.read()?;
                let agents = channel::agents(&view.ledger)?;
                out.version(view.version);
                out.list(
                    "agents",
                    agents.iter().map(|(agent, tasks)| view::channel::agent_json(agent, tasks, now)),
                );
                out.screen.table(
                    "",
                    agents.iter().map(|(agent, tasks)| view::channel::agent_cells(agent, tasks, now)),
                );
                Ok(())
            }
            AgentAction::Report { availability, note } => {
                let written = channel::report(cx, availability, note.as_ref())?;
                out.written(&written);
                out.set(
                    "agent",
                    serde_json::json!({ "name": written.actor.name, "availability": availability }),
                );
                out.screen
                    .line([Tone::Name.of(&written.actor.name), Tone::Plain.of(format!("is {availability}"))]);
                Ok(())
            }
            AgentAction::Nudge { to } => told(out, &channel::nudge(cx, &to)?, "Nudged"),
            AgentAction::Challenge { to } => told(out, &channel::challenge(cx, &to)?, "Challenged"),
            AgentAction::Attest { nonce } => told(out, &channel::attest(cx, &nonce)?, "Attested as"),
        }
    }
}
