//! Workflows, a task's place in one, and the figures of sprints.

use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{listed, printable};
use crate::model::workflow::{self, Workflow};
use crate::model::{Slug, Span as Duration, Sprint};
use crate::ops::flow::Guidance;
use crate::ops::metrics::{Counts, Metrics};
use crate::ops::sprint::Report;

pub fn guidance(screen: &mut Screen, guidance: &Guidance) {
    let whose = match &guidance.holder {
        _ if guidance.your_turn => Tone::Good.of("your turn"),
        Some(holder) => Tone::Name.of(format!("waits for {holder}")),
        None => Tone::Bad.of("waits for the user"),
    };
    screen.line([Tone::Strong.of(format!("Step {} ({}):", guidance.step, guidance.role)), whose]);
    if !guidance.your_turn && !guidance.your_roles.is_empty() {
        screen.say(format!("  Your role is {}.", listed(&guidance.your_roles)));
    }
    screen.block("  ", &guidance.work);
    for way in &guidance.outcomes {
        let receiver =
            way.receiver.as_ref().map(|name| format!(", with a handoff to {name}")).unwrap_or_default();
        screen.say(format!("  {} leads to {}{receiver}:", way.outcome, way.then));
        screen.line([Tone::Busy.of(format!("    {}", way.command))]);
    }
    if let Some(command) = &guidance.pull_request {
        screen.heading("Open the pull request with this, and give its address to --url:");
        screen.block("", command);
    }
}

fn way((after, outcome, _): (Option<&Slug>, &Slug, &Slug)) -> String {
    after.map_or(outcome.to_string(), |after| format!("{outcome} after {after}"))
}

pub fn diagram(screen: &mut Screen, workflow: &Workflow) {
    screen.line([Tone::Strong.of(&workflow.name), Tone::Plain.maybe(workflow.about.as_ref())]);
    screen.gap();
    let rows = workflow.steps.iter().flat_map(|step| {
        let ways = listed(step.edges().map(|edge| format!("{} -> {}", way(edge), edge.2)));
        [
            vec![Tone::Id.of(&step.id), Tone::Name.of(&step.role), Tone::Plain.of(&step.work)],
            vec![Tone::Plain.of(""), Tone::Plain.of(""), Tone::Faint.of(ways)],
        ]
    });
    screen.table("", rows);
}

/// Only slugs reach the diagram, so nothing in a definition can be read as Mermaid.
pub fn mermaid(workflow: &Workflow) -> String {
    let node = |id: &Slug| {
        workflow
            .steps
            .iter()
            .position(|step| step.id == *id)
            .map_or(format!("{id}([{id}])"), |at| format!("s{at}"))
    };
    let mut text = "flowchart TD\n".to_owned();
    for step in &workflow.steps {
        let (open, close) = if &*step.role == workflow::USER { ('{', '}') } else { ('[', ']') };
        text += &format!("  {}{open}\"{}: {}\"{close}\n", node(&step.id), step.id, step.role);
        text.extend(
            step.edges().map(|edge| format!("  {} -->|{}| {}\n", node(&step.id), way(edge), node(edge.2))),
        );
    }
    text
}

fn header(names: &[&str]) -> Vec<Span> {
    names.iter().map(|name| Tone::Faint.of(name)).collect()
}

fn or_dash(value: Option<impl ToString>) -> Span {
    Tone::Plain.of(value.map_or("-".to_owned(), |value| value.to_string()))
}

pub fn sprint_report(screen: &mut Screen, sprint: &Sprint, report: &Report) {
    let state = if sprint.closed.is_some() { "closed after" } else { "open for" };
    screen.line([
        Tone::Strong.of(format!("Sprint {}", sprint.name)),
        Tone::Faint.of(format!("on {}, {state} {}", sprint.branch, Duration(report.elapsed_seconds).rough())),
    ]);
    screen.gap();
    let spent = |spent: &crate::ops::effort::Spent| {
        [
            spent.billable_tokens.to_string(),
            spent.total_tokens.to_string(),
            Duration(spent.duration_seconds).to_string(),
        ]
        .map(|it| Tone::Plain.of(it))
    };
    let tasks = report.tasks.iter().map(|task| {
        let state = task
            .step
            .as_ref()
            .map_or_else(|| super::task::state(task.state), |step| Tone::Busy.of(format!("step {step}")));
        let rest =
            [or_dash(task.variance.map(|variance| format!("{variance:+}%"))), Tone::Plain.of(&task.title)];
        [Tone::Id.of(task.id), state, or_dash(task.estimate)]
            .into_iter()
            .chain(spent(&task.spent))
            .chain(rest)
            .collect()
    });
    let total = [Tone::Strong.of("total"), Tone::Plain.of(""), or_dash(Some(report.estimate))]
        .into_iter()
        .chain(spent(&report.spent))
        .collect();
    screen.table(
        "",
        [header(&["task", "state", "estimate", "billable", "total", "duration", "variance"])]
            .into_iter()
            .chain(tasks)
            .chain([total]),
    );
    screen.heading("Rollup pull request");
    screen.block("", &report.pull_request);
}

/// Every figure as a row of group, subject, measure and value, which suits both a table and a spreadsheet.
fn figures(metrics: &Metrics) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    let mut add =
        |group: &str, subject: String, figures: serde_json::Value| {
            let numbers = figures.as_object().into_iter().flatten().filter(|(_, value)| value.is_number());
            rows.extend(numbers.map(|(measure, value)| {
                [group.to_owned(), subject.clone(), measure.clone(), value.to_string()]
            }));
        };
    add("all", String::new(), serde_json::json!(metrics.handoffs));
    add("all", String::new(), serde_json::json!(metrics));
    metrics
        .pairs
        .iter()
        .for_each(|pair| add("pair", format!("{} -> {}", pair.from, pair.to), serde_json::json!(pair)));
    for cost in &metrics.tokens {
        add(
            "tokens",
            listed(cost.role.as_deref().into_iter().chain(cost.model.as_deref())),
            serde_json::json!(cost),
        );
    }
    rows
}

pub fn metrics_csv(metrics: &Metrics) -> String {
    // A spreadsheet runs a cell that begins with one of these as a formula.
    let inert = |cell: &String| {
        if cell.starts_with(['=', '+', '-', '@']) {
            format!("'{}", printable(cell))
        } else {
            printable(cell).into_owned()
        }
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in
        [["group", "subject", "measure", "value"].map(String::from)].into_iter().chain(figures(metrics))
    {
        csv.write_record(row.iter().map(inert)).expect("a Vec takes any row of four");
    }
    String::from_utf8_lossy(&csv.into_inner().unwrap_or_default()).into_owned()
}

pub fn metrics(screen: &mut Screen, metrics: &Metrics) {
    let row = |name: Span, it: &Counts| {
        let counts = [it.sent, it.accepted, it.rejected, it.completed, it.unanswered]
            .map(|count| Tone::Plain.of(count));
        [name]
            .into_iter()
            .chain(counts)
            .chain([or_dash(it.first_pass_yield.map(|share| format!("{:.0}%", share * 100.0)))])
            .collect()
    };
    let pairs = metrics
        .pairs
        .iter()
        .map(|pair| row(Tone::Name.of(format!("{} -> {}", pair.from, pair.to)), &pair.counts));
    let names =
        header(&["handoffs", "sent", "accepted", "rejected", "completed", "unanswered", "first-pass yield"]);
    screen
        .table("", [names].into_iter().chain(pairs).chain([row(Tone::Strong.of("all"), &metrics.handoffs)]));
    screen.gap();
    let facts = [
        ("Completed tasks", or_dash(Some(metrics.completed_tasks))),
        ("Rework per task", or_dash(metrics.rework.map(|rework| format!("{rework:.2}")))),
        ("Median time to accept", or_dash(metrics.median_seconds_to_accept.map(Duration))),
        ("Time blocked", or_dash(Some(Duration(metrics.seconds_blocked)))),
    ];
    screen.table("", facts.map(|(label, value)| vec![Tone::Faint.of(label), value]));
    if !metrics.tokens.is_empty() {
        screen.gap();
        let costs = metrics.tokens.iter().map(|it| {
            vec![
                or_dash(it.role.as_ref()),
                or_dash(it.model.as_ref()),
                or_dash(Some(it.spent.billable_tokens)),
                or_dash(Some(it.spent.total_tokens)),
            ]
        });
        screen.table(
            "",
            [header(&["role", "model", "billable tokens", "total tokens"])].into_iter().chain(costs),
        );
    }
}
