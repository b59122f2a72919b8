//! What a team requires of a task before it counts as completed.

use macro_rules_attribute::apply;

use super::{Actor, Timestamp, Unknown};

words! {
    /// From the loosest to the strictest. Each includes those before it.
    DonePolicy("policy") { Anything = "anything", Verified = "verified", Merged = "merged" }
}

#[apply(stored)]
pub struct Policy {
    pub done: DonePolicy,
    pub by: Actor,
    pub at: Timestamp,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl DonePolicy {
    pub fn of(policy: Option<&Policy>) -> Self {
        policy.map_or(Self::Anything, |policy| policy.done)
    }
}
