//! `claim`, `release`, `assign`, `renew`, `snapshot` and `order`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{self, TaskFilter};
use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::view::{self, task_outcomes};
use crate::model::{Name, Span};
use crate::ops::tasks::order::{self, SetOrder};
use crate::ops::tasks::ownership::{self, AssignTasks, ClaimTask, ReleaseTasks, RenewLeases};
use crate::ops::workspace::snapshot::{self, SaveWork};

#[derive(Args)]
pub struct Claim {
    /// The task to take
    #[arg(required_unless_present = "next", conflicts_with_all = ["labels", "parent"])]
    task: Option<RecordName>,
    /// Take the most urgent task that is ready
    #[arg(long, conflicts_with = "task")]
    next: bool,
    #[command(flatten)]
    filter: TaskFilter,
    /// Let others take it over once you have written nothing for this long, such as 6h
    #[arg(long, value_name = "DURATION")]
    lease: Option<Span>,
    /// Restore its branch and its work in progress in this worktree
    #[arg(long)]
    checkout: bool,
    /// Restore this snapshot, of those that `show` lists, in place of the newest work
    #[arg(long, value_name = "COMMIT", conflicts_with = "next")]
    snapshot: Option<String>,
}

impl Run for Claim {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = ClaimTask {
            task: self.task,
            filter: self.filter.into(),
            lease: self.lease,
            checkout: self.checkout || self.snapshot.is_some(),
            snapshot: self.snapshot,
        };
        task_outcomes::claimed(out, ownership::claim(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Release {
    /// The task to give up
    #[arg(required_unless_present = "all")]
    task: Option<RecordName>,
    /// Give up all of your unfinished tasks
    #[arg(long, conflicts_with = "task")]
    all: bool,
    /// Save this worktree's uncommitted and unpushed work with it
    #[arg(long)]
    wip: bool,
}

impl Run for Release {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = ReleaseTasks {
            task: self.task,
            wip: self.wip,
        };
        task_outcomes::released(out, ownership::release(cx, &request)?, request.wip);
        Ok(())
    }
}

#[derive(Args)]
pub struct Assign {
    /// The tasks to give. Either all are assigned or none
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<RecordName>,
    /// Their new owner
    #[arg(value_name = "NAME")]
    to: Name,
}

impl Run for Assign {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AssignTasks {
            tasks: flags::task_names(self.tasks),
            to: self.to,
        };
        task_outcomes::all_changed(
            out,
            ownership::assign(cx, &request)?,
            &format!("Assigned to {}:", request.to),
        );
        Ok(())
    }
}

#[derive(Args)]
pub struct Renew {
    /// Only this task
    task: Option<RecordName>,
    /// The new length, which also starts a lease where there is none
    #[arg(long, value_name = "DURATION")]
    lease: Option<Span>,
}

impl Run for Renew {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RenewLeases {
            task: self.task,
            lease: self.lease,
        };
        task_outcomes::all_changed(out, ownership::renew(cx, &request)?, "Renewed");
        Ok(())
    }
}

#[derive(Args)]
pub struct Snapshot {
    /// The task that the work belongs to
    task: RecordName,
    /// Take the work from here [default: this worktree or, if that is clean, the owner's]
    #[arg(long, value_name = "PATH")]
    worktree: Option<PathBuf>,
}

impl Run for Snapshot {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = SaveWork {
            task: self.task,
            worktree: self.worktree,
        };
        let task = task_outcomes::changed(out, snapshot::save(cx, &request)?, "Saved the work on");
        if let Some(saved) = task.snapshots.last() {
            view::snapshot::files(&mut out.screen, saved);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Order {
    /// The tasks to do first, in order
    #[arg(required_unless_present = "leave", value_name = "TASK")]
    first: Vec<RecordName>,
    /// Leave a task with its owner
    #[arg(long, value_name = "TASK")]
    leave: Vec<RecordName>,
}

impl Run for Order {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = SetOrder {
            first: self.first,
            leave: self.leave,
        };
        task_outcomes::ordered(out, order::set_order(cx, &request)?);
        Ok(())
    }
}
