//! What the team requires of a completed task.

use crate::engine::{Answer, Context, Reach, Written};
use crate::error::Result;
use crate::model::{Action, DonePolicy, Policy, PolicyKey};

/// There is none until someone sets one.
pub fn show(cx: &Context) -> Result<Answer<Option<Policy>>> {
    let view = cx.read()?;
    Ok(view.answer(view.ledger.get(&PolicyKey)?))
}

pub fn set(cx: &Context, done: DonePolicy) -> Result<Written<Option<Policy>>> {
    let saved = cx.write(Reach::Shared, &("policy", done), |tx| {
        let replaces = DonePolicy::of(tx.ledger.find(&PolicyKey)?.as_ref());
        // Storing even the loosest policy would keep release 0.1.0 from writing.
        if done != replaces {
            tx.emit(Action::SetPolicy { done, replaces })?;
        }
        Ok(())
    })?;
    Ok(saved.outcome(saved.ledger.find(&PolicyKey)?))
}
