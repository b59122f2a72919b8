//! Writing the handoff of an agent that has stopped, from what it left behind.
//!
//! `code` finds the agent's work and `transcript` its session. `content` says what a successor
//! needs of those, `tidy` makes each text fit to be shared, and `budget` cuts the whole to size.

pub mod automatic;
mod budget;
mod code;
mod content;
mod gather;
mod request;
mod run;
mod tidy;
pub mod transcript;

pub use request::{Ownership, RescueTask, TranscriptChoice};
pub use run::{Rescued, rescue};
