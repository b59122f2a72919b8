//! The code in a worktree: saving what is uncommitted, and bringing it back.

pub mod capture;
pub mod checkout;
pub mod completion;
mod inherited;
mod lineage;
pub mod memory;
mod obstacles;
pub mod overlap;
mod own_changes;
pub mod snapshot;
pub mod source;
mod submodules;
