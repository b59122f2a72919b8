//! What can be done to a ledger, and what follows from the kind of deed alone.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::template::Template;
use super::workflow::{Advance, Flow, Workflow};
use super::*;

#[apply(stored)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Action {
    Join {
        session: Option<Digest>,
        place: Option<Place>,
    },
    Report {
        availability: Availability,
        note: Option<Text>,
    },

    Add {
        task: TaskId,
        title: Title,
        head: Option<CommitId>,
        with: Box<Edit>,
    },
    Edit {
        task: TaskId,
        set: Box<Edit>,
        replaces: BTreeMap<Prose, Sum>,
    },
    Note {
        task: TaskId,
        text: Text,
    },
    Check {
        task: TaskId,
        steps: Vec<StepId>,
    },
    Uncheck {
        task: TaskId,
        steps: Vec<StepId>,
    },
    DropSteps {
        task: TaskId,
        steps: Vec<StepId>,
    },
    MoveStep {
        task: TaskId,
        step: StepId,
        before: Option<StepId>,
    },
    Done {
        task: TaskId,
        superseded: Option<Text>,
    },
    Defer {
        task: TaskId,
        reason: Option<Text>,
    },
    Reopen {
        task: TaskId,
    },
    SetState {
        task: TaskId,
        state: TaskState,
    },

    Claim {
        task: TaskId,
        lease: Option<Span>,
    },
    Release {
        task: TaskId,
    },
    Assign {
        task: TaskId,
        to: Actor,
    },
    Renew {
        task: TaskId,
        lease: Span,
    },
    Order {
        order: Order,
    },

    Link {
        task: TaskId,
        link: Link,
        replaces: Vec<CommitId>,
    },
    LinkUrl {
        task: TaskId,
        url: Line,
    },
    Verify {
        task: TaskId,
        run: Verification,
    },
    Audit {
        task: TaskId,
        finding: Finding,
    },
    Snapshot {
        task: TaskId,
        snapshot: Snapshot,
    },

    Send {
        handoff: Box<Handoff>,
    },
    Accept {
        handoff: HandoffId,
        task: Option<TaskId>,
        place: Option<Place>,
    },
    Reject {
        handoff: HandoffId,
        task: Option<TaskId>,
        place: Option<Place>,
        reason: Text,
    },
    Withdraw {
        handoff: HandoffId,
        task: Option<TaskId>,
    },
    Complete {
        handoff: HandoffId,
        task: Option<TaskId>,
        place: Option<Place>,
        to: Option<Actor>,
        answer: Vec<Field>,
    },
    AckHandoff {
        handoff: HandoffId,
    },

    Tell {
        message: Box<Message>,
    },
    Ack {
        message: MessageId,
    },
    Attest {
        message: MessageId,
    },

    AddTemplate {
        template: Box<Template>,
    },
    AddWorkflow {
        workflow: Box<Workflow>,
    },
    OpenSprint {
        sprint: Box<Sprint>,
    },
    CloseSprint {
        sprint: Name,
        retrospective: Text,
    },
    StartFlow {
        task: TaskId,
        flow: Box<Flow>,
        workflow: Box<Workflow>,
    },
    Advance {
        task: TaskId,
        by: Box<Advance>,
    },
    Approve {
        task: TaskId,
        commit: Option<CommitId>,
        quote: Option<Text>,
    },
    Deny {
        task: TaskId,
        reason: Text,
        quote: Option<Text>,
    },
    RecordEffort {
        effort: Box<Effort>,
    },
    LabelEffort {
        effort: EffortId,
        label: EffortLabel,
    },

    /// Adds a record unless the ledger has it.
    Import {
        content: Record,
    },
    /// Puts a record back, over whatever is there.
    Restore {
        content: Record,
    },
    /// Names what it clears, so that a replay spares the work that its author never saw.
    Purge {
        records: Box<Purged>,
    },
    DropConflict {
        conflict: EventId,
    },
}

#[apply(stored)]
#[derive(Default)]
pub struct Purged {
    /// Each task with the revision that was seen.
    pub tasks: BTreeMap<TaskId, EventId>,
    pub handoffs: Vec<HandoffId>,
    pub messages: Vec<MessageId>,
    pub efforts: Vec<EffortId>,
    pub sprints: Vec<Name>,
}

impl Action {
    /// An edit that has yet to be [made against](Event::made_against) the task.
    pub fn edit(task: TaskId, set: Edit) -> Self {
        Self::Edit { task, set: Box::new(set), replaces: BTreeMap::new() }
    }

    pub fn link(task: TaskId, link: Link) -> Self {
        Self::Link { task, link, replaces: Vec::new() }
    }

    /// The action that puts a task in `state`.
    pub fn to_state(task: TaskId, state: TaskState) -> Self {
        match state {
            TaskState::Completed => Self::Done { task, superseded: None },
            TaskState::Deferred => Self::Defer { task, reason: None },
            state => Self::SetState { task, state },
        }
    }

    pub fn task(&self) -> Option<TaskId> {
        use Action::*;
        match self {
            Add { task, .. }
            | Edit { task, .. }
            | Note { task, .. }
            | Check { task, .. }
            | Uncheck { task, .. }
            | DropSteps { task, .. }
            | MoveStep { task, .. }
            | Done { task, .. }
            | Defer { task, .. }
            | Reopen { task }
            | SetState { task, .. }
            | Claim { task, .. }
            | Release { task }
            | Assign { task, .. }
            | Renew { task, .. }
            | Link { task, .. }
            | LinkUrl { task, .. }
            | Verify { task, .. }
            | Audit { task, .. }
            | Snapshot { task, .. }
            | StartFlow { task, .. }
            | Advance { task, .. }
            | Approve { task, .. }
            | Deny { task, .. } => Some(*task),
            Accept { task, .. } | Reject { task, .. } | Withdraw { task, .. } | Complete { task, .. } => {
                *task
            }
            Send { handoff } => handoff.task,
            RecordEffort { effort } => effort.label.task,
            Import { content: Record::Task(task) } | Restore { content: Record::Task(task) } => Some(task.id),
            _ => None,
        }
    }

    pub fn handoff(&self) -> Option<HandoffId> {
        use Action::*;
        match self {
            Accept { handoff, .. }
            | Reject { handoff, .. }
            | Withdraw { handoff, .. }
            | Complete { handoff, .. }
            | AckHandoff { handoff } => Some(*handoff),
            Send { handoff } | Restore { content: Record::Handoff(handoff) } => Some(handoff.id),
            Advance { by, .. } => by.handoff.as_ref().map(|handoff| handoff.id),
            _ => None,
        }
    }

    /// Whether it is refused on a task that someone else holds.
    pub fn needs_ownership(&self) -> bool {
        use Action::*;
        match self {
            Edit { .. } | Check { .. } | Uncheck { .. } | DropSteps { .. } | MoveStep { .. } => true,
            Done { .. } | Defer { .. } | SetState { .. } | StartFlow { .. } | Restore { .. } => true,
            Claim { .. } | Release { .. } | Assign { .. } | Renew { .. } => true,
            Send { handoff } => handoff.moves || handoff.urgency == Urgency::Blocking,
            _ => false,
        }
    }

    /// Whether it can leave its task with another owner, or with none.
    pub fn may_move_task(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Claim { .. }
                | Release { .. }
                | Assign { .. }
                | Done { .. }
                | Reopen { .. }
                | Accept { .. }
                | Reject { .. }
                | Complete { .. }
                | Import { .. }
                | Restore { .. }
                | StartFlow { .. }
                | Advance { .. }
                | Approve { .. }
                | Deny { .. }
        )
    }

    /// Whether an outbox, which anything in the work tree can write, may carry it.
    pub fn may_be_queued(&self) -> bool {
        match self {
            Self::Approve { .. } | Self::Deny { .. } | Self::Purge { .. } | Self::Restore { .. } => false,
            Self::Import { content: Record::Task(task) } => task.flow.is_none(),
            _ => true,
        }
    }
}
