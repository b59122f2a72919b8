//! What each reader makes of a file.

mod freeform;
mod plans;
mod sheets;
mod support;
mod trackers;
