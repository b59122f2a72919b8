//! Asking git about a task as it is completed. Every event passes here, so no way of completing a
//! task can leave it out.

use crate::error::Result;
use crate::evidence::{Examiner, Moment};
use crate::model::{Doubt, Draft, Event, Refusal, TaskId, rules};
use crate::store::Ledger;

/// Gives an event that completes a task its proof, and returns the doubts that remain.
pub(super) fn attach(ledger: &Ledger<'_>, event: &mut Event) -> Result<Vec<(TaskId, Doubt)>> {
    let Some(task) = rules::task_completed_by(ledger, event)? else {
        return Ok(Vec::new());
    };
    let repo = ledger.repo();
    let records = Draft::new(ledger);
    // The backlog is read only if a file has to be looked up in it.
    let holdings = std::cell::LazyCell::new(|| records.holdings(event.at, repo.case()).ok());
    let is_anothers = |file: &str| {
        let holding = holdings
            .as_ref()
            .and_then(|holdings| holdings.holder_of(file));
        holding.is_some_and(|holding| holding.task != task.id)
    };
    let findings = Examiner::new(repo, &[&task])?.examine(
        &task,
        records.has_done_children(task.id)?,
        Moment::Completion(&is_anothers),
    )?;

    // The invariant would refuse it too, but cannot say why.
    let policy = records.done_policy()?;
    let doubts = findings.refused_by(policy);
    if !doubts.is_empty() {
        return Err(Refusal::Unproven {
            task: task.id,
            policy,
            doubts,
        }
        .into());
    }
    event.proof = Some(findings.proof_for(&task));
    let doubts = findings.into_doubts().into_iter();
    Ok(doubts.map(|doubt| (task.id, doubt)).collect())
}
