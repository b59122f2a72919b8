//! Opening a sprint, reporting on it and closing it.

use serde::Serialize;

use super::{Context, Reach, Written, effort, names};
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::model::template::says_none;
use crate::model::text::{listed, printable, slug};
use crate::model::*;
use crate::store::Ledger;

pub fn find(ledger: &Ledger<'_>, name: &Name) -> Result<Sprint> {
    ledger.get(&SprintKey(name.clone()))?.ok_or_else(|| names::not_found("sprint", name))
}

/// Records a sprint and makes its integration branch.
pub fn open<'r>(cx: &'r Context, name: &Name, base: Option<&str>) -> Result<Written<'r, Name>> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let branch = Some(format!("int/{name}")).filter(|it| is_plain && Repo::is_branch_name(it));
    let branch = branch.unwrap_or_else(|| format!("int/{}", slug(name)));
    if !Repo::is_branch_name(&branch) {
        return Err(Refusal::malformed(
            "sprint name",
            name,
            "it needs letters or digits to name a branch by",
        )
        .into());
    }
    let base = base.map(str::to_owned).or_else(|| cx.repo.main_branch()).unwrap_or_else(|| "HEAD".to_owned());
    let start = cx.repo.branch_tip(&base).or_else(|| cx.repo.commit(&base));
    let start = start.ok_or_else(|| {
        Code::NotFound.error(format!("there is no branch {base} to start from"), "pass --base BRANCH")
    })?;
    cx.write(Reach::Shared, &("sprint open", name, &base), |tx| {
        let (closed, tasks, retrospective, unknown) = Default::default();
        let (name, base, opened) = (name.clone(), base.clone(), tx.now);
        let sprint = Sprint {
            name: name.clone(),
            branch: branch.clone(),
            base,
            opened,
            closed,
            tasks,
            retrospective,
            unknown,
        };
        tx.emit(Action::OpenSprint { sprint: Box::new(sprint) })?;
        if !cx.options.dry_run && cx.repo.local_branch(&branch).is_none() {
            cx.repo
                .git([
                    "branch",
                    "--no-track",
                    &branch,
                    &cx.repo.branch_tip(&branch).unwrap_or(start).to_string(),
                ])
                .run()?;
        }
        Ok(name)
    })
}

#[derive(Serialize)]
pub struct TaskReport {
    pub id: TaskId,
    pub alias: Option<Alias>,
    pub title: Title,
    pub state: TaskState,
    pub step: Option<Slug>,
    pub estimate: Option<Tokens>,
    #[serde(flatten)]
    pub spent: effort::Spent,
    /// How far the billable tokens are over the estimate, in percent.
    pub variance: Option<i64>,
    pub issues: Vec<Issue>,
}

#[derive(Serialize)]
pub struct Issue {
    pub from: Name,
    pub text: String,
}

#[derive(Serialize)]
pub struct Report {
    pub tasks: Vec<TaskReport>,
    pub estimate: Tokens,
    /// Over the tasks and the sprint's own effort.
    #[serde(flatten)]
    pub spent: effort::Spent,
    pub elapsed_seconds: u64,
    /// The Markdown of the rollup pull request.
    pub body: String,
    pub pull_request: String,
}

fn task_report(ledger: &Ledger<'_>, task: &Task, efforts: &[Effort]) -> Result<TaskReport> {
    const PARTS: [&str; 7] = [
        "issues-blockers",
        "what-happened",
        "root-cause",
        "resolution",
        "time-spent",
        "prevention",
        "severity",
    ];
    let (mut issues, mut estimate) = (Vec::new(), task.estimate);
    for handoff in task.handoffs.iter().filter_map(|it| ledger.find(&it.id).ok()?) {
        let told = handoff
            .fields
            .iter()
            .filter(|it| PARTS.contains(&&*it.name) && !it.text.is_empty() && !says_none(&it.text));
        let parts: Vec<_> = told
            .map(|it| {
                if *it.name == *PARTS[0] { it.text.to_string() } else { format!("{}: {}", it.label, it.text) }
            })
            .collect();
        issues.extend(
            (!parts.is_empty()).then(|| Issue { from: handoff.from.name.clone(), text: parts.join("\n") }),
        );
        estimate = estimate.or(field(&handoff.fields, "task-estimate").and_then(|text| text.parse().ok()));
    }
    let spent = effort::Spent::of(efforts.iter().filter(|effort| effort.label.task == Some(task.id)));
    let (id, alias, title, state) = (task.id, task.alias.clone(), task.title.clone(), task.state);
    let (step, variance) =
        (task.running_flow().map(|flow| flow.step.clone()), variance(estimate, spent.billable_tokens));
    Ok(TaskReport { id, alias, title, state, step, estimate, spent, variance, issues })
}

fn variance(estimate: Option<Tokens>, actual: Tokens) -> Option<i64> {
    let estimate = estimate.filter(|estimate| estimate.0 > 0 && actual.0 > 0)?;
    Some((actual.0 as f64 / estimate.0 as f64 * 100.0 - 100.0).round() as i64)
}

pub fn report(ledger: &Ledger<'_>, sprint: &Sprint, now: Timestamp) -> Result<Report> {
    let efforts = effort::counted(ledger)?;
    let tasks = sprint
        .tasks
        .iter()
        .filter_map(|id| ledger.find(id).ok()?)
        .map(|task| task_report(ledger, &task, &efforts));
    let tasks = tasks.collect::<Result<Vec<_>>>()?;
    let spent = effort::Spent::of(efforts.iter().filter(|effort| effort::belongs_to(effort, sprint)));
    let estimate = tasks.iter().filter_map(|task| task.estimate).sum();
    let body = body(&tasks, Some(estimate), &spent);
    let pull_request = pull_request(&sprint.base, &sprint.branch, &format!("Sprint {}", sprint.name), &body);
    Ok(Report {
        tasks,
        estimate,
        spent,
        elapsed_seconds: sprint.closed.unwrap_or(now).since(sprint.opened).0,
        body,
        pull_request,
    })
}

/// The Markdown of one task's pull request.
pub(super) fn task_body(ledger: &Ledger<'_>, task: &Task) -> Result<String> {
    let report = task_report(ledger, task, &effort::counted(ledger)?)?;
    let (estimate, spent) = (report.estimate, report.spent.clone());
    Ok(body(&[report], estimate, &spent))
}

fn body(tasks: &[TaskReport], estimate: Option<Tokens>, spent: &effort::Spent) -> String {
    let cell = |text: &str| printable(text).replace('|', "\\|").replace('<', "&lt;");
    let percent =
        |variance: Option<i64>| variance.map_or("-".to_owned(), |variance| format!("{variance:+}%"));
    let mut body =
        "## Tasks\n\n| Task | State | Estimate | Billable tokens | Variance |\n|---|---|---|---|---|\n"
            .to_owned();
    for task in tasks {
        let (name, estimate) = (
            cell(&format!("{} {}", task.id, task.title)),
            task.estimate.map_or("-".to_owned(), |it| it.to_string()),
        );
        body += &format!(
            "| {name} | {} | {estimate} | {} | {} |\n",
            task.state,
            task.spent.billable_tokens,
            percent(task.variance)
        );
    }
    body += &format!(
        "\n## Engineer Metrics\n\n- Agent ID: {}\n- Total Tokens: {}\n- Billable Tokens: {}\n- Duration: {}\n- Variance: {}\n\n## Issues\n\n",
        if spent.agents.is_empty() { "-".to_owned() } else { cell(&listed(&spent.agents)) },
        spent.total_tokens,
        spent.billable_tokens,
        Span(spent.duration_seconds),
        percent(variance(estimate, spent.billable_tokens)),
    );
    let issues = tasks.iter().flat_map(|task| {
        task.issues.iter().map(|it| format!("- {}, {}: {}\n", task.id, cell(&it.from), cell(&it.text)))
    });
    body + &Some(issues.collect::<String>())
        .filter(|issues| !issues.is_empty())
        .unwrap_or_else(|| "None\n".to_owned())
}

/// The `gh` command line that opens a pull request, quoted for a shell.
pub(super) fn pull_request(base: &str, head: &str, title: &str, body: &str) -> String {
    let (base, head, title) = (printable(base), printable(head), printable(title));
    let words = ["gh", "pr", "create", "--base", &base, "--head", &head, "--title", &title, "--body", body];
    shlex::try_join(words).expect("printable text holds no NUL")
}

/// Closes a sprint. Its retrospective is the report, after whatever the caller has to say.
pub fn close<'r>(cx: &'r Context, name: &Name, lessons: Option<&Text>) -> Result<Written<'r, Name>> {
    cx.write(Reach::Shared, &("sprint close", name, lessons), |tx| {
        let report = report(&tx.ledger, &find(&tx.ledger, name)?, tx.now)?;
        let retrospective =
            Text::clipped(format!("{}\n\n{}", lessons.map_or("", |it| it), report.body).trim_start());
        tx.emit(Action::CloseSprint { sprint: name.clone(), retrospective }).map(|()| name.clone())
    })
}
