//! Seeing and settling the changes that a merge set aside.

use crate::document::unified_diff;
use crate::engine::{Answer, Context, Reach, RecordName, Saved, Written, fresh, lookup};
use crate::error::{Error, Result};
use crate::model::{Action, Conflict, Event, EventId};
use crate::ops::workspace::completion;
use crate::store::Ledger;
use crate::warning::Warning;

pub struct ConflictDetails {
    pub conflict: Conflict,
    /// For an edit of text, how it differs from what the task says now.
    pub diff: Option<String>,
}

impl ConflictDetails {
    pub fn of(ledger: &Ledger<'_>, conflict: Conflict) -> Result<Self> {
        let mut diff = String::new();
        if let Action::Edit { task, set, .. } = &conflict.event.action
            && let Some(task) = ledger.find(task)?
        {
            for (field, text) in set.prose() {
                let [ours, theirs] = [task.prose(field), text].map(|text| format!("{text}\n"));
                diff += &unified_diff(
                    &ours,
                    &theirs,
                    [
                        &format!("{field} in the ledger"),
                        &format!("{field} set aside"),
                    ],
                );
            }
        }
        Ok(Self {
            conflict,
            diff: (!diff.is_empty()).then_some(diff),
        })
    }

    pub fn read_all(
        ledger: &Ledger<'_>,
        ids: impl IntoIterator<Item = EventId>,
    ) -> Result<Vec<Self>> {
        ledger
            .find_all(ids)?
            .into_iter()
            .map(|conflict| Self::of(ledger, conflict))
            .collect()
    }
}

/// The conflicts that nobody has settled, oldest first.
pub fn open(ledger: &Ledger<'_>) -> Result<Vec<ConflictDetails>> {
    let mut open = ConflictDetails::read_all(ledger, ledger.open_keys::<EventId>()?)?;
    open.sort_by_key(|open| (open.conflict.event.at, open.conflict.event.id));
    Ok(open)
}

pub fn list(cx: &Context) -> Result<Answer<Vec<ConflictDetails>>> {
    let view = cx.read()?;
    Ok(view.answer(open(&view.ledger)?))
}

pub struct Settled {
    pub conflict: EventId,
    pub still_open: Vec<ConflictDetails>,
}

fn settled(saved: &Saved<'_, EventId>) -> Result<Written<Settled>> {
    Ok(saved.outcome(Settled {
        conflict: saved.value,
        still_open: open(&saved.ledger)?,
    }))
}

/// Makes the change again, as the caller and against the ledger as it is now.
pub fn retry(cx: &Context, name: &RecordName) -> Result<Written<Settled>> {
    let saved = cx.write(Reach::Shared, &("retry", name), |tx| {
        let Conflict {
            event,
            label_only,
            reason,
            ..
        } = lookup::conflict(&tx.ledger, name)?;
        let conflict = event.id;
        if label_only {
            return Err(Error::NothingToRetry { conflict, reason });
        }
        let events = with_its_batch(&tx.ledger, event)?;
        tx.batch = (events.len() > 1).then(fresh);
        for event in events {
            tx.retry(event)?;
        }
        Ok(conflict)
    })?;
    completion::settle_snapshots(cx, &saved)?;
    settled(&saved)
}

/// The event, and the others of its change to several tasks that nobody has settled.
fn with_its_batch(ledger: &Ledger<'_>, event: Event) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    if event.batch.is_some() {
        events.extend(open(ledger)?.into_iter().map(|open| open.conflict.event));
        events.retain(|other| other.batch == event.batch && other.id != event.id);
    }
    events.push(event);
    // A task has to be open for whatever else is done to it.
    events.sort_by_key(|event| !matches!(event.action, Action::Reopen { .. }));
    Ok(events)
}

pub fn drop(cx: &Context, name: &RecordName) -> Result<Written<Settled>> {
    settled(&cx.write(Reach::Local, &("drop", name), |tx| {
        let event = lookup::conflict(&tx.ledger, name)?.event;
        let conflict = event.id;
        if let Some(snapshot) = event.action.snapshot() {
            cx.warn(Warning::SnapshotDropped {
                snapshot: snapshot.commit,
                files: snapshot.file_count(),
            });
        }
        tx.emit(Action::DropConflict { conflict })?;
        Ok(conflict)
    })?)
}
