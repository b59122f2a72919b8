//! Documents that people and agents read and write: handoff messages and HANDOFF.md.

mod line_index;
pub mod message;
pub mod page;
pub mod references;
mod text;

pub use text::{decode, plain, unified_diff};
