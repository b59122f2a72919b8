//! Looking after a ledger: its history, its records as a whole, its hooks and its health.

pub mod doctor;
mod dropped_tips;
pub mod git_hooks;
pub mod history;
pub mod policy;
pub mod push_policy;
pub mod records;
pub mod redact;
mod repair;
pub mod review;
pub mod search;
mod settings;
pub mod show;
pub mod suggestions;
pub mod unapproved;
pub mod uninstall;
