//! Records as JSON and as text. The JSON keys are a promise to programs, so they are spelled out
//! here and never follow from how a record is stored.

pub mod ask;
pub mod attention;
pub mod audit;
pub mod channel;
pub mod definitions;
pub mod digest;
pub mod doubts;
pub mod figures;
pub mod flow;
pub mod format;
pub mod graph;
pub mod handoff;
pub mod handoff_outcomes;
pub mod history;
pub mod html;
pub mod import;
pub mod inbox;
pub mod lease;
pub mod overlap;
pub mod preflight;
pub mod prompt;
pub mod record;
pub mod run;
pub mod run_preview;
pub mod search;
pub mod snapshot;
pub mod story;
pub mod task;
pub mod task_outcomes;
pub mod task_row;
