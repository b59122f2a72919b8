//! Taking a plan to verified, merged work, with runners that nobody watches.
//!
//! `plan` chooses the tasks. `scheduler` gives each that is ready to a thread, as a `job`: `plain`
//! for most tasks, `flow` for one in a workflow. Both have `shift` start runners, and `landing`
//! merges what `commit` has found in the worktree. `leaving` ends each job, and `recovery` those of
//! a run that was killed.
//!
//! A run can be killed at any moment. So it keeps nothing in memory that the next one needs: the
//! ledger says what is held, the branch says what is merged, and the worktrees have the rest.

mod brake;
pub mod briefing;
mod claiming;
mod commit;
mod flow;
mod gathering;
mod implementing;
mod into_branch;
mod job;
mod landing;
mod leaving;
mod links;
mod locks;
mod log;
mod needs;
mod other_work;
pub mod outcome;
mod plain;
pub mod plan;
mod process;
mod questions;
mod readiness;
mod recovery;
pub mod request;
pub mod runners;
mod scheduler;
mod shared;
mod shift;
mod start;
mod transcripts;
mod verifying;
mod watch;
mod worktrees;

pub use start::{Preview, preview, run};
