//! Events.

use serde_json::{Value, json};

use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::{Span, Tone};
use crate::ops::admin::history::Logged;

pub fn log(out: &mut Report, answer: Answer<Vec<Logged>>) {
    let log = out.answered(answer);
    out.list("events", log.iter().map(event_json));
    out.screen.table("", log.iter().map(event_cells));
}

fn describe(logged: &Logged) -> String {
    let unknown = || {
        format!(
            "{}, an event unknown to this release",
            logged.stored["op"].as_str().unwrap_or("unreadable")
        )
    };
    logged
        .event
        .as_ref()
        .map_or_else(unknown, |event| event.action.describe())
}

fn event_json(logged: &Logged) -> Value {
    let event = logged.event.as_ref();
    json!({
        "version": logged.version.to_string(),
        "id": logged.stored["id"],
        "at": logged.stored["at"],
        "op": logged.stored["op"],
        "by": event.map(|event| &event.actor.name),
        "task": event.map(|event| event.action.task()),
        "summary": describe(logged),
        "forced": event.map(|event| &event.forced),
        "set_aside": logged.set_aside,
        "event": logged.stored,
    })
}

pub fn event_cells(logged: &Logged) -> Vec<Span> {
    let event = logged.event.as_ref();
    let forced = event
        .and_then(|event| event.forced.as_ref())
        .map(|reason| format!(" (forced: {reason})"))
        .unwrap_or_default();
    vec![
        Tone::Id.of(logged.version.to_hex_with_len(8)),
        Tone::Faint.maybe(event.map(|event| event.at.to_minute())),
        Tone::Name.maybe(event.map(|event| &event.actor.name)),
        if logged.set_aside {
            Tone::Bad.of(describe(logged) + " (set aside)")
        } else {
            Tone::Plain.of(describe(logged) + &forced)
        },
    ]
}
