//! The code in a worktree: saving what is uncommitted, and bringing it back.

pub mod checkout;
pub mod snapshot;
