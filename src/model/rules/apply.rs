//! The only way in which an event reaches a ledger.

use std::collections::HashMap;

use super::acting::Acting;
use super::{Omission, Outcome, receipts};
use crate::model::invariants::{self, Accounts};
use crate::model::overlay::Overlay;
use crate::model::text::few_of;
use crate::model::{
    Action, Case, Changes, Conflict, ConflictState, Draft, Error, Event, PolicyKey, Refusal,
    Result, State, TakenKey, Task, TaskState, Unknown, derived,
};

/// Applies each event whole or refuses it, and returns what became of each.
///
/// It fails only if the storage does.
pub fn apply(state: &mut dyn State, events: &[Event]) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for unit in units(events) {
        let applied = decide(Draft::new(state), unit).and_then(|(changes, outcomes)| {
            state.save(changes)?;
            Ok(outcomes)
        });
        match applied {
            Ok(applied) => outcomes.extend(applied),
            // They were together only to save time.
            Err(Error::Refused(_)) if unit.len() > 1 && !unit[0].action.moves_whole_records() => {
                for event in unit.chunks(1) {
                    outcomes.extend(apply(state, event)?);
                }
            }
            Err(Error::Refused(refusal)) => {
                outcomes.extend(vec![Outcome::Refused(refusal); unit.len()])
            }
            Err(error) => return Err(error),
        }
    }
    Ok(outcomes)
}

/// Applies events whose author is no longer there to be refused. What does not apply, in whole or
/// in part, becomes a conflict.
pub fn apply_or_set_aside(state: &mut dyn State, events: &[Event]) -> Result<()> {
    for batch in events.chunk_by(|one, next| one.batch == next.batch) {
        match refusal_of_batch(state, batch)? {
            Some(refusal) => {
                for event in batch {
                    let reason = format!("it changed several tasks at once, and {refusal}");
                    set_aside(state, event, reason)?;
                }
            }
            None => apply_or_set_aside_each(state, batch)?,
        }
    }
    Ok(())
}

/// Why not all of the events would apply, if they have to apply together.
fn refusal_of_batch(state: &dyn State, events: &[Event]) -> Result<Option<Refusal>> {
    if events[0].batch.is_none() {
        return Ok(None);
    }
    first_refusal(state, events)
}

/// Tries the events out, and changes nothing.
pub fn first_refusal(state: &dyn State, events: &[Event]) -> Result<Option<Refusal>> {
    let outcomes = apply(&mut Overlay::new(state), events)?;
    Ok(outcomes.into_iter().find_map(|outcome| match outcome {
        Outcome::Refused(refusal) => Some(refusal),
        Outcome::Applied(_) => None,
    }))
}

/// The task that an event would complete if no policy stood in its way, as it would then be.
pub fn task_completed_by(state: &dyn State, event: &Event) -> Result<Option<Task>> {
    let Some(id) = event.action.task() else {
        return Ok(None);
    };
    if Draft::new(state)
        .find(&id)?
        .is_none_or(|task| task.state == TaskState::Completed)
    {
        return Ok(None);
    }
    let mut trial = Overlay::new(state);
    let mut no_policy = Changes::default();
    no_policy.policy.insert(PolicyKey, None);
    trial.save(no_policy)?;
    apply(&mut trial, std::slice::from_ref(event))?;
    Ok(Draft::new(&trial).find(&id)?.filter(Task::is_done))
}

fn apply_or_set_aside_each(state: &mut dyn State, events: &[Event]) -> Result<()> {
    for unit in units(events) {
        for (event, outcome) in unit.iter().zip(apply(state, unit)?) {
            match outcome {
                Outcome::Applied(omissions) if omissions.is_empty() => {}
                Outcome::Applied(mut omissions) => {
                    omissions.dedup();
                    let conflict = Conflict {
                        label_only: true,
                        ..conflict(event, few_of(&omissions))
                    };
                    file_conflict(state, conflict)?;
                }
                Outcome::Refused(refusal) => set_aside(state, event, refusal.to_string())?,
            }
        }
    }
    Ok(())
}

/// Keeps an event that did not apply in its author's inbox.
pub fn set_aside(state: &mut dyn State, event: &Event, reason: String) -> Result<()> {
    file_conflict(state, conflict(event, reason))
}

/// Marks events that are committed a second time, so that their first commit is never replayed.
pub fn mark_taken(state: &mut dyn State, events: &[Event]) -> Result<()> {
    let mut draft = Draft::new(state);
    for event in events {
        draft.put(TakenKey(event.id), event.at);
    }
    let changes = draft.into_changes();
    state.save(changes)
}

fn conflict(event: &Event, reason: String) -> Conflict {
    Conflict {
        state: ConflictState::Open,
        reason,
        label_only: false,
        event: event.clone(),
        unknown: Unknown::new(),
    }
}

fn file_conflict(state: &mut dyn State, conflict: Conflict) -> Result<()> {
    let mut draft = Draft::new(state);
    let event = &conflict.event;
    if event.queued {
        draft.put(TakenKey(event.id), event.at);
    }
    receipts::file_for_the_rest(&mut draft, event)?;
    draft.put(event.id, conflict);
    let changes = with_derived(draft)?.into_changes();
    state.save(changes)
}

/// The runs of events that are judged as one change. Most are a single event.
fn units(events: &[Event]) -> impl Iterator<Item = &[Event]> {
    events.chunk_by(|one, next| {
        let is_alike = std::mem::discriminant(&one.action) == std::mem::discriminant(&next.action)
            && one.actor == next.actor;
        // Each change renews all of its author's leases, and one command may go through them all.
        let is_one_sweep = matches!(one.action, Action::Renew { .. } | Action::Release { .. })
            && one.at == next.at
            && one.forced.is_none()
            && next.forced.is_none();
        is_alike && (one.action.moves_whole_records() || is_one_sweep)
    })
}

fn decide(mut draft: Draft<'_>, unit: &[Event]) -> Result<(Changes, Vec<Outcome>)> {
    let mut outcomes = Vec::new();
    let mut applied = Vec::new();
    let mut accounts = Accounts::default();
    let mut notices = Default::default();
    for event in unit {
        let mut acting = Acting::new(&mut draft, event);
        match acting.act() {
            Ok(()) => {
                outcomes.push(Outcome::Applied(acting.omissions));
                // Only an action that is a unit by itself has notices of its own.
                notices = acting.notices;
                accounts.add(event);
                applied.push(event);
                keep(&mut draft, event);
            }
            Err(Error::Refused(refusal)) => {
                outcomes.push(Outcome::Refused(refusal));
                draft.discard_pending();
            }
            Err(error) => return Err(error),
        }
    }
    let Some(last) = applied.last() else {
        return Ok((Changes::default(), outcomes));
    };

    let mut acting = Acting {
        notices,
        ..Acting::new(&mut draft, last)
    };
    acting.settle(&applied)?;
    attribute(acting.omissions, unit, &mut outcomes);
    keep(&mut draft, last);
    // After the revisions are given: a renewal is no change that an expectation should trip over.
    Acting::new(&mut draft, last).note_presence()?;

    let draft = with_derived(draft)?;
    let case = Case::ignored_if(last.ignore_case);
    match invariants::check_change(&draft, &accounts, last.at, case)?
        .into_iter()
        .next()
    {
        Some(violation) => Err(Refusal::from(violation).into()),
        None => Ok((draft.into_changes(), outcomes)),
    }
}

/// Keeps the pending changes, and makes `event` the revision of each task among them.
fn keep(draft: &mut Draft<'_>, event: &Event) {
    for task in draft.pending_mut().tasks.values_mut().flatten() {
        task.rev = event.id;
    }
    draft.keep_pending();
}

fn with_derived(draft: Draft<'_>) -> Result<Draft<'_>> {
    let base = draft.base();
    let derived = derived::changes_for(&draft)?;
    let mut changes = draft.into_changes();
    changes.append(derived);
    Ok(Draft::with(base, changes))
}

/// Puts each omission down to the event that brought its record, or else to the last that applied.
fn attribute(omissions: Vec<Omission>, unit: &[Event], outcomes: &mut [Outcome]) {
    let mut bringers = HashMap::new();
    let mut last = 0;
    for (at, event) in unit.iter().enumerate() {
        if let Outcome::Applied(_) = outcomes[at] {
            last = at;
            if let Action::Import { content } | Action::Restore { content } = &event.action {
                bringers.insert(content.id(), at);
            }
        }
    }
    for omission in omissions {
        let at = bringers.get(&omission.record).copied().unwrap_or(last);
        if let Outcome::Applied(omitted) = &mut outcomes[at] {
            omitted.push(omission);
        }
    }
}
