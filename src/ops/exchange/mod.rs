//! What enters and leaves a ledger: other clones' changes, HANDOFF.md, pages and exports.

pub mod background;
pub mod conflicts;
pub mod export;
pub mod import;
pub mod joining;
pub mod render;
pub mod sync;
