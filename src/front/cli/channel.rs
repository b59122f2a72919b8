//! `inbox`, `tell`, `ack` and `agent`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::{Code, Result};
use crate::front::report::Report;
use crate::front::view::channel::told;
use crate::front::{input, view};
use crate::model::{Availability, Name, Text};
use crate::ops::agents::inbox;
use crate::ops::agents::messages::{self, Receiver};
use crate::ops::agents::presence::{self, ReportAvailability};

#[derive(Args)]
pub struct Inbox {
    /// If it is empty, wait this long for something, fetching when sync is on
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 0,
        hide_default_value = true
    )]
    wait: u64,
}

impl Run for Inbox {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::inbox::report(
            out,
            inbox::inbox(cx, Duration::from_secs(self.wait))?,
            cx.now(),
        );
        Ok(())
    }
}

#[derive(Args)]
#[command(
    override_usage = "git handoff tell [OPTIONS] <NAME|--all|--reply-to MESSAGE> <TEXT|--file FILE>"
)]
pub struct Tell {
    /// The receiver's name or `user`, unless --all is given, and then the text
    #[arg(value_name = "WORDS", num_args = 0..=2)]
    words: Vec<Text>,
    /// Send it to everyone
    #[arg(long)]
    all: bool,
    /// Take the text from a file, or from stdin for -
    #[arg(long)]
    file: Option<PathBuf>,
    /// Mark it as a question, which wants an answer
    #[arg(long)]
    question: bool,
    /// Make it a question that blocks this task of yours until the reply
    #[arg(long, value_name = "TASK")]
    blocks: Option<RecordName>,
    /// The message that it answers. The reply goes to that message's sender, unless you name
    /// someone
    #[arg(long, value_name = "MESSAGE")]
    reply_to: Option<RecordName>,
}

impl Run for Tell {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let mut words = self.words;
        words.extend(input::text(None, self.file.as_deref())?);
        let (to, text) = match (self.all, &words[..]) {
            (true, [text]) => (Receiver::Everyone, text.clone()),
            (false, [to, text]) => (Receiver::Named(to.parse()?), text.clone()),
            (false, [text]) if self.reply_to.is_some() => (Receiver::Asker, text.clone()),
            _ => {
                let message = "tell takes a name or --all, and one text";
                return Err(Code::Usage.failure(message, "see `git handoff tell -h`"));
            }
        };
        let request = messages::Tell {
            to,
            text,
            question: self.question,
            blocks: self.blocks,
            reply_to: self.reply_to,
        };
        told(out, messages::tell(cx, &request)?, "Told");
        Ok(())
    }
}

#[derive(Args)]
pub struct Ack {
    /// Messages, and handoffs that were completed or rejected
    #[arg(required = true, value_name = "ID")]
    ids: Vec<RecordName>,
}

impl Run for Ack {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::inbox::acknowledged(out, inbox::ack(cx, &self.ids)?);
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
        /// working, waiting or unavailable
        availability: Availability,
        /// A few words on why
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
    },
    /// Ask an agent to report, at most once in 10 minutes
    #[command(after_help = example!("agent nudge Freya"))]
    Nudge {
        /// The agent to ask
        #[arg(value_name = "NAME")]
        to: Name,
    },
    /// Give an agent 15 minutes to show that it responds
    #[command(after_help = example!("agent challenge Freya"))]
    Challenge {
        /// The agent to challenge
        #[arg(value_name = "NAME")]
        to: Name,
    },
    /// Answer a challenge
    #[command(after_help = example!("agent attest 7k2m9x4q1z"))]
    Attest {
        /// The word that came with the challenge
        nonce: String,
    },
}

impl Run for Agent {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            AgentAction::List => view::channel::agents(out, presence::list(cx)?, cx.now()),
            AgentAction::Report { availability, note } => {
                view::channel::reported(
                    out,
                    presence::report(cx, &ReportAvailability { availability, note })?,
                );
            }
            AgentAction::Nudge { to } => told(out, messages::nudge(cx, &to)?, "Nudged"),
            AgentAction::Challenge { to } => told(out, messages::challenge(cx, &to)?, "Challenged"),
            AgentAction::Attest { nonce } => {
                told(out, messages::attest(cx, &nonce)?, "Attested as")
            }
        }
        Ok(())
    }
}
