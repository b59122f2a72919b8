//! Events, and the records that they carry. They share a file because each can hold the other: a
//! conflict is a record that keeps an event.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::template::Template;
use super::workflow::Workflow;
use super::{
    Actor, Advance, Agent, Availability, CommitId, Digest, DonePolicy, Edit, Effort, EffortId,
    EffortLabel, EventId, Field, Finding, Flow, Gate, Handoff, HandoffId, Line, Link, Message,
    MessageId, Name, Order, Place, Policy, Proof, Prose, RunMark, Site, Snapshot, Span, Sprint,
    StepId, Sum, Task, TaskId, TaskState, Text, Timestamp, Title, Unknown, Verification,
    WithUnknown,
};

/// An action with who took it, when, and what they saw. It applies whole or not at all.
#[apply(stored)]
#[serde(remote = "Self")]
pub struct Event {
    /// Random, so that two racers never produce the same commit and are both told that they won.
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub harness: Option<Name>,
    #[serde(flatten)]
    pub action: Action,
    /// It came from an agent's session, whether or not the harness is known.
    pub in_session: bool,
    /// Its author's file system ignores letter case, so paths are compared without it.
    pub ignore_case: bool,
    /// The clone that it was made in, if it can give its author a task.
    pub clone: Option<Sum>,
    /// Where its author was, if they own its task or may come to.
    pub site: Option<Site>,
    /// Any free task would have done, so it is refused if even its author's name has taken this.
    pub if_free: bool,
    /// Its author owned the task, so it applies only while they do.
    pub as_owner: bool,
    /// The claim that it sets aside. It is refused if another has replaced that one.
    pub overrides: Option<Override>,
    /// The reason given for overriding ownership.
    pub forced: Option<Text>,
    /// The revisions that its task and its handoff must still have.
    pub expects_task: Option<EventId>,
    pub expects_handoff: Option<EventId>,
    /// The event that it is a consequence of. It is refused if that one was set aside.
    pub follows: Option<EventId>,
    /// What it shares with the other events of a change to several tasks, which are set aside
    /// together or not at all.
    pub batch: Option<Sum>,
    /// The snapshots that its task had, if it could hide or delete them. An event of release 0.1.0
    /// does not say, and counts as having seen them all.
    pub seen_snapshots: Option<Vec<CommitId>>,
    /// What git showed of the task that it completes.
    pub proof: Option<Proof>,
    pub run_mark: Option<RunMark>,
    pub receipt: Option<Receipt>,
    /// The conflicts that it tries again, the original first.
    pub retries: Vec<EventId>,
    /// It came through an outbox.
    pub queued: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Event {
    pub fn new(id: EventId, at: Timestamp, actor: Actor, action: Action) -> Self {
        Self {
            id,
            at,
            actor,
            harness: None,
            action,
            in_session: false,
            ignore_case: false,
            clone: None,
            site: None,
            if_free: false,
            as_owner: false,
            overrides: None,
            forced: None,
            expects_task: None,
            expects_handoff: None,
            follows: None,
            batch: None,
            seen_snapshots: None,
            proof: None,
            run_mark: None,
            receipt: None,
            retries: Vec::new(),
            queued: false,
            unknown: Unknown::new(),
        }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut event = Self::deserialize(deserializer)?;
        // Serde lets a flattened enum read its fields without using them up.
        let action = serde_json::to_value(&event.action).map_err(serde::de::Error::custom)?;
        event.unknown.retain(|key, _| action.get(key).is_none());
        Ok(event)
    }
}

#[apply(stored)]
pub struct Override {
    pub claim: EventId,
    /// In a takeover, when the lease ran out. A renewal replaces it.
    pub expired: Option<Timestamp>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What is remembered of a write that had a key, so that a repeat gives the first result.
#[apply(stored)]
pub struct Receipt {
    pub key: Digest,
    pub request: Sum,
    pub result: serde_json::Value,
    /// The events of the write, so that a repeat can tell whether all of them applied.
    pub events: Vec<EventId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Receipt {
    /// What a redaction puts in the place of `request`, which it cannot make again.
    pub fn forgotten_request(&self) -> Sum {
        Sum::derived(&[&self.key.to_string()])
    }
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
        decision: bool,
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
        until: Option<Timestamp>,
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
        /// The definition of that name that its author saw.
        replaces: Option<Sum>,
    },
    AddWorkflow {
        workflow: Box<Workflow>,
        replaces: Option<Sum>,
    },
    SetPolicy {
        done: DonePolicy,
        /// The policy that its author saw.
        replaces: DonePolicy,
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
        /// The gate's statement, signed.
        signature: Option<String>,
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
        label: WithUnknown<EffortLabel>,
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
    /// Says where texts stood that a rewrite of history has erased. It changes nothing itself.
    Redact {
        records: Vec<String>,
        events: Vec<EventId>,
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
    #[serde(flatten)]
    pub unknown: Unknown,
}

words! {
    ConflictState("state") { Open = "open", Dropped = "dropped", Retried = "retried" }
}

/// An event that no longer applied when it was replayed, kept whole for its author.
///
/// It is filed under its event's id and never deleted, so that an event set aside stays aside.
#[apply(stored)]
pub struct Conflict {
    pub state: ConflictState,
    pub reason: String,
    /// The event applied, but without some part of it, such as an alias that was taken.
    pub label_only: bool,
    pub event: Event,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Conflict {
    /// Whether neither the event nor a retry of it has applied.
    pub fn is_unapplied(&self) -> bool {
        !self.label_only && self.state != ConflictState::Retried
    }
}

/// A record that can be exported, imported, purged and restored.
#[apply(stored)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    Task(Box<Task>),
    Handoff(Box<Handoff>),
    Message(Box<Message>),
    Agent(Box<Agent>),
    Effort(Box<Effort>),
    Sprint(Box<Sprint>),
    Template(Box<Template>),
    Workflow(Box<Workflow>),
    Definition(Box<Workflow>),
    Gate(Box<Gate>),
    Conflict(Box<Conflict>),
    Order(Box<Order>),
    Policy(Box<Policy>),
}
