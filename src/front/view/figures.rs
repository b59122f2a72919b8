//! A sprint's report and the metrics, as tables and as CSV.

use serde_json::{Value, json};

use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{listed, printable};
use crate::model::{Span as Duration, Sprint};
use crate::ops::effort::Spent;
use crate::ops::metrics::{Counts, Metrics};
use crate::ops::retrospective::Report;

fn header(names: &[&str]) -> Vec<Span> {
    names.iter().map(|name| Tone::Faint.of(name)).collect()
}

fn or_dash(value: Option<impl ToString>) -> Span {
    Tone::Plain.of(value.map_or("-".to_owned(), |value| value.to_string()))
}

fn spent_cells(spent: &Spent) -> [Span; 3] {
    let duration = Duration(spent.duration_seconds);
    [Tone::Plain.of(spent.billable_tokens), Tone::Plain.of(spent.total_tokens), Tone::Plain.of(duration)]
}

pub fn sprint_report(screen: &mut Screen, sprint: &Sprint, report: &Report) {
    let state = if sprint.closed.is_some() { "closed after" } else { "open for" };
    screen.line([
        Tone::Strong.of(format!("Sprint {}", sprint.name)),
        Tone::Faint.of(format!("on {}, {state} {}", sprint.branch, Duration(report.elapsed_seconds).rough())),
    ]);
    screen.gap();

    let mut rows = vec![header(&["task", "state", "estimate", "billable", "total", "duration", "variance"])];
    for task in &report.tasks {
        let state = match &task.step {
            Some(step) => Tone::Busy.of(format!("step {step}")),
            None => super::task::state(task.state),
        };
        let mut row = vec![Tone::Id.of(task.id), state, or_dash(task.estimate)];
        row.extend(spent_cells(&task.spent));
        row.extend([or_dash(task.variance.map(|it| format!("{it:+}%"))), Tone::Plain.of(&task.title)]);
        rows.push(row);
    }
    let total = [Tone::Strong.of("total"), Tone::Plain.of(""), Tone::Plain.of(report.estimate)];
    rows.push([total, spent_cells(&report.spent)].concat());
    screen.table("", rows);

    screen.heading("Rollup pull request");
    screen.block("", &report.pull_request);
}

pub fn metrics(screen: &mut Screen, metrics: &Metrics) {
    let row = |name: Span, it: &Counts| {
        let mut row = vec![name];
        row.extend(
            [it.sent, it.accepted, it.rejected, it.completed, it.unanswered].map(|n| Tone::Plain.of(n)),
        );
        row.push(or_dash(it.first_pass_yield.map(|share| format!("{:.0}%", share * 100.0))));
        row
    };
    let names = ["handoffs", "sent", "accepted", "rejected", "completed", "unanswered", "first-pass yield"];
    let mut rows = vec![header(&names)];
    for pair in &metrics.pairs {
        rows.push(row(Tone::Name.of(format!("{} -> {}", pair.from, pair.to)), &pair.counts));
    }
    rows.push(row(Tone::Strong.of("all"), &metrics.handoffs));
    screen.table("", rows);

    screen.gap();
    screen.facts([
        ("Completed tasks", Tone::Plain.of(metrics.completed_tasks)),
        ("Rework per task", or_dash(metrics.rework.map(|rework| format!("{rework:.2}")))),
        ("Median time to accept", or_dash(metrics.median_seconds_to_accept.map(Duration))),
        ("Time blocked", Tone::Plain.of(Duration(metrics.seconds_blocked))),
    ]);

    if !metrics.tokens.is_empty() {
        let mut rows = vec![header(&["role", "model", "billable tokens", "total tokens"])];
        for cost in &metrics.tokens {
            let [billable, total, _] = spent_cells(&cost.spent);
            rows.push(vec![or_dash(cost.role.as_ref()), or_dash(cost.model.as_ref()), billable, total]);
        }
        screen.gap();
        screen.table("", rows);
    }
}

/// Every figure as a row of group, subject, measure and value, which a spreadsheet can pivot.
pub fn metrics_csv(metrics: &Metrics) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut write = |row: [&str; 4]| csv.write_record(row.map(inert)).expect("a Vec takes any row of four");
    write(["group", "subject", "measure", "value"]);
    let mut add = |group: &str, subject: &str, figures: Value| {
        for (measure, value) in figures.as_object().into_iter().flatten().filter(|(_, it)| it.is_number()) {
            write([group, subject, measure, &value.to_string()]);
        }
    };
    add("all", "", json!(metrics.handoffs));
    add("all", "", json!(metrics));
    for pair in &metrics.pairs {
        add("pair", &format!("{} -> {}", pair.from, pair.to), json!(pair));
    }
    for cost in &metrics.tokens {
        add("tokens", &listed(cost.role.as_deref().into_iter().chain(cost.model.as_deref())), json!(cost));
    }
    String::from_utf8_lossy(&csv.into_inner().unwrap_or_default()).into_owned()
}

/// A spreadsheet runs a cell that begins with one of these as a formula.
fn inert(cell: &str) -> String {
    let guard = if cell.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}
