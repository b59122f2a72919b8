//! What can happen to a ledger. Each event applies whole or not at all.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::template::Template;
use super::workflow::{Advance, Flow, Workflow};
use super::*;

#[apply(stored)]
pub struct Event {
    /// Random, so that two racers never produce the same commit and are both told that they won.
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub harness: Option<Name>,
    #[serde(flatten)]
    pub action: Action,
    /// Its author owned the task, so it applies only while they do.
    pub as_owner: bool,
    /// The claim that it sets aside. It is refused if another has replaced that one.
    pub overrides: Option<Override>,
    /// The reason given with `--force`.
    pub forced: Option<Text>,
    /// The revisions that `--expect` asked for.
    pub expects_task: Option<EventId>,
    pub expects_handoff: Option<EventId>,
    pub receipt: Option<Receipt>,
    /// The conflicts that it tries again, the original first.
    pub retries: Vec<EventId>,
    /// It came through an outbox.
    pub queued: bool,
}

#[apply(stored)]
pub struct Override {
    pub claim: EventId,
    /// In a takeover, when the lease ran out. A renewal replaces it.
    pub expired: Option<Timestamp>,
}

/// What `--key` remembers of a write.
#[apply(stored)]
pub struct Receipt {
    pub key: Digest,
    pub request: Sum,
    pub result: serde_json::Value,
}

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

impl Event {
    pub fn new(id: EventId, at: Timestamp, actor: Actor, action: Action) -> Self {
        let (harness, as_owner, overrides, forced, receipt, retries, queued) = Default::default();
        let (expects_task, expects_handoff) = (None, None);
        Self {
            id,
            at,
            actor,
            harness,
            action,
            as_owner,
            overrides,
            forced,
            expects_task,
            expects_handoff,
            receipt,
            retries,
            queued,
        }
    }

    /// Records what its author saw of `task`, which is what a replay holds the event to.
    pub fn made_against(&mut self, task: &Task) {
        if let Action::Edit { set, replaces, .. } = &mut self.action {
            *replaces = set.prose().map(|(field, _)| (field, Sum::derived(&[task.prose(field)]))).collect();
        }
        let Some(claim) = task.owner.as_ref().filter(|_| self.action.needs_ownership()) else { return };
        let expired = claim.lease.filter(|lease| lease.has_expired(self.at)).map(|lease| lease.expires);
        if claim.by == self.actor {
            self.as_owner = true;
        } else if self.forced.is_some() {
            self.overrides = Some(Override { claim: claim.id, expired: None });
        } else if expired.is_some() && matches!(self.action, Action::Claim { .. }) {
            self.overrides = Some(Override { claim: claim.id, expired });
        }
    }
}

impl Action {
    /// An edit that has yet to be [made against](Event::made_against) the task.
    pub fn edit(task: TaskId, set: Edit) -> Self {
        Self::Edit { task, set: Box::new(set), replaces: BTreeMap::new() }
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
        matches!(self, Claim { .. } | Release { .. } | Assign { .. } | Done { .. } | Reopen { .. })
            || matches!(
                self,
                Accept { .. } | Reject { .. } | Complete { .. } | Import { .. } | Restore { .. }
            )
            || matches!(self, StartFlow { .. } | Advance { .. } | Approve { .. } | Deny { .. })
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
