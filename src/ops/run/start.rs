//! What comes before a run's loop, and after it.

use std::sync::{Mutex, mpsc};

use super::brake::Brake;
use super::into_branch::{self, IntoBranch};
use super::locks::unlock_after_kill;
use super::outcome::{Summary, Watcher};
use super::plan::{self, Chosen};
use super::process::Processes;
use super::recovery;
use super::request::RunTasks;
use super::runners::{self, Runner, Runners};
use super::scheduler::Scheduler;
use super::shared::Run;
use super::worktrees::Worktrees;
use crate::engine::{Answer, Context, Reach};
use crate::error::{Error, Result};
use crate::git::{self, Repo};
use crate::model::{CommitId, DonePolicy, Draft, InvalidInput, RunHold, Span, Text};
use crate::ops::evidence::verify;
use crate::warning::Warning;

const LEASE_SETTING: &str = "handoff.runLease";
const USUAL_LEASE: Span = Span::minutes(15);

/// What a run would do.
pub struct Preview {
    pub tasks: Vec<Chosen>,
    pub runners: Vec<Runner>,
    /// Where the branch would be made, if this clone has none.
    pub new_branch_at: Option<CommitId>,
    /// The verify commands that were written elsewhere.
    pub untrusted: Vec<Text>,
}

pub fn preview(cx: &Context, request: &RunTasks) -> Result<Answer<Preview>> {
    let repo = &cx.repo;
    if git::is_placed_by_variables() {
        return Err(Error::PlacedByVariables);
    }
    let runners = runners::find(repo, &request.runners)?;
    into_branch::check_free(repo, &request.into)?;
    let start = into_branch::start_of(repo, &request.into)?;
    repo.check_identity()?;
    if request.push {
        cx.remote(None)?;
    }
    cx.fetch_first();
    let view = cx.read()?;
    let tasks = plan::choose(cx, &view.ledger, request)?;
    match (request.push, cx.syncs(Reach::Claim)?) {
        (true, false) => cx.warn(Warning::PushWithoutSync),
        (false, true) if Draft::new(&view.ledger).done_policy()? == DonePolicy::Merged => {
            cx.warn(Warning::MergedWithoutPush);
        }
        _ => {}
    }
    let commands = tasks.iter().flat_map(|chosen| &chosen.task.verify);
    let mut untrusted = Vec::from_iter(commands.filter(|it| !verify::is_trusted(cx, it)).cloned());
    untrusted.sort();
    untrusted.dedup();
    Ok(view.answer(Preview {
        tasks,
        runners,
        new_branch_at: repo.local_branch(&request.into).is_none().then_some(start),
        untrusted,
    }))
}

pub fn run(cx: &Context, request: &RunTasks, watcher: &mut dyn Watcher) -> Result<Summary> {
    let began = cx.now();
    let lease = lease(&cx.repo)?;
    let Preview {
        mut tasks,
        runners,
        untrusted,
        ..
    } = preview(cx, request)?.value;
    if !untrusted.is_empty() && !request.trust {
        return Err(Error::UntrustedPlan(untrusted));
    }
    let worktrees = Worktrees::new(&cx.repo)?;
    if cx
        .repo
        .work_dir()
        .is_ok_and(|top| worktrees.is_one_of_them(top))
    {
        return Err(Error::InWorktreeOfRun);
    }
    let processes = Processes::take_over(&cx.repo)?;
    if processes.last_run_was_killed {
        unlock_after_kill(&cx.repo, &request.into);
    }
    verify::trust(cx, &untrusted)?;

    let (sender, news) = mpsc::channel();
    let run = Run {
        request,
        opener: cx.unattended_opener(),
        clone: cx.clone_place().sum(),
        lease,
        runners: Runners::new(runners),
        brake: Brake::new(request),
        processes,
        into: IntoBranch::new(&request.into, request.push, &worktrees),
        worktrees: &worktrees,
        merging: Mutex::default(),
        merged: Mutex::default(),
        news: sender,
    };
    if !tasks.is_empty() {
        run.into.create(cx)?;
    }
    recovery::settle_tasks(&run, cx, &mut tasks)?;
    let (ended, stop) = Scheduler::new(&run, cx, &tasks, watcher).finish(&news)?;
    let discarded = worktrees.discard_all_disposable(&cx.repo);
    cx.warn_all(discarded.err().map(Warning::Failed));
    run.processes.finish();
    Ok(Summary {
        began,
        tasks: ended,
        stop,
        tokens: run.brake.tokens(),
    })
}

fn lease(repo: &Repo) -> Result<Span> {
    let Some(text) = repo.config(LEASE_SETTING) else {
        return Ok(USUAL_LEASE);
    };
    let lease = RunHold::parse_lease(&text);
    let expected = "set it to a time such as 15m, from 3s";
    Ok(lease.ok_or_else(|| InvalidInput::malformed(LEASE_SETTING, &text, expected))?)
}
