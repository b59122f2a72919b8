//! Recognising a request that is made again under the same key.

use serde_json::Value;

use crate::model::{Actor, Digest, Receipt, Sum, Unknown};

/// The receipt that `key` would get for this request, still without its result and its events.
///
/// Releases have to agree on the digest, so the shape of each `fingerprint` is part of the format.
pub(super) fn blank_receipt(key: &str, actor: &Actor, fingerprint: &Value) -> Receipt {
    let mut parts = vec![actor.id.to_string()];
    collect_leaves(fingerprint, "", &mut parts);
    Receipt {
        key: Digest::of(key),
        request: Sum::derived(&[&parts.join("\n")]),
        result: Value::Null,
        events: Vec::new(),
        unknown: Unknown::new(),
    }
}

/// Only texts and numbers count, so that a field which a later release adds changes no digest.
fn collect_leaves(value: &Value, path: &str, parts: &mut Vec<String>) {
    match value {
        Value::Null | Value::Bool(false) => {}
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                collect_leaves(item, &format!("{path}/{position}"), parts);
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                collect_leaves(value, &format!("{path}/{name}"), parts);
            }
        }
        leaf => parts.push(format!("{path}={leaf}")),
    }
}
