//! The ledger's work as a whole: purge and restore.

use crate::engine::{Context, Reach, RecordName, Transaction, Written, lookup};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{Action, Draft, Purged, Record, Task};
use crate::ops::exchange::export;
use crate::ops::tasks::details::TaskDetails;
use crate::store::history::History;
use crate::store::{DAMAGED, Ledger};
use crate::warning::Warning;

/// How many records one purge event names, which keeps it under the limit.
const PER_EVENT: usize = 10_000;

pub struct Cleared {
    pub tasks: usize,
    /// The version that still has them.
    pub previous: Option<ObjectId>,
}

/// Clears tasks, handoffs, messages, sprints and effort. Names, definitions and gates stay.
pub fn purge(cx: &Context) -> Result<Written<Cleared>> {
    let previous = cx.read()?.version;
    let saved = cx.write(Reach::Local, &"purge", |tx| {
        let records = export::records(&tx.ledger)?;
        let mut actions = Vec::new();
        for chunk in records.chunks(PER_EVENT) {
            let purged = to_purge(tx, chunk)?;
            if purged != Purged::default() {
                actions.push(Action::Purge {
                    records: Box::new(purged),
                });
            }
        }
        tx.emit_all(actions)?;
        Ok(records
            .iter()
            .filter(|record| matches!(record, Record::Task(_)))
            .count())
    })?;
    Ok(saved.outcome(Cleared {
        tasks: saved.value,
        previous,
    }))
}

fn to_purge(tx: &Transaction<'_>, records: &[Record]) -> Result<Purged> {
    let mut purged = Purged::default();
    for record in records {
        match record {
            Record::Task(task) => {
                tx.check_expected(task)?;
                purged.tasks.insert(task.id, task.rev);
            }
            Record::Handoff(handoff) => purged.handoffs.push(handoff.id),
            Record::Message(message) => purged.messages.push(message.id),
            Record::Effort(effort) => purged.efforts.push(effort.id),
            Record::Sprint(sprint) => purged.sprints.push(sprint.name.clone()),
            Record::Agent(_) | Record::Conflict(_) | Record::Order(_) | Record::Gate(_) => {}
            Record::Template(_)
            | Record::Workflow(_)
            | Record::Definition(_)
            | Record::Policy(_) => {}
        }
    }
    Ok(purged)
}

pub struct RestoreRecords {
    pub version: String,
    /// Only this task, with its handoffs.
    pub task: Option<RecordName>,
}

pub struct Restored {
    pub records: usize,
    pub task: Option<TaskDetails>,
}

/// Puts work back as it was at a version. What was added since stays.
pub fn restore(
    cx: &Context,
    RestoreRecords {
        version,
        task: name,
    }: &RestoreRecords,
) -> Result<Written<Restored>> {
    let old = cx.read_at(Some(cx.version(version)?))?.ledger;
    if !version.starts_with(DAMAGED) && is_erased(&old, &cx.read()?.ledger)? {
        return Err(Error::NotAVersion(version.clone()));
    }
    let task = name
        .as_ref()
        .map(|name| lookup::task(&old, name))
        .transpose()?;
    let records = match &task {
        Some(task) => {
            let handoffs = old.find_all(task.handoffs.iter().map(|handoff| handoff.id))?;
            let handoffs = handoffs.into_iter().map(Box::new).map(Record::Handoff);
            [Record::Task(Box::new(task.clone()))]
                .into_iter()
                .chain(handoffs)
                .collect()
        }
        None => export::records(&old)?,
    };
    let mut omissions = Vec::new();
    let saved = cx.write(Reach::Local, &("restore", version, name), |tx| {
        let mut actions = Vec::new();
        for record in &records {
            if is_worth_restoring(record, Draft::new(&tx.ledger).record(&record.id())?) {
                actions.push(Action::Restore {
                    content: record.clone(),
                });
            }
        }
        // The order only says how the tasks stand, so it is not counted beside them.
        let is_order = |action: &Action| {
            matches!(
                action,
                Action::Restore {
                    content: Record::Order(_)
                }
            )
        };
        let restored = actions.iter().filter(|action| !is_order(action)).count();
        omissions = tx.emit_all(actions)?;
        Ok((restored, task.as_ref().map(|task| task.id)))
    })?;
    cx.warn_all(omissions.into_iter().map(Warning::Omitted));
    let (records, task) = saved.value;
    let task = task
        .map(|id| TaskDetails::read(&saved.ledger, id, cx.now()))
        .transpose()?;
    Ok(saved.outcome(Restored { records, task }))
}

/// Whether a redaction has taken the place of `old`, which lingers until git deletes it.
fn is_erased(old: &Ledger<'_>, present: &Ledger<'_>) -> Result<bool> {
    match old.version() {
        Some(version) if old.format().epoch < present.format().epoch => {
            let apart = History::new(old.repo()).only_in(version, present.version())?;
            Ok(!apart.is_empty())
        }
        _ => Ok(false),
    }
}

/// Anything that is gone or cannot be read comes back. Only work is put back over a later state.
fn is_worth_restoring(old: &Record, present: Option<Record>) -> bool {
    match (old, present) {
        (_, None) => true,
        (Record::Task(old), Some(Record::Task(present))) => {
            Task {
                rev: old.rev,
                ..*present
            } != **old
        }
        (Record::Handoff(_) | Record::Sprint(_), Some(present)) => present != *old,
        // A purge empties the order.
        (Record::Order(old), Some(Record::Order(present))) => {
            present.tasks().next().is_none() && old.tasks().next().is_some()
        }
        (_, Some(_)) => false,
    }
}
