//! From what the user typed to the record that they meant.

use crate::error::{Code, Error, Result};
use crate::model::text::clip;
use crate::model::*;
use crate::store::Ledger;
use crate::store::layout::Filed;

/// The ids of a kind that `typed` could begin, with or without its letter and hyphen.
pub fn matching<const KIND: char>(ledger: &Ledger<'_>, typed: &str) -> Result<Vec<Id<KIND>>>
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

/// The one of `ids`, or an error that lists them.
pub fn only<I: Copy>(what: &str, typed: &str, ids: &[I], describe: impl Fn(I) -> String) -> Result<I> {
    const LISTED: usize = 20;
    match ids {
        [id] => Ok(*id),
        [] => Err(not_found(what, typed)),
        _ => {
            let lines: String = ids.iter().take(LISTED).map(|id| format!("\n  {}", describe(*id))).collect();
            let more = if ids.len() > LISTED {
                format!("\n  and {} more", ids.len() - LISTED)
            } else {
                String::new()
            };
            Err(Code::Ambiguous
                .error(format!("'{typed}' matches several {what}s:{lines}{more}"), "give the full id"))
        }
    }
}

pub fn not_found(what: &str, typed: &str) -> Error {
    let listing = match what {
        "task" => "list --all",
        "conflict" => "conflicts",
        "template" => "template list",
        "workflow" => "flow list",
        "sprint" => "sprint list",
        "effort" => "effort list",
        _ => "inbox",
    };
    Code::NotFound
        .error(format!("no {what} matches '{}'", clip(typed, 80)), format!("see `git handoff {listing}`"))
}

fn task_ids(ledger: &Ledger<'_>, typed: &str) -> Result<Vec<TaskId>> {
    let aliased = typed.parse::<Alias>().ok().map(|alias| ledger.get(&alias)).transpose()?.flatten();
    aliased.map_or_else(|| matching(ledger, typed), |id| Ok(vec![id]))
}

/// The task with this id, alias, or beginning of an id.
pub fn task(ledger: &Ledger<'_>, typed: &str) -> Result<Task> {
    if let Ok(id) = typed.parse::<TaskId>() {
        return ledger.get(&id)?.ok_or_else(|| not_found("task", typed));
    }
    let describe = |id: TaskId| {
        format!("{id} {}", ledger.find(&id).ok().flatten().map_or(String::new(), |it| it.title.to_string()))
    };
    ledger.require(&only("task", typed, &task_ids(ledger, typed)?, describe)?)
}

/// The handoff with this id, or the one open handoff of the task that `typed` names.
///
/// Of several, the one that `concerns` the caller is meant.
pub fn handoff(ledger: &Ledger<'_>, typed: &str, concerns: impl Fn(&Handoff) -> bool) -> Result<Handoff> {
    let mut ids = Vec::new();
    if task_ids(ledger, typed)?.is_empty() {
        ids = matching(ledger, typed)?;
    } else {
        let task = task(ledger, typed)?;
        let load = |it: &HandoffRef| ledger.get(&it.id).transpose();
        let open = task.open_handoffs().filter_map(load).collect::<Result<Vec<Handoff>>>()?;
        ids.extend(open.iter().filter(|it| concerns(it) || !open.iter().any(&concerns)).map(|it| it.id));
        // With none open, the last one is meant: it may be waiting for `ack`, or have ended a moment ago.
        if let (true, Some(last)) = (ids.is_empty(), task.handoffs.last()) {
            ids.extend(ledger.get(&last.id)?.filter(concerns).map(|it| it.id));
        }
        if ids.is_empty() {
            return Err(
                Code::NotFound.error(format!("{} has no open handoff", task.id), "see `git handoff inbox`")
            );
        }
    }
    let describe = |id: HandoffId| match ledger.find(&id) {
        Ok(Some(handoff)) => {
            format!("{id} {} -> {}: {}", handoff.from.name, handoff.addressee(), handoff.title)
        }
        _ => id.to_string(),
    };
    ledger.require(&only("handoff", typed, &ids, describe)?)
}

/// The record of a kind whose id begins with `typed`.
pub fn by_prefix<const KIND: char>(
    ledger: &Ledger<'_>,
    what: &str,
    typed: &str,
) -> Result<<Id<KIND> as Key>::Record>
where
    Id<KIND>: Filed,
{
    ledger.require(&only(what, typed, &matching::<KIND>(ledger, typed)?, |id| id.to_string())?)
}

pub enum Found {
    Task(Box<Task>),
    Handoff(Box<Handoff>),
    Message(Box<Message>),
    Conflict(Box<Conflict>),
}

impl Found {
    pub fn id(&self) -> String {
        match self {
            Self::Task(task) => task.id.to_string(),
            Self::Handoff(handoff) => handoff.id.to_string(),
            Self::Message(message) => message.id.to_string(),
            Self::Conflict(conflict) => conflict.event.id.to_string(),
        }
    }
}

/// Whatever `typed` names. The letter of an id says which kind; anything else is a task.
pub fn anything(ledger: &Ledger<'_>, typed: &str) -> Result<Found> {
    let kind = typed.to_lowercase().split_once('-').map(|(kind, _)| kind.to_owned());
    let is_task = || task_ids(ledger, typed).is_ok_and(|ids| !ids.is_empty());
    Ok(match kind.as_deref() {
        Some("h") if !is_task() => Found::Handoff(Box::new(handoff(ledger, typed, |_| true)?)),
        Some("m") if !is_task() => Found::Message(Box::new(by_prefix::<'m'>(ledger, "message", typed)?)),
        Some("e") if !is_task() => Found::Conflict(Box::new(by_prefix::<'e'>(ledger, "conflict", typed)?)),
        _ => Found::Task(Box::new(task(ledger, typed)?)),
    })
}
