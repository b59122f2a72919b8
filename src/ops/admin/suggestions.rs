//! The names in the ledger that could finish a word which the user has begun to type.

use std::collections::BTreeSet;

use crate::engine::Context;
use crate::error::Result;
use crate::model::{
    AgentId, Brief, EventId, HandoffId, InboxItem, InboxKey, MessageId, TaskState, Timestamp,
};
use crate::store::Ledger;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    /// An open task or, if none fits, any other.
    Task,
    /// A task that is completed or deferred.
    ClosedTask,
    /// A task that has an open handoff.
    TaskInHandoff,
    Label,
    Agent,
    /// These three are suggested only while they wait for someone.
    Handoff,
    Message,
    Conflict,
}

pub struct Suggestion {
    pub name: String,
    /// What it names, such as a task's title. It may be empty.
    pub about: String,
}

impl Suggestion {
    fn new(name: &impl ToString, about: &str) -> Self {
        Self {
            name: name.to_string(),
            about: about.to_owned(),
        }
    }
}

/// The names of a kind that begin with `typed`. It never writes, and never reaches the network.
pub fn suggest(cx: &Context, kind: NameKind, typed: &str) -> Result<Vec<Suggestion>> {
    let ledger = &cx.peek()?.ledger;
    let now = cx.now();
    let mut found = Vec::new();
    match kind {
        NameKind::Task => {
            found = tasks(ledger.backlog_at(now)?.open(), typed);
            if found.is_empty() {
                found = closed_tasks(ledger, typed, now)?;
            }
        }
        NameKind::ClosedTask => found = closed_tasks(ledger, typed, now)?,
        NameKind::TaskInHandoff => {
            let backlog = ledger.backlog()?;
            let open = ledger.find_all(ledger.open_keys::<HandoffId>()?)?;
            let ids = BTreeSet::from_iter(open.iter().filter_map(|handoff| handoff.task));
            found = tasks(ids.into_iter().filter_map(|id| backlog.get(id)), typed);
        }
        NameKind::Label => {
            let backlog = ledger.backlog()?;
            let labels = backlog.unfinished().iter().flat_map(|task| &task.labels);
            for label in BTreeSet::from_iter(labels) {
                found.push(Suggestion::new(label, ""));
            }
        }
        NameKind::Agent => {
            for agent in ledger.all::<AgentId>()? {
                let harness = agent.harness.as_deref().unwrap_or_default();
                found.push(Suggestion::new(&agent.name, harness));
            }
        }
        NameKind::Handoff => {
            for handoff in ledger.find_all(handoffs(ledger)?)? {
                found.push(Suggestion::new(&handoff.id, &handoff.title));
            }
        }
        NameKind::Message => {
            for message in ledger.find_all(messages(ledger)?)? {
                found.push(Suggestion::new(&message.id, &message.text));
            }
        }
        NameKind::Conflict => {
            for conflict in ledger.find_all(ledger.open_keys::<EventId>()?)? {
                found.push(Suggestion::new(&conflict.event.id, &conflict.reason));
            }
        }
    }
    found.retain(|suggestion| begins_with(&suggestion.name, typed));
    // A shell drops a suggestion that does not begin exactly as what has been typed.
    for Suggestion { name, .. } in &mut found {
        *name = typed
            .chars()
            .chain(name.chars().skip(typed.chars().count()))
            .collect();
    }
    Ok(found)
}

/// Every name is looked up in any letter case.
fn begins_with(name: &str, typed: &str) -> bool {
    name.to_lowercase().starts_with(&typed.to_lowercase())
}

/// Each by its alias or, if that does not fit, by its id.
fn tasks<'a>(tasks: impl Iterator<Item = &'a Brief>, typed: &str) -> Vec<Suggestion> {
    let mut found = Vec::new();
    for task in tasks {
        match &task.alias {
            Some(alias) if begins_with(alias, typed) => {
                found.push(Suggestion::new(alias, &task.title));
            }
            Some(_) if !typed.starts_with("t-") => {}
            _ if begins_with(&task.id.to_string(), typed) => {
                found.push(Suggestion::new(&task.id, &task.title));
            }
            _ => {}
        }
    }
    found
}

fn closed_tasks(ledger: &Ledger<'_>, typed: &str, now: Timestamp) -> Result<Vec<Suggestion>> {
    let backlog = ledger.backlog_at(now)?;
    let unfinished = backlog.unfinished().iter();
    let deferred = unfinished.filter(|task| task.state == TaskState::Deferred);
    Ok(tasks(deferred.chain(&ledger.completed()?), typed))
}

/// The open ones, and the answered ones that their senders have yet to acknowledge.
fn handoffs(ledger: &Ledger<'_>) -> Result<BTreeSet<HandoffId>> {
    let mut ids = BTreeSet::from_iter(ledger.open_keys::<HandoffId>()?);
    for key in ledger.keys::<InboxKey>()? {
        if let InboxItem::Handoff(id) = key.item {
            ids.insert(id);
        }
    }
    Ok(ids)
}

fn messages(ledger: &Ledger<'_>) -> Result<Vec<MessageId>> {
    let mut ids = Vec::new();
    for key in ledger.keys::<InboxKey>()? {
        if let InboxItem::Message(id) = key.item {
            ids.push(id);
        }
    }
    Ok(ids)
}
