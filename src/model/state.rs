//! The narrow view that rules have of a ledger: records loaded on demand, by key.

use std::rc::Rc;

use macro_rules_attribute::apply;

use super::template::Template;
use super::workflow::Workflow;
use super::*;

/// Something under which a ledger files one kind of record.
pub trait Key {
    type Record: Clone;
}

/// The key of the record of which there is only one.
pub struct The<R>(std::marker::PhantomData<R>);
pub const TOTALS: The<Totals> = The(std::marker::PhantomData);
pub const ORDER: The<Order> = The(std::marker::PhantomData);

pub struct SessionKey(pub Digest);
pub struct ReceiptKey(pub Digest);
/// Marks an event that came through an outbox, the one way in which an event can arrive twice.
pub struct TakenKey(pub EventId);
pub struct SprintKey(pub Name);
pub struct TemplateKey(pub Slug);
pub struct WorkflowKey(pub Slug);
/// A workflow as it was when a task started on it.
pub struct DefinitionKey(pub Sum);

macro_rules! tables {
    ($($key:ty => $record:ty,)+) => {
        $(impl Key for $key { type Record = $record; })+

        /// A ledger that rules can read and change.
        pub trait State: $(Table<$key> +)+ {
            fn backlog(&self) -> Result<Rc<Backlog>, Self::Error>;

            /// Runs `change`, and undoes whatever it wrote if it fails.
            fn atomically<T>(
                &mut self,
                change: impl FnOnce(&mut Self) -> Result<T, Self::Error>,
            ) -> Result<T, Self::Error>;
        }
    };
}

tables! {
    TaskId => Task,
    HandoffId => Handoff,
    MessageId => Message,
    AgentId => Agent,
    EffortId => Effort,
    EventId => Conflict,
    Alias => TaskId,
    Name => AgentId,
    SessionKey => AgentId,
    ReceiptKey => Receipt,
    TakenKey => Timestamp,
    SprintKey => Sprint,
    TemplateKey => Template,
    WorkflowKey => Workflow,
    DefinitionKey => Workflow,
    The<Totals> => Totals,
    The<Order> => Order,
}

pub trait Fallible {
    /// A refusal, or a failure of whatever holds the records.
    type Error: From<Refusal>;
}

pub trait Table<K: Key>: Fallible {
    fn get(&self, key: &K) -> Result<Option<K::Record>, Self::Error>;

    /// Files `record` under `key`, or with `None` removes what is there.
    fn set(&mut self, key: &K, record: Option<&K::Record>) -> Result<(), Self::Error>;

    fn put(&mut self, key: &K, record: &K::Record) -> Result<(), Self::Error> {
        self.set(key, Some(record))
    }

    fn require(&self, key: &K) -> Result<K::Record, Self::Error>
    where
        K: std::fmt::Display,
    {
        Ok(self.get(key)?.ok_or_else(|| Refusal::Gone(key.to_string()))?)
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
    Conflict(Box<Conflict>),
    Order(Box<Order>),
}
