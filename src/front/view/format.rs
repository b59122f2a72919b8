//! Small pieces of text that several views share.

use crate::model::{Progress, Timestamp};

pub fn ago(time: Timestamp, now: Timestamp) -> String {
    format!("{} ago", now.since(time).rough())
}

/// A bar of `width` cells, which is full only when all is done.
pub fn bar(Progress { done, total }: Progress, width: usize, [full, empty]: [&str; 2]) -> String {
    let filled = (done.min(total) as u128 * width as u128)
        .checked_div(total as u128)
        .unwrap_or(0) as usize;
    full.repeat(filled) + &empty.repeat(width - filled)
}
