//! Merging a task's work: merge, verify the result, move the branch, and then complete the task.
//!
//! The branch moves before the ledger says so. If the run dies in between, the next one knows the
//! merge by its trailer, and does only the rest.

use super::brake::lock;
use super::into_branch::Tip;
use super::job::Job;
use super::links;
use super::outcome::{Reason, Setback, Stage};
use super::verifying::{self, Checked};
use crate::engine::{Context, Reach};
use crate::error::{Error, Result};
use crate::git::{Mode, Repo};
use crate::model::text::printable;
use crate::model::{Action, CommitId, Draft, RunMark, Task, TaskId, Verification};
use crate::ops::evidence::verify;
use crate::ops::workspace::completion;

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
    found.filter(|merge| !task.merges.contains(merge))
}

pub fn land(job: &Job<'_>, mut work: Work) -> Result<Landed, Reason> {
    let run = job.run;
    job.show(Stage::Merging);
    let _merging = lock(&run.merging);
    loop {
        run.brake.check()?;
        let tip = job.tip()?;
        let (candidate, new_tip) = match work {
            Work::Commits(commit) => match job.act(|cx| merge(job, &cx.repo, tip, commit))? {
                Ok(merge) => (merge, merge),
                Err(setback) => return Ok(Landed::No(setback)),
            },
            Work::Merged(merge) => (merge, tip.commit),
            Work::OfChildren => (tip.commit, tip.commit),
        };
        let (verification, scratch) = match verifying::check(job, candidate)? {
            (Checked::Passed(verification), scratch) => (verification, scratch),
            (Checked::Failed(setback), _) => return Ok(Landed::No(setback)),
        };
        job.act(|cx| check_still_wanted(job, cx))?;
        match job.act(|cx| run.into.advance(cx, tip, new_tip)) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(Error::Unreachable { .. }) => {
                // The push may have got through before the remote went away.
                let present = job.tip()?.commit;
                if job.act(|cx| {
                    Ok::<_, Error>(new_tip != tip.commit && cx.repo.contains(present, new_tip))
                })? {
                    work = Work::Merged(new_tip);
                }
                continue;
            }
            Err(error) => return Err(error.into()),
        }
        let merge = (!matches!(work, Work::OfChildren)).then_some(candidate);
        // The proof of a completion is of the checkout in which it is made.
        let completed = run.act(&job.agent, Some(&scratch.top), |cx| {
            complete(job, cx, merge, verification.as_ref())
        });
        completed.map_err(Reason::NotCompleted)?;
        lock(&run.merged).extend(merge.map(|_| job.id()));
        return Ok(Landed::Yes(merge));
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
    if !merged.is_clean {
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
    if let Some(worktree) = job.intact_worktree() {
        let edits = worktree.diff(tip.commit.0, merged.tree)?.into_iter();
        let mut added = edits.filter(|(_, new)| new.is_some_and(|it| it.mode == Mode::Submodule));
        if let Some((path, _)) = added.find(|(path, _)| !worktree.is_registered(path.as_ref())) {
            return Ok(Err(Setback::NestedRepository(path.to_string())));
        }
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
    let parents = merge.map(|merge| cx.repo.parents(merge)).transpose()?;
    let links = match parents.as_deref() {
        Some(&[old_tip, work]) => links::of(cx, task, [old_tip, work])?,
        _ => Vec::new(),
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
