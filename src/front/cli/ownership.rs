//! `claim`, `release`, `assign`, `renew`, `snapshot` and `order`.

use std::path::PathBuf;

use clap::Args;

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::view;
use crate::model::text::{count, listed};
use crate::model::{Handoff, Name, Span, Task};
use crate::ops::{Context, checkout, ownership, wip};

#[derive(Args)]
pub struct Claim {
    #[arg(required_unless_present = "next")]
    task: Option<String>,
    /// Take the most urgent task that is ready
    #[arg(long, conflicts_with = "task")]
    next: bool,
    /// Let others take it over after this long without a write of yours
    #[arg(long, value_name = "DURATION")]
    lease: Option<Span>,
    /// Restore its branch and its work in progress in this worktree
    #[arg(long)]
    checkout: bool,
}

impl Run for Claim {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = ownership::claim(cx, self.task.as_deref(), self.lease, self.checkout)?;
        let task = view::task::changed(out, &written, "Claimed")?;
        if self.checkout && written.is_stored() {
            check_out(cx, out, Some(&task), None)?;
        }
        view::ask::after_starting(out, &written, cx.now())
    }
}

pub(super) fn check_out(
    cx: &Context,
    out: &mut Report,
    task: Option<&Task>,
    handoff: Option<&Handoff>,
) -> Result<()> {
    let checkout = checkout::checkout(cx, task, handoff)?;
    match &checkout {
        Some(done) => {
            let branch = done.branch.as_deref().unwrap_or("a detached HEAD");
            out.screen.say(format!("Checked out {branch}, with {}", count(done.files, "uncommitted file")));
        }
        None => cx.warn("there is no branch or snapshot to check out"),
    }
    out.set("checkout", checkout);
    Ok(())
}

#[derive(Args)]
pub struct Release {
    #[arg(required_unless_present = "all")]
    task: Option<String>,
    /// Give up all of your unfinished tasks
    #[arg(long, conflicts_with = "task")]
    all: bool,
    /// Save this worktree's uncommitted and unpushed work with it
    #[arg(long)]
    wip: bool,
}

impl Run for Release {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::task::all_changed(out, &ownership::release(cx, self.task.as_deref(), self.wip)?, "Released")
    }
}

#[derive(Args)]
pub struct Assign {
    task: String,
    #[arg(value_name = "NAME")]
    to: Name,
}

impl Run for Assign {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = ownership::assign(cx, &self.task, &self.to)?;
        view::task::changed(out, &written, &format!("Assigned to {}:", self.to)).map(drop)
    }
}

#[derive(Args)]
pub struct Renew {
    /// Only this task
    task: Option<String>,
    /// The new length, which also starts a lease where there is none
    #[arg(long, value_name = "DURATION")]
    lease: Option<Span>,
}

impl Run for Renew {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::task::all_changed(out, &ownership::renew(cx, self.task.as_deref(), self.lease)?, "Renewed")
    }
}

#[derive(Args)]
pub struct Snapshot {
    task: String,
    /// Take the work from here [default: this worktree or, if that is clean, the owner's]
    #[arg(long, value_name = "PATH")]
    worktree: Option<PathBuf>,
}

impl Run for Snapshot {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = wip::snapshot(cx, &self.task, self.worktree.as_deref())?;
        let task = view::task::changed(out, &written, "Saved the work on")?;
        for file in task.snapshots.last().iter().flat_map(|snapshot| &snapshot.files) {
            out.screen.say(format!("  {file}"));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Order {
    /// The tasks to do first, in order
    #[arg(required_unless_present = "leave", value_name = "TASK")]
    first: Vec<String>,
    /// Leave a task with its owner
    #[arg(long, value_name = "TASK")]
    leave: Vec<String>,
}

impl Run for Order {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = ownership::order(cx, &self.first, &self.leave)?;
        out.written(&written);
        out.set("order", serde_json::json!({ "first": written.value.first, "leave": written.value.leave }));
        for (label, tasks) in [("First", &written.value.first), ("Left alone", &written.value.leave)] {
            if !tasks.is_empty() {
                out.screen.say(format!("{label}: {}", listed(tasks)));
            }
        }
        Ok(())
    }
}
