//! The user's gate in a workflow: what waits there, and the ruling.

use super::tasks::filled;
use super::{Context, Reach, Written};
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::model::*;
use crate::store::Ledger;

/// The tasks that wait for the user's approval, for the first time or again.
pub fn waiting(ledger: &Ledger<'_>) -> Result<Vec<Brief>> {
    // Most ledgers run no workflow, and a status line has no time to read the backlog for nothing.
    if ledger.keys::<DefinitionKey>()?.is_empty() {
        return Ok(Vec::new());
    }
    let mut waiting = Vec::new();
    for brief in ledger.backlog()?.open() {
        let Some(turn) = &brief.flow else { continue };
        if turn.holder.is_none() || (turn.approved && is_void(ledger, &ledger.require(&brief.id)?)?) {
            waiting.push(brief.clone());
        }
    }
    Ok(waiting)
}

/// Whether a running flow holds an approval that opens nothing, so that the user has to approve
/// again: it never counted, or new work has come since.
pub fn is_void(ledger: &Ledger<'_>, task: &Task) -> Result<bool> {
    let Some(flow) = task.running_flow().filter(|flow| flow.approval.is_some()) else { return Ok(false) };
    let draft = Draft::new(ledger);
    let Some(approval) = draft.gate(task.id)?.and_then(|gate| gate.approval) else { return Ok(true) };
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

/// Whether the task's branch has gained work of its own since `approved`, on its way into `target`.
pub fn has_outgrown(repo: &Repo, task: &Task, approved: CommitId, target: CommitId) -> bool {
    repo.branch_tips(&task.working_branch()).into_iter().any(|tip| repo.has_new_work(approved, tip, target))
}

/// The user's ruling at a gate: approval of the branch's present commit or, with a reason, denial.
pub fn rule<'r>(
    cx: &'r Context,
    name: &str,
    denial: Option<&Text>,
    quote: Option<&Text>,
) -> Result<Written<'r, TaskId>> {
    let quote = quote.map(|quote| filled("quote", quote)).transpose()?;
    cx.write(Reach::Shared, &(name, ("approve", denial, &quote)), |tx| {
        let task = tx.task(name)?.id;
        let quote = quote.clone();
        if let Some(reason) = denial {
            tx.emit(Action::Deny { task, reason: filled("reason", reason)?, quote })?;
        } else {
            let gate = Draft::new(&tx.ledger).gate(task)?;
            let commit = gate.as_ref().and_then(Gate::branch).map(|branch| {
                let missing =
                    format!("the branch {branch} is not in this clone, so there is no commit to approve");
                cx.repo.branch_tip(branch).ok_or_else(|| Code::Refused.error(missing, "run `git fetch`"))
            });
            tx.emit(Action::Approve { task, commit: commit.transpose()?, quote })?;
        }
        tx.let_parent_follow()?;
        Ok(task)
    })
}
