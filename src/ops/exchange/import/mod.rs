//! Taking in a HANDOFF.md or an export, and the edits made to a page since it was rendered or last
//! imported.

mod edits;
mod export;
mod identity;
mod owners;
mod page;
mod prose;
mod run;
mod summary;

pub use self::owners::Owners;
pub use self::run::{ImportOutcome, ImportText, has_edits, import};
