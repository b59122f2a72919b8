//! The page to share: one file that loads nothing and runs nothing. It depends on the ledger alone.
//!
//! `maud` escapes every value, and users' text is never a link or an attribute.

mod plan;
mod standing;
mod task;

use std::collections::BTreeMap;

use maud::{Markup, PreEscaped, html};

use self::task::moment;
use crate::model::text::count;
use crate::model::{Handoff, HandoffState, Name, Task, TaskState, Timestamp};
use crate::ops::exchange::render::{HtmlStyle, SharedPage};
use crate::ops::workflow::metrics::Metrics;
use crate::ops::workflow::retrospective::SprintReport;

/// The timeline shows this many of the latest handoffs.
const TIMELINE: usize = 200;

pub const STYLE: HtmlStyle = HtmlStyle {
    draw: page,
    recognises: is_our_page,
};

/// How each of our pages begins, in every release.
const HEAD: &str = "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
    <meta http-equiv=\"Content-Security-Policy\" \
    content=\"default-src 'none'; style-src 'unsafe-inline'\"><title>Handoff</title>";

fn is_our_page(text: &str) -> bool {
    text.starts_with(HEAD)
}

fn page(
    SharedPage {
        as_of,
        totals,
        standing,
        backlog,
        tasks,
        handoffs,
        sprints,
    }: &SharedPage,
) -> String {
    let states = [
        (TaskState::InProgress, "In progress"),
        (TaskState::Testing, "Testing"),
        (TaskState::Pending, "Pending"),
        (TaskState::Completed, "Completed"),
        (TaskState::Deferred, "Deferred"),
    ];
    let page = html! {
        (PreEscaped(HEAD))
        style { (PreEscaped(include_str!("page.css"))) }
        (PreEscaped("</head>"))
        body {
            h1 { "Handoff" }
            @if tasks.is_empty() {
                p { "There are no tasks yet. Begin with " code { "git handoff add" } "." }
                (standing::needs_you(&standing.needs_you))
            } @else {
                span.soft { "As of " (moment(*as_of)) " UTC" }
                div.cards.figures {
                    div { b { (totals.tasks()) } small { "tasks completed" } }
                    div { b { (totals.underway()) } small { "in progress" } }
                    div { b { (totals.of(TaskState::Pending)) } small { "pending" } }
                    div { b { (totals.steps) } small { "steps done" } }
                }
                (standing::needs_you(&standing.needs_you))
                (standing::blocked(backlog))
                (standing::quiet(&standing.quiet))
                (agents(tasks))
                (burn_up(tasks, *as_of))
                (plan::tree(tasks))
                h2 { "Tasks" }
                @for (state, heading) in states {
                    @if totals.of(state) > 0 { h3 { (heading) " " small { (totals.of(state)) } } }
                    @for task in tasks.iter().filter(|task| task.state == state) {
                        (task::entry(task, backlog))
                    }
                }
            }
            @if !handoffs.is_empty() { (timeline(handoffs)) }
            @for (report, metrics) in sprints { (sprint_section(report, metrics)) }
        }
        (PreEscaped("</html>"))
    };
    page.into_string()
        .replace(|c: char| c.is_control() && !c.is_whitespace(), "\u{fffd}")
        + "\n"
}

fn agents(tasks: &[Task]) -> Markup {
    let mut held: BTreeMap<&Name, Vec<&Task>> = BTreeMap::new();
    for task in tasks
        .iter()
        .filter(|task| task.state != TaskState::Deferred)
    {
        if let Some(holder) = task.holder() {
            held.entry(&holder.name).or_default().push(task);
        }
    }
    html! {
        @if !held.is_empty() { h2 { "Agents" } }
        div.cards { @for (name, tasks) in held { (agent_card(name, &tasks)) } }
    }
}

fn agent_card(name: &Name, tasks: &[&Task]) -> Markup {
    let closed = tasks.iter().filter(|task| !task.state.is_open()).count();
    // Closing a task counts as one more step, so that a task with none shows too.
    let done = closed + tasks.iter().map(|task| task.progress().done).sum::<usize>();
    let total = tasks.len() + tasks.iter().map(|task| task.steps.len()).sum::<usize>();
    let harness = tasks
        .iter()
        .find_map(|task| task.owner.as_ref()?.harness.as_ref());
    html! {
        div {
            b { (name) }
            progress value=(done) max=(total) {}
            small { (closed) " of " (count(tasks.len(), "task")) " done" }
            @if let Some(harness) = harness { small { (harness) } }
        }
    }
}

fn burn_up(tasks: &[Task], as_of: Timestamp) -> Markup {
    const COLUMNS: i64 = 200;
    let counted = || {
        tasks
            .iter()
            .filter(|task| task.state != TaskState::Deferred)
    };
    let (added, done): (Vec<_>, Vec<_>) = (
        counted().map(|task| task.created).collect(),
        counted().filter_map(|task| task.closed).collect(),
    );
    let first = added.iter().copied().min().unwrap_or(as_of);
    let last = added
        .iter()
        .chain(&done)
        .copied()
        .fold(as_of, Timestamp::max);
    let points = |times: &[Timestamp]| -> String {
        let column = |n: i64| {
            let by = first.unix() + (last.unix() - first.unix()) * n / COLUMNS;
            let height = 100
                - times.iter().filter(|time| time.unix() <= by).count() * 98 / added.len().max(1);
            format!(" {n},{height} {},{height}", n + 1)
        };
        (0..=COLUMNS).map(column).collect()
    };
    html! {
        h2 { "Burn-up" }
        svg viewBox={ "0 0 " (COLUMNS) " 100" } preserveAspectRatio="none"
            role="img" aria-label="Tasks added and completed over time" {
            polyline.done points={ "-1,101" (points(&done)) " " (COLUMNS + 2) ",101" } {}
            polyline.added points=(points(&added)) {}
        }
        div.axis {
            small { (first.date()) }
            small {
                span.key-added { (added.len()) " added" } " · "
                span.key-done { (done.len()) " completed" }
            }
            small { (last.date()) }
        }
    }
}

fn timeline(handoffs: &[Handoff]) -> Markup {
    html! {
        h2 { "Handoffs" }
        ul {
            @for handoff in handoffs.iter().take(TIMELINE) {
                li {
                    (moment(handoff.sent)) " " b { (handoff.from.name) " → " (handoff.addressee()) }
                    " " (handoff.title) " "
                    small.bad[handoff.blocks() || handoff.state == HandoffState::Rejected] {
                        @if handoff.blocks() { "blocking" } @else { (handoff.state) }
                    }
                }
            }
            @if handoffs.len() > TIMELINE {
                li.soft { "and " (handoffs.len() - TIMELINE) " earlier" }
            }
        }
    }
}

fn sprint_section(report: &SprintReport, metrics: &Metrics) -> Markup {
    let sprint = &report.sprint;
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "–".to_owned());
    let first_pass = metrics
        .handoffs
        .first_pass_yield
        .map(|share| format!("{:.0}%", share * 100.0));
    html! {
        h2 {
            "Sprint " (sprint.name) " "
            small { @if sprint.closed.is_some() { "closed" } @else { "open" } }
        }
        div.cards.figures {
            div { b { (report.spent.billable_tokens) } small { "billable tokens" } }
            div { b { (metrics.handoffs.sent) } small { "handoffs" } }
            div { b { (or_dash(first_pass)) } small { "first-pass yield" } }
            div {
                b { (or_dash(metrics.rework.map(|rework| format!("{rework:.1}")))) }
                small { "rework per task" }
            }
        }
        div.wide { table {
            tr { th { "Task" } th { "Step" } th { "Estimate" } th { "Billable" } th { "Variance" } }
            @for task in &report.tasks {
                tr {
                    td { (task.title) }
                    td { (task.step.as_deref().unwrap_or(task.state.as_str())) }
                    td { (or_dash(task.estimate.map(|estimate| estimate.to_string()))) }
                    td { (task.spent.billable_tokens) }
                    td { (or_dash(task.variance.map(|percent| format!("{percent:+}%")))) }
                }
            }
        } }
    }
}
