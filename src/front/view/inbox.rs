//! What waits for the caller.

use super::{channel, handoff};
use crate::engine::{Answer, RecordName, Written};
use crate::front::advice::{Adviser, Suggestion};
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::Timestamp;
use crate::model::text::listed;
use crate::ops::agents::inbox::Inbox;

pub fn report(out: &mut Report, answer: Answer<Inbox>, now: Timestamp) {
    let inbox = out.answered(answer);
    out.list("handoffs", inbox.handoffs.iter().map(handoff::json));
    out.list("messages", inbox.messages.iter().map(channel::message_json));
    out.list(
        "conflicts",
        inbox.conflicts.iter().map(channel::conflict_json),
    );
    out.list("approvals", inbox.approvals.iter().map(|task| task.id));
    out.list("accepted", inbox.owed.iter().map(handoff::json));
    show(&mut out.screen, &inbox, out.adviser, now);
    if out.screen.lines().is_empty() {
        out.screen.say("Nothing waits for you.");
    }
}

pub fn acknowledged(out: &mut Report, written: Written<Vec<RecordName>>) {
    let ids = out.written(written);
    out.set("acked", &ids);
    out.screen.say(format!(
        "Acknowledged {}",
        listed(ids.iter().map(|id| &**id))
    ));
}

fn show(screen: &mut Screen, inbox: &Inbox, adviser: &dyn Adviser, now: Timestamp) {
    if !inbox.approvals.is_empty() {
        screen.heading(format!(
            "At your gate: {}",
            adviser.suggest(Suggestion::RuleAtGate)
        ));
        screen.table(
            "",
            inbox
                .approvals
                .iter()
                .map(|task| vec![Tone::Id.of(task.id), Tone::Plain.of(&task.title)]),
        );
    }
    let (waiting, ended): (Vec<_>, Vec<_>) = inbox
        .handoffs
        .iter()
        .partition(|handoff| handoff.state.is_open());
    let sections = [
        ("Handoffs: show, then accept or reject", waiting),
        ("Answers to your handoffs: show, then ack", ended),
        ("Accepted requests: complete", inbox.owed.iter().collect()),
    ];
    for (heading, handoffs) in sections
        .into_iter()
        .filter(|(_, handoffs)| !handoffs.is_empty())
    {
        screen.heading(heading);
        screen.table(
            "",
            handoffs
                .into_iter()
                .map(|listed| handoff::cells(listed, now)),
        );
    }
    if !inbox.messages.is_empty() {
        screen.heading(format!(
            "Messages: ack, or {}",
            adviser.suggest(Suggestion::Reply)
        ));
        for message in &inbox.messages {
            channel::message(screen, message, now);
        }
    }
    if !inbox.conflicts.is_empty() {
        screen.heading(format!(
            "Your changes that did not apply: {}",
            adviser.suggest(Suggestion::SettleConflict)
        ));
        for conflict in &inbox.conflicts {
            channel::conflict(screen, conflict);
        }
    }
}
