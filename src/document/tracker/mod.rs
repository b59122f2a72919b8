//! The files of other trackers.

pub mod backlog_md;
pub mod beads;
mod fields;
pub mod github;
pub mod task_master;
