//! What an operation returns: a plain value, with how the ledger stood.

use crate::git::ObjectId;
use crate::model::Actor;

/// The outcome of a read.
pub struct Answer<T> {
    pub value: T,
    pub version: Option<ObjectId>,
}

/// The outcome of a write.
pub struct Written<T> {
    pub value: T,
    pub version: Option<ObjectId>,
    pub actor: Actor,
    pub delivery: Delivery,
    /// The write's key had been used, so this is the first result again.
    pub repeated: bool,
}

/// How far a write has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    /// The authority has it and applied it.
    Confirmed,
    /// It is in this clone's ledger.
    Kept,
    /// It is in this clone's ledger, and the caller asked for more than that.
    Unconfirmed,
    /// It waits in the outbox.
    Queued,
    DryRun,
}
