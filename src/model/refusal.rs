//! Why the rules said no. A local write shows a refusal as an error, and a merge stores it as a
//! conflict. Each states a fact; what to do about it is for a front end to say.

use super::text::{FEW, few_of, listed};
use super::{
    Alias, DonePolicy, Doubt, EventId, HandoffId, HandoffState, InvalidInput, MessageId, Name,
    Prose, RecordId, Reservation, Slug, TaskId, TaskState,
};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Input(#[from] InvalidInput),
    #[error("{0} is not in the ledger")]
    Gone(RecordId),
    #[error("that step of {0} is not in the ledger")]
    StepGone(TaskId),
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
    Stale(RecordId),
    #[error("the {field} of {task} was edited by someone else in the meantime")]
    Overwrites { task: TaskId, field: Prose },
    #[error("{0} was changed by someone else in the meantime")]
    Redefined(RecordId),
    #[error("{item} is addressed to {to}")]
    NotAddressee { item: RecordId, to: String },
    #[error("{handoff} was sent by {from}")]
    NotSender { handoff: HandoffId, from: Name },

    #[error("the alias {alias} already names {task}")]
    AliasTaken { alias: Alias, task: TaskId },
    #[error("the name {name} was taken in another clone, so this agent is now {now}")]
    NameTaken { name: Name, now: Name },
    #[error("the key was already used for another write")]
    KeyTaken,
    #[error("{task} has unchecked steps: {}", few_of(.positions))]
    Unchecked { task: TaskId, positions: Vec<usize> },
    #[error("{task} has open children: {}", few_of(.children))]
    OpenChildren { task: TaskId, children: Vec<TaskId> },
    /// Without `doubts`, its author's proof was of other evidence, or there was none.
    #[error("the team's policy is that a task is done once it is {policy}, and {task} is not{}",
        if .doubts.is_empty() { " known to be".to_owned() } else { format!(":{}", indented(.doubts)) })]
    Unproven {
        task: TaskId,
        policy: DonePolicy,
        doubts: Vec<Doubt>,
    },
    #[error("the policy is `{0}`, and only the user loosens it")]
    LoosensPolicy(DonePolicy),
    #[error("{task} is {state}")]
    Closed { task: TaskId, state: TaskState },
    #[error("{task} cannot be {state}: {why}")]
    BadState {
        task: TaskId,
        state: TaskState,
        why: &'static str,
    },
    #[error("that would make a cycle: {}", arrows(.tasks))]
    Cycle { edge: Edge, tasks: Vec<TaskId> },
    #[error("{handoff} is already {state}")]
    Answered {
        handoff: HandoffId,
        state: HandoffState,
    },
    #[error("{handoff} is already withdrawn, since {by} has replaced it")]
    Replaced { handoff: HandoffId, by: HandoffId },
    #[error("{task} is blocked until {question} has a reply")]
    NeedsReply {
        question: MessageId,
        from: Name,
        task: TaskId,
    },
    #[error("the challenge {0}")]
    Challenge(ChallengeFault),
    #[error("{0} has already been applied")]
    AlreadyApplied(EventId),
    #[error("it follows from {0}, which was set aside")]
    CauseSetAside(EventId),
    #[error("{what} is not valid:{}", indented(.faults))]
    Invalid { what: String, faults: Vec<String> },
    #[error("the {template} handoff is not valid:{}", indented(.faults))]
    Incomplete {
        template: Slug,
        faults: Vec<String>,
        /// The fields that would complete it, with the values that each allows.
        to_give: Vec<(String, Vec<Slug>)>,
    },
    #[error("the text holds what looks like {0}, and the ledger keeps and shares all its history")]
    Secret(String),
    /// An invariant for which no refusal above stands.
    #[error("{0}")]
    Invariant(String),

    #[error("a run holds {0}, and gives it up by itself")]
    HeldByRun(TaskId),
    #[error("{task} is at step {step} of a workflow, and only the workflow moves it")]
    InFlow { task: TaskId, step: Slug },
    #[error("{0} is not in a running workflow")]
    NoFlow(TaskId),
    #[error("step {step} of {task} {fault}")]
    WrongMove {
        task: TaskId,
        step: Slug,
        fault: WrongMove,
    },
    #[error("{task} is the user's to approve, and {}", if *.relay {
        "an agent can only relay the user's own words"
    } else {
        "its workflow lets no agent relay that"
    })]
    NotTheUser { task: TaskId, relay: bool },
    #[error("the list of roles is not valid:{}", indented(.faults))]
    Roles {
        missing: Vec<Slug>,
        faults: Vec<String>,
    },
    #[error("the plan of {task} is not valid: it has no {}", .missing.join(" and no "))]
    NoPlan {
        task: TaskId,
        missing: Vec<&'static str>,
    },
    #[error("sprint {0} already exists")]
    SprintExists(Name),
    #[error("sprint {0} is closed")]
    SprintClosed(Name),
    #[error("sprint {name} still has open tasks: {}", few_of(.tasks))]
    SprintUnfinished { name: Name, tasks: Vec<TaskId> },
}

/// A way in which one task points at another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Needs,
    Parent,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ChallengeFault {
    #[error("does not exist")]
    Missing,
    #[error("has already been answered")]
    Answered,
    #[error("is more than 15 minutes old")]
    Expired,
}

/// Why a step of a workflow cannot be left like this.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WrongMove {
    #[error("belongs to the {role}, {holder}")]
    OtherRole { role: Slug, holder: Name },
    #[error("waits for the user's approval")]
    AwaitsUser,
    #[error("is not one that the user approves")]
    NotAGate,
    #[error("is yours, but you have yet to accept its handoff")]
    NotAccepted,
    #[error("is not where the flow stood when this was written")]
    Overtaken,
    #[error("needs an outcome, one of: {}", listed(.0))]
    NoOutcome(Vec<Slug>),
    #[error("ends in one of: {}; not in {given}", listed(.allowed))]
    UnknownOutcome { given: Slug, allowed: Vec<Slug> },
    #[error("has the outcome {outcome} but the Status {status}; give one")]
    TwoOutcomes { outcome: Slug, status: Slug },
    #[error("needs a sprint handoff for {0}")]
    NoHandoff(Name),
    #[error("needs an Effort section with Agent ID, Total Tokens and Duration")]
    NoEffort,
}

impl Refusal {
    pub fn invalid(what: impl Into<String>, fault: impl ToString) -> Self {
        Self::Invalid {
            what: what.into(),
            faults: vec![fault.to_string()],
        }
    }

    /// Says where a secret stands, for a write of many texts.
    pub fn at(self, place: &str) -> Self {
        match self {
            Self::Secret(kind) => Self::Secret(format!("{kind} ({place})")),
            other => other,
        }
    }

    /// Refuses `what` with all of its faults at once, if it has any.
    pub fn unless_sound(what: impl Into<String>, faults: Vec<String>) -> Result<(), Self> {
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Self::Invalid {
                what: what.into(),
                faults,
            })
        }
    }
}

pub(super) fn arrows(tasks: &[TaskId]) -> String {
    let mut names = Vec::from_iter(tasks.iter().take(FEW).map(TaskId::to_string));
    if tasks.len() > FEW {
        names.push(format!("{} more", tasks.len() - FEW));
    }
    names.join(" -> ")
}

fn indented(faults: &[impl std::fmt::Display]) -> String {
    faults.iter().map(|fault| format!("\n  {fault}")).collect()
}
