//! Inboxes, messages, conflicts, agents and events.

use serde_json::{Value, json};

use super::{ago, handoff, task};
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count};
use crate::model::{Agent, Availability, Brief, Conflict, Message, Timestamp};
use crate::ops::channel::Inbox;
use crate::ops::conflicts;
use crate::ops::history::Logged;
use crate::store::Ledger;

pub fn message_json(message: &Message) -> Value {
    json!({
        "id": message.id, "from": message.from.name, "text": message.text, "kind": message.kind,
        "to": message.to.as_ref().map(|to| &to.name), "at": message.at, "reply_to": message.reply_to,
        "acked": message.acked.iter().map(|by| &by.name).collect::<Vec<_>>(),
        "nonce": message.nonce(), "attested": message.attested,
    })
}

pub fn message_cells(message: &Message, now: Timestamp) -> Vec<Span> {
    vec![
        Tone::Id.of(message.id),
        Tone::Busy.of(message.kind),
        Tone::Name.of(format!(
            "{} -> {}",
            message.from.name,
            message.to.as_ref().map_or("all", |to| &to.name)
        )),
        Tone::Faint.of(ago(message.at, now)),
        Tone::Plain.of(clip(&message.text, 200)),
    ]
}

pub fn message(screen: &mut Screen, message: &Message, now: Timestamp) {
    let reply = Tone::Faint.maybe(message.reply_to.map(|asked| format!("in reply to {asked}")));
    screen.line(message_cells(message, now).into_iter().take(4).chain([reply]));
    screen.block("  > ", &message.text);
}

pub fn conflict_json(ledger: &Ledger<'_>, conflict: &Conflict) -> Value {
    let event = &conflict.event;
    json!({
        "id": event.id,
        "by": event.actor.name,
        "at": event.at,
        "change": event.action.describe(),
        "reason": conflict.reason,
        "task": event.action.task(),
        "label_only": conflict.label_only,
        "state": conflict.state,
        "diff": conflicts::diff(ledger, conflict),
        "event": event,
    })
}

pub fn conflict(screen: &mut Screen, ledger: &Ledger<'_>, conflict: &Conflict) {
    let event = &conflict.event;
    screen.line([
        Tone::Id.of(event.id),
        Tone::Name.of(format!("{}:", event.actor.name)),
        Tone::Plain.of(event.action.describe()),
    ]);
    screen.line([
        Tone::Bad.of(if conflict.label_only { "  applied, but" } else { "  set aside:" }),
        Tone::Plain.of(&conflict.reason),
    ]);
    if let Some(diff) = &conflicts::diff(ledger, conflict) {
        screen.diff(diff);
    }
}

pub fn inbox(screen: &mut Screen, ledger: &Ledger<'_>, inbox: &Inbox, now: Timestamp) {
    if !inbox.approvals.is_empty() {
        screen.heading("At your gate: approve, or approve --deny");
        screen
            .table("", inbox.approvals.iter().map(|it| vec![Tone::Id.of(it.id), Tone::Plain.of(&it.title)]));
    }
    let (waiting, ended): (Vec<_>, Vec<_>) =
        inbox.handoffs.iter().partition(|handoff| handoff.state.is_open());
    let sections = [
        ("Handoffs: show, then accept or reject", waiting),
        ("Answers to your handoffs: show, then ack", ended),
        ("Accepted requests: complete", inbox.owed.iter().collect()),
    ];
    for (heading, handoffs) in sections.into_iter().filter(|(_, handoffs)| !handoffs.is_empty()) {
        screen.heading(heading);
        screen.table("", handoffs.into_iter().map(|it| handoff::cells(it, now)));
    }
    if !inbox.messages.is_empty() {
        screen.heading("Messages: ack, or tell --reply-to");
        for it in &inbox.messages {
            message(screen, it, now);
        }
    }
    if !inbox.conflicts.is_empty() {
        screen.heading("Your changes that did not apply: conflicts retry or drop");
        for it in &inbox.conflicts {
            conflict(screen, ledger, it);
        }
    }
}

fn next_lease(tasks: &[Brief]) -> Option<crate::model::Lease> {
    tasks.iter().filter_map(|task| task.lease).min_by_key(|lease| lease.expires)
}

pub fn agent_json(agent: &Agent, tasks: &[Brief], now: Timestamp) -> Value {
    let place = agent.place.as_ref();
    let report = agent.report.as_ref();
    json!({
        "id": agent.id, "name": agent.name, "harness": agent.harness, "machine": place.map(|it| &it.machine),
        "worktree": place.map(|it| &it.worktree), "tasks": tasks.iter().map(|task| task.id).collect::<Vec<_>>(),
        "lease": next_lease(tasks).map(task::lease_json),
        "availability": agent.availability(now).map_or("unknown", Availability::as_str),
        "reported": report.map(|it| it.at), "age_seconds": report.map(|it| now.since(it.at).0),
        "note": report.map(|it| &it.note), "seen": agent.seen,
    })
}

pub fn availability(agent: &Agent, now: Timestamp) -> Span {
    let age = agent
        .report
        .as_ref()
        .map(|report| format!(" ({})", now.since(report.at).rough()))
        .unwrap_or_default();
    match agent.availability(now) {
        Some(Availability::Unavailable) => Tone::Bad.of(format!("unavailable{age}")),
        Some(availability) => Tone::Good.of(format!("{availability}{age}")),
        None => Tone::Faint.of(format!("unknown{age}")),
    }
}

pub fn agent_cells(agent: &Agent, tasks: &[Brief], now: Timestamp) -> Vec<Span> {
    vec![
        Tone::Name.of(&agent.name),
        Tone::Plain.maybe(agent.harness.as_ref()),
        availability(agent, now),
        Tone::Plain.of(if let [task] = tasks { task.id.to_string() } else { count(tasks.len(), "task") }),
        next_lease(tasks).map_or_else(|| Tone::Plain.of(""), |lease| task::lease(lease, now)),
        Tone::Faint.maybe(agent.place.as_ref().map(|place| format!("{}:{}", place.machine, place.worktree))),
    ]
}

fn describe(logged: &Logged) -> String {
    let unknown = || {
        format!("{}, an event unknown to this release", logged.stored["op"].as_str().unwrap_or("unreadable"))
    };
    logged.event.as_ref().map_or_else(unknown, |event| event.action.describe())
}

pub fn event_json(logged: &Logged) -> Value {
    let event = logged.event.as_ref();
    json!({
        "version": logged.version.to_string(),
        "id": logged.stored["id"],
        "at": logged.stored["at"],
        "op": logged.stored["op"],
        "by": event.map(|it| &it.actor.name),
        "task": event.map(|it| it.action.task()),
        "summary": describe(logged),
        "forced": event.map(|it| &it.forced),
        "set_aside": logged.set_aside,
        "event": logged.stored,
    })
}

pub fn event_cells(logged: &Logged) -> Vec<Span> {
    let event = logged.event.as_ref();
    let forced = event
        .and_then(|it| it.forced.as_ref())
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
