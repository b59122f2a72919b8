//! One record of any kind.

use serde_json::Value;

use super::{channel, handoff, snapshot, story, task};
use crate::engine::Answer;
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::model::Timestamp;
use crate::ops::admin::show::Shown;

pub fn report(out: &mut Report, answer: Answer<Shown>, now: Timestamp) {
    match out.answered(answer) {
        Shown::Task { task, queued } => {
            out.set("task", out.wants_json().then(|| task::json(&task)));
            out.set("queued", queued);
            task::show(&mut out.screen, &task, now);
            story::plan(out, &task);
        }
        Shown::Handoff {
            handoff,
            drift,
            returned,
        } => {
            handoff::set_with_drift(out, &handoff, &drift);
            handoff::show(&mut out.screen, &handoff, out.adviser, now);
            out.set("waiting", Value::Null);
            if let (Some(returned), Some(task)) = (returned, handoff.task) {
                out.screen.gap();
                snapshot::waits(out, &returned, Suggestion::ClaimWork(task));
            }
            handoff::drift(&mut out.screen, &drift);
        }
        Shown::Message(message) => {
            out.set("message", channel::message_json(&message));
            channel::message(&mut out.screen, &message, now);
        }
        Shown::Conflict(conflict) => {
            out.set("conflict", channel::conflict_json(&conflict));
            channel::conflict(&mut out.screen, &conflict);
        }
    }
}
