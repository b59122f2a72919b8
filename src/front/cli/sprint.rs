//! `sprint`, `effort` and `metrics`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::text::count;
use crate::model::{
    self, EffortId, Name, Refusal, Slug, Span, SprintKey, Table as _, Text, Timestamp, Tokens, Usage,
};
use crate::ops::{Context, Written, effort, metrics, sprint};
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
    json!({ "name": it.name, "branch": it.branch, "base": it.base, "opened": it.opened, "closed": it.closed, "tasks": it.tasks, "retrospective": it.retrospective })
}

fn report(cx: &Context, out: &mut Report, ledger: &Ledger<'_>, name: &Name) -> Result<()> {
    let sprint = sprint::find(ledger, name)?;
    let report = sprint::report(ledger, &sprint, cx.now())?;
    view::flow::sprint_report(&mut out.screen, &sprint, &report);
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
                out.set("sprints", sprints.iter().map(sprint_json).collect::<Vec<_>>());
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
pub struct Effort {
    #[command(subcommand)]
    action: EffortAction,
}

#[derive(Args)]
#[group(skip)]
struct Label {
    /// The task that it was spent on
    #[arg(long)]
    task: Option<String>,
    /// [default: the task's]
    #[arg(long, value_name = "NAME")]
    sprint: Option<Name>,
    /// The role in which it was spent
    #[arg(long)]
    role: Option<Slug>,
}

impl Label {
    fn or_task(self, task: Option<String>) -> effort::Label {
        effort::Label { task: self.task.or(task), sprint: self.sprint, role: self.role }
    }
}

#[derive(Args)]
#[group(id = "figures", required = true, multiple = true)]
struct Source {
    /// Count a Claude Code or Codex transcript. Only its numbers are kept
    #[arg(long, value_name = "FILE", alias = "file", conflicts_with_all = ["tokens", "input", "output", "cache_creation", "cache_read"])]
    transcript: Option<PathBuf>,
    /// One figure with no breakdown, such as 45K
    #[arg(long)]
    tokens: Option<Tokens>,
    /// Input tokens that no cache served
    #[arg(long, value_name = "TOKENS")]
    input: Option<Tokens>,
    /// Output tokens
    #[arg(long, value_name = "TOKENS")]
    output: Option<Tokens>,
    /// Tokens written to the cache
    #[arg(long, value_name = "TOKENS")]
    cache_creation: Option<Tokens>,
    /// Tokens read from the cache, which are not billable
    #[arg(long, value_name = "TOKENS")]
    cache_read: Option<Tokens>,
}

#[derive(Subcommand)]
enum EffortAction {
    /// Record figures, or what a transcript holds and the ledger has not counted
    #[command(after_help = example!("effort record TASK --tokens 45K --duration 3m"))]
    Record {
        /// The same as --task
        #[arg(value_name = "TASK")]
        on: Option<String>,
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        label: Label,
        /// How long it took
        #[arg(long)]
        duration: Option<Span>,
        /// The harness's id for the agent
        #[arg(long, value_name = "ID", alias = "agent-id")]
        agent: Option<Name>,
        /// The model that did the work
        #[arg(long)]
        model: Option<Name>,
    },
    /// Say what effort was spent on
    #[command(after_help = example!("effort label a41c9e2 --task TASK --role engineer"))]
    Label {
        /// An effort's id or its agent's [default: all effort that has no task]
        id: Option<String>,
        /// The same as --task
        #[arg(value_name = "TASK")]
        on: Option<String>,
        #[command(flatten)]
        label: Label,
    },
    /// List the effort that counts
    #[command(after_help = example!("effort list"))]
    List,
}

fn list_efforts(out: &mut Report, efforts: &[model::Effort]) {
    let json = |it: &model::Effort| {
        json!({
            "id": it.id, "by": it.by.name, "at": it.at, "task": it.label.task, "sprint": it.label.sprint, "role": it.label.role,
            "agent": it.agent, "model": it.model, "usage": it.usage, "billable_tokens": it.usage.billable(),
            "total_tokens": it.usage.total(), "duration_seconds": it.duration.map(|duration| duration.0),
        })
    };
    out.set("efforts", efforts.iter().map(json).collect::<Vec<_>>());
    let row = |it: &model::Effort| {
        let task = it.label.task.map_or_else(|| Tone::Bad.of("unattributed"), |task| Tone::Id.of(task));
        let tokens =
            Tone::Plain.of(format!("{} billable of {} tokens", it.usage.billable(), it.usage.total()));
        vec![
            Tone::Id.of(it.id),
            task,
            Tone::Plain.maybe(it.label.role.as_ref()),
            Tone::Name.maybe(it.agent.as_ref()),
            Tone::Faint.maybe(it.model.as_ref()),
            tokens,
        ]
    };
    out.screen.table("", efforts.iter().map(row));
}

impl Run for Effort {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written: Written<'_, Vec<EffortId>> = match self.action {
            EffortAction::Record {
                on, source: Source { transcript: Some(file), .. }, label, agent, ..
            } => effort::record_transcript(cx, &label.or_task(on), &file, agent.as_ref())?,
            EffortAction::Record { on, source, label, duration, agent, model } => {
                let [unsplit, input, output, cache_creation, cache_read] =
                    [source.tokens, source.input, source.output, source.cache_creation, source.cache_read]
                        .map(Option::unwrap_or_default);
                let usage = Usage { input, output, cache_creation, cache_read, unsplit };
                effort::record(cx, &label.or_task(on), &effort::Figures { usage, duration, agent, model })?
            }
            EffortAction::Label { id, on, label } => effort::label(cx, id.as_deref(), &label.or_task(on))?,
            EffortAction::List => {
                let view = cx.read()?;
                out.version(view.version);
                list_efforts(out, &effort::counted(&view.ledger)?);
                return Ok(());
            }
        };
        out.written(&written);
        list_efforts(
            out,
            &written.value.iter().map(|id| written.ledger.require(id)).collect::<Result<Vec<_>>>()?,
        );
        Ok(())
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

fn moment(typed: &str, now: Timestamp) -> Result<Timestamp, Refusal> {
    let date = || format!("{typed}T00:00:00Z").parse();
    let ago = || typed.trim_end_matches("ago").parse().map(|span| now.before(span));
    typed
        .parse()
        .or_else(|_| date())
        .or_else(|_| ago())
        .map_err(|_| Refusal::malformed("time", typed, "write it like 2026-09-11 or 7d"))
}

impl Run for Metrics {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let (view, now) = (cx.read()?, cx.now());
        let sprint = self.sprint.map(|name| sprint::find(&view.ledger, &name)).transpose()?;
        let since = self.since.map(|typed| moment(&typed, now)).transpose()?;
        let metrics = metrics::metrics(&view.ledger, sprint.as_ref(), since, now)?;
        out.version(view.version);
        out.set("metrics", &metrics);
        out.document = self.csv.then(|| view::flow::metrics_csv(&metrics));
        view::flow::metrics(&mut out.screen, &metrics);
        Ok(())
    }
}
