//! The digest, on one screen.

use serde_json::{Value, json};

use super::attention::Item;
use super::{channel, doubts};
use crate::engine::Answer;
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, listed};
use crate::model::{Brief, Doubt, Task, Timestamp};
use crate::ops::agents::digest::{Decision, Digest};
use crate::ops::agents::presence::AgentDetails;

const LINES: usize = 24;
/// How many rows the later sections keep, however much needs the user.
const FEWEST_ROWS: usize = 2;
const COLUMNS: usize = 80;
const LONGEST_NAME: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    OneScreen,
    Whole,
}

struct Section {
    heading: &'static str,
    rows: Vec<Vec<Span>>,
}

pub fn report(out: &mut Report, answer: Answer<Digest>, length: Length, now: Timestamp) {
    let digest = out.answered(answer);
    let Digest {
        since,
        standing,
        finished,
        decisions,
        spent,
    } = &digest;
    let needs_you = Vec::from_iter(standing.needs_you.iter().map(Item::of));
    out.set("since", since);
    out.list("needs_you", needs_you.iter().map(Item::json));
    out.list("finished", finished.iter().map(finished_json));
    out.list(
        "quiet",
        standing.quiet.iter().map(|quiet| quiet_json(quiet, now)),
    );
    out.list("decisions", decisions.iter().map(decision_json));
    out.set(
        "tokens",
        json!({ "billable_tokens": spent.billable_tokens, "total_tokens": spent.total_tokens }),
    );

    let sections = [
        Section {
            heading: "Needs you",
            rows: needs_you.iter().map(attention_cells).collect(),
        },
        Section {
            heading: "Finished",
            rows: finished.iter().map(finished_cells).collect(),
        },
        Section {
            heading: "Quiet",
            rows: standing
                .quiet
                .iter()
                .flat_map(|quiet| quiet_rows(quiet, now))
                .collect(),
        },
        Section {
            heading: "Decided",
            rows: decisions.iter().map(decision_cells).collect(),
        },
    ];
    let is_cut = show_sections(&mut out.screen, sections, length);
    let tokens = match spent.total_tokens.0 {
        0 => "no tokens recorded".to_owned(),
        total => format!("{total} tokens, {} billable", spent.billable_tokens),
    };
    let more = is_cut.then(|| format!("See {}.", out.adviser.suggest(Suggestion::WholeDigest)));
    out.screen.gap();
    out.screen.line([
        Tone::Plain.of(format!("Since {} UTC: {tokens}.", since.to_minute())),
        Tone::Faint.maybe(more),
    ]);
}

/// Returns whether some rows did not fit.
fn show_sections(screen: &mut Screen, sections: [Section; 4], length: Length) -> bool {
    let totals = sections.each_ref().map(|section| section.rows.len());
    let shown = match length {
        Length::Whole => totals,
        Length::OneScreen => rows_that_fit(totals),
    };
    if totals[0] == 0 {
        screen.say("Nothing needs you.");
    }
    for (Section { heading, rows }, most) in sections.into_iter().zip(shown) {
        match rows.len() {
            0 => continue,
            total if total > most => screen.heading(format!("{heading}, {most} of {total}")),
            _ => screen.heading(heading),
        }
        screen.table("  ", rows.into_iter().take(most));
    }
    let is_short = screen.lines_at(COLUMNS) + 2 <= LINES;
    if length == Length::OneScreen && !is_short {
        screen.clip_to(COLUMNS);
    }
    shown != totals
}

/// What needs the user comes first, and the other sections share what is left.
fn rows_that_fit(totals: [usize; 4]) -> [usize; 4] {
    let mut shown = totals.map(|total| total.min(FEWEST_ROWS));
    // Each section has a heading and a gap, even the first when it is empty. The tokens end it.
    let sections = 1 + totals[1..].iter().filter(|total| **total > 0).count();
    let mut spare = LINES - 2 * sections - 1 - shown.iter().sum::<usize>();
    for turns in [0..1, 1..4] {
        for section in turns.cycle().take(3 * LINES) {
            if spare > 0 && shown[section] < totals[section] {
                shown[section] += 1;
                spare -= 1;
            }
        }
    }
    shown
}

fn name(name: &str) -> Span {
    Tone::Name.of(clip(name, LONGEST_NAME))
}

fn attention_cells(item: &Item<'_>) -> Vec<Span> {
    vec![
        Tone::Id.of(&item.id),
        Tone::Bad.of(item.what),
        name(item.who),
        Tone::Plain.of(item.text),
    ]
}

fn finished_cells((task, doubts): &(Task, Vec<Doubt>)) -> Vec<Span> {
    let verdict = if task.superseded.is_some() {
        Tone::Faint.of("superseded")
    } else if doubts.is_empty() {
        Tone::Good.of("no doubt")
    } else {
        Tone::Bad.of(listed(
            doubts
                .iter()
                .map(|doubt| doubt.kind.as_str().replace('_', " ")),
        ))
    };
    vec![
        Tone::Id.of(task.id),
        name(task.holder().map_or("", |holder| &holder.name)),
        verdict,
        Tone::Plain.of(&task.title),
    ]
}

fn quiet_rows(AgentDetails { agent, tasks }: &AgentDetails, now: Timestamp) -> Vec<Vec<Span>> {
    let silence = channel::last_write(agent, now);
    let row = |task: &Brief| {
        vec![
            Tone::Id.of(task.id),
            name(&agent.name),
            Tone::Busy.of(&silence),
            Tone::Plain.of(&task.title),
        ]
    };
    tasks.iter().map(row).collect()
}

fn decision_cells(Decision { task, note, .. }: &Decision) -> Vec<Span> {
    vec![
        Tone::Id.of(task),
        name(&note.by.name),
        Tone::Plain.of(&note.text),
    ]
}

fn finished_json((task, doubts): &(Task, Vec<Doubt>)) -> Value {
    json!({
        "id": task.id,
        "title": task.title,
        "owner": task.holder().map(|holder| &holder.name),
        "closed": task.closed,
        "superseded": task.superseded,
        "doubts": doubts::evidence_json(doubts),
        "doubt_kinds": doubts::kinds_json(doubts),
    })
}

fn quiet_json(AgentDetails { agent, tasks }: &AgentDetails, now: Timestamp) -> Value {
    let tasks = tasks
        .iter()
        .map(|task| json!({ "id": task.id, "title": task.title }));
    json!({
        "name": agent.name,
        "harness": agent.harness,
        "seen": agent.seen,
        "quiet_seconds": agent.seen.map(|seen| now.since(seen).0),
        "tasks": Value::from_iter(tasks),
    })
}

fn decision_json(Decision { task, title, note }: &Decision) -> Value {
    json!({ "task": task, "title": title, "by": note.by.name, "at": note.at, "text": note.text })
}
