//! The calls that edit and close tasks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::parse;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::mcp::arguments::usage;
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view::task_outcomes;
use crate::model::{Edit, Priority, Text};
use crate::ops::evidence::commits::{self, LinkTask};
use crate::ops::tasks::close::{self, DeferTasks};
use crate::ops::tasks::edit::{self, AddNote, ChangeSteps, StepChange, UpdateTasks};
use crate::ops::tasks::fields::Fields;
use crate::ops::tasks::finish::{self, FinishTask};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Content {
    /// Steps to add
    #[serde(default)]
    steps: Vec<String>,
    /// What the task is about
    body: Option<String>,
    /// Conditions for being done
    #[serde(default)]
    criteria: Vec<String>,
    /// Files or folders to reserve for the owner
    #[serde(default)]
    paths: Vec<String>,
    /// Tasks that must be completed first
    #[serde(default)]
    needs: Vec<String>,
    /// 0 is the most urgent; the default is 2
    priority: Option<u16>,
    /// The task that it is part of
    parent: Option<String>,
    /// Labels to add
    #[serde(default)]
    labels: Vec<String>,
}

impl Content {
    /// Its fields, with the others that `rest` sets.
    pub(super) fn with(self, rest: Edit) -> Result<Fields> {
        let edit = Edit {
            body: parse::optional(self.body)?,
            criteria: parse::each(&self.criteria)?,
            priority: self.priority.map(Priority),
            labels: parse::labels(&self.labels)?,
            ..rest
        };
        Ok(Fields {
            edit,
            steps: parse::each(&self.steps)?,
            paths: self.paths,
            needs: parse::names(self.needs),
            parent: self.parent.map(Into::into),
            ..Fields::default()
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Update {
    /// A task's id or alias
    task: String,
    /// More tasks to change alike, all or none
    #[serde(default)]
    also: Vec<String>,
    /// Where it stands
    summary: Option<String>,
    /// What to do next
    next_action: Option<String>,
    /// A new title
    title: Option<String>,
    #[serde(flatten)]
    content: Content,
    /// Labels to remove
    #[serde(default)]
    drop_labels: Vec<String>,
    /// Dependencies to remove
    #[serde(default)]
    drop_needs: Vec<String>,
    /// Take it out of its parent
    #[serde(default)]
    drop_parent: bool,
}

impl Call for Update {
    const CLEARABLE: &[&str] = &["body", "summary", "next_action"];

    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let fields = self.content.with(Edit {
            title: parse::optional(self.title)?,
            summary: parse::optional(self.summary)?,
            next_action: parse::optional(self.next_action)?,
            drop_labels: parse::labels(&self.drop_labels)?,
            drop_parent: self.drop_parent,
            ..Edit::default()
        })?;
        let request = UpdateTasks {
            tasks: parse::task_names(self.task, self.also),
            fields: Fields {
                drop_needs: parse::names(self.drop_needs),
                ..fields
            },
            state: None,
        };
        task_outcomes::all_changed(out, edit::update(cx, &request)?, "Updated");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Check {
    task: String,
    /// Step numbers from 1
    positions: Vec<usize>,
}

impl Call for Check {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let change = StepChange::Check(self.positions);
        let request = ChangeSteps {
            task: self.task.into(),
            change,
        };
        task_outcomes::steps_changed(out, edit::change_steps(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Uncheck {
    task: String,
    positions: Vec<usize>,
}

impl Call for Uncheck {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let change = StepChange::Uncheck(self.positions);
        let request = ChangeSteps {
            task: self.task.into(),
            change,
        };
        task_outcomes::steps_changed(out, edit::change_steps(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Note {
    task: String,
    /// The note, or a commit or URL
    text: String,
    /// The note is a decision that the user should see
    #[serde(default)]
    decision: bool,
}

impl Call for Note {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AddNote {
            task: self.task.into(),
            text: self.text.parse()?,
            decision: self.decision,
        };
        task_outcomes::changed(out, edit::note(cx, &request)?, "Noted on");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Link {
    task: String,
    text: String,
}

impl Call for Link {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = LinkTask {
            task: self.task.into(),
            target: self.text,
            replaces: Vec::new(),
        };
        task_outcomes::changed(
            out,
            commits::link(cx, &request)?,
            &format!("Linked {} to", request.target),
        );
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Done {
    task: String,
    /// The commits that did it
    #[serde(default)]
    commits: Vec<String>,
    /// How you checked it
    verified: Option<String>,
    /// Close it undone, with a reason
    #[serde(default)]
    superseded: bool,
}

impl Call for Done {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let reason = || {
            cx.reason()
                .cloned()
                .and_then(Text::filled)
                .ok_or_else(|| usage("superseded needs the argument reason"))
        };
        let request = FinishTask {
            task: self.task.into(),
            commits: self.commits,
            verified: parse::optional(self.verified)?,
            superseded: self.superseded.then(reason).transpose()?,
            verify: false,
            trust: false,
        };
        task_outcomes::finished(out, finish::done(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Defer {
    task: String,
    #[serde(default)]
    also: Vec<String>,
    /// When it opens again, such as 3d or 2026-09-11
    until: Option<String>,
}

impl Call for Defer {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = DeferTasks {
            tasks: parse::task_names(self.task, self.also),
            reason: cx.reason().cloned(),
            until: parse::optional(self.until)?,
        };
        task_outcomes::deferred(out, close::defer(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Reopen {
    task: String,
}

impl Call for Reopen {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        task_outcomes::changed(out, close::reopen(cx, &self.task.into())?, "Reopened");
        Ok(())
    }
}
