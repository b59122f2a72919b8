//! Workflows, the user's gate, sprints, and what work cost.

pub mod advance;
pub mod approvers;
mod chores;
pub mod definitions;
pub mod effort;
pub mod gate;
pub mod guidance;
mod mechanical;
pub mod metrics;
pub mod retrospective;
pub mod spent;
pub mod sprint;
pub mod start;
mod voiding;
