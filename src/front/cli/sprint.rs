//! `sprint` and `metrics`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::run::Run;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::{Span, Tone};
use crate::front::{input, view};
use crate::model;
use crate::model::calendar::Since;
use crate::model::text::count;
use crate::model::{Name, Text};
use crate::ops::workflow::metrics::{self, ReadMetrics};
use crate::ops::workflow::retrospective::SprintReport;
use crate::ops::workflow::sprint::{self, CloseSprint, OpenSprint};

#[derive(Args)]
pub struct Sprint {
    #[command(subcommand)]
    action: SprintAction,
}

#[derive(Subcommand)]
enum SprintAction {
    /// Record a sprint and make its branch, int/SPRINT
    #[command(after_help = example!("sprint open s1 --base develop"))]
    Open {
        /// A name for the sprint
        sprint: Name,
        /// The branch to start from [default: the main branch]
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
    },
    /// List the sprints
    #[command(after_help = example!("sprint list"))]
    List,
    /// Show estimates against actuals, the issues, and the rollup pull request
    #[command(after_help = example!("sprint report s1"))]
    Report {
        /// The sprint to report on
        sprint: Name,
    },
    /// Close a sprint whose tasks are all closed, and store its retrospective
    #[command(after_help = example!("sprint close s1 --file lessons.md"))]
    Close {
        /// The sprint to close
        sprint: Name,
        /// What went well and what did not, to stand above the report
        #[arg(long, value_name = "TEXT")]
        lessons: Option<Text>,
        /// Take the lessons from a file, or from stdin for -
        #[arg(long, conflicts_with = "lessons")]
        file: Option<PathBuf>,
    },
}

fn sprint_json(sprint: &model::Sprint) -> Value {
    json!({
        "name": sprint.name,
        "branch": sprint.branch,
        "base": sprint.base,
        "opened": sprint.opened,
        "closed": sprint.closed,
        "tasks": sprint.tasks,
        "retrospective": sprint.retrospective,
    })
}

fn sprint_cells(sprint: &model::Sprint) -> Vec<Span> {
    vec![
        Tone::Id.of(&sprint.name),
        if sprint.closed.is_some() {
            Tone::Faint.of("closed")
        } else {
            Tone::Busy.of("open")
        },
        Tone::Plain.of(&sprint.branch),
        Tone::Plain.of(count(sprint.tasks.len(), "task")),
    ]
}

fn show_report(out: &mut Report, report: &SprintReport) {
    view::figures::sprint_report(&mut out.screen, report);
    out.set("sprint", sprint_json(&report.sprint));
    out.set("report", view::figures::sprint_report_json(report));
}

impl Run for Sprint {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            SprintAction::Open { sprint: name, base } => {
                let sprint = out.written(sprint::open(cx, &OpenSprint { name, base })?);
                out.set("sprint", sprint_json(&sprint));
                let model::Sprint {
                    name, branch, base, ..
                } = sprint;
                out.screen
                    .say(format!("Opened sprint {name} on {branch}, from {base}"));
            }
            SprintAction::List => {
                let sprints = out.answered(sprint::list(cx)?);
                out.list("sprints", sprints.iter().map(sprint_json));
                out.screen.table("", sprints.iter().map(sprint_cells));
            }
            SprintAction::Report { sprint: name } => {
                let report = out.answered(sprint::report(cx, &name)?);
                show_report(out, &report);
            }
            SprintAction::Close {
                sprint: name,
                lessons,
                file,
            } => {
                let lessons = input::text(lessons, file.as_deref())?;
                let report = out.written(sprint::close(cx, &CloseSprint { name, lessons })?);
                show_report(out, &report);
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Metrics {
    /// Only this sprint
    #[arg(long, value_name = "SPRINT")]
    sprint: Option<Name>,
    /// Only since a date, a time, or a while ago such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

impl Run for Metrics {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let since = self.since.map(|since| since.resolve(cx.now()));
        let metrics = out.answered(metrics::metrics(
            cx,
            &ReadMetrics {
                sprint: self.sprint,
                since,
            },
        )?);
        out.set("metrics", view::figures::metrics_json(&metrics));
        out.document = self.csv.then(|| view::figures::metrics_csv(&metrics));
        view::figures::metrics(&mut out.screen, &metrics);
        Ok(())
    }
}
