//! `send`, `validate`, `accept`, `reject`, `withdraw` and `complete`.

use std::path::PathBuf;

use clap::Args;

use super::{Run, flags, ownership};

use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::text::count;
use crate::model::{Actor, Name, Slug, Text, Title, Urgency, limits};
use crate::ops::handoffs::{self, Addressee, Input};
use crate::ops::{Context, drift, launch};

#[derive(Args)]
pub struct Message {
    /// Take the message from a file, or from stdin for -
    #[arg(long)]
    file: Option<PathBuf>,
    /// The message itself
    #[arg(long, value_name = "MARKDOWN", conflicts_with = "file", allow_hyphen_values = true)]
    message: Option<Text>,
    /// Set one field, such as task-summary
    #[arg(long = "field", value_name = "NAME=TEXT", value_parser = flags::pair::<Title, Text>)]
    fields: Vec<(Title, Text)>,
    /// [default: the one that the fields fit]
    #[arg(long, value_name = "NAME")]
    template: Option<Slug>,
    /// Refuse the message if it draws a warning
    #[arg(long)]
    strict: bool,
}

impl Message {
    pub fn read(self) -> Result<Input> {
        let text = self
            .file
            .map(|file| input::file(&file, limits::TEXT))
            .transpose()?
            .or(self.message.map(|it| it.to_string()));
        let fields = self.fields.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
        Ok(Input { text, fields, template: self.template, strict: self.strict })
    }
}

#[derive(Args)]
pub struct Send {
    /// The task that it is about. With none, accepting makes one
    task: Option<String>,
    /// The receiver
    #[arg(long, value_name = "NAME", required_unless_present = "to_worktree")]
    to: Option<Name>,
    /// The agent who works there, or else the next one who does
    #[arg(long, value_name = "PATH", conflicts_with = "to")]
    to_worktree: Option<PathBuf>,
    /// The same as --as
    #[arg(long, value_name = "NAME")]
    from: Option<Name>,
    #[command(flatten)]
    message: Message,
    /// blocking or non-blocking
    #[arg(long)]
    urgency: Option<Urgency>,
    /// Send this worktree's uncommitted and unpushed work along
    #[arg(long)]
    wip: bool,
    /// If nobody works in that worktree, launch an agent with handoff.start
    #[arg(long, conflicts_with = "to")]
    start: bool,
}

impl Run for Send {
    fn sender(&self) -> Option<Name> {
        self.from.clone()
    }

    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if self.start {
            launch::start_command(cx)?;
        }
        let to = self
            .to
            .map_or_else(|| Addressee::Worktree(self.to_worktree.unwrap_or_default()), Addressee::Agent);
        let send = handoffs::Send {
            task: self.task,
            to,
            input: self.message.read()?,
            urgency: self.urgency,
            wip: self.wip,
        };
        let written = handoffs::send(cx, &send)?;
        let handoff = view::handoff::changed(out, &written, "Sent")?;
        // Queued means that it is where the receiver will look.
        let is_there = handoffs::has_arrived(cx, &written);
        out.set("result", if is_there { "queued" } else { "unknown" });
        let vacant = handoff.worktree.as_ref().filter(|_| handoff.to.is_none());
        let started = vacant.filter(|_| self.start && written.is_stored() && !written.repeated);
        if let Some(place) = &started {
            launch::start(cx, &handoff, place)?;
        }
        out.set("started", started.is_some());
        let is_stranger =
            |to: &Actor| written.ledger.find(&to.id).is_ok_and(|it| it.is_some_and(|it| it.seen.is_none()));
        let fate = match &handoff.to {
            _ if started.is_some() => "It is queued, and an agent has been started there.",
            _ if !is_there => {
                "Whether it has reached the receiver is unknown. Do not send it again: a sync will carry it."
            }
            None => "It is queued for the next agent in that worktree.",
            Some(to) if is_stranger(to) => "It is queued, though nobody has worked here under that name yet.",
            Some(_) => "It is queued in the receiver's inbox.",
        };
        out.screen.line([Tone::Faint.of(fate)]);
        Ok(())
    }
}

#[derive(Args)]
pub struct Validate {
    /// The message, or - for stdin
    file: PathBuf,
    /// [default: the one that the fields fit]
    #[arg(long, value_name = "NAME")]
    template: Option<Slug>,
    /// Refuse the message if it draws a warning
    #[arg(long)]
    strict: bool,
}

impl Run for Validate {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let text = Some(input::file(&self.file, limits::TEXT)?);
        let input = Input { text, fields: Vec::new(), template: self.template, strict: self.strict };
        let (template, draft) = handoffs::validate(cx, &view.ledger, &input)?;
        out.version(view.version);
        out.set("template", &template.name);
        out.set("fields", view::handoff::fields_json(&draft.fields));
        out.screen.say(format!(
            "A complete {} handoff, with {}.",
            template.name,
            count(draft.fields.len(), "field")
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Accept {
    /// A handoff, or a task that has one open
    id: String,
    /// Restore the sender's branch and work in progress in this worktree
    #[arg(long)]
    checkout: bool,
}

impl Run for Accept {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = handoffs::accept(cx, &self.id, self.checkout)?;
        let handoff = view::handoff::changed(out, &written, "Accepted")?;
        let task = handoff.task.map(|id| written.ledger.find(&id)).transpose()?.flatten();
        out.set("task", task.as_ref().map(|task| view::task::json(&written.ledger, task)));
        if let Some(task) = task.as_ref().filter(|task| task.holder() == Some(&written.actor)) {
            out.screen.line([Tone::Id.of(task.id), Tone::Plain.of("is yours.")]);
        }
        let drift = drift::drift(cx, &written.ledger, &handoff)?;
        view::handoff::set_with_drift(out, &handoff, &drift);
        if self.checkout && written.is_stored() {
            ownership::check_out(cx, out, task.as_ref(), Some(&handoff))?;
        }
        view::handoff::drift(&mut out.screen, &drift);
        Ok(())
    }
}

#[derive(Args)]
pub struct Reject {
    /// A handoff, or a task that has one open
    id: String,
}

impl Run for Reject {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = handoffs::reject(cx, &self.id, flags::reason(cx, "reject")?)?;
        view::handoff::changed(out, &written, "Rejected").map(drop)
    }
}

#[derive(Args)]
pub struct Withdraw {
    /// A handoff, or a task that has one open
    id: String,
}

impl Run for Withdraw {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = handoffs::withdraw(cx, &self.id)?;
        view::handoff::changed(out, &written, "Withdrew").map(drop)
    }
}

#[derive(Args)]
pub struct Complete {
    /// A handoff, or a task that has one open
    id: String,
    /// Who gets the answer, and the task if it had moved [default: the sender]
    #[arg(long, value_name = "NAME")]
    to: Option<Name>,
    /// The same as --as
    #[arg(long, value_name = "NAME")]
    from: Option<Name>,
    #[command(flatten)]
    message: Message,
}

impl Run for Complete {
    fn sender(&self) -> Option<Name> {
        self.from.clone()
    }

    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = handoffs::complete(cx, &self.id, self.to.as_ref(), &self.message.read()?)?;
        view::handoff::changed(out, &written, "Completed").map(drop)
    }
}
