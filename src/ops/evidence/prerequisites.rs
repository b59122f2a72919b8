//! Where the work is that a task builds on.

use std::collections::HashSet;

use crate::engine::Context;
use crate::error::Result;
use crate::evidence::landing::Landing;
use crate::evidence::{Examiner, Moment, Target};
use crate::git::Repo;
use crate::model::{Draft, Task, TaskId};
use crate::store::Ledger;
use crate::warning::Warning;

/// Warns of each completed task that `task` needs, and whose work the caller's checkout lacks.
pub fn warn_of_missing(cx: &Context, ledger: &Ledger<'_>, task: &Task) {
    if task.needs.is_empty() || cx.repo.work_dir().is_err() {
        return;
    }
    let warning = |(need, whereabouts): (Task, String)| Warning::PrerequisiteElsewhere {
        need: need.id,
        title: need.title,
        whereabouts,
    };
    match missing_in(&Target::head(&cx.repo), ledger, &task.needs) {
        Ok(missing) => cx.warn_all(missing.into_iter().map(warning)),
        Err(error) => cx.warn(Warning::Failed(error)),
    }
}

/// The completed tasks among `needs` whose work `place` lacks, each with where that is.
pub fn missing_in(
    place: &Target,
    ledger: &Ledger<'_>,
    needs: &[TaskId],
) -> Result<Vec<(Task, String)>> {
    let needs = done_with_code(ledger, needs)?;
    if needs.is_empty() {
        return Ok(Vec::new());
    }
    let mut examiner = Examiner::new(ledger.repo(), &Vec::from_iter(&needs), Moment::Afterwards)?;
    let mut missing = Vec::new();
    for need in needs {
        let work = examiner.work_of(&need);
        let whereabouts = match examiner.landing(&need, &work, place) {
            Landing::NoCommit | Landing::Landed(_) | Landing::OutOfSight(_) => continue,
            Landing::Reverted { by, .. } => format!("it was reverted by {}", by.short()),
            // After a squash, the branch to take it from is the target.
            Landing::Elsewhere { copy, .. } => {
                let target = examiner.target_of(&need);
                match examiner.landing(&need, &work, &target) {
                    Landing::Landed(commit) => examiner.whereabouts(&need, Some(commit)),
                    _ => examiner.whereabouts(&need, copy),
                }
            }
        };
        missing.push((need, whereabouts));
    }
    Ok(missing)
}

/// The completed tasks among `needs`, and those that are part of them.
fn done_with_code(ledger: &Ledger<'_>, needs: &[TaskId]) -> Result<Vec<Task>> {
    let mut pending = ledger.find_all(needs.iter().copied())?;
    let mut seen = HashSet::new();
    let mut done = Vec::new();
    while let Some(need) = pending.pop() {
        if need.is_done() && seen.insert(need.id) {
            let [children, _] = Draft::new(ledger).children_and_dependents(need.id)?;
            pending.extend(children);
            // Finding commits that only name a task means reading all since it was added, and a
            // tracker's old tasks would make every claim wait for that.
            if !need.commits.is_empty() || need.branch.is_some() || need.proof.is_some() {
                done.push(need);
            }
        }
    }
    Ok(done)
}

/// Whether a task's target holds its work, as far as anything says where that is.
pub fn is_merged(repo: &Repo, task: &Task) -> Result<bool> {
    let mut examiner = Examiner::new(repo, &[task], Moment::Afterwards)?;
    let work = examiner.work_of(task);
    let target = examiner.target_of(task);
    let landing = examiner.landing(task, &work, &target);
    Ok(matches!(
        landing,
        Landing::NoCommit | Landing::Landed(_) | Landing::OutOfSight(_)
    ))
}
