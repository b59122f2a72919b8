//! From what the caller typed to the record that they meant.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Noun, Result};
use crate::model::text::FEW;
use crate::model::{
    Alias, AliasKey, Conflict, EventId, Gate, GateKey, Handoff, HandoffId, Id, Message, MessageId,
    RecordId, Task, TaskId,
};
use crate::store::Ledger;
use crate::store::layout::Filed;

/// How a caller names a record: by its id, the beginning of one, or a task's alias.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordName(String);

impl From<String> for RecordName {
    fn from(typed: String) -> Self {
        Self(typed)
    }
}

impl<const KIND: char> From<Id<KIND>> for RecordName {
    fn from(id: Id<KIND>) -> Self {
        Self(id.to_string())
    }
}

impl std::ops::Deref for RecordName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The ids of a kind that `typed` could begin, with or without its letter and hyphen.
fn matching<const KIND: char>(ledger: &Ledger<'_>, typed: &str) -> Result<Vec<Id<KIND>>>
where
    Id<KIND>: Filed,
{
    let typed = typed.trim().to_lowercase();
    match typed.strip_prefix(&format!("{KIND}-")) {
        Some(prefix) => ledger.ids_beginning(prefix),
        None if typed.len() >= 3 => ledger.ids_beginning(&typed),
        None => Ok(Vec::new()),
    }
}

/// The record of the one of `ids`, or an error that lists them.
fn only<K: Filed + Into<RecordId>>(
    ledger: &Ledger<'_>,
    noun: Noun,
    typed: &str,
    ids: &[K],
    describe: fn(K::Record) -> String,
) -> Result<K::Record> {
    match ids {
        [] => return Err(noun.not_found(typed)),
        [id] => return ledger.require(id),
        _ => {}
    }
    let mut candidates = Vec::new();
    for id in ids.iter().take(FEW) {
        let about = ledger.find(id)?.map(describe).unwrap_or_default();
        candidates.push(format!("{} {about}", (*id).into()));
    }
    Err(Error::Ambiguous {
        noun,
        typed: typed.to_owned(),
        candidates,
        total: ids.len(),
    })
}

fn task_ids(ledger: &Ledger<'_>, typed: &str) -> Result<Vec<TaskId>> {
    if let Ok(alias) = typed.parse::<Alias>()
        && let Some(id) = ledger.find(&AliasKey::of(&alias))?
    {
        return Ok(vec![id]);
    }
    matching(ledger, typed)
}

pub fn task(ledger: &Ledger<'_>, name: &RecordName) -> Result<Task> {
    if let Ok(id) = name.parse::<TaskId>() {
        return ledger.get(&id)?.ok_or_else(|| Noun::Task.not_found(name));
    }
    only(ledger, Noun::Task, name, &task_ids(ledger, name)?, |task| {
        task.title.to_string()
    })
}

/// Like [`task`], but a task that was purged is still found by its gate.
pub fn gated_task(ledger: &Ledger<'_>, name: &RecordName) -> Result<TaskId> {
    let not_found = match task(ledger, name) {
        Err(error @ Error::NotFound { .. }) => error,
        found => return Ok(found?.id),
    };
    let is_named = |gate: &Gate| {
        gate.task.to_string() == **name
            || gate
                .alias
                .as_ref()
                .is_some_and(|alias| alias.to_lowercase() == name.to_lowercase())
    };
    let mut gates = ledger.all::<GateKey>()?;
    gates.retain(is_named);
    gates
        .iter()
        .min_by_key(|gate| gate.approval.is_some())
        .map(|gate| gate.task)
        .ok_or(not_found)
}

/// The handoff with this id, or an open handoff of the task that `name` names.
///
/// Of several, the one with the highest `relevance` is meant. Zero says that a handoff is not the
/// caller's to answer.
pub fn handoff(
    ledger: &Ledger<'_>,
    name: &RecordName,
    relevance: impl Fn(&Handoff) -> u8,
) -> Result<Handoff> {
    let ids = if task_ids(ledger, name)?.is_empty() {
        matching(ledger, name)?
    } else {
        handoffs_of(ledger, &task(ledger, name)?, relevance)?
    };
    only(ledger, Noun::Handoff, name, &ids, |handoff| {
        format!(
            "{} -> {}: {} ({})",
            handoff.from.name,
            handoff.addressee(),
            handoff.title,
            handoff.template
        )
    })
}

fn handoffs_of(
    ledger: &Ledger<'_>,
    task: &Task,
    relevance: impl Fn(&Handoff) -> u8,
) -> Result<Vec<HandoffId>> {
    let mut open = Vec::new();
    for known in task.open_handoffs() {
        open.extend(ledger.get(&known.id)?);
    }
    if let Some(highest) = open.iter().map(&relevance).max() {
        return Ok(open
            .iter()
            .filter(|handoff| relevance(handoff) == highest)
            .map(|handoff| handoff.id)
            .collect());
    }
    // With none open, the last one is meant: it may have ended a moment ago.
    match task
        .handoffs
        .last()
        .map(|last| ledger.get(&last.id))
        .transpose()?
        .flatten()
    {
        Some(last) if relevance(&last) > 0 => Ok(vec![last.id]),
        _ => Err(Error::NoOpenHandoff(task.id)),
    }
}

pub fn message(ledger: &Ledger<'_>, name: &RecordName) -> Result<Message> {
    let ids: Vec<MessageId> = matching(ledger, name)?;
    only(ledger, Noun::Message, name, &ids, |message| {
        format!("from {}", message.from.name)
    })
}

pub fn conflict(ledger: &Ledger<'_>, name: &RecordName) -> Result<Conflict> {
    let ids: Vec<EventId> = matching(ledger, name)?;
    only(ledger, Noun::Conflict, name, &ids, |conflict| {
        conflict.event.action.describe()
    })
}

pub enum Found {
    Task(Box<Task>),
    Handoff(Box<Handoff>),
    Message(Box<Message>),
    Conflict(Box<Conflict>),
}

impl Found {
    pub fn id(&self) -> RecordId {
        match self {
            Self::Task(task) => task.id.into(),
            Self::Handoff(handoff) => handoff.id.into(),
            Self::Message(message) => message.id.into(),
            Self::Conflict(conflict) => conflict.event.id.into(),
        }
    }
}

/// Whatever `name` names. The letter of an id says which kind, and anything else is a task.
pub fn anything(ledger: &Ledger<'_>, name: &RecordName) -> Result<Found> {
    let lower = name.to_lowercase();
    let kind = lower.split_once('-').map(|(kind, _)| kind);
    let is_task = || task_ids(ledger, name).map(|ids| !ids.is_empty());
    Ok(match kind {
        Some("h") if !is_task()? => Found::Handoff(Box::new(handoff(ledger, name, |_| 1)?)),
        Some("m") if !is_task()? => Found::Message(Box::new(message(ledger, name)?)),
        Some("e") if !is_task()? => Found::Conflict(Box::new(conflict(ledger, name)?)),
        _ => Found::Task(Box::new(task(ledger, name)?)),
    })
}
