//! Documents that people and agents read and write: handoff messages, definitions, HANDOFF.md,
//! plans and other trackers' files.

mod contents;
pub mod definition;
mod entry;
mod entry_of_task;
mod file;
pub mod folder;
mod format;
mod freeform;
mod line;
mod line_index;
pub mod links;
mod marker;
pub mod message;
pub mod page;
mod plan;
pub mod recognition;
pub mod references;
pub mod sheet;
mod status;
#[cfg(test)]
mod tests;
mod text;
mod title;
mod tracker;

pub use self::entry::{Entry, Part, Stamp};
pub use self::file::{read_file, read_text};
pub use self::format::{Format, Hints, SourceFile, read_any};
pub use self::freeform::NamedHeadings;
pub use self::text::{decode, plain, unified_diff};
