//! Recording in a new event what its author saw, which is what a replay holds it to.

use super::definitions::digest;
use crate::model::{
    Action, Draft, Event, Override, Records, Result, Sum, Task, TemplateKey, Unknown, WorkflowKey,
};

pub fn prepare(records: &dyn Records, event: &mut Event) -> Result<()> {
    let seen = Draft::new(records);
    if let Action::AddTemplate { template, replaces } = &mut event.action {
        *replaces = Some(digest(&seen.find(&TemplateKey::of(&template.name))?));
    }
    if let Action::AddWorkflow { workflow, replaces } = &mut event.action {
        *replaces = Some(digest(&seen.find(&WorkflowKey::of(&workflow.name))?));
    }
    let Some(id) = event.action.task() else {
        return Ok(());
    };
    let Some(task) = seen.find(&id)? else {
        return Ok(());
    };
    if let Action::Edit { set, replaces, .. } = &mut event.action {
        *replaces = set
            .prose()
            .map(|(field, _)| (field, Sum::derived(&[task.prose(field)])))
            .collect();
    }
    if event.action.snapshot().is_some() || event.action.may_complete_task() {
        event.seen_snapshots = Some(task.snapshots.iter().map(|saved| saved.commit).collect());
    }
    if event.action.needs_ownership() {
        let takeover = match event.action {
            Action::Claim { .. } => Takeover::Allowed,
            _ => Takeover::OnlyByForce,
        };
        record_standing(event, &task, takeover);
    }
    Ok(())
}

/// Lets an event set aside a lease that has expired, as a claim does.
pub fn allow_takeover(records: &dyn Records, event: &mut Event) -> Result<()> {
    if let Some(id) = event.action.task()
        && let Some(task) = Draft::new(records).find(&id)?
    {
        record_standing(event, &task, Takeover::Allowed);
    }
    Ok(())
}

#[derive(PartialEq)]
enum Takeover {
    Allowed,
    OnlyByForce,
}

fn record_standing(event: &mut Event, task: &Task, takeover: Takeover) {
    let Some(claim) = &task.owner else { return };
    let overriding = |expired| {
        Some(Override {
            claim: claim.id,
            expired,
            unknown: Unknown::new(),
        })
    };
    if claim.by == event.actor {
        event.as_owner = true;
    } else if event.forced.is_some() {
        event.overrides = overriding(None);
    } else if let Some(lease) = task.lease()
        && lease.has_expired(event.at)
        && takeover == Takeover::Allowed
    {
        event.overrides = overriding(Some(lease.expires));
    }
}
