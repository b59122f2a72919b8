//! What is derived agrees with the records, and nothing vanishes.

use std::collections::{BTreeMap, BTreeSet};

use super::Accounts;
use super::violation::{Index, Violation};
use crate::model::{
    AliasKey, Changes, Draft, HandoffId, HandoffRef, InboxKey, Key, NameKey, NoteKey, ReceiptKey,
    Result, SessionKey, TakenKey, TaskId, Totals, TotalsKey, WithUnknown, derived,
};

/// An entry of a derived table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    Totals,
    Alias(AliasKey),
    Name(NameKey),
    Inbox(InboxKey),
    Note(NoteKey),
}

impl Entry {
    fn index(self) -> Index {
        match self {
            Self::Totals => Index::Totals,
            Self::Alias(_) => Index::Aliases,
            Self::Name(_) => Index::Names,
            Self::Inbox(_) => Index::Inboxes,
            Self::Note(_) => Index::Notes,
        }
    }
}

pub(super) fn check(draft: &Draft<'_>) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for (task, _) in handoff_refs(draft)? {
        violations.push(Violation::StaleHandoffs(task));
    }
    let expected = Draft::with(draft.base(), derived::changes_for(draft)?);
    let mut wrong = unlike(draft, &expected)?;
    // The difference may be a repair, which only a reading of the whole ledger can tell.
    if !wrong.is_empty() {
        let before = draft.before();
        let was_wrong = unlike(&before, &Draft::with(draft.base(), corrections(&before)?))?;
        let is_wrong = unlike(draft, &Draft::with(draft.base(), corrections(draft)?))?;
        wrong.retain(|entry| is_wrong.contains(entry) && !was_wrong.contains(entry));
    }
    let indexes: BTreeSet<_> = wrong.into_iter().map(Entry::index).collect();
    violations.extend(indexes.into_iter().map(Violation::Disagrees));
    Ok(violations)
}

/// The derived entries in which two drafts of one ledger differ.
fn unlike(one: &Draft<'_>, other: &Draft<'_>) -> Result<BTreeSet<Entry>> {
    fn keys<K: Key>(
        one: &Draft<'_>,
        other: &Draft<'_>,
        entry: fn(K) -> Entry,
    ) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for key in one.changed::<K>().union(&other.changed()) {
            if one.find(key)? != other.find(key)? {
                entries.push(entry(*key));
            }
        }
        Ok(entries)
    }
    let mut entries = BTreeSet::new();
    entries.extend(keys(one, other, Entry::Alias)?);
    entries.extend(keys(one, other, Entry::Name)?);
    entries.extend(keys(one, other, Entry::Inbox)?);
    entries.extend(keys(one, other, Entry::Note)?);
    if !keys(one, other, |TotalsKey| Entry::Totals)?.is_empty() {
        let ours = one.find(&TotalsKey)?.unwrap_or_default();
        if !ours.counts_the_same(&other.find(&TotalsKey)?.unwrap_or_default()) {
            entries.insert(Entry::Totals);
        }
    }
    Ok(entries)
}

/// The derived tables as they should be for the draft's records, with stray entries removed.
pub fn corrections(draft: &Draft<'_>) -> Result<Changes> {
    fn remove_strays<K: Key>(draft: &Draft<'_>, right: &mut Changes) -> Result<()> {
        for key in K::table(draft.base())
            .keys()?
            .into_iter()
            .chain(draft.changed())
        {
            K::changed_mut(right).entry(key).or_insert(None);
        }
        Ok(())
    }
    let mut right = derived::afresh(draft)?;
    remove_strays::<AliasKey>(draft, &mut right)?;
    remove_strays::<NameKey>(draft, &mut right)?;
    remove_strays::<InboxKey>(draft, &mut right)?;
    remove_strays::<NoteKey>(draft, &mut right)?;

    let counted = right
        .totals
        .remove(&TotalsKey)
        .flatten()
        .unwrap_or_default();
    let stored = draft.find(&TotalsKey)?.unwrap_or_default();
    let totals = Totals {
        added: counted.added.max(stored.added),
        told: counted.told.max(stored.told),
        steps: WithUnknown {
            known: counted.steps.known,
            unknown: stored.steps.unknown,
        },
        unknown: stored.unknown,
        ..counted
    };
    right.totals.insert(TotalsKey, Some(totals));
    Ok(right)
}

/// The tasks whose lists of handoffs the change has left out of date, each with the right list.
pub fn handoff_refs(draft: &Draft<'_>) -> Result<Vec<(TaskId, Vec<HandoffRef>)>> {
    let mut concerned = BTreeMap::<TaskId, Vec<HandoffId>>::new();
    for task in draft.differences::<TaskId>()? {
        let [old, new] = task
            .sides()
            .map(|side| side.map_or(&[][..], |task| &task.handoffs));
        if old != new {
            concerned.insert(
                task.key,
                new.iter().chain(old).map(|handoff| handoff.id).collect(),
            );
        }
    }
    for handoff in draft.differences::<HandoffId>()? {
        for task in handoff.sides().into_iter().filter_map(|side| side?.task) {
            concerned.entry(task).or_default().push(handoff.key);
        }
    }

    let mut stale = Vec::new();
    for (id, handoffs) in concerned {
        let Some(task) = draft.find(&id)? else {
            continue;
        };
        let mut refs = task.handoffs.clone();
        for handoff in handoffs {
            let known = refs.iter().position(|known| known.id == handoff);
            match (
                draft
                    .find(&handoff)?
                    .filter(|handoff| handoff.task == Some(id)),
                known,
            ) {
                (Some(handoff), Some(at)) => {
                    refs[at] = HandoffRef {
                        unknown: refs[at].unknown.clone(),
                        ..(&handoff).into()
                    };
                }
                (Some(handoff), None) => refs.push((&handoff).into()),
                (None, Some(at)) if !draft.is_unreadable(&handoff)? => {
                    refs.remove(at);
                }
                (None, _) => {}
            }
        }
        if refs != task.handoffs {
            stale.push((id, refs));
        }
    }
    Ok(stale)
}

/// Only a purge removes a record, and nothing removes what keeps a write from applying twice.
pub(super) fn check_nothing_vanishes(
    draft: &Draft<'_>,
    accounts: &Accounts,
) -> Result<Vec<Violation>> {
    fn loses_any<K: Key>(draft: &Draft<'_>) -> Result<bool> {
        Ok(!draft.removed::<K>()?.is_empty())
    }
    let mut violations = Vec::new();
    for id in draft.removed_records()? {
        if !accounts.has_purged(&id) && !accounts.vouches_for(&id) {
            violations.push(Violation::Vanished(id));
        }
    }
    let tables = [
        (loses_any::<SessionKey>(draft)?, Index::Sessions),
        (loses_any::<ReceiptKey>(draft)?, Index::Keys),
        (loses_any::<TakenKey>(draft)?, Index::Taken),
    ];
    for (has_lost, index) in tables {
        if has_lost {
            violations.push(Violation::Forgotten(index));
        }
    }
    Ok(violations)
}
