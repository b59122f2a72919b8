//! Taking hold of a task, or of a step of its workflow.

use super::job::Job;
use super::outcome::Reason;
use crate::engine::{Delivery, Reach, Transaction};
use crate::error::{Error, Result};
use crate::model::{Action, HandoffState, Refusal};

/// Returns how far the claim has got.
pub fn claim(job: &Job<'_>) -> Result<Delivery> {
    job.act(|cx| {
        let saved = cx.write(Reach::Claim, &"run", |tx| {
            if job.is_in_flow() {
                accept_step(job, tx)?;
            }
            job.emit_claim(tx)
        });
        Ok(saved?.delivery)
    })
}

/// A run that shares its plan waits for the remote, since another machine may have the task.
pub fn confirm(job: &Job<'_>, claimed: Delivery) -> Result<(), Reason> {
    if !job.run.request.push || claimed != Delivery::Unconfirmed {
        return Ok(());
    }
    job.tip()?;
    match claim(job) {
        Ok(Delivery::Unconfirmed) => Err(Error::ClaimUnconfirmed.into()),
        Err(Error::Refused(Refusal::Owned { by, .. })) => Err(Reason::HeldBy(by)),
        claimed => Ok(claimed.map(drop)?),
    }
}

fn accept_step(job: &Job<'_>, tx: &mut Transaction<'_>) -> Result<()> {
    let task = tx.ledger.require(&job.id())?;
    // Accepting begins a new claim, after which the rules cannot see the other run.
    if let Some(by) = job.run.agent_of_other_run(&task, tx.now) {
        return Err(Refusal::Owned { task: task.id, by }.into());
    }
    for handoff in tx.ledger.find_all(task.open_handoffs().map(|it| it.id))? {
        if handoff.in_flow && handoff.state == HandoffState::Sent && handoff.is_to(&tx.actor) {
            tx.emit(Action::Accept {
                handoff: handoff.id,
                task: Some(task.id),
                place: tx.cx.place(),
            })?;
        }
    }
    Ok(())
}
