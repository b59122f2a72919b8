//! Messages, conflicts and agents.

use serde_json::{Value, json};

use super::format::ago;
use super::lease;
use crate::engine::{Answer, Written};
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count};
use crate::model::{Agent, Availability, Brief, Lease, Message, Timestamp};
use crate::ops::agents::presence::AgentDetails;
use crate::ops::exchange::conflicts::ConflictDetails;

pub fn message_json(message: &Message) -> Value {
    json!({
        "id": message.id,
        "from": message.from.name,
        "text": message.text,
        "kind": message.kind,
        "to": message.to.as_ref().map(|to| &to.name),
        "at": message.at,
        "reply_to": message.reply_to,
        "blocks": message.blocks,
        "acked": Vec::from_iter(message.acked.iter().map(|by| &by.name)),
        "nonce": message.nonce(),
        "attested": message.attested,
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
    let blocks = Tone::Bad.maybe(message.blocks.map(|task| format!("blocks {task}")));
    screen.line(
        message_cells(message, now)
            .into_iter()
            .take(4)
            .chain([reply, blocks]),
    );
    screen.block("  > ", &message.text);
}

pub fn conflict_json(ConflictDetails { conflict, diff }: &ConflictDetails) -> Value {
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
        "diff": diff,
        "event": event,
    })
}

pub fn conflict(screen: &mut Screen, ConflictDetails { conflict, diff }: &ConflictDetails) {
    let event = &conflict.event;
    screen.line([
        Tone::Id.of(event.id),
        Tone::Name.of(format!("{}:", event.actor.name)),
        Tone::Plain.of(event.action.describe()),
    ]);
    screen.line([
        Tone::Bad.of(if conflict.label_only {
            "  applied, but"
        } else {
            "  set aside:"
        }),
        Tone::Plain.of(&conflict.reason),
    ]);
    if let Some(diff) = diff {
        screen.diff(diff);
    }
}

fn next_lease(tasks: &[Brief]) -> Option<Lease> {
    tasks
        .iter()
        .filter_map(|task| task.lease)
        .min_by_key(|lease| lease.expires)
}

pub fn agent_json(AgentDetails { agent, tasks }: &AgentDetails, now: Timestamp) -> Value {
    let place = agent.place.as_ref();
    let report = agent.report.as_ref();
    json!({
        "id": agent.id,
        "name": agent.name,
        "harness": agent.harness,
        "machine": place.map(|place| &place.machine),
        "worktree": place.map(|place| &place.worktree),
        "tasks": Vec::from_iter(tasks.iter().map(|task| task.id)),
        "lease": next_lease(tasks).map(lease::json),
        "availability": agent.availability(now).map_or("unknown", Availability::as_str),
        "reported": report.map(|report| report.at),
        "age_seconds": report.map(|report| now.since(report.at).0),
        "note": report.map(|report| &report.note),
        "seen": agent.seen,
    })
}

/// What it has lately reported, or else when it last wrote.
pub fn availability(agent: &Agent, now: Timestamp) -> Span {
    match agent.availability(now).zip(agent.report.as_ref()) {
        Some((availability, report)) => {
            let tone = if availability == Availability::Unavailable {
                Tone::Bad
            } else {
                Tone::Good
            };
            tone.of(format!("{availability} ({})", now.since(report.at).rough()))
        }
        None => Tone::Faint.of(last_write(agent, now)),
    }
}

pub fn last_write(agent: &Agent, now: Timestamp) -> String {
    match agent.seen {
        Some(seen) => format!("wrote {}", ago(seen, now)),
        None => "never wrote".to_owned(),
    }
}

fn agent_cells(AgentDetails { agent, tasks }: &AgentDetails, now: Timestamp) -> Vec<Span> {
    vec![
        Tone::Name.of(&agent.name),
        Tone::Plain.maybe(agent.harness.as_ref()),
        availability(agent, now),
        Tone::Plain.of(if let [task] = &tasks[..] {
            task.id.to_string()
        } else {
            count(tasks.len(), "task")
        }),
        next_lease(tasks).map_or_else(|| Tone::Plain.of(""), |next| lease::cell(next, now)),
        Tone::Faint.maybe(
            agent
                .place
                .as_ref()
                .map(|place| format!("{}:{}", place.machine, place.worktree)),
        ),
    ]
}

pub fn agents(out: &mut Report, answer: Answer<Vec<AgentDetails>>, now: Timestamp) {
    let agents = out.answered(answer);
    out.list("agents", agents.iter().map(|agent| agent_json(agent, now)));
    out.screen
        .table("", agents.iter().map(|agent| agent_cells(agent, now)));
}

pub fn reported(out: &mut Report, written: Written<Availability>) {
    let name = written.actor.name.clone();
    let availability = out.written(written);
    out.set(
        "agent",
        json!({ "name": name, "availability": availability }),
    );
    out.screen.line([
        Tone::Name.of(name),
        Tone::Plain.of(format!("is {availability}")),
    ]);
}

pub fn told(out: &mut Report, written: Written<Message>, verb: &str) {
    let message = out.written(written);
    out.set("message", message_json(&message));
    let nonce = message.nonce();
    if let Some(nonce) = &nonce {
        out.set("nonce", nonce);
    }
    out.screen.line([
        Tone::Plain.of(verb),
        Tone::Name.of(message.to.as_ref().map_or("everyone", |to| &to.name)),
        Tone::Id.of(message.id),
        Tone::Faint.maybe(nonce.map(|nonce| format!("(nonce {nonce})"))),
        Tone::Busy.maybe(
            message
                .blocks
                .map(|task| format!("({task} is blocked until the reply)")),
        ),
    ]);
}
