//! What enters and leaves a ledger: other clones' changes, HANDOFF.md, pages and exports.

pub mod conflicts;
pub mod export;
pub mod import;
pub mod render;
pub mod sync;
