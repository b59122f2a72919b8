//! Asking git about a task as it is completed. Every event passes here, so no way of completing a
//! task can leave it out.

use serde_json::json;

use crate::error::Result;
use crate::evidence::{Examiner, Moment};
use crate::model::{Doubt, Draft, Event, Refusal, TaskId, rules, secret};
use crate::store::Ledger;

/// Gives an event that completes a task its proof, and returns the doubts that remain.
pub(super) fn attach(ledger: &Ledger<'_>, event: &mut Event) -> Result<Vec<(TaskId, Doubt)>> {
    let Some(task) = rules::task_completed_by(ledger, event)? else {
        return Ok(Vec::new());
    };
    let records = Draft::new(ledger);
    let mut examiner = Examiner::new(ledger.repo(), &[&task], Moment::Completion(event.at))?;
    let findings = examiner.examine(&task, &records)?;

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
    let mut proof = findings.proof_for(&task);
    // Nobody asked for this commit's subject to be stored, so nobody is there to allow a secret.
    proof
        .unlinked
        .take_if(|link| secret::find_in(&json!(link)).is_some());
    event.proof = Some(proof);
    let doubts = findings.into_doubts().into_iter();
    Ok(doubts.map(|doubt| (task.id, doubt)).collect())
}
