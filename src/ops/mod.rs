//! One function a use case: gather facts, decide, return a typed result. Nothing here prints.

pub mod audit;
pub mod channel;
pub mod checkout;
mod chores;
pub mod commits;
pub mod conflicts;
mod context;
pub mod doctor;
pub mod drift;
pub mod effort;
pub mod flow;
pub mod gate;
pub mod git_hooks;
pub mod handoffs;
pub mod history;
pub mod import;
pub mod init;
pub mod launch;
mod lint;
pub mod listing;
pub mod metrics;
pub mod names;
pub mod overview;
pub mod ownership;
pub mod policy;
pub mod preflight;
mod read;
pub mod records;
pub mod retrospective;
pub mod session;
pub mod sprint;
pub mod tasks;
pub mod templates;
pub mod trailers;
mod tx;
pub mod verify;
pub mod wip;
mod write;

pub use context::{Caller, Context, Options, Standing};
pub use read::View;
pub use tx::Tx;
pub use write::{Delivery, Reach, Written};

use crate::model::Id;

/// A random id, from the system's generator: processes started together must not share a seed.
pub fn fresh<const KIND: char>() -> Id<KIND> {
    Id::from_bits(
        getrandom::u64().expect("the system has a source of randomness, which std's hash maps need too"),
    )
}
