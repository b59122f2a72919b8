//! The ledger as git objects: the tree's layout, its history, and the loop that moves the ref.

mod cache;
pub mod change;
mod compare;
mod format;
mod handoff_file;
pub mod history;
pub mod last_merge;
pub mod layout;
mod ledger;
pub mod local;
mod mend_yaml;
pub mod notes;
pub mod outbox;
mod queries;
mod refs;
mod rewrite;
mod scrub;
mod summaries;
mod tables;
mod transact;
pub mod waiting;

pub use self::format::Format;
pub use self::ledger::Ledger;
pub use self::refs::{
    DAMAGED, DELETED, LEDGER, NOTES, TRACKING, WAITING, WIP, WITHHELD, is_our_ref, stale_locks,
};
pub use self::rewrite::Rewriter;
pub use self::scrub::Found;
pub use self::transact::{Backoff, Staged, transact};
