//! Why the rules said no. A local write shows a refusal as an error; a merge stores it as a conflict.

use super::limits::Limit;
use super::text::{clip, listed};
use super::*;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("'{value}' is not a valid {what}: {advice}")]
    Malformed { what: &'static str, value: String, advice: &'static str },
    #[error("{} is limited to {}", .0.what, .0.stated)]
    OverLimit(Limit),
    #[error("{0} is not in the ledger")]
    Gone(String),
    #[error("the ledger's {path} cannot be read: {cause}")]
    Unreadable { path: String, cause: String },

    #[error("{task} is owned by {by}")]
    Owned { task: TaskId, by: Name },
    #[error("{task} is no longer yours: {by} has taken it over")]
    TakenOver { task: TaskId, by: Name },
    #[error("{task} no longer belongs to {actor}")]
    NotOwner { task: TaskId, actor: Name },
    #[error("{} is reserved by {} for {}", .0.path, .0.by, .0.task)]
    Reserved(Reservation),
    #[error("{0} has changed since the expected version")]
    Stale(String),
    #[error("the {field} of {task} was edited by someone else in the meantime")]
    Overwrites { task: TaskId, field: Prose },
    #[error("{item} is addressed to {to}")]
    NotAddressee { item: String, to: String },
    #[error("{handoff} was sent by {from}")]
    NotSender { handoff: HandoffId, from: Name },

    #[error("the alias {alias} already names {task}")]
    AliasTaken { alias: Alias, task: TaskId },
    #[error("the name {name} was taken in another clone, so this agent is now {now}")]
    NameTaken { name: Name, now: Name },
    #[error("the key was already used for another write")]
    KeyTaken,
    #[error("{task} has unchecked steps: {}", listed(.positions))]
    Unchecked { task: TaskId, positions: Vec<usize> },
    #[error("{task} is {state}")]
    Closed { task: TaskId, state: TaskState },
    #[error("{task} cannot be {state}: {why}")]
    BadState { task: TaskId, state: TaskState, why: &'static str },
    #[error("that would make a cycle: {}", .0.iter().map(TaskId::to_string).collect::<Vec<_>>().join(" -> "))]
    Cycle(Vec<TaskId>),
    #[error("{handoff} is already {state}")]
    Answered { handoff: HandoffId, state: HandoffState },
    #[error("the challenge {0}")]
    Challenge(&'static str),
    #[error("{0} has already been applied")]
    AlreadyApplied(EventId),
    #[error("{what} is not valid:{}", indented(.faults))]
    Invalid { what: String, faults: Vec<String> },
    #[error("the {template} handoff is not valid:{}", indented(.faults))]
    Incomplete { template: Slug, faults: Vec<String> },
    #[error("the text holds what looks like {0}, and the ledger's history can never forget it")]
    Secret(&'static str),

    #[error("{task} is at step {step} of a workflow, and only the workflow moves it")]
    InFlow { task: TaskId, step: Slug },
    #[error("{0} is not in a running workflow")]
    NoFlow(TaskId),
    #[error("step {step} of {task} {expected}")]
    WrongMove { task: TaskId, step: Slug, expected: String },
    #[error("sprint {name} {why}")]
    Sprint { name: Name, why: String },
}

impl Refusal {
    pub fn malformed(what: &'static str, value: &str, advice: &'static str) -> Self {
        Self::Malformed { what, value: clip(value, 60).into_owned(), advice }
    }

    pub fn invalid(what: impl Into<String>, fault: impl ToString) -> Self {
        Self::Invalid { what: what.into(), faults: vec![fault.to_string()] }
    }

    /// Refuses `what` with all of its faults at once, if it has any.
    pub fn unless_sound(what: impl Into<String>, faults: Vec<String>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::Invalid { what: what.into(), faults }) }
    }
}

fn indented(faults: &[String]) -> String {
    faults.iter().flat_map(|fault| ["\n  ", fault]).collect()
}
