//! `add`, `update`, `edit`, `note`, `step`, `done`, `defer` and `reopen`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::flags;
use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::input;
use crate::front::report::Report;
use crate::front::view::task_outcomes;
use crate::model::calendar::When;
use crate::model::{
    Alias, Branch, Edit, Label, Line, Priority, Span, TaskState, Text, Title, Tokens,
};
use crate::ops::tasks::add::{self, AddTask};
use crate::ops::tasks::close::{self, DeferTasks};
use crate::ops::tasks::edit::{self, AddNote, ChangeSteps, StepChange, UpdateTasks};
use crate::ops::tasks::finish::{self, FinishTask};
use crate::ops::tasks::{editor, fields};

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
    needs: Vec<RecordName>,
    /// 0 is the most urgent; a task begins at 2
    #[arg(long, value_name = "N")]
    priority: Option<u16>,
    /// The task that this one is part of
    #[arg(long, value_name = "TASK")]
    parent: Option<RecordName>,
    /// Add a label, or several with commas between them
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    labels: Vec<Label>,
    /// The tokens that it should take, such as 45K
    #[arg(long, value_name = "TOKENS")]
    estimate: Option<Tokens>,
    /// The branch that its work is on
    #[arg(long)]
    branch: Option<Branch>,
    /// Where the work stands
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<Text>,
    /// What whoever continues should do first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next_action: Option<Text>,
}

impl Fields {
    fn read(self) -> Result<fields::Fields> {
        let edit = Edit {
            alias: self.alias,
            body: input::text(self.body, self.file.as_deref())?,
            criteria: self.criteria,
            verify: self.verify,
            priority: self.priority.map(Priority),
            labels: self.labels,
            estimate: self.estimate,
            branch: self.branch,
            summary: self.summary,
            next_action: self.next_action,
            ..Edit::default()
        };
        Ok(fields::Fields {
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
    /// What is to be done, in one line
    title: Title,
    #[command(flatten)]
    fields: Fields,
    /// Take it at once
    #[arg(long)]
    claim: bool,
    /// With --claim: let others take it over once you have written nothing for this long
    #[arg(long, value_name = "DURATION", requires = "claim")]
    lease: Option<Span>,
}

impl Run for Add {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AddTask {
            title: self.title,
            fields: self.fields.read()?,
            claim: self.claim,
            lease: self.lease,
        };
        task_outcomes::added(out, add::add(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Update {
    /// The tasks to change. Either all are changed or none
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<RecordName>,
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
    drop_need: Vec<RecordName>,
    /// Remove a label
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    drop_label: Vec<Label>,
    /// Take it out of its parent
    #[arg(long, conflicts_with = "parent")]
    drop_parent: bool,
}

impl Run for Update {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let mut fields = fields::Fields {
            drop_paths: self.drop_path,
            drop_needs: self.drop_need,
            ..self.fields.read()?
        };
        fields.edit = Edit {
            title: self.title,
            drop_criteria: self.drop_criterion,
            drop_verify: self.drop_verify,
            drop_labels: self.drop_label,
            drop_parent: self.drop_parent,
            ..fields.edit
        };
        let request = UpdateTasks {
            tasks: flags::task_names(self.tasks),
            fields,
            state: self.state,
        };
        task_outcomes::all_changed(out, edit::update(cx, &request)?, "Updated");
        Ok(())
    }
}

#[derive(Args)]
pub struct EditInEditor {
    /// The task to change
    task: RecordName,
}

impl Run for EditInEditor {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let editor::Edited { task, is_changed } = out.written(editor::edit(cx, &self.task)?);
        out.set("changed", is_changed);
        task_outcomes::headline(
            out,
            &task,
            if is_changed {
                "Updated"
            } else {
                "Nothing changed in"
            },
        );
        Ok(())
    }
}

#[derive(Args)]
pub struct Note {
    /// The task to add the note to
    task: RecordName,
    /// The note
    #[arg(required_unless_present = "file")]
    text: Option<Text>,
    /// Take the text from a file, or from stdin for -
    #[arg(long, conflicts_with = "text")]
    file: Option<PathBuf>,
    /// Mark it as a decision, which `digest` shows to the user
    #[arg(long)]
    decision: bool,
}

impl Run for Note {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let text =
            input::text(self.text, self.file.as_deref())?.unwrap_or_else(|| Text::clipped(""));
        let request = AddNote {
            task: self.task,
            text,
            decision: self.decision,
        };
        task_outcomes::changed(out, edit::note(cx, &request)?, "Noted on");
        Ok(())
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
        /// The task to add the steps to
        task: RecordName,
        /// The steps, one argument each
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
    Move {
        /// The task that has the step
        task: RecordName,
        /// The step's position, counted from 1
        from: usize,
        /// Its new position
        to: usize,
    },
}

#[derive(Args)]
struct Positions {
    /// The task that has the steps
    task: RecordName,
    /// The steps' positions, counted from 1
    #[arg(required = true, value_name = "POSITION")]
    positions: Vec<usize>,
}

impl Run for Step {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let change = |task, change| edit::change_steps(cx, &ChangeSteps { task, change });
        let written = match self.change {
            Change::Add { task, steps } => {
                let fields = fields::Fields {
                    steps,
                    ..Default::default()
                };
                let request = UpdateTasks {
                    tasks: task.into(),
                    fields,
                    state: None,
                };
                task_outcomes::steps_added(out, edit::update(cx, &request)?);
                return Ok(());
            }
            Change::Check(steps) => change(steps.task, StepChange::Check(steps.positions)),
            Change::Uncheck(steps) => change(steps.task, StepChange::Uncheck(steps.positions)),
            Change::Drop(steps) => change(steps.task, StepChange::Drop(steps.positions)),
            Change::Move { task, from, to } => change(task, StepChange::Move { from, to }),
        };
        task_outcomes::steps_changed(out, written?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Done {
    /// The task to complete
    task: RecordName,
    /// Link a commit that did the work
    #[arg(long = "commit", value_name = "REV")]
    commits: Vec<String>,
    /// Run its verify commands first, and leave it open if one fails
    #[arg(long, conflicts_with = "superseded")]
    verify: bool,
    /// With --verify: also run commands that were written in another clone, and trust them from now
    /// on
    #[arg(long, requires = "verify")]
    trust: bool,
    /// Record your own word on how it was checked
    #[arg(long, value_name = "TEXT")]
    verified: Option<Text>,
    /// Close it without doing it, with --reason
    #[arg(long)]
    superseded: bool,
}

impl Run for Done {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let superseded = self
            .superseded
            .then(|| flags::reason(cx, "--superseded"))
            .transpose()?;
        let request = FinishTask {
            task: self.task,
            commits: self.commits,
            verified: self.verified,
            superseded,
            verify: self.verify,
            trust: self.trust,
        };
        task_outcomes::finished(out, finish::done(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Defer {
    /// The tasks to put off. Either all are deferred or none
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<RecordName>,
    /// Have it open again by itself: 3d, tomorrow, monday, or a date or time in UTC
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
}

impl Run for Defer {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = DeferTasks {
            tasks: flags::task_names(self.tasks),
            reason: cx.reason().cloned(),
            until: self.until,
        };
        task_outcomes::deferred(out, close::defer(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Reopen {
    /// A completed or deferred task
    task: RecordName,
}

impl Run for Reopen {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        task_outcomes::changed(out, close::reopen(cx, &self.task)?, "Reopened");
        Ok(())
    }
}
