//! What a runner is told.

use super::outcome::Setback;
use crate::model::{Branch, Handoff, Name, Task};
use crate::ops::tasks::details::Plan;
use crate::ops::workflow::guidance::Guidance;

pub struct Briefing<'a> {
    /// As it read when the run began, with what its own runners have checked and noted since.
    pub task: Task,
    pub agent: &'a Name,
    pub into: Branch,
    pub may_push: bool,
    /// The last handoff that someone wrote, and the rescue that came after it.
    pub handoffs: Vec<Handoff>,
    /// Its step and its approved plan, if it is in a workflow.
    pub step: Option<Guidance>,
    pub plan: Option<Plan>,
    /// Whether its verify commands passed when they were last run.
    pub has_passed: Option<bool>,
    /// Why the last attempt was not taken.
    pub setback: Option<&'a Setback>,
    /// The files that are uncommitted in the worktree.
    pub uncommitted: Vec<String>,
    pub has_unfinished_merge: bool,
}
