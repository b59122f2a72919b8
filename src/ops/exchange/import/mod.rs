//! Taking in a HANDOFF.md, a plan, another tracker's files or an export, and what was changed in
//! one since it was rendered or last imported.

mod additions;
mod aliases;
mod copies;
mod edits;
mod entries;
mod export;
mod file;
mod identity;
mod importer;
mod members;
mod new_task;
mod owners;
mod placed;
mod prose;
mod run;
mod source;
mod summary;
mod updates;

pub use self::owners::Owners;
pub use self::run::{Import, ImportOutcome, Input, has_edits, import};
