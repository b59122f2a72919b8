//! `sprint` and `metrics`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::text::count;
use crate::model::{self, Name, SprintKey, Text, Timestamp};
use crate::ops::{Context, metrics, retrospective, sprint};
use crate::store::Ledger;

#[derive(Args)]
pub struct Sprint {
    #[command(subcommand)]
    action: SprintAction,
}

#[derive(Subcommand)]
enum SprintAction {
    /// Record a sprint and make its branch, int/NAME
    #[command(after_help = example!("sprint open s1 --base develop"))]
    Open {
        #[arg(value_name = "NAME")]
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
        #[arg(value_name = "NAME")]
        sprint: Name,
    },
    /// Close a sprint whose tasks are all closed, and store its retrospective
    #[command(after_help = example!("sprint close s1 --file lessons.md"))]
    Close {
        #[arg(value_name = "NAME")]
        sprint: Name,
        /// What went well and what did not, to stand above the report
        #[arg(long, value_name = "TEXT")]
        lessons: Option<Text>,
        /// Take the lessons from a file, or from stdin for -
        #[arg(long, conflicts_with = "lessons")]
        file: Option<PathBuf>,
    },
}

fn sprint_json(it: &model::Sprint) -> Value {
    json!({
        "name": it.name,
        "branch": it.branch,
        "base": it.base,
        "opened": it.opened,
        "closed": it.closed,
        "tasks": it.tasks,
        "retrospective": it.retrospective,
    })
}

fn report(cx: &Context, out: &mut Report, ledger: &Ledger<'_>, name: &Name) -> Result<()> {
    let sprint = sprint::find(ledger, name)?;
    let report = retrospective::report(ledger, &sprint, cx.now())?;
    view::figures::sprint_report(&mut out.screen, &sprint, &report);
    out.set("sprint", sprint_json(&sprint));
    out.set("report", report);
    Ok(())
}

impl Run for Sprint {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            SprintAction::Open { sprint, base } => {
                let written = sprint::open(cx, &sprint, base.as_deref())?;
                let sprint = sprint::find(&written.ledger, &sprint)?;
                out.written(&written);
                out.set("sprint", sprint_json(&sprint));
                out.screen
                    .say(format!("Opened sprint {} on {}, from {}", sprint.name, sprint.branch, sprint.base));
                Ok(())
            }
            SprintAction::List => {
                let view = cx.read()?;
                let mut sprints = view.ledger.all::<SprintKey>()?;
                sprints.sort_by_key(|sprint| sprint.opened);
                out.version(view.version);
                out.list("sprints", sprints.iter().map(sprint_json));
                let state = |it: &model::Sprint| {
                    if it.closed.is_some() { Tone::Faint.of("closed") } else { Tone::Busy.of("open") }
                };
                let row = |it: &model::Sprint| {
                    vec![
                        Tone::Id.of(&it.name),
                        state(it),
                        Tone::Plain.of(&it.branch),
                        Tone::Plain.of(count(it.tasks.len(), "task")),
                    ]
                };
                out.screen.table("", sprints.iter().map(row));
                Ok(())
            }
            SprintAction::Report { sprint } => {
                let view = cx.read()?;
                out.version(view.version);
                report(cx, out, &view.ledger, &sprint)
            }
            SprintAction::Close { sprint, lessons, file } => {
                let written = sprint::close(cx, &sprint, input::text(lessons, file.as_deref())?.as_ref())?;
                out.written(&written);
                report(cx, out, &written.ledger, &sprint)
            }
        }
    }
}

#[derive(Args)]
pub struct Metrics {
    /// Only this sprint
    #[arg(long, value_name = "NAME")]
    sprint: Option<Name>,
    /// Only since a date, a time, or a while ago such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

fn moment(typed: &str, now: Timestamp) -> Result<Timestamp, crate::model::InvalidInput> {
    let date = || format!("{typed}T00:00:00Z").parse();
    let ago = || typed.trim_end_matches("ago").parse().map(|span| now.before(span));
    typed
        .parse()
        .or_else(|_| date())
        .or_else(|_| ago())
        .map_err(|_| crate::model::InvalidInput::malformed("time", typed, "write it like 2026-09-11 or 7d"))
}

impl Run for Metrics {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let now = cx.now();
        let sprint = self.sprint.map(|name| sprint::find(&view.ledger, &name)).transpose()?;
        let since = self.since.map(|typed| moment(&typed, now)).transpose()?;
        let metrics = metrics::metrics(&view.ledger, sprint.as_ref(), since, now)?;
        out.version(view.version);
        out.set("metrics", &metrics);
        out.document = self.csv.then(|| view::figures::metrics_csv(&metrics));
        view::figures::metrics(&mut out.screen, &metrics);
        Ok(())
    }
}
