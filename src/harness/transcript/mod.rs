//! What a harness has recorded of a session, read as a stream.
//!
//! A file for each harness turns its records into [`entry::Entry`]s, which never hold a tool's
//! output. [`TokenCounts`] and [`Session`] each keep what they need of those. All three formats
//! drift, so a record that is torn or unknown is skipped.

mod claude;
mod codex;
mod entry;
mod failures;
mod find;
mod gemini;
mod json;
mod reader;
mod session;
#[cfg(test)]
mod tests;
mod tokens;
mod user_text;

pub use entry::{Failure, Outcome, Step, StepState};
pub use find::{Found, folder_of_subagents, folders, of_subagents, written_since};
pub use session::{Activity, Dated, Request, Session};
pub use tokens::{Response, TokenCounts};
