//! The writes that the board can make. They go through the same operations as the commands.

use super::rows::Target;
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::{MessageId, Name, TaskId, Text};
use crate::ops::tasks::StepChange;
use crate::ops::{Context, Options, channel, gate, ownership, tasks};

/// A write that the user has asked for.
#[derive(Clone)]
pub enum Deed {
    Move { what: Target, seen: Option<ObjectId>, to: Name },
    Tick { task: TaskId, position: usize, done: bool },
    Rule { task: TaskId, denial: Option<String> },
    Nudge(Name),
    Reply { to: Name, message: Option<MessageId>, text: String },
}

impl Deed {
    /// The user outranks an owner, but only over a task as they saw it, in the version that is `shown`.
    pub fn options(&self, shown: Option<ObjectId>) -> Options {
        let (seen, reason) = match self {
            Self::Move { seen, .. } => (*seen, Some("moved on the board")),
            Self::Tick { .. } => (shown, Some("ticked on the board")),
            Self::Rule { .. } => (shown, None),
            Self::Nudge(_) | Self::Reply { .. } => (None, None),
        };
        Options {
            expect: seen.map(|version| version.to_string()),
            force: reason.is_some(),
            reason: reason.map(Text::clipped),
            ..Options::default()
        }
    }

    /// Makes the write, and returns what to say of it.
    pub fn carry_out(&self, cx: &Context) -> Result<Option<String>> {
        match self {
            Self::Move { what: Target::Step { task, step, .. }, to, .. } => {
                let made = ownership::assign_step(cx, *task, *step, to)?.value;
                Ok(Some(format!("The step is now {to}'s task {made}.")))
            }
            Self::Move { what: Target::Task(task), to, .. } => {
                ownership::assign(cx, &task.to_string(), to)?;
                Ok(Some(format!("{task} is now {to}'s.")))
            }
            Self::Move { .. } => Ok(None),
            Self::Tick { task, position, done } => {
                let change = if *done { StepChange::Uncheck } else { StepChange::Check };
                tasks::change_steps(cx, &task.to_string(), &change(vec![*position]))?;
                Ok(None)
            }
            Self::Rule { task, denial } => {
                gate::rule(cx, &task.to_string(), denial.as_deref().map(Text::clipped).as_ref(), None)?;
                Ok(Some(format!("{} {task}.", if denial.is_some() { "Denied" } else { "Approved" })))
            }
            Self::Nudge(name) => {
                channel::nudge(cx, name)?;
                Ok(Some(format!("Nudged {name}.")))
            }
            Self::Reply { to, message, text } => {
                let asked = message.map(|id| id.to_string());
                channel::tell(cx, Some(to), &Text::clipped(text), false, asked.as_deref())?;
                Ok(Some(format!("Told {to}.")))
            }
        }
    }
}
