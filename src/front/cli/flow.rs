//! `flow` and `approve`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::handoffs::Message;
use super::template::list_definitions;
use super::{Run, flags};
use crate::error::Result;
use crate::front::report::Report;
use crate::front::{input, view};
use crate::model::{Line, Name, Slug, Task, TaskId, Text, limits};
use crate::ops::{Context, Written, flow, gate, names, templates};
use crate::store::Ledger;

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
        task: String,
        /// The sprint that it belongs to
        #[arg(long, value_name = "NAME")]
        sprint: Option<Name>,
        /// The workflow to follow
        #[arg(long, value_name = "NAME", default_value = "sprint", alias = "flow")]
        workflow: Slug,
        /// Who holds a role. Every role needs someone
        #[arg(long = "role", value_name = "ROLE=NAME", value_parser = flags::pair::<Slug, Name>)]
        roles: Vec<(Slug, Name)>,
        /// Give the task a worktree of its own, beside this one
        #[arg(long)]
        worktree: bool,
    },
    /// Say whose turn it is, what to do, and the exact command
    #[command(after_help = example!("flow next TASK"))]
    Next { task: String },
    /// Finish your step
    #[command(after_help = example!("flow advance TASK --outcome approved --file handoff.md"))]
    Advance {
        task: String,
        /// How the step ended [default: the message's Status, or the step's one outcome]
        #[arg(long)]
        outcome: Option<Slug>,
        /// Record the address of the pull request
        #[arg(long)]
        url: Option<Line>,
        #[command(flatten)]
        message: Message,
    },
    /// List the workflows
    #[command(after_help = example!("flow list"))]
    List,
    /// Draw a workflow
    #[command(after_help = example!("flow show sprint --format mermaid"))]
    Show {
        #[arg(value_name = "NAME", default_value = "sprint")]
        workflow: Slug,
        /// How to draw it
        #[arg(long, default_value = "text")]
        format: Drawing,
    },
    /// Store a workflow for the team, from its YAML definition
    #[command(after_help = example!("flow add hotfix.yaml"))]
    Add { file: PathBuf },
}

fn guide(cx: &Context, out: &mut Report, ledger: &Ledger<'_>, task: &Task) -> Result<()> {
    if task.flow.as_ref().is_some_and(|flow| flow.ended.is_some()) {
        out.set("next", ());
        out.screen.say(format!("Its workflow has ended, and it is {}.", task.state));
        return Ok(());
    }
    let guidance = flow::guidance(cx, ledger, task)?;
    view::flow::guidance(&mut out.screen, &guidance);
    out.set("next", guidance);
    Ok(())
}

fn moved(cx: &Context, out: &mut Report, written: &Written<'_, TaskId>, verb: &str) -> Result<()> {
    let task = view::task::changed(out, written, verb)?;
    guide(cx, out, &written.ledger, &task)
}

impl Run for Flow {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            Action::Start { task, sprint, workflow, roles, worktree } => {
                let written = flow::start(cx, &task, &flow::Start { workflow, sprint, roles, worktree })?;
                moved(cx, out, &written, "Started")
            }
            Action::Advance { task, outcome, url, message } => {
                let written = flow::advance(cx, &task, &flow::Step { outcome, url, input: message.read()? })?;
                moved(cx, out, &written, "Advanced")
            }
            Action::Next { task } => {
                let view = cx.read()?;
                let task = names::task(&view.ledger, &task)?;
                out.version(view.version);
                out.set("task", view::task::json(&view.ledger, &task));
                guide(cx, out, &view.ledger, &task)
            }
            Action::List => {
                let view = cx.read()?;
                out.version(view.version);
                let all = templates::workflows(&view.ledger)?;
                list_definitions(
                    out,
                    "workflows",
                    all.iter().map(|(it, source)| (&it.name, *source, &it.about)),
                );
                Ok(())
            }
            Action::Show { workflow, format } => {
                let view = cx.read()?;
                let workflow = templates::workflow(&view.ledger, &workflow)?;
                out.version(view.version);
                out.set("workflow", &workflow);
                out.set("mermaid", view::flow::mermaid(&workflow));
                match format {
                    Drawing::Text => view::flow::diagram(&mut out.screen, &workflow),
                    Drawing::Mermaid => out.document = Some(view::flow::mermaid(&workflow)),
                    Drawing::Yaml => out.document = crate::yaml::encode(&workflow).ok(),
                }
                Ok(())
            }
            Action::Add { file } => {
                let written = templates::add_workflow(cx, &input::file(&file, limits::TEXT)?)?;
                out.written(&written);
                out.set("workflow", &written.value);
                out.screen.say(format!("Added the workflow {}", written.value.name));
                Ok(())
            }
        }
    }
}

#[derive(Args)]
pub struct Approve {
    task: String,
    /// Send it back, with --reason
    #[arg(long)]
    deny: bool,
    /// As an agent, relay the user's own words, where the workflow allows that
    #[arg(long, value_name = "TEXT")]
    quote: Option<Text>,
}

impl Run for Approve {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let denial = self.deny.then(|| flags::reason(cx, "--deny")).transpose()?;
        let written = gate::rule(cx, &self.task, denial, self.quote.as_ref())?;
        moved(cx, out, &written, if self.deny { "Denied" } else { "Approved" })
    }
}
