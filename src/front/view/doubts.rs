//! Doubts about a completed task, and the policy that turns them into refusals.

use serde_json::{Value, json};

use super::format::ago;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::{DonePolicy, Doubt, Policy, Timestamp};

pub fn evidence_json(doubts: &[Doubt]) -> Value {
    doubts.iter().map(|doubt| json!(doubt.evidence)).collect()
}

pub fn kinds_json(doubts: &[Doubt]) -> Value {
    doubts.iter().map(|doubt| json!(doubt.kind)).collect()
}

pub fn show(screen: &mut Screen, doubts: &[Doubt]) {
    for doubt in doubts {
        screen.line([Tone::Bad.of("    doubt:"), Tone::Plain.of(doubt)]);
    }
}

/// What a policy asks of a task.
pub fn requirement(policy: DonePolicy) -> &'static str {
    match policy {
        DonePolicy::Anything => "Any task can be completed, and doubts are only warnings.",
        DonePolicy::Verified => "A task is done once its verify commands have passed on its code.",
        DonePolicy::Merged => {
            "A task is done once its verify commands have passed on its code, and that is merged."
        }
    }
}

pub fn policy(out: &mut Report, policy: Option<&Policy>, now: Timestamp) {
    let done = DonePolicy::of(policy);
    let by = policy.map(|policy| &policy.by.name);
    let at = policy.map(|policy| policy.at);
    out.set("policy", json!({ "done": done, "by": by, "at": at }));
    let origin =
        policy.map(|policy| format!("(set by {}, {})", policy.by.name, ago(policy.at, now)));
    out.screen.line([
        Tone::Plain.of("done:"),
        Tone::Strong.of(done),
        Tone::Faint.maybe(origin),
    ]);
    out.screen.say(requirement(done));
}
