//! Holding a whole ledger to the model's invariants, and mending it where that takes no choice.

use std::collections::HashSet;

use super::history;
use crate::engine::{Context, Reach};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Action, Changes, Draft, Record, RecordId, State, invariants, rules};
use crate::store::history::newest_first;
use crate::store::{self, LEDGER, Ledger, Staged};
use crate::warning::Warning;

#[derive(Default)]
pub struct Faults {
    /// Those that [`rebuild`] removes.
    pub mendable: Vec<String>,
    pub lasting: Vec<String>,
}

pub fn faults(cx: &Context) -> Result<Faults> {
    let tip = cx.repo.read_ref(LEDGER)?;
    let mut found = faults_at(cx, tip)?;
    if found.is_empty() {
        return Ok(Faults::default());
    }
    let lasting = faults_at(cx, stage_repairs(&cx.repo, tip)?.or(tip))?;
    found.retain(|fault| !lasting.contains(fault));
    Ok(Faults {
        mendable: found,
        lasting,
    })
}

/// The server's check, of the difference from an empty ledger.
fn faults_at(cx: &Context, version: Option<ObjectId>) -> Result<Vec<String>> {
    let empty = Ledger::at(&cx.repo, None)?;
    let all = Ledger::at(&cx.repo, version)?.compare_with(&empty)?;
    if !all.unreadable.is_empty() {
        let with_history =
            |fault| format!("{fault}; `git log -p {LEDGER}` shows its earlier versions");
        return Ok(all.unreadable.iter().map(with_history).collect());
    }
    let violations =
        invariants::check_records(&Draft::with(&empty, all.changes), cx.now(), cx.repo.case())?;
    Ok(violations.iter().map(ToString::to_string).collect())
}

/// Makes all that is derived agree with the records, in a commit without events.
pub fn rebuild(repo: &Repo) -> Result<()> {
    store::transact(repo, |tip| {
        Ok((
            stage_repairs(repo, tip)?.map(|tip| Staged::new(tip, "repair")),
            (),
        ))
    })
}

fn stage_repairs(repo: &Repo, tip: Option<ObjectId>) -> Result<Option<ObjectId>> {
    let mut ledger = Ledger::at(repo, tip)?;
    let repairs = rules::repairs(&ledger)?;
    if repairs == Changes::default() {
        return Ok(None);
    }
    ledger.save(repairs)?;
    ledger.stage(&[], None, None).map(Some)
}

/// The records that a commit made by hand left missing or unreadable, as they were before it.
pub fn lost_records(ledger: &Ledger<'_>) -> Result<Vec<Record>> {
    let repo = ledger.repo();
    let empty = Ledger::at(repo, None)?;
    let present = Draft::new(ledger);
    let mut seen = HashSet::new();
    let mut lost = Vec::new();
    for commit in ledger
        .version()
        .into_iter()
        .flat_map(|tip| newest_first(repo, tip))
    {
        let commit = commit?;
        let (true, [parent]) = (commit.is_by_hand(repo)?, &commit.parents[..]) else {
            continue;
        };
        let [Ok(before), Ok(after)] = [*parent, commit.id].map(|id| Ledger::at(repo, Some(id)))
        else {
            continue;
        };
        let touched = before
            .read_paths(&after.paths_changed_since(&before)?)?
            .changes;
        for record in Draft::with(&empty, touched).all_records()? {
            let id = record.id();
            let is_lost =
                Draft::new(&after).record(&id)?.is_none() && present.record(&id)?.is_none();
            if is_lost && !was_purged(ledger, &id)? && seen.insert(id) {
                lost.push(record);
            }
        }
    }
    Ok(lost)
}

fn was_purged(ledger: &Ledger<'_>, id: &RecordId) -> Result<bool> {
    let last = history::events(ledger, Some(id), None, 1)?
        .pop()
        .and_then(|logged| logged.event);
    Ok(last.is_some_and(|event| matches!(event.action, Action::Purge { .. })))
}

/// Restores records by ordinary events, which a replay and a server both understand.
pub fn put_back(cx: &Context, records: &[Record]) -> Result<()> {
    let mut omissions = Vec::new();
    cx.write(Reach::Local, &"repair", |tx| {
        omissions = tx.emit_all(
            records
                .iter()
                .cloned()
                .map(|content| Action::Restore { content })
                .collect(),
        )?;
        Ok(())
    })?;
    cx.warn_all(omissions.into_iter().map(Warning::Omitted));
    Ok(())
}
