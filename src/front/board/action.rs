//! The writes that the board can make. They go through the same operations as the commands.

use super::rows::Target;
use crate::engine::{Context, Options, RecordName};
use crate::front::failure::Result;
use crate::git::ObjectId;
use crate::model::{MessageId, Name, TaskId, Text};
use crate::ops::agents::messages::{self, Receiver, Tell};
use crate::ops::tasks::edit::{self, ChangeSteps, StepChange};
use crate::ops::tasks::ownership::{self, AssignStep, AssignTasks};
use crate::ops::workflow::gate::{self, RuleAtGate};

/// How the board reads: it never writes unasked, and never waits for the network.
pub fn watching() -> Options {
    Options {
        passive: true,
        ..Options::default()
    }
}

/// A write that the user has asked for.
#[derive(Clone)]
pub enum BoardAction {
    Move {
        what: Target,
        seen: Option<ObjectId>,
        to: Name,
    },
    Tick {
        task: TaskId,
        position: usize,
        done: bool,
    },
    Rule {
        task: TaskId,
        denial: Option<String>,
    },
    Nudge(Name),
    Reply {
        to: Name,
        message: Option<MessageId>,
        text: String,
    },
}

impl BoardAction {
    /// The user outranks an owner, but only over a task as they saw it, in the version that is
    /// `shown`.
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
            ..watching()
        }
    }

    /// Makes the write, and returns what to say of it.
    pub fn carry_out(&self, cx: &Context) -> Result<Option<String>> {
        match self.clone() {
            Self::Move {
                what: Target::Step { task, step, .. },
                to,
                ..
            } => {
                let made = ownership::assign_step(
                    cx,
                    &AssignStep {
                        task,
                        step,
                        to: to.clone(),
                    },
                )?;
                Ok(Some(format!(
                    "The step is now {to}'s task {}.",
                    made.value.task.id
                )))
            }
            Self::Move {
                what: Target::Task(task),
                to,
                ..
            } => {
                ownership::assign(
                    cx,
                    &AssignTasks {
                        tasks: RecordName::from(task).into(),
                        to: to.clone(),
                    },
                )?;
                Ok(Some(format!("{task} is now {to}'s.")))
            }
            Self::Move { .. } => Ok(None),
            Self::Tick {
                task,
                position,
                done,
            } => {
                let change = if done {
                    StepChange::Uncheck
                } else {
                    StepChange::Check
                };
                edit::change_steps(
                    cx,
                    &ChangeSteps {
                        task: task.into(),
                        change: change(vec![position]),
                    },
                )?;
                Ok(None)
            }
            Self::Rule { task, denial } => {
                let verb = if denial.is_some() {
                    "Denied"
                } else {
                    "Approved"
                };
                let denial = denial.as_deref().map(Text::clipped);
                gate::rule(
                    cx,
                    &RuleAtGate {
                        task: task.into(),
                        denial,
                        quote: None,
                        sign: false,
                    },
                )?;
                Ok(Some(format!("{verb} {task}.")))
            }
            Self::Nudge(name) => {
                messages::nudge(cx, &name)?;
                Ok(Some(format!("Nudged {name}.")))
            }
            Self::Reply { to, message, text } => {
                let text = Text::clipped(&text);
                let reply_to = message.map(RecordName::from);
                messages::tell(
                    cx,
                    &Tell {
                        to: Receiver::Named(to.clone()),
                        text,
                        question: false,
                        blocks: None,
                        reply_to,
                    },
                )?;
                Ok(Some(format!("Told {to}.")))
            }
        }
    }
}
