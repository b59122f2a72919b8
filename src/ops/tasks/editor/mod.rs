//! Changing a task in the user's editor.

mod changes;
mod draft;
mod run;

pub use self::run::{Edited, edit};
