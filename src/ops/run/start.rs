//! What comes before a run's loop: the refusals, and clearing up after a run that was killed.

use std::sync::{Mutex, mpsc};

use super::brake::Brake;
use super::into_branch::{self, IntoBranch};
use super::job::Job;
use super::leaving;
use super::outcome::{Stop, Summary, Watcher};
use super::plan::{self, Chosen};
use super::process::Processes;
use super::request::RunTasks;
use super::runners::{self, Runner, Runners};
use super::scheduler::Scheduler;
use super::shared::Run;
use super::transcripts::Transcripts;
use super::worktrees::Worktrees;
use crate::engine::{Answer, Context, Reach};
use crate::error::{Error, Result};
use crate::git::{self, Repo};
use crate::model::{CommitId, InvalidInput, Span, Task, Text};
use crate::ops::evidence::verify;
use crate::warning::Warning;

const LEASE_SETTING: &str = "handoff.runLease";
const USUAL_LEASE: Span = Span::minutes(15);
const SHORTEST_LEASE: Span = Span(3);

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
    let processes = Processes::take_over(&cx.repo)?;
    verify::trust(cx, &untrusted)?;
    if request.push && !cx.syncs(Reach::Claim)? {
        cx.warn(Warning::PushWithoutSync);
    }

    let worktrees = Worktrees::new(&cx.repo);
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
        news: sender,
    };
    if !tasks.is_empty() {
        run.into.create(cx)?;
    }
    recover(&run, cx, &mut tasks)?;
    let (ended, stop) = Scheduler::new(&run, cx, &tasks, watcher).finish(&news);
    let discarded = worktrees.discard_scratch(&cx.repo);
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
    let lease = text.parse().ok().filter(|lease| *lease >= SHORTEST_LEASE);
    let expected = "set it to a time such as 15m, from 3s";
    Ok(lease.ok_or_else(|| InvalidInput::malformed(LEASE_SETTING, &text, expected))?)
}

/// Does what a killed run would have done on Ctrl-C. No other can be running in this clone.
fn recover(run: &Run<'_>, cx: &Context, plan: &mut [Chosen]) -> Result<()> {
    run.worktrees.discard_scratch(&cx.repo)?;
    let ledger = cx.read()?.ledger;
    let backlog = ledger.backlog()?;
    let leased = backlog.open().filter(|task| task.lease.is_some());
    for task in ledger.find_all(leased.map(|task| task.id))? {
        if !run.holds(&task) {
            continue;
        }
        let id = task.id;
        let_go_of_abandoned(run, cx, task)?;
        if let Some(chosen) = plan.iter_mut().find(|chosen| chosen.task.id == id) {
            let saved = cx.read()?.ledger.require(&id)?;
            chosen.task.snapshots = saved.snapshots;
            chosen.task.handoffs = saved.handoffs;
        }
    }
    for task in ledger.find_all(run.worktrees.tasks(&cx.repo))? {
        if task.is_done() {
            leaving::tidy(run, cx, &task)?;
        }
    }
    Ok(())
}

fn let_go_of_abandoned(run: &Run<'_>, cx: &Context, task: Task) -> Result<()> {
    let Some(claim) = task.owner.clone() else {
        return Ok(());
    };
    let worktree = run.worktree_of(cx, &task);
    let abandoned = Chosen {
        task,
        stage: None,
        lacks_verify: false,
    };
    let mut job = Job::new(run, 0, &abandoned, claim.by.name);
    if let Some(worktree) = worktree {
        let transcripts = Transcripts::find(&job, &worktree, claim.at.to_system_time());
        job.worktree = Some(worktree);
        transcripts.record_effort(&job, &job.agent, None);
        job.transcript = transcripts.main;
    }
    leaving::let_go(&mut job, &Stop::Interrupted.into())
}
