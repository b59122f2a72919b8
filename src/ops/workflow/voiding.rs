//! Whether an approval still stands, which only git can tell.

use super::approvers::lacks_signature;
use crate::error::Result;
use crate::git::Repo;
use crate::model::{CommitId, Draft, Task};
use crate::store::Ledger;

/// Whether a running flow holds an approval that opens nothing, so that the user has to approve
/// again: it never counted, it lacks a signature that is wanted here, or new work has come since.
pub(super) fn is_void(ledger: &Ledger<'_>, task: &Task) -> Result<bool> {
    let Some(flow) = task.running_flow().filter(|flow| flow.approval.is_some()) else {
        return Ok(false);
    };
    let draft = Draft::new(ledger);
    let Some(approval) = draft.gate(task.id)?.and_then(|gate| gate.approval) else {
        return Ok(true);
    };
    if is_unsigned(ledger, task).unwrap_or(true) {
        return Ok(true);
    }
    // Later steps come after the merge, when the branch may be put to other uses.
    if draft.active_flow(task)?.gate_just_passed().is_none() {
        return Ok(false);
    }
    let repo = ledger.repo();
    let (Some(approved), Some(target)) = (approval.commit, repo.branch_tip(flow.base())) else {
        return Ok(false);
    };
    Ok(has_outgrown(repo, task, approved, target))
}

/// Whether the task has an approval that no listed key has signed, where that is asked for.
pub(super) fn is_unsigned(ledger: &Ledger<'_>, task: &Task) -> Result<bool> {
    let gate = Draft::new(ledger).gate(task.id)?;
    gate.map_or(Ok(false), |gate| lacks_signature(ledger.repo(), &gate))
}

/// Whether the task's branch has gained work of its own since `approved`, on its way into `target`.
pub(super) fn has_outgrown(repo: &Repo, task: &Task, approved: CommitId, target: CommitId) -> bool {
    repo.branch_tips(&task.working_branch())
        .into_iter()
        .any(|tip| repo.has_new_work(approved, tip, target))
}
