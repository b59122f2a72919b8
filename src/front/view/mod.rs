//! Records as JSON and as text. The JSON keys are a promise to programs, so they are spelled out here and
//! never follow from how a record is stored.

pub mod ask;
pub mod channel;
pub mod figures;
pub mod flow;
pub mod handoff;
pub mod preflight;
pub mod task;

use crate::model::{Progress, Timestamp};

pub fn ago(time: Timestamp, now: Timestamp) -> String {
    format!("{} ago", now.since(time).rough())
}

/// A bar of `width` cells, which is full only when all is done.
pub fn bar(Progress { done, total }: Progress, width: usize, [full, empty]: [&str; 2]) -> String {
    let filled = (done.min(total) as u128 * width as u128).checked_div(total as u128).unwrap_or(0) as usize;
    full.repeat(filled) + &empty.repeat(width - filled)
}
