//! Handoffs and their drift.

use serde_json::{Value, json};

use super::format::ago;
use super::snapshot;
use crate::front::advice::{Adviser, Suggestion};
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::listed;
use crate::model::{Field, Handoff, HandoffState, Timestamp};
use crate::ops::handoffs::drift::Drift;

pub fn fields_json(fields: &[Field]) -> Value {
    fields
        .iter()
        .map(|field| (field.name.to_string(), json!(field.text)))
        .collect()
}

pub fn json(handoff: &Handoff) -> Value {
    let git = &handoff.git;
    json!({
        "id": handoff.id,
        "template": handoff.template,
        "state": handoff.state,
        "from": handoff.from.name,
        "to": handoff.to.as_ref().map(|to| &to.name),
        "task": handoff.task,
        "urgency": handoff.urgency,
        "fields": fields_json(&handoff.fields),
        "git": { "branch": git.branch, "commit": git.commit, "changed": git.changed },
        "title": handoff.title,
        "rescue": handoff.rescue,
        "intro": handoff.intro,
        "worktree": handoff.worktree.as_ref().map(|place| &place.worktree),
        "sent": handoff.sent,
        "accepted": handoff.accepted,
        "closed": handoff.closed,
        "reason": handoff.reason,
        "answer": (!handoff.answer.is_empty()).then(|| fields_json(&handoff.answer)),
        "snapshot": handoff.snapshot.as_ref().map(snapshot::json),
    })
}

/// Sets `handoff` with its drift, which also stands beside it.
pub fn set_with_drift(out: &mut Report, handoff: &Handoff, drift: &Drift) {
    let mut changes = json!({
        "commits": Vec::from_iter(drift.commits.iter().map(|(commit, _)| commit)),
        "paths": drift.paths,
        "gone": drift.gone,
        "task_edited": drift.task_edited,
        "unknown": drift.unknown,
    });
    if handoff.rescue {
        changes["newer_snapshot"] = drift.newer_snapshot.into();
    }
    let mut value = json(handoff);
    value["drift"] = changes.clone();
    out.set("handoff", value);
    out.set("drift", changes);
}

pub fn state(handoff: &Handoff) -> Span {
    match handoff.state {
        _ if handoff.blocks() => Tone::Bad.of("blocking"),
        HandoffState::Sent | HandoffState::Accepted => Tone::Busy.of(handoff.state),
        HandoffState::Completed => Tone::Good.of(handoff.state),
        HandoffState::Rejected => Tone::Bad.of(handoff.state),
        HandoffState::Withdrawn => Tone::Faint.of(handoff.state),
    }
}

pub fn cells(handoff: &Handoff, now: Timestamp) -> Vec<Span> {
    let kind = if handoff.rescue { " (rescue)" } else { "" };
    vec![
        Tone::Id.of(handoff.id),
        state(handoff),
        Tone::Name.of(format!(
            "{} -> {}{kind}",
            handoff.from.name,
            handoff.addressee()
        )),
        Tone::Faint.of(ago(handoff.closed.unwrap_or(handoff.sent), now)),
        Tone::Plain.of(&handoff.title),
    ]
}

pub fn show(screen: &mut Screen, handoff: &Handoff, adviser: &dyn Adviser, now: Timestamp) {
    screen.line([Tone::Id.of(handoff.id), Tone::Strong.of(&handoff.title)]);
    let git = &handoff.git;
    let commit = git.commit.map(|commit| {
        format!(
            "{} at {}",
            git.branch.as_deref().unwrap_or("detached"),
            commit.short()
        )
    });
    let snapshot = handoff.snapshot.as_ref().map(|snapshot| {
        let summary = snapshot::summary(snapshot);
        if handoff.state.is_open() {
            let how = adviser.suggest(Suggestion::AcceptWork(handoff.id));
            format!("{summary}; {how}")
        } else {
            summary
        }
    });
    screen.facts([
        (
            "From:",
            Tone::Plain.of(format!("{}, {}", handoff.from.name, ago(handoff.sent, now))),
        ),
        ("To:", Tone::Plain.of(handoff.addressee())),
        (
            "State:",
            Tone::Plain.of(format!(
                "{} ({}, {})",
                handoff.state, handoff.template, handoff.urgency
            )),
        ),
        ("Reason:", Tone::Plain.maybe(handoff.reason.as_ref())),
        ("Task:", Tone::Plain.maybe(handoff.task)),
        ("Code:", Tone::Plain.maybe(commit)),
        ("Changed:", Tone::Plain.of(listed(&git.changed))),
        ("Snapshot:", Tone::Plain.maybe(snapshot)),
    ]);
    content(screen, handoff);
}

pub fn content(screen: &mut Screen, handoff: &Handoff) {
    if let Some(intro) = &handoff.intro {
        screen.gap();
        screen.block("  ", intro);
    }
    for (fields, prefix) in [(&handoff.fields, ""), (&handoff.answer, "Answer: ")] {
        for field in fields.iter().filter(|field| !field.text.is_empty()) {
            screen.heading(format!("{prefix}{}", field.label));
            screen.block("  ", &field.text);
        }
    }
}

pub fn drift(screen: &mut Screen, drift: &Drift) {
    const SHOWN: usize = 10;
    let commits = drift.commits.iter().take(SHOWN);
    let mut lines: Vec<_> = commits
        .map(|(commit, subject)| format!("{} {subject}", commit.short()))
        .collect();
    if drift.commits.len() > SHOWN {
        lines.push(format!("and {} more commits", drift.commits.len() - SHOWN));
    }
    lines.extend(drift.paths.iter().map(|path| {
        format!(
            "{path} {}",
            if drift.gone.contains(path) {
                "is gone"
            } else {
                "has changed"
            }
        )
    }));
    if drift.task_edited {
        lines.push("the task has been edited".to_owned());
    }
    if drift.newer_snapshot {
        lines.push("newer work has been saved with the task".to_owned());
    }
    if drift.unknown {
        lines.push("its commit is not in this clone; run `git fetch` to compare".to_owned());
    }
    screen.heading(if lines.is_empty() {
        "Nothing has changed since it was written."
    } else {
        "Since it was written"
    });
    for line in &lines {
        screen.say(format!("  {line}"));
    }
}
