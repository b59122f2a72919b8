//! The view that the model has of a ledger: tables of records, loaded on demand by key.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::template::Template;
use super::workflow::Workflow;
use super::{
    Agent, AgentId, AliasKey, Backlog, Brief, Conflict, DefinitionKey, Effort, EffortId, EventId,
    Gate, GateKey, Handoff, HandoffId, InboxKey, InvalidInput, Message, MessageId, NameKey,
    NoteKey, Order, OrderKey, Policy, PolicyKey, Receipt, ReceiptKey, Refusal, SessionKey, Sprint,
    SprintKey, TakenKey, Task, TaskId, TemplateKey, Timestamp, Totals, TotalsKey, WorkflowKey,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Whatever holds the records has failed. That says nothing about the event at hand.
    #[error(transparent)]
    Storage(Box<dyn std::error::Error + Send + Sync>),
}

impl From<InvalidInput> for Error {
    fn from(invalid: InvalidInput) -> Self {
        Self::Refused(invalid.into())
    }
}

/// The lines of a commit's git note.
pub type CommitNote = BTreeSet<String>;

/// New records by key. `None` removes one.
type Changed<K> = BTreeMap<K, Option<<K as Key>::Record>>;

/// Something under which a ledger files one kind of record.
pub trait Key: Copy + Ord + 'static {
    type Record: Clone + PartialEq;

    fn table(records: &dyn Records) -> &dyn Table<Self>;
    fn changed(changes: &Changes) -> &Changed<Self>;
    fn changed_mut(changes: &mut Changes) -> &mut Changed<Self>;
}

pub trait Table<K: Key> {
    fn get(&self, key: &K) -> Result<Option<K::Record>>;

    /// Whether anything is filed under `key`, readable or not.
    fn contains(&self, key: &K) -> Result<bool>;

    fn keys(&self) -> Result<Vec<K>>;
}

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $key:ty => $record:ty,)+) => {
        /// A ledger that can be read.
        pub trait Records: $(Table<$key> +)+ {
            fn backlog(&self) -> Result<Rc<Backlog>>;
            fn completed(&self) -> Result<Vec<Brief>>;

            /// The task's children and the unfinished tasks that need it, and perhaps others.
            fn referrers(&self, id: TaskId) -> Result<BTreeSet<TaskId>>;
        }

        /// Records to file and to remove, table by table.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Changes {
            $($(#[$doc])* pub $name: Changed<$key>,)+
        }

        impl Changes {
            /// Adds `later`, which wins where both have a key.
            pub fn append(&mut self, later: Self) {
                $(self.$name.extend(later.$name);)+
            }
        }

        $(impl Key for $key {
            type Record = $record;

            fn table(records: &dyn Records) -> &dyn Table<Self> {
                records
            }

            fn changed(changes: &Changes) -> &Changed<Self> {
                &changes.$name
            }

            fn changed_mut(changes: &mut Changes) -> &mut Changed<Self> {
                &mut changes.$name
            }
        })+
    };
}

tables! {
    tasks: TaskId => Task,
    handoffs: HandoffId => Handoff,
    messages: MessageId => Message,
    agents: AgentId => Agent,
    efforts: EffortId => Effort,
    conflicts: EventId => Conflict,
    gates: GateKey => Gate,
    sprints: SprintKey => Sprint,
    templates: TemplateKey => Template,
    workflows: WorkflowKey => Workflow,
    definitions: DefinitionKey => Workflow,
    order: OrderKey => Order,
    policy: PolicyKey => Policy,
    sessions: SessionKey => AgentId,
    receipts: ReceiptKey => Receipt,
    taken: TakenKey => Timestamp,
    /// This table and those below it are derived from the others.
    totals: TotalsKey => Totals,
    aliases: AliasKey => TaskId,
    names: NameKey => AgentId,
    inboxes: InboxKey => (),
    notes: NoteKey => CommitNote,
}

/// A ledger that can be changed.
pub trait State: Records {
    /// Files all of the changes, or fails and files none.
    fn save(&mut self, changes: Changes) -> Result<()>;
}
