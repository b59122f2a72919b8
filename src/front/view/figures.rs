//! A sprint's report and the metrics, as JSON, as tables and as CSV.

use serde_json::{Value, json};

use crate::front::screen::{Screen, Span, Tone};
use crate::model::Span as Duration;
use crate::model::text::{listed, printable};
use crate::ops::workflow::metrics::{Cost, Counts, Metrics, Pair};
use crate::ops::workflow::retrospective::{SprintReport, TaskReport};
use crate::ops::workflow::spent::Spent;

/// One object with the keys of all.
fn joined<const N: usize>(objects: [Value; N]) -> Value {
    objects
        .iter()
        .filter_map(Value::as_object)
        .flat_map(Clone::clone)
        .collect()
}

fn spent_json(spent: &Spent) -> Value {
    json!({
        "total_tokens": spent.total_tokens,
        "billable_tokens": spent.billable_tokens,
        "duration_seconds": spent.duration_seconds,
        "agents": spent.agents,
    })
}

fn task_report_json(task: &TaskReport) -> Value {
    let issues = task
        .issues
        .iter()
        .map(|issue| json!({ "from": issue.from, "text": issue.text }));
    let about = json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "state": task.state,
        "step": task.step,
        "estimate": task.estimate,
    });
    let findings = json!({ "variance": task.variance, "issues": Value::from_iter(issues) });
    joined([about, spent_json(&task.spent), findings])
}

pub fn sprint_report_json(report: &SprintReport) -> Value {
    let tasks = Value::from_iter(report.tasks.iter().map(task_report_json));
    let rollup = json!({
        "elapsed_seconds": report.elapsed_seconds,
        "body": report.body,
        "pull_request": report.pull_request,
    });
    joined([
        json!({ "tasks": tasks, "estimate": report.estimate }),
        spent_json(&report.spent),
        rollup,
    ])
}

fn counts_json(counts: &Counts) -> Value {
    json!({
        "sent": counts.sent,
        "accepted": counts.accepted,
        "rejected": counts.rejected,
        "completed": counts.completed,
        "withdrawn": counts.withdrawn,
        "unanswered": counts.unanswered,
        "first_pass_yield": counts.first_pass_yield,
    })
}

fn pair_json(pair: &Pair) -> Value {
    joined([
        json!({ "from": pair.from, "to": pair.to }),
        counts_json(&pair.counts),
    ])
}

fn cost_json(cost: &Cost) -> Value {
    joined([
        json!({ "role": cost.role, "model": cost.model }),
        spent_json(&cost.spent),
    ])
}

pub fn metrics_json(metrics: &Metrics) -> Value {
    json!({
        "handoffs": counts_json(&metrics.handoffs),
        "pairs": Value::from_iter(metrics.pairs.iter().map(pair_json)),
        "completed_tasks": metrics.completed_tasks,
        "rework": metrics.rework,
        "median_seconds_to_accept": metrics.median_seconds_to_accept,
        "seconds_blocked": metrics.seconds_blocked,
        "tokens": Value::from_iter(metrics.tokens.iter().map(cost_json)),
    })
}

fn header(names: &[&str]) -> Vec<Span> {
    names.iter().map(|name| Tone::Faint.of(name)).collect()
}

fn or_dash(value: Option<impl ToString>) -> Span {
    Tone::Plain.of(value.map_or("-".to_owned(), |value| value.to_string()))
}

fn spent_cells(spent: &Spent) -> [Span; 3] {
    let duration = Duration(spent.duration_seconds);
    [
        Tone::Plain.of(spent.billable_tokens),
        Tone::Plain.of(spent.total_tokens),
        Tone::Plain.of(duration),
    ]
}

pub fn sprint_report(screen: &mut Screen, report: &SprintReport) {
    let sprint = &report.sprint;
    let state = if sprint.closed.is_some() {
        "closed after"
    } else {
        "open for"
    };
    screen.line([
        Tone::Strong.of(format!("Sprint {}", sprint.name)),
        Tone::Faint.of(format!(
            "on {}, {state} {}",
            sprint.branch,
            Duration(report.elapsed_seconds).rough()
        )),
    ]);
    screen.gap();

    let mut rows = vec![header(&[
        "task", "state", "estimate", "billable", "total", "duration", "variance",
    ])];
    for task in &report.tasks {
        let state = match &task.step {
            Some(step) => Tone::Busy.of(format!("step {step}")),
            None => super::task_row::state(task.state),
        };
        let mut row = vec![Tone::Id.of(task.id), state, or_dash(task.estimate)];
        row.extend(spent_cells(&task.spent));
        row.extend([
            or_dash(task.variance.map(|percent| format!("{percent:+}%"))),
            Tone::Plain.of(&task.title),
        ]);
        rows.push(row);
    }
    let total = [
        Tone::Strong.of("total"),
        Tone::Plain.of(""),
        Tone::Plain.of(report.estimate),
    ];
    rows.push([total, spent_cells(&report.spent)].concat());
    screen.table("", rows);

    screen.heading("Rollup pull request");
    screen.block("", &report.pull_request);
}

pub fn metrics(screen: &mut Screen, metrics: &Metrics) {
    let row = |name: Span, counts: &Counts| {
        let mut row = vec![name];
        row.extend(
            [
                counts.sent,
                counts.accepted,
                counts.rejected,
                counts.completed,
                counts.unanswered,
            ]
            .map(|n| Tone::Plain.of(n)),
        );
        row.push(or_dash(
            counts
                .first_pass_yield
                .map(|share| format!("{:.0}%", share * 100.0)),
        ));
        row
    };
    let names = [
        "handoffs",
        "sent",
        "accepted",
        "rejected",
        "completed",
        "unanswered",
        "first-pass yield",
    ];
    let mut rows = vec![header(&names)];
    for pair in &metrics.pairs {
        rows.push(row(
            Tone::Name.of(format!("{} -> {}", pair.from, pair.to)),
            &pair.counts,
        ));
    }
    rows.push(row(Tone::Strong.of("all"), &metrics.handoffs));
    screen.table("", rows);

    screen.gap();
    screen.facts([
        ("Completed tasks", Tone::Plain.of(metrics.completed_tasks)),
        (
            "Rework per task",
            or_dash(metrics.rework.map(|rework| format!("{rework:.2}"))),
        ),
        (
            "Median time to accept",
            or_dash(metrics.median_seconds_to_accept.map(Duration)),
        ),
        (
            "Time blocked",
            Tone::Plain.of(Duration(metrics.seconds_blocked)),
        ),
    ]);

    if !metrics.tokens.is_empty() {
        let mut rows = vec![header(&[
            "role",
            "model",
            "billable tokens",
            "total tokens",
        ])];
        for cost in &metrics.tokens {
            let [billable, total, _] = spent_cells(&cost.spent);
            rows.push(vec![
                or_dash(cost.role.as_ref()),
                or_dash(cost.model.as_ref()),
                billable,
                total,
            ]);
        }
        screen.gap();
        screen.table("", rows);
    }
}

/// Every figure as a row of group, subject, measure and value, which a spreadsheet can pivot.
pub fn metrics_csv(metrics: &Metrics) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut write = |row: [&str; 4]| {
        csv.write_record(row.map(inert))
            .expect("a Vec takes any row of four")
    };
    write(["group", "subject", "measure", "value"]);
    let mut add = |group: &str, subject: &str, figures: Value| {
        for (measure, value) in figures
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| value.is_number())
        {
            write([group, subject, measure, &value.to_string()]);
        }
    };
    add("all", "", counts_json(&metrics.handoffs));
    add("all", "", metrics_json(metrics));
    for pair in &metrics.pairs {
        add(
            "pair",
            &format!("{} -> {}", pair.from, pair.to),
            pair_json(pair),
        );
    }
    for cost in &metrics.tokens {
        add(
            "tokens",
            &listed(
                cost.role
                    .as_deref()
                    .into_iter()
                    .chain(cost.model.as_deref()),
            ),
            cost_json(cost),
        );
    }
    String::from_utf8_lossy(&csv.into_inner().unwrap_or_default()).into_owned()
}

/// A spreadsheet runs a cell that begins with one of these as a formula.
fn inert(cell: &str) -> String {
    let guard = if cell.starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    format!("{guard}{}", printable(cell))
}
