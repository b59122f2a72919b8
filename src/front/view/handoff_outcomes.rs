//! The outcomes of the operations on handoffs.

use serde_json::Value;

use super::{handoff, snapshot, story, task};
use crate::engine::{Delivery, Written};
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model::Handoff;
use crate::ops::handoffs::answer::{Accepted, Answered};
use crate::ops::handoffs::rescue::Rescued;
use crate::ops::handoffs::send::{Fate, Sent};

/// Sets `handoff`, and says `Sent h-… a -> b: Title`.
fn headline(out: &mut Report, handoff: &Handoff, verb: &str) {
    out.set("handoff", handoff::json(handoff));
    let route = Tone::Name.of(format!("{} -> {}:", handoff.from.name, handoff.addressee()));
    out.screen.line([
        Tone::Plain.of(verb),
        Tone::Id.of(handoff.id),
        route,
        Tone::Plain.of(&handoff.title),
    ]);
}

pub fn changed(out: &mut Report, written: Written<Handoff>, verb: &str) {
    let handoff = out.written(written);
    headline(out, &handoff, verb);
}

pub fn answered(out: &mut Report, written: Written<Answered>, verb: &str) {
    let Answered { handoff, returned } = out.written(written);
    headline(out, &handoff, verb);
    out.set("snapshot", returned.as_ref().map(snapshot::json));
    snapshot::goes_along(&mut out.screen, returned.as_ref());
}

pub fn sent(out: &mut Report, written: Written<Sent>) {
    let is_dry_run = written.delivery == Delivery::DryRun;
    let sent = out.written(written);
    sending(out, &sent, is_dry_run);
}

pub fn rescued(out: &mut Report, written: Written<Rescued>) {
    let is_dry_run = written.delivery == Delivery::DryRun;
    let Rescued {
        sent,
        released_from,
        transcript,
        worktree,
    } = out.written(written);
    let [transcript, worktree] =
        [transcript, worktree].map(|path| Some(path?.to_string_lossy().into_owned()));
    sending(out, &sent, is_dry_run);
    out.screen.facts([
        ("Taken from:", Tone::Plain.maybe(released_from.as_ref())),
        ("Worktree:", Tone::Plain.maybe(worktree.as_ref())),
        ("Transcript:", Tone::Plain.maybe(transcript.as_ref())),
    ]);
    if is_dry_run {
        handoff::content(&mut out.screen, &sent.handoff);
    }
    out.set("released_from", released_from);
    out.set("worktree", worktree);
    out.set("transcript", transcript);
}

fn sending(out: &mut Report, sent: &Sent, is_dry_run: bool) {
    let (handoff, fate) = (&sent.handoff, sent.fate);
    headline(out, handoff, if is_dry_run { "Would send" } else { "Sent" });
    out.set(
        "result",
        if fate == Fate::Unknown {
            "unknown"
        } else {
            "queued"
        },
    );
    out.set("started", fate == Fate::AgentStarted);
    snapshot::goes_along(&mut out.screen, handoff.snapshot.as_ref());
    out.screen.line([Tone::Faint.of(match fate {
        _ if is_dry_run => "It has not been sent.",
        Fate::Unknown => {
            "Whether it has reached the receiver is unknown. Do not send it again: a sync will \
             carry it."
        }
        Fate::InInbox => "It is queued in the receiver's inbox.",
        Fate::InUnusedInbox => "It is queued, though nobody has worked here under that name yet.",
        Fate::InWorktree => "It is queued for the next agent in that worktree.",
        Fate::WithTask => "It waits for whoever claims the task next.",
        Fate::AgentStarted => "It is queued, and an agent has been started there.",
    })]);
}

pub fn accepted(out: &mut Report, written: Written<Accepted>) {
    let me = written.actor.clone();
    let Accepted {
        handoff,
        task,
        drift,
        arrival,
    } = out.written(written);
    headline(out, &handoff, "Accepted");
    out.set("task", task.as_ref().map(task::json));
    if let Some(own) = &task
        && own.task.holder() == Some(&me)
    {
        out.screen
            .line([Tone::Id.of(own.task.id), Tone::Plain.of("is yours.")]);
    }
    handoff::set_with_drift(out, &handoff, &drift);
    snapshot::arrival(out, arrival, Suggestion::AcceptWork(handoff.id));
    if handoff.rescue {
        handoff::content(&mut out.screen, &handoff);
    }
    handoff::drift(&mut out.screen, &drift);
    match &task {
        Some(task) => story::plan(out, task),
        None => out.set("plan", Value::Null),
    }
}
