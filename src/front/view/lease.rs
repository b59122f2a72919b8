//! A task's lease.

use serde_json::{Value, json};

use super::format::ago;
use crate::front::screen::{Span, Tone};
use crate::model::{Lease, Timestamp};

pub fn json(lease: Lease) -> Value {
    json!({ "expires": lease.expires, "seconds": lease.duration.0 })
}

pub fn cell(lease: Lease, now: Timestamp) -> Span {
    if lease.has_expired(now) {
        Tone::Bad.of(format!("lease expired {}", ago(lease.expires, now)))
    } else {
        Tone::Faint.of(format!("lease {} left", lease.expires.since(now).rough()))
    }
}
