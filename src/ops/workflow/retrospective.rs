//! What a sprint cost against its estimates and what went wrong, as figures and as a pull request.

use super::spent::{self, Spent};
use crate::error::Result;
use crate::model::template::says_none;
use crate::model::text::{listed, printable};
use crate::model::{
    Alias, Effort, Flow, Handoff, Name, Slug, Span, Sprint, Task, TaskId, TaskState, Timestamp,
    Title, Tokens, field,
};
use crate::store::Ledger;

pub struct TaskReport {
    pub id: TaskId,
    pub alias: Option<Alias>,
    pub title: Title,
    pub state: TaskState,
    pub step: Option<Slug>,
    pub estimate: Option<Tokens>,
    pub spent: Spent,
    /// How far the billable tokens are over the estimate, in percent.
    pub variance: Option<i64>,
    pub issues: Vec<Issue>,
}

pub struct Issue {
    pub from: Name,
    pub text: String,
}

pub struct SprintReport {
    pub sprint: Sprint,
    pub tasks: Vec<TaskReport>,
    pub estimate: Tokens,
    /// Over the tasks and the sprint's own effort.
    pub spent: Spent,
    pub elapsed_seconds: u64,
    /// The Markdown of the rollup pull request.
    pub body: String,
    pub pull_request: String,
}

/// What a handoff says under Issues/Blockers, with the parts of each entry.
fn issue(handoff: &Handoff) -> Option<Issue> {
    const PARTS: [&str; 6] = [
        "what-happened",
        "root-cause",
        "resolution",
        "time-spent",
        "prevention",
        "severity",
    ];
    let told = handoff
        .fields
        .iter()
        .filter(|field| !field.text.is_empty() && !says_none(&field.text));
    let lines: Vec<_> = told
        .filter_map(|field| match &*field.name {
            "issues-blockers" => Some(field.text.to_string()),
            name => PARTS
                .contains(&name)
                .then(|| format!("{}: {}", field.label, field.text)),
        })
        .collect();
    (!lines.is_empty()).then(|| Issue {
        from: handoff.from.name.clone(),
        text: lines.join("\n"),
    })
}

fn task_report(ledger: &Ledger<'_>, task: &Task, efforts: &[Effort]) -> Result<TaskReport> {
    let handoffs: Vec<_> = ledger
        .find_all(task.handoffs.iter().map(|handoff| handoff.id))?
        .into_iter()
        .collect();
    let planned = || {
        handoffs
            .iter()
            .find_map(|handoff| field(&handoff.fields, "task-estimate")?.parse().ok())
    };
    let estimate = task.estimate.or_else(planned);
    let spent = Spent::of(
        efforts
            .iter()
            .filter(|effort| effort.label.task == Some(task.id)),
    );
    Ok(TaskReport {
        id: task.id,
        alias: task.alias.clone(),
        title: task.title.clone(),
        state: task.state,
        step: task.running_flow().map(|flow| flow.step.clone()),
        estimate,
        variance: variance(estimate, spent.billable_tokens),
        spent,
        issues: handoffs.iter().filter_map(issue).collect(),
    })
}

fn variance(estimate: Option<Tokens>, actual: Tokens) -> Option<i64> {
    let estimate = estimate.filter(|estimate| estimate.0 > 0 && actual.0 > 0)?;
    Some((actual.0 as f64 / estimate.0 as f64 * 100.0 - 100.0).round() as i64)
}

pub fn report(ledger: &Ledger<'_>, sprint: Sprint, now: Timestamp) -> Result<SprintReport> {
    let efforts = spent::counted(ledger)?;
    let tasks = ledger.find_all(sprint.tasks.iter().copied())?.into_iter();
    let tasks: Vec<_> = tasks
        .map(|task| task_report(ledger, &task, &efforts))
        .collect::<Result<_>>()?;
    let spent = Spent::of(efforts.iter().filter(|effort| sprint.includes(effort)));
    let estimate = tasks.iter().filter_map(|task| task.estimate).sum();
    let body = body(&tasks, Some(estimate), &spent);
    let pull_request = pull_request(
        &sprint.base,
        &sprint.branch,
        &format!("Sprint {}", sprint.name),
        &body,
    );
    Ok(SprintReport {
        tasks,
        estimate,
        spent,
        elapsed_seconds: sprint.closed.unwrap_or(now).since(sprint.opened).0,
        body,
        pull_request,
        sprint,
    })
}

/// The command that opens one task's pull request.
pub(super) fn pull_request_of(ledger: &Ledger<'_>, task: &Task, flow: &Flow) -> Result<String> {
    let report = task_report(ledger, task, &spent::counted(ledger)?)?;
    let body = body(
        std::slice::from_ref(&report),
        report.estimate,
        &report.spent,
    );
    Ok(pull_request(
        flow.base.as_deref().unwrap_or_default(),
        &task.working_branch(),
        &task.title,
        &body,
    ))
}

fn body(tasks: &[TaskReport], estimate: Option<Tokens>, spent: &Spent) -> String {
    let cell = |text: &str| printable(text).replace('|', "\\|").replace('<', "&lt;");
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let percent =
        |variance: Option<i64>| or_dash(variance.map(|variance| format!("{variance:+}%")));

    let mut rows = Vec::new();
    let mut issues = Vec::new();
    for task in tasks {
        let cells = [
            cell(&format!("{} {}", task.id, task.title)),
            task.state.to_string(),
            or_dash(task.estimate.map(|estimate| estimate.to_string())),
            task.spent.billable_tokens.to_string(),
            percent(task.variance),
        ];
        rows.push(format!("| {} |\n", cells.join(" | ")));
        issues.extend(task.issues.iter().map(|issue| {
            format!(
                "- {}, {}: {}\n",
                task.id,
                cell(&issue.from),
                cell(&issue.text)
            )
        }));
    }
    format!(
        "## Tasks\n\n\
         | Task | State | Estimate | Billable tokens | Variance |\n\
         |---|---|---|---|---|\n\
         {rows}\n\
         ## Engineer Metrics\n\n\
         - Agent ID: {agents}\n\
         - Total Tokens: {total}\n\
         - Billable Tokens: {billable}\n\
         - Duration: {duration}\n\
         - Variance: {variance}\n\n\
         ## Issues\n\n\
         {issues}",
        rows = rows.concat(),
        agents = or_dash((!spent.agents.is_empty()).then(|| cell(&listed(&spent.agents)))),
        total = spent.total_tokens,
        billable = spent.billable_tokens,
        duration = Span(spent.duration_seconds),
        variance = percent(variance(estimate, spent.billable_tokens)),
        issues = if issues.is_empty() {
            "None\n".to_owned()
        } else {
            issues.concat()
        },
    )
}

/// The `gh` command line that opens a pull request, quoted for a shell.
fn pull_request(base: &str, head: &str, title: &str, body: &str) -> String {
    let base = printable(base);
    let head = printable(head);
    let title = printable(title);
    let words = [
        "gh", "pr", "create", "--base", &base, "--head", &head, "--title", &title, "--body", body,
    ];
    shlex::try_join(words).expect("printable text holds no NUL")
}
