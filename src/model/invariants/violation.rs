//! The ways in which a ledger, or a change to one, can be wrong.

use super::paths::Clash;
use super::references::Dangling;
use crate::model::refusal::arrows;
use crate::model::{DonePolicy, Edge, Name, RecordId, Refusal, TaskId};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Violation {
    #[error(
        "{} holds {} for {}, and {} holds {} for {}",
        .0.other.holder.name, .0.other.path.path, .0.other.task,
        .0.new.holder.name, .0.new.path.path, .0.new.task
    )]
    SharedPath(Box<Clash>),
    #[error("{} refers to {}, which is not in the ledger", .0.from, .0.to)]
    Dangling(Dangling),
    #[error("these tasks form a cycle: {}", arrows(.tasks))]
    Cycle { edge: Edge, tasks: Vec<TaskId> },
    #[error("the {0} do not agree with the records")]
    Disagrees(Index),
    #[error("what {0} says of its handoffs does not agree with them")]
    StaleHandoffs(TaskId),

    #[error("{0} would vanish without a purge")]
    Vanished(RecordId),
    #[error("some of the {0} would vanish")]
    Forgotten(Index),
    #[error("{0} would change owner with no event that accounts for it")]
    OwnerUnaccounted(TaskId),
    #[error("{task} would change behind the back of its owner, {owner}")]
    OwnerUntold { task: TaskId, owner: Name },
    #[error("{0} would pass the user's gate with no approval")]
    GatePassed(TaskId),
    #[error("{0} would get back an approval that the user has not renewed")]
    ApprovalRevived(TaskId),
    #[error("{0} would no longer need the user's approval")]
    GateLifted(TaskId),
    #[error("{0} would change, though tasks have started on it")]
    Redefined(RecordId),
    #[error("{task} would be completed without being {policy}, which the team's policy asks for")]
    Unproven { task: TaskId, policy: DonePolicy },
    #[error("the policy would be loosened with no event that accounts for it")]
    PolicyLoosened,
}

words! {
    /// A table that holds no records of its own.
    Index("index") {
        Totals = "totals",
        Aliases = "aliases",
        Names = "names",
        Inboxes = "inboxes",
        Notes = "notes on commits",
        Sessions = "sessions",
        Keys = "keys of writes",
        Taken = "marks of queued events",
    }
}

impl Violation {
    /// Whether ordinary commands of release 0.1 can bring it about.
    pub fn is_within_reach_of_first_release(&self) -> bool {
        match self {
            Self::SharedPath(_)
            | Self::Dangling(_)
            | Self::Cycle { .. }
            | Self::StaleHandoffs(_)
            | Self::OwnerUntold { .. }
            | Self::ApprovalRevived(_)
            | Self::GateLifted(_) => true,
            Self::Disagrees(_)
            | Self::Vanished(_)
            | Self::Forgotten(_)
            | Self::OwnerUnaccounted(_)
            | Self::GatePassed(_)
            | Self::Unproven { .. }
            | Self::PolicyLoosened
            | Self::Redefined(_) => false,
        }
    }
}

impl From<Violation> for Refusal {
    fn from(violation: Violation) -> Self {
        match violation {
            Violation::SharedPath(clash) => Self::Reserved(clash.other.reservation()),
            Violation::Dangling(dangling) => Self::Gone(dangling.to),
            Violation::Cycle { edge, tasks } => Self::Cycle { edge, tasks },
            Violation::Unproven { task, policy } => Self::Unproven {
                task,
                policy,
                doubts: Vec::new(),
            },
            other => Self::Invariant(other.to_string()),
        }
    }
}
