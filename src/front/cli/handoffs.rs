//! `send`, `validate`, `accept`, `reject`, `withdraw` and `complete`.

use std::path::PathBuf;

use clap::Args;

use super::flags;
use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::view::handoff_outcomes;
use crate::front::{input, view};
use crate::model::text::count;
use crate::model::{Name, Slug, Text, Title, Urgency, limits};
use crate::ops::handoffs::answer::{self, AcceptHandoff, CompleteHandoff, RejectHandoff};
use crate::ops::handoffs::compose::{self, MessageInput, Validated};
use crate::ops::handoffs::send::{self, Addressee, SendHandoff};

#[derive(Args)]
pub struct Message {
    /// Take the message from a file, or from stdin for -
    #[arg(long)]
    file: Option<PathBuf>,
    /// The message itself
    #[arg(
        long,
        value_name = "MARKDOWN",
        conflicts_with = "file",
        allow_hyphen_values = true
    )]
    message: Option<Text>,
    /// Set one field, such as task-summary
    #[arg(long = "field", value_name = "NAME=TEXT", value_parser = flags::pair::<Title, Text>)]
    fields: Vec<(Title, Text)>,
    /// The template that the message has to follow [default: the one that its fields fit]
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<Slug>,
    /// Refuse the message if there is any warning about it
    #[arg(long)]
    strict: bool,
}

impl Message {
    pub fn read(self) -> Result<MessageInput> {
        let text = match self.file {
            Some(file) => Some(input::file(&file, limits::TEXT)?),
            None => self.message.map(|message| message.to_string()),
        };
        Ok(MessageInput {
            text,
            fields: self.fields,
            template: self.template,
            strict: self.strict,
        })
    }
}

#[derive(Args)]
pub struct Send {
    /// The task to hand over. Without one, accepting the handoff creates a task
    task: Option<RecordName>,
    /// The receiver
    #[arg(long, value_name = "NAME", required_unless_present = "to_worktree")]
    to: Option<Name>,
    /// Send it to the agent that works in this worktree, or else to the next that does
    #[arg(long, value_name = "PATH", conflicts_with = "to")]
    to_worktree: Option<PathBuf>,
    /// The same as --as
    #[arg(long, value_name = "NAME")]
    from: Option<Name>,
    #[command(flatten)]
    message: Message,
    /// blocking, if the task has to wait for the answer, or non-blocking
    #[arg(long)]
    urgency: Option<Urgency>,
    /// Send this worktree's uncommitted and unpushed work along
    #[arg(long)]
    wip: bool,
    /// If nobody works in that worktree, start an agent with the command in the git setting
    /// handoff.start
    #[arg(long, conflicts_with = "to")]
    start: bool,
}

impl Run for Send {
    fn sender(&self) -> Option<Name> {
        self.from.clone()
    }

    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let Self {
            task,
            urgency,
            wip,
            start,
            ..
        } = self;
        let to = match self.to {
            Some(name) => Addressee::Agent(name),
            None => Addressee::Worktree(self.to_worktree.unwrap_or_default()),
        };
        let request = SendHandoff {
            task,
            to,
            input: self.message.read()?,
            urgency,
            wip,
            start,
        };
        handoff_outcomes::sent(out, send::send(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Validate {
    /// The message, or - for stdin
    file: PathBuf,
    /// Set one field, such as task-summary
    #[arg(long = "field", value_name = "NAME=TEXT", value_parser = flags::pair::<Title, Text>)]
    fields: Vec<(Title, Text)>,
    /// The template that the message has to follow [default: the one that its fields fit]
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<Slug>,
    /// Refuse the message if there is any warning about it
    #[arg(long)]
    strict: bool,
}

impl Run for Validate {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let text = Some(input::file(&self.file, limits::TEXT)?);
        let input = MessageInput {
            text,
            fields: self.fields,
            template: self.template,
            strict: self.strict,
        };
        let Validated { template, fields } = out.answered(compose::validate(cx, &input)?);
        out.set("template", &template);
        out.set("fields", view::handoff::fields_json(&fields));
        out.screen.say(format!(
            "A complete {template} handoff, with {}.",
            count(fields.len(), "field")
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Accept {
    /// A handoff, or a task that has exactly one open handoff
    #[arg(value_name = "HANDOFF")]
    id: RecordName,
    /// Restore the sender's branch and work in progress in this worktree
    #[arg(long)]
    checkout: bool,
}

impl Run for Accept {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AcceptHandoff {
            handoff: self.id,
            checkout: self.checkout,
        };
        handoff_outcomes::accepted(out, answer::accept(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Reject {
    /// A handoff, or a task that has exactly one open handoff
    #[arg(value_name = "HANDOFF")]
    id: RecordName,
    /// Send this worktree's uncommitted and unpushed work back with it
    #[arg(long)]
    wip: bool,
}

impl Run for Reject {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RejectHandoff {
            handoff: self.id,
            reason: flags::reason(cx, "reject")?,
            wip: self.wip,
        };
        handoff_outcomes::answered(out, answer::reject(cx, &request)?, "Rejected");
        Ok(())
    }
}

#[derive(Args)]
pub struct Withdraw {
    /// A handoff, or a task that has exactly one open handoff
    #[arg(value_name = "HANDOFF")]
    id: RecordName,
}

impl Run for Withdraw {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        handoff_outcomes::changed(out, answer::withdraw(cx, &self.id)?, "Withdrew");
        Ok(())
    }
}

#[derive(Args)]
pub struct Complete {
    /// A handoff, or a task that has exactly one open handoff
    #[arg(value_name = "HANDOFF")]
    id: RecordName,
    /// Who gets the answer, and the task if it had moved [default: the sender]
    #[arg(long, value_name = "NAME")]
    to: Option<Name>,
    /// The same as --as
    #[arg(long, value_name = "NAME")]
    from: Option<Name>,
    #[command(flatten)]
    message: Message,
    /// Send this worktree's uncommitted and unpushed work back with it
    #[arg(long)]
    wip: bool,
}

impl Run for Complete {
    fn sender(&self) -> Option<Name> {
        self.from.clone()
    }

    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = CompleteHandoff {
            handoff: self.id,
            to: self.to,
            input: self.message.read()?,
            wip: self.wip,
        };
        handoff_outcomes::answered(out, answer::complete(cx, &request)?, "Completed");
        Ok(())
    }
}
