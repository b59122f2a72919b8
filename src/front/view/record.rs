//! One record of any kind.

use super::{channel, handoff, task};
use crate::engine::Answer;
use crate::front::report::Report;
use crate::model::Timestamp;
use crate::ops::admin::show::Shown;

pub fn report(out: &mut Report, answer: Answer<Shown>, now: Timestamp) {
    match out.answered(answer) {
        Shown::Task { task, queued } => {
            out.set("task", out.wants_json().then(|| task::json(&task)));
            out.set("queued", queued);
            task::show(&mut out.screen, &task, now);
        }
        Shown::Handoff { handoff, drift } => {
            handoff::set_with_drift(out, &handoff, &drift);
            handoff::show(&mut out.screen, &handoff, out.adviser, now);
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
