//! `flow` and `approve`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use serde_json::Value;

use super::flags;
use super::handoffs::Message;
use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::{Line, Name, Slug, Text, limits};
use crate::ops::workflow::advance::{self, AdvanceFlow};
use crate::ops::workflow::gate::{self, RuleAtGate, Ruled};
use crate::ops::workflow::start::{self, StartFlow};
use crate::ops::workflow::{definitions, guidance};

#[derive(Args)]
pub struct Flow {
    #[command(subcommand)]
    action: Action,
}

#[derive(Clone, Copy, ValueEnum)]
enum Drawing {
    Text,
    Mermaid,
    Yaml,
}

#[derive(Subcommand)]
enum Action {
    /// Put a task at the first step of a workflow
    #[command(after_help = example!("flow start TASK --workflow review --role author=Enki --role \
         reviewer=Thoth"))]
    Start {
        /// The task that is to follow the workflow
        task: RecordName,
        /// The sprint that it belongs to
        #[arg(long, value_name = "SPRINT")]
        sprint: Option<Name>,
        /// The workflow to follow
        #[arg(
            long,
            value_name = "WORKFLOW",
            default_value = "sprint",
            alias = "flow"
        )]
        workflow: Slug,
        /// Who takes a role. Every role needs someone
        #[arg(long = "role", value_name = "ROLE=NAME", value_parser = flags::pair::<Slug, Name>)]
        roles: Vec<(Slug, Name)>,
        /// Give the task a worktree of its own, beside the project
        #[arg(long)]
        worktree: bool,
    },
    /// Say whose turn it is, what to do, and the exact command
    #[command(after_help = example!("flow next TASK"))]
    Next {
        /// A task that is in a workflow
        task: RecordName,
    },
    /// Finish your step
    #[command(after_help = example!("flow advance TASK --outcome approved --file handoff.md"))]
    Advance {
        /// The task whose workflow step you have finished
        task: RecordName,
        /// How the step ended [default: the message's Status, or the step's one outcome]
        #[arg(long)]
        outcome: Option<Slug>,
        /// Record the address of the pull request
        #[arg(long)]
        url: Option<Line>,
        /// Then also finish your next workflow steps, as long as they need no judgement
        #[arg(long)]
        through: bool,
        #[command(flatten)]
        message: Message,
    },
    /// List the workflows
    #[command(after_help = example!("flow list"))]
    List,
    /// Draw a workflow
    #[command(after_help = example!("flow show sprint --format mermaid"))]
    Show {
        /// The workflow to draw
        #[arg(value_name = "WORKFLOW", default_value = "sprint")]
        workflow: Slug,
        /// How to draw it
        #[arg(long, default_value = "text")]
        format: Drawing,
    },
    /// Store a workflow for the team, from its YAML definition
    #[command(after_help = example!("flow add hotfix.yaml"))]
    Add {
        /// The definition, or - for stdin
        file: PathBuf,
    },
}

impl Run for Flow {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            Action::Start {
                task,
                sprint,
                workflow,
                roles,
                worktree,
            } => {
                let request = StartFlow {
                    task,
                    workflow,
                    sprint,
                    roles,
                    worktree,
                };
                let position = out.written(start::start(cx, &request)?);
                view::flow::moved(out, &position, "Started");
            }
            Action::Advance {
                task,
                outcome,
                url,
                through,
                message,
            } => {
                let request = AdvanceFlow {
                    task,
                    outcome,
                    input: message.read()?,
                    url,
                };
                let position = out.written(if through {
                    advance::advance_through(cx, &request)?
                } else {
                    advance::advance(cx, &request)?
                });
                view::flow::moved(out, &position, "Advanced");
            }
            Action::Next { task } => view::flow::next(out, guidance::next(cx, &task)?),
            Action::List => view::definitions::workflows(out, definitions::list(cx)?),
            Action::Show { workflow, format } => {
                let workflow = out.answered(definitions::show(cx, &workflow)?);
                out.set("workflow", &workflow);
                out.set("mermaid", view::flow::mermaid(&workflow));
                match format {
                    Drawing::Text => view::flow::diagram(&mut out.screen, &workflow),
                    Drawing::Mermaid => out.document = Some(view::flow::mermaid(&workflow)),
                    Drawing::Yaml => out.document = crate::yaml::encode(&workflow).ok(),
                }
            }
            Action::Add { file } => {
                let workflow =
                    out.written(definitions::add(cx, &input::file(&file, limits::TEXT)?)?);
                out.set("workflow", &workflow);
                out.screen
                    .say(format!("Added the workflow {}", workflow.name));
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Approve {
    /// The task that waits for your approval
    task: RecordName,
    /// Send it back, with --reason
    #[arg(long)]
    deny: bool,
    /// As an agent, relay the user's own words, where the workflow allows that
    #[arg(long, value_name = "TEXT")]
    quote: Option<Text>,
    /// Sign it with your git signing key, for where handoff.approvers is set
    #[arg(long, conflicts_with_all = ["deny", "quote"])]
    sign: bool,
}

impl Run for Approve {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let denial = self.deny.then(|| flags::reason(cx, "--deny")).transpose()?;
        let request = RuleAtGate {
            task: self.task,
            denial,
            quote: self.quote,
            sign: self.sign,
        };
        let verb = match (self.deny, self.sign) {
            (true, _) => "Denied",
            (_, true) => "Approved and signed",
            _ => "Approved",
        };
        out.set("signed", self.sign);
        match out.written(gate::rule(cx, &request)?) {
            Ruled::Task(position) => {
                view::flow::moved(out, &position, verb);
                let flow = position.task.task.flow.as_ref();
                if let Some(commit) = flow.and_then(|flow| flow.approval.as_ref()?.commit)
                    && self.sign
                {
                    let subject = cx.repo.subject(commit).unwrap_or_default();
                    out.screen
                        .say(format!("The signature is for {} {subject}", commit.short()));
                }
            }
            Ruled::Purged(task) => {
                out.set("task", Value::Null);
                out.set("next", Value::Null);
                out.screen.line([
                    Tone::Plain.of(verb),
                    Tone::Id.of(task),
                    Tone::Faint.of("(purged)"),
                ]);
            }
        }
        Ok(())
    }
}
