//! The use cases, a folder for each area.
//!
//! An operation takes a request and returns an outcome, both plain values, and does the whole job.
//! Nothing here prints, and nothing here knows a flag.

pub mod admin;
pub mod agents;
pub mod evidence;
pub mod exchange;
pub mod handoffs;
pub mod run;
pub mod tasks;
pub mod workflow;
pub mod workspace;
