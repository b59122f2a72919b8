//! The calls that take, keep and give up tasks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::parse::{self, TaskFilter};
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::mcp::arguments::usage;
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view::task_outcomes;
use crate::ops::tasks::order::{self, SetOrder};
use crate::ops::tasks::ownership::{self, AssignTasks, ClaimTask, ReleaseTasks, RenewLeases};

#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    /// A task's id or alias
    task: Option<String>,
    /// Choose the task
    #[serde(default)]
    next: bool,
    #[serde(flatten)]
    filter: TaskFilter,
    /// Such as 6h; others may take over after it
    lease: Option<String>,
}

impl Call for Claim {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if self.task.is_some() == self.next {
            return Err(usage("claim takes either task or next"));
        }
        let lease = parse::optional(self.lease)?;
        let request = ClaimTask {
            task: self.task.map(RecordName::from),
            filter: self.filter.read()?,
            lease,
            checkout: false,
            snapshot: None,
        };
        task_outcomes::claimed(out, ownership::claim(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Release {
    task: Option<String>,
    /// All of yours
    #[serde(default)]
    all: bool,
    /// Save your uncommitted and unpushed work
    #[serde(default)]
    wip: bool,
}

impl Call for Release {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if self.task.is_some() == self.all {
            return Err(usage("release takes either task or all"));
        }
        let request = ReleaseTasks {
            task: self.task.map(RecordName::from),
            wip: self.wip,
        };
        task_outcomes::released(out, ownership::release(cx, &request)?, request.wip);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Renew {
    task: Option<String>,
    lease: Option<String>,
}

impl Call for Renew {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RenewLeases {
            task: self.task.map(RecordName::from),
            lease: parse::optional(self.lease)?,
        };
        task_outcomes::all_changed(out, ownership::renew(cx, &request)?, "Renewed");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Assign {
    task: String,
    /// More tasks to assign, all or none
    #[serde(default)]
    also: Vec<String>,
    /// The new owner
    to: String,
}

impl Call for Assign {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AssignTasks {
            tasks: parse::task_names(self.task, self.also),
            to: self.to.parse()?,
        };
        task_outcomes::all_changed(
            out,
            ownership::assign(cx, &request)?,
            &format!("Assigned to {}:", request.to),
        );
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Order {
    task: Option<String>,
    /// Tasks to leave with their owners
    #[serde(default)]
    leave: Vec<String>,
}

impl Call for Order {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if self.task.is_none() && self.leave.is_empty() {
            return Err(usage("order takes task or leave"));
        }
        let request = SetOrder {
            first: parse::names(self.task),
            leave: parse::names(self.leave),
        };
        task_outcomes::ordered(out, order::set_order(cx, &request)?);
        Ok(())
    }
}
