//! The tools that agents run in: recognising them, reading what they send, and setting them up.

mod detect;
mod homes;
pub mod hook_runner;
mod known;
pub mod payload;
pub mod runner;
pub mod settings;
pub mod setup;
pub mod transcript;

pub use detect::{Environment, identifying_variables, name_of_client};
pub use homes::Homes;
pub use known::Harness;
