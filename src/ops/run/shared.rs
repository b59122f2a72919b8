//! What the threads of a run have in common.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, mpsc};

use super::brake::Brake;
use super::into_branch::IntoBranch;
use super::outcome::{Stage, TaskEnd};
use super::process::Processes;
use super::request::RunTasks;
use super::runners::Runners;
use super::worktrees::Worktrees;
use crate::engine::{Caller, Context, Opener};
use crate::error::Error;
use crate::git::Worktree;
use crate::model::{Digest, Name, Span, Sum, Task, TaskId, Timestamp};
use crate::ops::workspace::snapshot;
use crate::os;
use crate::warning::Warning;

/// What a job tells the scheduler.
pub enum News {
    Stage(usize, Stage),
    Warning(Warning),
    Ended(usize, Box<TaskEnd>),
}

pub struct Run<'a> {
    pub request: &'a RunTasks,
    pub opener: Opener,
    /// The clone that it runs in, as a claim names it.
    pub clone: Sum,
    pub lease: Span,
    pub runners: Runners,
    pub brake: Brake<'a>,
    pub processes: Processes,
    pub worktrees: &'a Worktrees,
    pub into: IntoBranch<'a>,
    /// One merge is verified at a time, so that it is verified on the tip that it moves.
    pub merging: Mutex<()>,
    /// The tasks whose work it has merged.
    pub merged: Mutex<HashSet<TaskId>>,
    pub news: mpsc::Sender<News>,
}

impl Run<'_> {
    /// The name of a slot's agent. Slots have one each so that their paths are kept apart, and
    /// clones so that one cannot renew the leases of another.
    pub fn agent_of(&self, slot: usize) -> Name {
        Name::known(format!("run-{}-{}", &self.clone.body()[..4], slot + 1))
    }

    /// Whether a run of this clone has taken hold of the task, and not let go.
    pub fn holds(&self, task: &Task) -> bool {
        let is_ours = task.owner.as_ref().and_then(|claim| claim.clone) == Some(self.clone);
        is_ours && task.run_hold().is_some() && task.lease().is_some()
    }

    /// The agent that works on the task for a run on another machine, if one does.
    pub fn agent_of_other_run(&self, task: &Task, now: Timestamp) -> Option<Name> {
        let is_anothers = task.is_held_by_run(now) && !self.holds(task);
        is_anothers.then_some(task.holder()?.name.clone())
    }

    /// The worktree that a task's workflow has made, or else the run's own.
    pub fn worktree_of(&self, cx: &Context, task: &Task) -> Option<Worktree> {
        let of_flow = self.worktree_of_flow(cx, task);
        of_flow.or_else(|| self.worktrees.of_task(&cx.repo, task.id))
    }

    /// Its path comes from the ledger, and must not lead an agent into the user's own work.
    pub fn worktree_of_flow(&self, cx: &Context, task: &Task) -> Option<Worktree> {
        let place = task.running_flow()?.worktree.as_ref()?;
        let made = snapshot::worktree_of(&cx.repo, place)?;
        let is_the_users = os::real_path_if_exists(&self.opener.cwd)?.starts_with(&made.top);
        let is_on_branch =
            made.unfinished_command().is_some() || made.status().ok()?.branch == task.branch;
        (made.is_linked() && is_on_branch && !is_the_users).then_some(made)
    }

    pub fn tell(&self, news: News) {
        // The scheduler outlives every job.
        let _ = self.news.send(news);
    }

    /// Does something as `agent`, in `folder` or else where the run was started. Each time has a
    /// context of its own, since one that lasted all night would keep all that it had read.
    pub fn act<T, E: From<Error>>(
        &self,
        agent: &Name,
        folder: Option<&Path>,
        action: impl FnOnce(&Context) -> Result<T, E>,
    ) -> Result<T, E> {
        let caller = Caller {
            name: Some(agent.clone()),
            session: Some(Digest::of(&**agent).into()),
            ..Caller::default()
        };
        let cx = self
            .opener
            .open(folder.unwrap_or(&self.opener.cwd), caller)?;
        let result = action(&cx);
        for warning in cx.take_warnings().into_iter().filter(concerns_the_user) {
            self.tell(News::Warning(warning));
        }
        result
    }
}

/// The others are in the ordinary course of a run.
fn concerns_the_user(warning: &Warning) -> bool {
    !matches!(
        warning,
        Warning::NoTranscript
            | Warning::AlreadyCounted(_)
            | Warning::RescueRepeated(_)
            | Warning::LastSnapshotStands(_)
            | Warning::ConflictsWait(_)
            | Warning::NotFetched { .. }
            | Warning::ShowsQueued { .. }
            | Warning::NothingToCheckOut
            | Warning::Detached(_)
    )
}
