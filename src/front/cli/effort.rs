//! `effort`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model;
use crate::model::{Name, Slug, Span, Tokens, Usage};
use crate::ops::workflow::effort::{self, Figures, LabelEffort, RecordFigures, RecordTranscript};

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
    task: Option<RecordName>,
    /// The sprint that it was spent in [default: the task's]
    #[arg(long, value_name = "SPRINT")]
    sprint: Option<Name>,
    /// The role in which it was spent
    #[arg(long)]
    role: Option<Slug>,
}

impl Label {
    fn or_task(self, task: Option<RecordName>) -> effort::Label {
        effort::Label {
            task: self.task.or(task),
            sprint: self.sprint,
            role: self.role,
        }
    }
}

#[derive(Args)]
#[group(id = "figures", required = true, multiple = true)]
struct Source {
    /// Count a transcript of Claude Code, Codex or Gemini CLI. Only its numbers are kept
    #[arg(long, value_name = "FILE", alias = "file")]
    #[arg(conflicts_with_all = ["tokens", "input", "output", "cache_creation", "cache_read"])]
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

impl Source {
    fn usage(self) -> Usage {
        Usage {
            input: self.input.unwrap_or_default(),
            output: self.output.unwrap_or_default(),
            cache_creation: self.cache_creation.unwrap_or_default(),
            cache_read: self.cache_read.unwrap_or_default(),
            unsplit: self.tokens.unwrap_or_default(),
        }
    }
}

#[derive(Subcommand)]
enum EffortAction {
    /// Record token counts, as you give them or from a transcript
    #[command(after_help = example!("effort record TASK --tokens 45K --duration 3m"))]
    Record {
        /// The same as --task
        #[arg(value_name = "TASK")]
        on: Option<RecordName>,
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        label: Label,
        /// How long it took
        #[arg(long)]
        duration: Option<Span>,
        /// The harness's id for the agent
        #[arg(long, value_name = "AGENT_ID", alias = "agent-id")]
        agent: Option<Name>,
        /// The model that did the work
        #[arg(long)]
        model: Option<Name>,
    },
    /// Say what effort was spent on
    #[command(after_help = example!("effort label a41c9e2 --task TASK --role engineer"))]
    Label {
        /// The id of an effort, or of the agent that spent it [default: all effort that has no
        /// task]
        #[arg(value_name = "EFFORT")]
        id: Option<String>,
        /// The same as --task
        #[arg(value_name = "TASK")]
        on: Option<RecordName>,
        #[command(flatten)]
        label: Label,
    },
    /// List the recorded effort
    #[command(after_help = example!("effort list"))]
    List,
}

fn list_efforts(out: &mut Report, efforts: &[model::Effort]) {
    let json = |effort: &model::Effort| {
        json!({
            "id": effort.id,
            "by": effort.by.name,
            "at": effort.at,
            "task": effort.label.task,
            "sprint": effort.label.sprint,
            "role": effort.label.role,
            "agent": effort.agent,
            "model": effort.model,
            "usage": effort.usage,
            "billable_tokens": effort.usage.billable(),
            "total_tokens": effort.usage.total(),
            "duration_seconds": effort.duration.map(|duration| duration.0),
        })
    };
    out.list("efforts", efforts.iter().map(json));
    let row = |effort: &model::Effort| {
        let task = effort
            .label
            .task
            .map_or_else(|| Tone::Bad.of("unattributed"), |task| Tone::Id.of(task));
        let tokens = Tone::Plain.of(format!(
            "{} billable of {} tokens",
            effort.usage.billable(),
            effort.usage.total()
        ));
        vec![
            Tone::Id.of(effort.id),
            task,
            Tone::Plain.maybe(effort.label.role.as_ref()),
            Tone::Name.maybe(effort.agent.as_ref()),
            Tone::Faint.maybe(effort.model.as_ref()),
            tokens,
        ]
    };
    out.screen.table("", efforts.iter().map(row));
}

impl Run for Effort {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let efforts = match self.action {
            EffortAction::Record {
                on,
                source:
                    Source {
                        transcript: Some(path),
                        ..
                    },
                label,
                agent,
                ..
            } => {
                let request = RecordTranscript {
                    label: label.or_task(on),
                    path,
                    agent,
                };
                out.written(effort::record_transcript(cx, &request)?)
            }
            EffortAction::Record {
                on,
                source,
                label,
                duration,
                agent,
                model,
            } => {
                let figures = Figures {
                    usage: source.usage(),
                    duration,
                    agent,
                    model,
                };
                out.written(effort::record(
                    cx,
                    &RecordFigures {
                        label: label.or_task(on),
                        figures,
                    },
                )?)
            }
            EffortAction::Label { id, on, label } => out.written(effort::label(
                cx,
                &LabelEffort {
                    name: id,
                    label: label.or_task(on),
                },
            )?),
            EffortAction::List => out.answered(effort::list(cx)?),
        };
        list_efforts(out, &efforts);
        Ok(())
    }
}
