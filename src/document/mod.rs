//! Documents that people and agents read and write: handoff messages, definitions and HANDOFF.md.

pub mod definition;
mod file;
mod line_index;
pub mod message;
pub mod page;
pub mod references;
mod text;

pub use self::file::{read_file, read_text};
pub use self::text::{decode, plain, unified_diff};
