//! A task changes hands only through an event, and never behind its owner's back.

use std::collections::HashSet;

use super::{Accounts, Violation};
use crate::model::{Actor, Draft, MessageId, Result, Task, TaskId};

/// A change to a task's state or owner that its owner did not make or ask for.
pub struct OwnersLoss {
    pub owner: Actor,
    pub old: Task,
    /// Absent if the task was purged.
    pub new: Option<Task>,
}

/// What owners have to be told. `is_author` says who made the change.
pub fn owners_losses(
    draft: &Draft<'_>,
    is_author: impl Fn(&Actor) -> bool,
) -> Result<Vec<OwnersLoss>> {
    let mut losses = Vec::new();
    for task in draft.differences::<TaskId>()? {
        let Some(old) = task.old else { continue };
        let Some(owner) = old.holder().filter(|owner| !is_author(owner)).cloned() else {
            continue;
        };
        let is_news = match task.new {
            Some(new) if new.holder() == Some(&owner) => new.state != old.state,
            Some(_) => !was_handed_over(draft, &old, &owner)?,
            None => true,
        };
        if is_news {
            losses.push(OwnersLoss {
                owner,
                old: *old,
                new: task.new.cloned(),
            });
        }
    }
    Ok(losses)
}

/// Whether the owner had offered the task, and the agent whom it was offered to has taken it.
fn was_handed_over(draft: &Draft<'_>, old: &Task, owner: &Actor) -> Result<bool> {
    for offer in old.open_handoffs().filter(|handoff| handoff.moves) {
        if let (Some(sent), Some(now)) = (draft.before().find(&offer.id)?, draft.find(&offer.id)?)
            && sent.from == *owner
            && now.accepted.is_some()
            && (sent.to.is_none() || sent.to == now.to)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn check(draft: &Draft<'_>, accounts: &Accounts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for task in draft.differences::<TaskId>()? {
        if let Some(new) = task.new
            && task.old.as_deref().and_then(Task::holder) != new.holder()
            && !accounts.may_have_moved(new)
            && !accounts.vouches_for(&new.id.into())
            && !draft.before().is_unreadable(&new.id)?
        {
            violations.push(Violation::OwnerUnaccounted(new.id));
        }
    }

    let messages = draft.differences::<MessageId>()?.into_iter();
    let sent = messages.filter(|message| message.old.is_none());
    let told: HashSet<_> = sent
        .filter_map(|message| Some(message.new?.to.as_ref()?.id))
        .collect();
    for loss in owners_losses(draft, |actor| accounts.is_author(actor))? {
        if !told.contains(&loss.owner.id) {
            violations.push(Violation::OwnerUntold {
                task: loss.old.id,
                owner: loss.owner.name,
            });
        }
    }
    Ok(violations)
}
