//! What ties a task to the code: commits, verifications and audits.

pub mod audit;
mod commit_message;
pub mod commits;
mod committer;
pub mod prerequisites;
pub mod trailers;
pub mod unhooked;
pub mod verify;
