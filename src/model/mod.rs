//! What the ledger means: ids, records, events, the rules that connect them, and the invariants
//! that hold whatever the rules do.
//!
//! Nothing here reads a clock, a file or a repository. Whatever a rule needs from outside travels
//! in the event, so the same events on the same state give the same result in every clone.

#[macro_use]
mod macros;

mod action;
mod agent;
mod backlog;
mod brief;
pub mod calendar;
mod checked;
pub mod derived;
mod describe;
mod doubt;
mod draft;
mod edit;
mod effort;
mod erasure;
mod event;
mod evidence;
mod facts;
mod flow;
mod gate;
mod handoff;
mod holdings;
mod id;
mod imported;
mod invalid;
pub mod invariants;
mod keys;
mod kin;
pub mod limits;
pub mod masking;
mod memory;
mod message;
mod milestones;
mod order;
mod overlay;
mod password;
mod path;
mod policy;
mod record;
mod refusal;
pub mod roster;
pub mod rules;
mod run;
mod schedule;
mod scrubber;
pub mod search;
pub mod secret;
mod selection;
mod serial;
mod session;
mod site;
mod snapshot;
mod source_item;
mod sprint;
mod state;
mod status;
mod task;
pub mod template;
pub mod terms;
#[cfg(test)]
mod tests;
pub mod text;
mod time;
mod totals;
mod tree;
mod whereabouts;
pub mod workflow;

pub use self::agent::{Actor, Agent, Availability, AvailabilityReport, Place};
pub use self::backlog::{Backlog, Wait};
pub use self::brief::{Brief, Headline};
pub use self::checked::{Alias, Branch, Label, Line, Name, Slug, Text, Title};
pub use self::doubt::{Doubt, DoubtKind, Proof};
pub use self::draft::Draft;
pub use self::edit::Edit;
pub use self::effort::{Effort, EffortLabel, Tokens, Usage};
pub use self::erasure::{Erasure, FILTERED_MARK, Replacements};
pub use self::event::{Action, Conflict, ConflictState, Event, Override, Purged, Receipt, Record};
pub use self::evidence::{Finding, Link, Verdict, Verification};
pub use self::facts::{Fact, Facts, TitleFact};
pub use self::flow::{ActiveFlow, Advance, Approval, Flow, Move, Turn};
pub use self::gate::{Gate, Ruling};
pub use self::handoff::{Field, GitState, Handoff, HandoffState, Urgency, field};
pub use self::holdings::{Holding, Holdings};
pub use self::id::{
    AgentId, CommitId, Digest, EffortId, EventId, HandoffId, Id, MessageId, StepId, Sum, TaskId,
};
pub use self::imported::{FileCopy, Imported, Origin, Source};
pub use self::invalid::InvalidInput;
pub use self::keys::{
    AliasKey, DefinitionKey, GateKey, InboxItem, InboxKey, Mailbox, NameKey, NoteKey, OrderKey,
    PolicyKey, ReceiptKey, RecordId, SessionKey, SprintKey, TakenKey, TemplateKey, TotalsKey,
    WorkflowKey,
};
pub use self::kin::{Kin, Referrers};
pub(crate) use self::macros::words;
pub use self::memory::Memory;
pub use self::message::{Envelope, Message, MessageKind};
pub use self::milestones::Milestones;
pub use self::order::Order;
pub use self::overlay::in_one_save;
pub use self::path::{Case, PathKind, RepoPath, Reservation, ReservedPath, folders_above};
pub use self::policy::{DonePolicy, Policy};
pub use self::refusal::{ChallengeFault, Edge, Refusal, WrongMove};
pub use self::run::{RunHold, RunMark};
pub use self::schedule::{Schedule, Slot};
pub use self::scrubber::{MARK, Scrubber};
pub use self::selection::Selection;
pub use self::serial::{Unknown, WithUnknown};
pub use self::session::{Session, Twin};
pub use self::site::Site;
pub use self::snapshot::{LeftOut, Snapshot};
pub use self::source_item::SourceItem;
pub use self::sprint::Sprint;
pub use self::state::{Changes, CommitNote, Error, Key, Records, Result, State, Table};
pub use self::status::{Priority, Progress, Prose, TaskState};
pub use self::task::{Claim, HandoffRef, Lease, Note, Question, Step, Task};
pub use self::time::{Span, Timestamp};
pub use self::totals::Totals;
pub use self::tree::Tree;
pub use self::whereabouts::Whereabouts;
