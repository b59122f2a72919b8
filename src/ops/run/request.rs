//! What a caller asks of a run.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::briefing::Briefing;
use crate::harness::Homes;
use crate::model::{Branch, Name, Span, Tokens};
use crate::ops::tasks::filter::Filter;

pub struct RunTasks {
    pub into: Branch,
    pub filter: Filter,
    /// How many tasks are worked on at once.
    pub slots: usize,
    /// In the order in which they are tried. With none, all that the user has set up.
    pub runners: Vec<Name>,
    pub attempts: usize,
    pub push: bool,
    /// Merge tasks that have no verify command.
    pub allows_unverified: bool,
    /// Trust the verify commands that were written elsewhere.
    pub trust: bool,
    /// How long one runner or one verify command may take.
    pub timeout: Span,
    pub most_time: Option<Span>,
    pub most_tokens: Option<Tokens>,
    /// Set once the user wants it to stop.
    pub interrupted: Arc<AtomicBool>,
    pub homes: Homes,
    /// Words what a runner is told.
    pub prompt: fn(&Briefing<'_>) -> String,
}
