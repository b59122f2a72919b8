//! What follows from the records: totals, inboxes, look-ups and the notes on commits.
//!
//! No rule writes any of it. It is worked out here from the records before and after a change, and
//! all of it can be worked out afresh by comparing the records with an empty ledger.

use std::collections::BTreeSet;

use super::text::printable;
use super::{
    AgentId, AliasKey, Brief, Changes, CommitId, Conflict, ConflictState, Draft, EventId, Handoff,
    HandoffId, InboxItem, InboxKey, Key, Mailbox, Memory, Message, MessageId, NameKey, NoteKey,
    Records, Result, Task, TaskId, Totals, TotalsKey,
};

/// The changes to the derived tables that the draft's records call for.
pub fn changes_for(draft: &Draft<'_>) -> Result<Changes> {
    let mut derived = Draft::new(draft.base());
    update_totals(draft, &mut derived)?;

    update_index::<TaskId, _>(draft, &mut derived, |task| {
        Some((AliasKey::of(task.alias.as_ref()?), task.id))
    })?;
    update_index::<AgentId, _>(draft, &mut derived, |agent| {
        Some((NameKey::of(&agent.name), agent.id))
    })?;

    update_index::<HandoffId, _>(draft, &mut derived, |handoff| {
        Some((place_of_handoff(handoff)?, ()))
    })?;
    update_index::<MessageId, _>(draft, &mut derived, |message| {
        Some((place_of_message(message)?, ()))
    })?;
    update_index::<EventId, _>(draft, &mut derived, |conflict| {
        Some((place_of_conflict(conflict)?, ()))
    })?;

    update_notes::<TaskId>(draft, &mut derived, notes_of_task)?;
    update_notes::<HandoffId>(draft, &mut derived, notes_of_handoff)?;
    Ok(derived.into_changes())
}

/// All that the derived tables should hold, from a reading of every record.
pub fn afresh(draft: &Draft<'_>) -> Result<Changes> {
    let nothing = Memory::default();
    let mut everything = Draft::new(&nothing);
    for record in draft.all_records()? {
        everything.put_record(record);
    }
    changes_for(&everything)
}

/// The stored totals or, where those are missing or damaged, a count of the tasks.
pub fn totals(records: &dyn Records) -> Result<Totals> {
    match Draft::new(records).find(&TotalsKey)? {
        Some(totals) => Ok(totals),
        None => count(records),
    }
}

fn count(records: &dyn Records) -> Result<Totals> {
    let mut completed = records.completed()?;
    completed.sort_by_key(|task| task.number);
    let mut totals = Totals::default();
    for task in records.backlog()?.unfinished().iter().chain(&completed) {
        totals.replace(None, Some(task));
    }
    Ok(totals)
}

fn update_totals(draft: &Draft<'_>, derived: &mut Draft<'_>) -> Result<()> {
    let mut tasks = draft.differences::<TaskId>()?;
    let messages = draft.differences::<MessageId>()?;
    if tasks.is_empty() && messages.is_empty() {
        return Ok(());
    }
    let mut totals = totals(draft.base())?;
    for task in &tasks {
        // Nobody knows what a damaged record was counted as.
        if draft.before().is_unreadable(&task.key)? {
            let counted = count(draft.base())?;
            totals.states = counted.states;
            totals.steps.known = counted.steps.known;
            totals.recent.retain(|recent| *recent != task.key);
        }
    }
    tasks.sort_by_key(|task| task.new.map(|task| (task.closed, task.number)));
    for task in tasks {
        let [old, new] = task.sides().map(|side| side.map(Brief::from));
        totals.replace(old.as_ref(), new.as_ref());
    }
    for message in messages.into_iter().filter_map(|message| message.new) {
        totals.told = totals.told.max(message.number);
    }
    if derived.find(&TotalsKey)?.as_ref() != Some(&totals) {
        derived.put(TotalsKey, totals);
    }
    Ok(())
}

type Entry<K> = (K, <K as Key>::Record);

/// Keeps an index in step with the records of one kind, each of which has at most one entry.
fn update_index<K: Key, Index: Key>(
    draft: &Draft<'_>,
    derived: &mut Draft<'_>,
    entry_of: fn(&K::Record) -> Option<Entry<Index>>,
) -> Result<()> {
    let mut added = Vec::new();
    for record in draft.differences::<K>()? {
        let [old, new] = record.sides().map(|side| side.and_then(entry_of));
        if old != new {
            if let Some((key, _)) = old {
                derived.set(key, None);
            }
            added.extend(new);
        }
    }
    // After the removals, since an alias can pass from one task to another in a single change.
    for (key, value) in added {
        derived.put(key, value);
    }
    Ok(())
}

fn place_of_handoff(handoff: &Handoff) -> Option<InboxKey> {
    Some(InboxKey {
        mailbox: Mailbox::Of(handoff.inbox()?),
        item: InboxItem::Handoff(handoff.id),
    })
}

fn place_of_message(message: &Message) -> Option<InboxKey> {
    let mailbox = match &message.to {
        Some(to) if message.waits_for(to) => Mailbox::Of(to.id),
        Some(_) => return None,
        None => Mailbox::Everyone(message.at.date()),
    };
    Some(InboxKey {
        mailbox,
        item: InboxItem::Message(message.id),
    })
}

fn place_of_conflict(Conflict { state, event, .. }: &Conflict) -> Option<InboxKey> {
    let place = InboxKey {
        mailbox: Mailbox::Of(event.actor.id),
        item: InboxItem::Conflict(event.id),
    };
    (*state == ConflictState::Open).then_some(place)
}

/// A line in a commit's note. It begins with the id of the record that it speaks for.
type NoteLine = (CommitId, String);

fn update_notes<K: Key>(
    draft: &Draft<'_>,
    derived: &mut Draft<'_>,
    lines_of: fn(&K::Record) -> Vec<NoteLine>,
) -> Result<()> {
    for record in draft.differences::<K>()? {
        let [old, new] = record
            .sides()
            .map(|side| BTreeSet::from_iter(side.into_iter().flat_map(lines_of)));
        for entry @ (commit, line) in old.symmetric_difference(&new) {
            let mut note = derived.find(&NoteKey(*commit))?.unwrap_or_default();
            if new.contains(entry) {
                note.insert(line.clone());
            } else {
                note.remove(line);
            }
            derived.set(NoteKey(*commit), (!note.is_empty()).then_some(note));
        }
    }
    Ok(())
}

fn notes_of_task(task: &Task) -> Vec<NoteLine> {
    let mut lines = Vec::new();
    let mut add = |commit: Option<CommitId>, what: &str| {
        let line = printable(&format!("{} {what}: {}", task.id, task.title)).into_owned();
        lines.extend(commit.map(|commit| (commit, line)));
    };
    for link in &task.commits {
        add(Some(link.commit), task.state.as_str());
    }
    for run in &task.verifications {
        let result = if run.passed {
            "verified"
        } else {
            "failed verification"
        };
        add(run.commit, &format!("{result} by {}", run.by.name));
    }
    for approval in task.flow.iter().flat_map(|flow| &flow.approval) {
        add(
            approval.commit,
            &format!("approved by {}", approval.by.name),
        );
    }
    lines
}

fn notes_of_handoff(handoff: &Handoff) -> Vec<NoteLine> {
    let Handoff {
        id, from, title, ..
    } = handoff;
    let line = printable(&format!(
        "{id} {} -> {}: {title}",
        from.name,
        handoff.addressee()
    ))
    .into_owned();
    Vec::from_iter(handoff.git.commit.map(|commit| (commit, line)))
}
