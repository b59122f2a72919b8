//! A change that no longer applied when it was replayed, kept whole for its author.

use macro_rules_attribute::apply;

use super::{Event, Unknown};

words! {
    ConflictState("state") { Open = "open", Dropped = "dropped", Retried = "retried" }
}

/// Filed under its event's id and never deleted, so that an event set aside stays aside.
#[apply(stored)]
pub struct Conflict {
    pub state: ConflictState,
    pub reason: String,
    /// The event applied, but the alias, name or key that it asked for was taken.
    pub label_only: bool,
    pub event: Event,
    #[serde(flatten)]
    pub unknown: Unknown,
}
