//! The ledger as a whole: export, purge and restore.

use super::{Context, Reach, Written, names};
use crate::error::Result;
use crate::model::*;
use crate::store::Ledger;
use crate::store::layout::Filed;

/// How many records of each kind one purge event names, which keeps it under the limit.
const PER_EVENT: usize = 10_000;

/// Every record, those that others refer to first.
pub fn export(ledger: &Ledger<'_>) -> Result<Vec<Record>> {
    fn of<K: Filed>(ledger: &Ledger<'_>, wrap: fn(Box<K::Record>) -> Record) -> Result<Vec<Record>> {
        Ok(ledger.all::<K>()?.into_iter().map(|record| wrap(Box::new(record))).collect())
    }
    let mut tasks = ledger.all::<TaskId>()?;
    tasks.sort_by_key(|task| (task.closed, task.number));
    let kinds = [
        of::<AgentId>(ledger, Record::Agent)?,
        of::<TemplateKey>(ledger, Record::Template)?,
        of::<WorkflowKey>(ledger, Record::Workflow)?,
        of::<DefinitionKey>(ledger, Record::Definition)?,
        tasks.into_iter().map(|task| Record::Task(Box::new(task))).collect(),
        of::<HandoffId>(ledger, Record::Handoff)?,
        of::<MessageId>(ledger, Record::Message)?,
        of::<SprintKey>(ledger, Record::Sprint)?,
        of::<EffortId>(ledger, Record::Effort)?,
        of::<EventId>(ledger, Record::Conflict)?,
        Vec::from_iter(ledger.get(&OrderKey)?.map(|order| Record::Order(Box::new(order)))),
    ];
    Ok(kinds.into_iter().flatten().collect())
}

/// Clears the work: tasks, handoffs, messages, sprints and effort. Names, templates and workflows stay.
pub fn purge(cx: &Context) -> Result<Written<'_, usize>> {
    cx.write(Reach::Local, &"purge", |tx| {
        let records = export(&tx.ledger)?;
        let mut actions = Vec::new();
        for chunk in records.chunks(PER_EVENT) {
            let mut purged = Purged::default();
            for record in chunk {
                match record {
                    Record::Task(task) => {
                        tx.check_expected(task)?;
                        purged.tasks.insert(task.id, task.rev);
                    }
                    Record::Handoff(handoff) => purged.handoffs.push(handoff.id),
                    Record::Message(message) => purged.messages.push(message.id),
                    Record::Effort(effort) => purged.efforts.push(effort.id),
                    Record::Sprint(sprint) => purged.sprints.push(sprint.name.clone()),
                    _ => {}
                }
            }
            if purged != Purged::default() {
                actions.push(Action::Purge { records: Box::new(purged) });
            }
        }
        tx.emit_records(actions)?;
        Ok(records.iter().filter(|record| matches!(record, Record::Task(_))).count())
    })
}

/// Puts back one task with its handoffs, or all the work, as it was at `version`. What was added since stays.
pub fn restore<'r>(
    cx: &'r Context,
    version: &str,
    name: Option<&str>,
) -> Result<Written<'r, (usize, Option<TaskId>)>> {
    let old = Ledger::at(&cx.repo, Some(cx.version(version)?))?;
    let task = name.map(|name| names::task(&old, name)).transpose()?;
    let records = match &task {
        Some(task) => {
            let handoffs = old
                .find_all(task.handoffs.iter().map(|it| it.id))?
                .into_iter()
                .map(|it| Record::Handoff(Box::new(it)));
            [Record::Task(Box::new(task.clone()))].into_iter().chain(handoffs).collect()
        }
        None => export(&old)?,
    };
    cx.write(Reach::Local, &("restore", version, name), |tx| {
        let mut actions = Vec::new();
        for record in &records {
            let differs = match record {
                Record::Task(old) => {
                    tx.ledger.find(&old.id)?.is_none_or(|now| Task { rev: old.rev, ..now } != **old)
                }
                Record::Handoff(old) => tx.ledger.find(&old.id)?.as_ref() != Some(old),
                Record::Message(old) => tx.ledger.find(&old.id)?.is_none(),
                Record::Effort(old) => tx.ledger.find(&old.id)?.is_none(),
                Record::Sprint(old) => tx.ledger.get(&SprintKey::of(&old.name))?.as_ref() != Some(old),
                _ => false,
            };
            if differs {
                actions.push(Action::Restore { content: record.clone() });
            }
        }
        let restored = actions.len();
        cx.warn_all(tx.emit_records(actions)?.iter().map(ToString::to_string));
        Ok((restored, task.as_ref().map(|task| task.id)))
    })
}
