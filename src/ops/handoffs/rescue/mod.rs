//! Writing the handoff of an agent that has stopped, from what it left behind.
//!
//! `location` finds where the agent worked, `code` stores that, and `transcript` finds its session.
//! `content` says what a successor needs of those, `tidy` makes each text fit to be shared, and
//! `budget` cuts the whole to size. `gather` does all of that, and `run` makes the write.

pub mod automatic;
mod budget;
mod code;
mod content;
mod gather;
mod location;
mod request;
mod run;
mod tidy;
pub mod transcript;

pub use request::{Ownership, RescueTask, TranscriptChoice};
pub use run::{Rescued, rescue};
