//! What records are filed under. Users' text is in a key only as a digest, so a key can be a path.

use std::fmt;

use super::{
    AgentId, Alias, CommitId, Digest, EffortId, EventId, HandoffId, MessageId, Name, Slug, Sum,
    TaskId,
};

/// Defines a key that wraps one value.
macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident$(($inner:ty))?,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name$((pub $inner))?;
    )+};
}

keys! {
    AliasKey(Digest),
    NameKey(Digest),
    SessionKey(Digest),
    ReceiptKey(Digest),
    /// Marks an event that came through an outbox, the one way in which an event can arrive twice.
    TakenKey(EventId),
    SprintKey(Sum),
    TemplateKey(Sum),
    WorkflowKey(Sum),
    /// A workflow as it was when a task started on it.
    DefinitionKey(Sum),
    GateKey(TaskId),
    NoteKey(CommitId),
    TotalsKey,
    OrderKey,
    PolicyKey,
}

impl AliasKey {
    pub fn of(alias: &Alias) -> Self {
        Self(Digest::of(alias.to_lowercase()))
    }
}

impl NameKey {
    pub fn of(name: &Name) -> Self {
        Self(Digest::of(name.folded()))
    }
}

impl SprintKey {
    pub fn of(name: &Name) -> Self {
        Self(Sum::derived(&[&name.folded()]))
    }
}

impl TemplateKey {
    pub fn of(name: &Slug) -> Self {
        Self(Sum::derived(&[name]))
    }
}

impl WorkflowKey {
    pub fn of(name: &Slug) -> Self {
        Self(Sum::derived(&[name]))
    }
}

/// Says that something waits in a mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InboxKey {
    pub mailbox: Mailbox,
    pub item: InboxItem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mailbox {
    /// An agent's, or a worktree's.
    Of(AgentId),
    /// Messages to everyone are filed by day, so that readers can leave the old ones unread.
    Everyone(time::Date),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InboxItem {
    Handoff(HandoffId),
    Message(MessageId),
    Conflict(EventId),
}

/// Names a record of any kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RecordId {
    Task(TaskId),
    Handoff(HandoffId),
    Message(MessageId),
    Agent(AgentId),
    Effort(EffortId),
    Sprint(Name),
    Template(Slug),
    Workflow(Slug),
    Definition(Sum),
    Gate(TaskId),
    Conflict(EventId),
    Order,
    Policy,
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(id) => id.fmt(f),
            Self::Handoff(id) => id.fmt(f),
            Self::Message(id) => id.fmt(f),
            Self::Agent(id) => id.fmt(f),
            Self::Effort(id) => id.fmt(f),
            Self::Conflict(id) => id.fmt(f),
            Self::Sprint(name) => write!(f, "sprint {name}"),
            Self::Template(name) => write!(f, "template {name}"),
            Self::Workflow(name) => write!(f, "workflow {name}"),
            Self::Definition(sum) => write!(f, "the workflow definition {sum}"),
            Self::Gate(task) => write!(f, "the gate of {task}"),
            Self::Order => f.write_str("the order of tasks"),
            Self::Policy => f.write_str("the policy"),
        }
    }
}

macro_rules! record_ids {
    ($($id:ty => $variant:ident,)+) => {$(
        impl From<$id> for RecordId {
            fn from(id: $id) -> Self {
                Self::$variant(id)
            }
        }
    )+};
}

record_ids! {
    TaskId => Task,
    HandoffId => Handoff,
    MessageId => Message,
    AgentId => Agent,
    EffortId => Effort,
    EventId => Conflict,
}
