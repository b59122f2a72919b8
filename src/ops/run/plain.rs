//! The job of a task that is in no workflow: work, merge, and back again until it holds.

use super::commit::{self, Committed};
use super::into_branch::Tip;
use super::job::Job;
use super::landing::{self, Landed, Work};
use super::outcome::{Reason, Setback};
use super::{needs, other_work, plan, shift};
use crate::engine::{Context, Reach};
use crate::error::{Error, Result};
use crate::git::{Repo, Worktree};
use crate::model::{CommitId, Draft, Task, TaskId};
use crate::ops::workspace::checkout::Checkout;
use crate::ops::workspace::memory;
use crate::ops::workspace::source::{Subject, spare_branch};

/// Returns the commit that has merged it.
pub fn take_to_merge(job: &mut Job<'_>) -> Result<Option<CommitId>, Reason> {
    let run = job.run;
    let task = job.read()?;
    job.act(|cx| run.into.check_free(&cx.repo))?;
    let tip = job.tip()?;
    if run.request.push {
        job.act(|cx| needs::check(run, &cx.read()?.ledger, &task))?;
    }
    let mut setback = None;
    if let Some(work) = job.act(|cx| work_without_runner(cx, &task, tip))? {
        match landing::land(job, work)? {
            Landed::Yes(merge) => return Ok(merge),
            Landed::No(why) => setback = Some(why),
        }
    }

    if !job.chosen.may_be_merged {
        return Err(Reason::NoVerifyCommand);
    }
    let worktree = prepare_worktree(job, &task, tip.commit)?;
    other_work::take_in(job, &worktree, tip.commit)?;
    loop {
        match attempt(job, &worktree, setback.as_ref())? {
            Landed::Yes(merge) => return Ok(merge),
            Landed::No(why) => setback = Some(job.send_back(why)?),
        }
    }
}

fn work_without_runner(cx: &Context, task: &Task, tip: Tip) -> Result<Option<Work>> {
    if let Some(merge) = landing::unrecorded_merge(&cx.repo, task, tip) {
        return Ok(Some(Work::Merged(merge)));
    }
    let is_only_a_parent = task.snapshots.is_empty()
        && !plan::has_steps_left(task)
        && Draft::new(&cx.read()?.ledger).has_done_children(task.id)?;
    Ok(is_only_a_parent.then_some(Work::OfChildren))
}

/// It holds the commit that a runner has finished with, until that is merged or sent back.
fn finished_file(task: TaskId) -> String {
    format!("run/finished/{task}")
}

fn attempt(
    job: &mut Job<'_>,
    worktree: &Worktree,
    setback: Option<&Setback>,
) -> Result<Landed, Reason> {
    let file = finished_file(job.id());
    let path = job.act(|cx| Ok::<_, Error>(cx.repo.local_path(&file)))?;
    let head = job.head()?;
    let was_finished = std::fs::read_to_string(&path).is_ok_and(|id| id == head.to_string());
    let committed = if was_finished && setback.is_none() {
        Committed::ByRunner(head)
    } else {
        let before = shift::work(job, worktree, setback)?;
        commit::finish(job, worktree, before)?
    };
    let (work, needs_help) = match committed {
        Committed::ByRunner(work) => (work, false),
        Committed::ForRunner(work) => (work, true),
        Committed::Not(setback) => return Ok(Landed::No(setback)),
    };
    if work != head {
        job.act(|cx| check_not_smuggled(job, &cx.repo, work))?;
    }
    // Without the file, a run that is killed now only starts one runner too many.
    let _ = job.act(|cx| Ok::<_, Error>(cx.repo.write_local(&file, work.to_string().as_bytes())));
    let landed = landing::land(job, Work::Commits(work));
    if !matches!(landed, Err(Reason::Stopped(_) | Reason::Failed(_))) {
        let _ = std::fs::remove_file(path);
    }
    if needs_help && matches!(landed, Ok(Landed::No(_))) {
        // A runner that cannot commit cannot merge either.
        let into = &job.run.request.into;
        let tip = job.tip()?;
        worktree.begin_merge(tip.commit, &format!("Merge {into}"));
    }
    landed
}

/// Nothing keeps a runner from moving the branch itself, but the user has to hear of it.
fn check_not_smuggled(job: &Job<'_>, repo: &Repo, commit: CommitId) -> Result<(), Reason> {
    let into = job.run.request.into.clone();
    let is_on_it = |tip| repo.contains(tip, commit);
    if repo.parents(commit)?.len() == 1 && repo.local_branch(&into).is_some_and(is_on_it) {
        return Err(Reason::Unverified { commit, into });
    }
    Ok(())
}

/// The worktree that an earlier attempt has left, or a new one with whatever work was saved.
fn prepare_worktree(job: &mut Job<'_>, task: &Task, tip: CommitId) -> Result<Worktree> {
    let run = job.run;
    let worktree = job.act(|cx| match run.worktrees.of_task(&cx.repo, task.id) {
        Some(worktree) => {
            let is_news = |saved| !memory::has_held(&cx.repo, &worktree, saved);
            let last = task.snapshots.last();
            move_in(job, &worktree, last.is_some_and(|it| is_news(it.commit)))?;
            Ok(worktree)
        }
        None => {
            let start = start_of_work(&cx.repo, task, tip);
            run.worktrees.add(&cx.repo, task.id, start, |worktree| {
                job.update_submodules(worktree);
                move_in(job, worktree, !task.snapshots.is_empty())
            })
        }
    })?;
    job.worktree = Some(worktree.clone());
    Ok(worktree)
}

/// The tip, unless a branch of the task has commits that it lacks.
fn start_of_work(repo: &Repo, task: &Task, tip: CommitId) -> CommitId {
    let branches = [Some(spare_branch(task.id)), task.branch.clone()];
    let mut begun = branches
        .iter()
        .flatten()
        .filter_map(|name| repo.branch_tip(name));
    begun.find(|work| !repo.contains(tip, *work)).unwrap_or(tip)
}

/// Notes the worktree as the task's site, and puts it on the task's spare branch.
fn move_in(job: &Job<'_>, worktree: &Worktree, restores: bool) -> Result<()> {
    job.run.act(&job.agent, Some(&worktree.top), |cx| {
        let _paused = job.run.worktrees.pause_changes();
        let mut checkout = Checkout::new(cx, restores)?.only_on_spare_branch();
        let repo = &cx.repo;
        if !restores
            && repo.current_branch().is_none()
            && worktree.unfinished_command().is_none()
            && let Some(branch) = repo.free_branch(&[spare_branch(job.id())], repo.head())?
        {
            repo.move_head(Some(&branch), repo.head())?;
        }
        let saved = cx.write(Reach::Local, &"run", |tx| {
            job.emit_claim(tx)?;
            let task = tx.ledger.require(&job.id())?;
            checkout.prepare(tx, Subject::task(&task, None))?;
            Ok(task)
        })?;
        checkout
            .finish(&saved, Subject::task(&saved.value, None))
            .map(drop)
    })
}
