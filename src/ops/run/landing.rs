//! Merging a task's work: merge, verify the result, move the branch, and then complete the task.
//!
//! The branch moves before the ledger says so. If the run dies in between, the next one knows the
//! merge by its trailer, and does only the rest.

use super::brake::lock;
use super::into_branch::Tip;
use super::job::Job;
use super::outcome::{Reason, Setback, Stage};
use super::{other_work, verifying};
use crate::engine::{Context, Reach};
use crate::error::Result;
use crate::evidence::link;
use crate::git::Repo;
use crate::model::text::printable;
use crate::model::{Action, CommitId, Draft, Link, RunMark, Task, TaskId, Verification};
use crate::ops::evidence::verify;
use crate::ops::workspace::completion;

/// So many of a task's commits are linked to it, the newest.
const MOST_LINKED: usize = 20;

/// What is to be landed.
#[derive(Clone, Copy)]
pub enum Work {
    /// The commits up to this one.
    Commits(CommitId),
    /// A merge that the branch has already.
    Merged(CommitId),
    /// A parent has none of its own, once its children are merged.
    OfChildren,
}

pub enum Landed {
    Yes(Option<CommitId>),
    No(Setback),
}

fn trailer(task: TaskId) -> String {
    format!("Handoff-Run: {task}")
}

/// The merge that a run has made of the task, and has not come to record.
pub fn unrecorded_merge(repo: &Repo, task: &Task, tip: Tip) -> Option<CommitId> {
    let found = repo.find_merge(task.head, tip.commit, &trailer(task.id));
    found.filter(|merge| Some(*merge) != task.merge)
}

pub fn land(job: &Job<'_>, work: Work) -> Result<Landed, Reason> {
    let run = job.run;
    job.show(Stage::Merging);
    let _merging = lock(&run.merging);
    loop {
        run.brake.check()?;
        let tip = job.act(|cx| run.into.tip(cx))?;
        let (candidate, new_tip) = match work {
            Work::Commits(commit) => match job.act(|cx| merge(job, &cx.repo, tip, commit))? {
                Ok(merge) => (merge, merge),
                Err(setback) => return Ok(Landed::No(setback)),
            },
            Work::Merged(merge) => (merge, tip.commit),
            Work::OfChildren => (tip.commit, tip.commit),
        };
        let scratch = job.act(|cx| run.worktrees.scratch(&cx.repo, candidate))?;
        let landed = run.act(&job.agent, Some(&scratch.top), |cx| {
            let verification = match verifying::check(job, cx, &scratch, candidate)? {
                Ok(verification) => verification,
                Err(setback) => return Ok(Some(Landed::No(setback))),
            };
            check_still_wanted(job, cx)?;
            if !run.into.advance(cx, tip, new_tip)? {
                return Ok::<_, Reason>(None);
            }
            let merge = (!matches!(work, Work::OfChildren)).then_some(candidate);
            complete(job, cx, merge, verification.as_ref()).map_err(Reason::NotCompleted)?;
            Ok(Some(Landed::Yes(merge)))
        })?;
        if let Some(landed) = landed {
            return Ok(landed);
        }
    }
}

fn merge(
    job: &Job<'_>,
    repo: &Repo,
    tip: Tip,
    work: CommitId,
) -> Result<Result<CommitId, Setback>> {
    let parents = [tip.commit, work];
    let merged = repo.merge(parents)?;
    if !merged.conflicts.is_empty() {
        return Ok(Err(Setback::Conflict {
            into: job.run.request.into.clone(),
            files: merged.conflicts.iter().map(ToString::to_string).collect(),
        }));
    }
    // Another task may have made the very same change, and that is still this one's work.
    let is_idle = || {
        let base = repo.merge_base(tip.commit, work);
        base.and_then(|base| repo.tree_of(base)) == repo.tree_of(work)
    };
    if Some(merged.tree) == repo.tree_of(tip.commit) && is_idle() {
        return Ok(Err(Setback::NoChange));
    }
    let task = &job.chosen.task;
    let message = format!(
        "Merge: {}\n\n{}\n",
        printable(&task.title),
        trailer(task.id)
    );
    Ok(Ok(repo.commit_merge(merged.tree, parents, &message)?))
}

/// The last moment at which the work can be held back.
fn check_still_wanted(job: &Job<'_>, cx: &Context) -> Result<(), Reason> {
    if cx.syncs(Reach::Claim)? {
        cx.fetch_first();
    }
    job.keep_hold()?;
    let ledger = cx.read()?.ledger;
    job.chosen.check_same_goal(&ledger.require(&job.id())?)?;
    let backlog = ledger.backlog()?;
    let mut awaited = Draft::new(&ledger).open_children(job.id(), cx.now())?;
    awaited.extend(
        backlog
            .get(job.id())
            .into_iter()
            .flat_map(|task| backlog.awaited(task)),
    );
    if awaited.is_empty() {
        Ok(())
    } else {
        Err(Reason::Needs(awaited))
    }
}

fn complete(
    job: &Job<'_>,
    cx: &Context,
    merge: Option<CommitId>,
    verification: Option<&Verification>,
) -> Result<()> {
    let task = job.id();
    let links = match merge {
        Some(merge) => links(cx, &cx.read()?.ledger.require(&task)?, merge)?,
        None => Vec::new(),
    };
    let saved = cx.write(Reach::Shared, &"run", |tx| {
        links.iter().try_for_each(|link| tx.emit(link.clone()))?;
        if let Some(verification) = verification {
            verify::record(tx, task, verification)?;
        }
        // The verify commands vouch for the steps that nobody ticked.
        let steps = tx.ledger.require(&task)?.steps;
        let steps = Vec::from_iter(steps.iter().filter(|it| !it.done).map(|it| it.id));
        if !steps.is_empty() {
            tx.emit(Action::Check { task, steps })?;
        }
        let superseded = None;
        let mark = RunMark {
            merge,
            ..job.mark()
        };
        tx.emit_for_run(Action::Done { task, superseded }, mark)
    })?;
    completion::settle_snapshots(cx, &saved)
}

/// Links what `merge` has brought in, in the place of the commits that a runner has thrown away.
fn links(cx: &Context, task: &Task, merge: CommitId) -> Result<Vec<Action>> {
    let repo = &cx.repo;
    let [old_tip, work] = repo.parents(merge)?[..] else {
        return Ok(Vec::new());
    };
    let commits = repo.plain_commits_beyond(old_tip, work)?;
    let linked = Vec::from_iter(task.commits.iter().map(|link| link.commit));
    let mut discarded = linked.clone();
    discarded.retain(|commit| {
        !commits.contains(commit)
            && repo.has_commit(*commit).unwrap_or(false)
            && !other_work::is_kept(repo, *commit)
    });

    let mut links: Vec<Link> = Vec::new();
    for commit in &commits[commits.len().saturating_sub(MOST_LINKED)..] {
        if !linked.contains(commit) || !discarded.is_empty() {
            links.push(link::to(repo, *commit)?);
        }
    }
    links.retain(|link| cx.check_secrets(link).is_ok());
    let action = |link| Action::Link {
        task: task.id,
        link,
        replaces: discarded.clone(),
    };
    Ok(links.into_iter().map(action).collect())
}
