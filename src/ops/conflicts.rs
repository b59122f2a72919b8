//! Seeing and settling the changes that a merge set aside.

use super::{Context, Reach, Written, names};
use crate::document::unified_diff;
use crate::error::{Code, Result};
use crate::model::*;
use crate::store::Ledger;

pub fn open(ledger: &Ledger<'_>) -> Result<Vec<Conflict>> {
    let mut conflicts = ledger.find_all(ledger.open_keys::<EventId>()?)?;
    conflicts.sort_by_key(|conflict| (conflict.event.at, conflict.event.id));
    Ok(conflicts)
}

/// For an edit of text, how it differs from what the task says now.
pub fn diff(ledger: &Ledger<'_>, conflict: &Conflict) -> Option<String> {
    let Action::Edit { task, set, .. } = &conflict.event.action else { return None };
    let task = ledger.find(task).ok()??;
    let diffs = set.prose().map(|(field, text)| {
        let names = [format!("{field} in the ledger"), format!("{field} set aside")];
        unified_diff(&format!("{}\n", task.prose(field)), &format!("{text}\n"), [&names[0], &names[1]])
    });
    Some(diffs.collect::<String>()).filter(|diff| !diff.is_empty())
}

/// Makes the change again, as the caller and against the ledger as it is now.
pub fn retry<'r>(cx: &'r Context, name: &str) -> Result<Written<'r, EventId>> {
    cx.write(Reach::Shared, &("retry", name), |tx| {
        let Conflict { event, label_only, reason, .. } = names::conflict(&tx.ledger, name)?;
        if label_only {
            let hint = format!(
                "choose another label if you want one, then run `git handoff conflicts drop {}`",
                event.id
            );
            return Err(Code::Refused.error(format!("the change applied, except that {reason}"), hint));
        }
        let id = event.id;
        tx.retry(event)?;
        Ok(id)
    })
}

pub fn drop<'r>(cx: &'r Context, name: &str) -> Result<Written<'r, EventId>> {
    cx.write(Reach::Local, &("drop", name), |tx| {
        let conflict = names::conflict(&tx.ledger, name)?.event.id;
        tx.emit(Action::DropConflict { conflict }).map(|()| conflict)
    })
}
