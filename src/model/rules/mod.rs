//! How events change a ledger. A local write, a merge and the outbox all come through [`apply`].
//!
//! An action's own rule changes the records that it is about. `settle` then draws the consequences
//! that are the same for every action, and the invariants have the last word.

mod act;
mod acting;
mod agents;
mod apply;
mod definitions;
mod efforts;
mod fallbacks;
mod flows;
mod gates;
mod handoffs;
mod messages;
mod notices;
mod outcome;
mod ownership;
mod parents;
mod prepare;
mod receipts;
mod records;
mod repair;
mod runs;
mod settle;
mod snapshots;
mod tasks;

pub use self::agents::{find_actor, free_name};
pub use self::apply::{
    apply, apply_or_set_aside, first_refusal, mark_taken, set_aside, task_completed_by,
};
pub use self::definitions::digest;
pub use self::fallbacks::Fallbacks;
pub use self::outcome::{Omission, Outcome, Part};
pub use self::ownership::check_standing;
pub use self::parents::follow_up_for_parent;
pub use self::prepare::{allow_takeover, prepare};
pub use self::receipts::file_receipt;
pub use self::repair::repairs;
