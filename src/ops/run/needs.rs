//! Whether the code that a task builds on is there.

use super::brake::lock;
use super::outcome::Reason;
use super::shared::Run;
use crate::error::Result;
use crate::evidence::Target;
use crate::model::{Branch, Task, TaskId};
use crate::ops::evidence::prerequisites;
use crate::store::Ledger;

/// What a task needs, and what its parents do.
pub fn of(ledger: &Ledger<'_>, task: TaskId) -> Result<Vec<TaskId>> {
    let backlog = ledger.backlog()?;
    let line = std::iter::successors(Some(task), |id| backlog.tree().node(*id)?.parent);
    let line = line.filter_map(|id| backlog.get(id));
    Ok(line.flat_map(|task| task.needs.iter().copied()).collect())
}

/// Refuses a task whose branch to merge into, as this clone has it, lacks some of that.
pub fn check(run: &Run<'_>, ledger: &Ledger<'_>, task: &Task) -> Result<(), Reason> {
    let repo = ledger.repo();
    let mut needs = of(ledger, task.id)?;
    let base = task.running_flow().and_then(|flow| flow.base.as_ref());
    let into: &Branch = base.unwrap_or(&run.request.into);
    let mut target = Target::branch(repo, into);
    if base.is_none() {
        target.tips = Vec::from_iter(repo.local_branch(into));
        let merged = lock(&run.merged);
        needs.retain(|need| !merged.contains(need));
    }
    match prerequisites::missing_in(&target, ledger, &needs)?.pop() {
        Some((need, whereabouts)) => Err(Reason::LacksCode {
            into: into.clone(),
            need: need.id,
            whereabouts,
        }),
        None => Ok(()),
    }
}
