//! `add`, `update`, `note`, `step`, `done`, `defer` and `reopen`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{Run, flags};
use crate::error::Result;
use crate::front::report::Report;
use crate::front::{input, view};
use crate::model::{Alias, Branch, Edit, Line, Priority, Span, TaskState, Text, Title, Tokens};
use crate::ops::Context;
use crate::ops::tasks::{self, StepChange};

#[derive(Args)]
struct Fields {
    /// Add a step
    #[arg(long = "step", value_name = "TEXT", allow_hyphen_values = true)]
    steps: Vec<Line>,
    /// A word of your own to name the task by
    #[arg(long)]
    alias: Option<Alias>,
    /// What the task is about
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<Text>,
    /// Take the body from a file, or from stdin for -
    #[arg(long, conflicts_with = "body")]
    file: Option<PathBuf>,
    /// Add a condition for being done
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<Line>,
    /// Add a command for `verify` to run
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<Text>,
    /// Reserve a file, folder or glob for the task's owner
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Add a task that has to be completed first
    #[arg(long, value_name = "TASK")]
    needs: Vec<String>,
    /// 0 is the most urgent; a task begins at 2
    #[arg(long, value_name = "N")]
    priority: Option<u16>,
    /// The task that this one is part of
    #[arg(long, value_name = "TASK")]
    parent: Option<String>,
    /// The tokens that it should take, such as 45K
    #[arg(long, value_name = "TOKENS")]
    estimate: Option<Tokens>,
    /// The branch that its work is on
    #[arg(long)]
    branch: Option<Branch>,
    /// Where it stands: its status line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<Text>,
    /// What whoever continues should do first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next_action: Option<Text>,
}

impl Fields {
    fn read(self) -> Result<tasks::Fields> {
        let edit = Edit {
            alias: self.alias,
            body: input::text(self.body, self.file.as_deref())?,
            criteria: self.criteria,
            verify: self.verify,
            priority: self.priority.map(Priority),
            estimate: self.estimate,
            branch: self.branch,
            summary: self.summary,
            next_action: self.next_action,
            ..Edit::default()
        };
        Ok(tasks::Fields {
            edit,
            steps: self.steps,
            paths: self.paths,
            needs: self.needs,
            parent: self.parent,
            ..Default::default()
        })
    }
}

#[derive(Args)]
pub struct Add {
    title: Title,
    #[command(flatten)]
    fields: Fields,
    /// Take it at once
    #[arg(long)]
    claim: bool,
    /// With --claim: let others take it over after this long without a write of yours
    #[arg(long, value_name = "DURATION", requires = "claim")]
    lease: Option<Span>,
}

impl Run for Add {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let claim = self.claim.then_some(tasks::Claiming { lease: self.lease });
        let written = tasks::add(cx, &self.title, &self.fields.read()?, claim)?;
        view::task::changed(out, &written, if self.claim { "Added and claimed" } else { "Added" })?;
        if self.claim { view::ask::after_starting(out, &written, cx.now()) } else { Ok(()) }
    }
}

#[derive(Args)]
pub struct Update {
    task: String,
    /// A new title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<Title>,
    /// pending, in_progress, testing, completed or deferred
    #[arg(long)]
    state: Option<TaskState>,
    #[command(flatten)]
    fields: Fields,
    /// Remove a criterion
    #[arg(long, value_name = "TEXT")]
    drop_criterion: Vec<Line>,
    /// Remove a verify command
    #[arg(long, value_name = "COMMAND")]
    drop_verify: Vec<Text>,
    /// Remove a reserved path
    #[arg(long, value_name = "PATH")]
    drop_path: Vec<String>,
    /// Remove a dependency
    #[arg(long, value_name = "TASK")]
    drop_need: Vec<String>,
}

impl Run for Update {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let mut fields =
            tasks::Fields { drop_paths: self.drop_path, drop_needs: self.drop_need, ..self.fields.read()? };
        fields.edit = Edit {
            title: self.title,
            drop_criteria: self.drop_criterion,
            drop_verify: self.drop_verify,
            ..fields.edit
        };
        let written = tasks::update(cx, &self.task, &fields, self.state)?;
        view::task::changed(out, &written, "Updated").map(drop)
    }
}

#[derive(Args)]
pub struct Note {
    task: String,
    #[arg(required_unless_present = "file")]
    text: Option<Text>,
    /// Take the text from a file, or from stdin for -
    #[arg(long, conflicts_with = "text")]
    file: Option<PathBuf>,
}

impl Run for Note {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let text = input::text(self.text, self.file.as_deref())?.unwrap_or_else(|| Text::clipped(""));
        let written = tasks::note(cx, &self.task, &text)?;
        view::task::changed(out, &written, "Noted on").map(drop)
    }
}

#[derive(Args)]
pub struct Step {
    #[command(subcommand)]
    change: Change,
}

#[derive(Subcommand)]
enum Change {
    /// Add steps at the end
    #[command(after_help = example!("step add TASK \"Give up after a day\""))]
    Add {
        task: String,
        #[arg(required = true, value_name = "TEXT")]
        steps: Vec<Line>,
    },
    /// Mark steps as done
    #[command(after_help = example!("step check TASK 1 2"))]
    Check(Positions),
    /// Mark steps as not done
    #[command(after_help = example!("step uncheck TASK 2"))]
    Uncheck(Positions),
    /// Remove steps
    #[command(after_help = example!("step drop TASK 3"))]
    Drop(Positions),
    /// Move a step to another position
    #[command(after_help = example!("step move TASK 3 1"))]
    Move { task: String, from: usize, to: usize },
}

#[derive(Args)]
struct Positions {
    task: String,
    /// Counted from 1
    #[arg(required = true, value_name = "POSITION")]
    positions: Vec<usize>,
}

impl Run for Step {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = match self.change {
            Change::Add { task, steps } => {
                tasks::update(cx, &task, &tasks::Fields { steps, ..Default::default() }, None)
            }
            Change::Check(it) => tasks::change_steps(cx, &it.task, &StepChange::Check(it.positions)),
            Change::Uncheck(it) => tasks::change_steps(cx, &it.task, &StepChange::Uncheck(it.positions)),
            Change::Drop(it) => tasks::change_steps(cx, &it.task, &StepChange::Drop(it.positions)),
            Change::Move { task, from, to } => tasks::change_steps(cx, &task, &StepChange::Move { from, to }),
        };
        let task = view::task::changed(out, &written?, "")?;
        view::task::steps(&mut out.screen, &task);
        Ok(())
    }
}

#[derive(Args)]
pub struct Done {
    task: String,
    /// Link a commit that did the work
    #[arg(long = "commit", value_name = "REV")]
    commits: Vec<String>,
    /// Record how it was checked
    #[arg(long, value_name = "TEXT")]
    verified: Option<Text>,
    /// Close it without doing it, with --reason
    #[arg(long)]
    superseded: bool,
}

impl Run for Done {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let superseded = self.superseded.then(|| flags::reason(cx, "--superseded").cloned()).transpose()?;
        let written = tasks::done(
            cx,
            &self.task,
            &tasks::Done { commits: self.commits, verified: self.verified, superseded },
        )?;
        view::task::changed(out, &written, if self.superseded { "Superseded" } else { "Completed" }).map(drop)
    }
}

#[derive(Args)]
pub struct Defer {
    task: String,
}

impl Run for Defer {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = tasks::defer(cx, &self.task, cx.options.reason.as_ref())?;
        view::task::changed(out, &written, "Deferred").map(drop)
    }
}

#[derive(Args)]
pub struct Reopen {
    task: String,
}

impl Run for Reopen {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = tasks::reopen(cx, &self.task)?;
        view::task::changed(out, &written, "Reopened").map(drop)
    }
}
