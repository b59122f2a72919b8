//! What the ledger knows of `run`, which starts agents and merges their work.
//!
//! While `run` holds a task, only `run` completes it. The hold is part of the claim and lasts as
//! long as the claim's lease, so it lapses by itself when `run` is killed.

use macro_rules_attribute::apply;

use super::{Branch, CommitId, Span, Unknown};

/// What a claim keeps of the `run` that made it.
#[apply(stored)]
pub struct RunHold {
    /// The branch that the work goes to.
    pub into: Branch,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl RunHold {
    /// What [`Self::parse_lease`] takes. A shorter one would run out between two renewals.
    pub const LEASES: &str = "a time such as 15m, from 3s";

    pub fn parse_lease(text: &str) -> Option<Span> {
        text.parse().ok().filter(|lease| *lease >= Span(3))
    }
}

/// What marks an event as `run`'s own. A claim with a mark takes hold of its task, and any other
/// event with one lets go.
#[apply(stored)]
pub struct RunMark {
    pub into: Branch,
    /// The task is left for the user to look at.
    pub parks: bool,
    /// The commit that has merged the task's work.
    pub merge: Option<CommitId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl RunMark {
    pub fn new(into: Branch) -> Self {
        Self {
            into,
            parks: false,
            merge: None,
            unknown: Unknown::new(),
        }
    }
}
