//! From what the user typed to the record that they meant.

use crate::error::{Code, Error, Result};
use crate::model::text::clip;
use crate::model::*;
use crate::store::Ledger;
use crate::store::layout::Filed;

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

/// A kind of thing that users name, with the command that lists those.
#[derive(Clone, Copy)]
pub struct Noun {
    word: &'static str,
    listing: &'static str,
}

pub const TASK: Noun = Noun { word: "task", listing: "list --all" };
pub const HANDOFF: Noun = Noun { word: "handoff", listing: "inbox" };
pub const FINISHED_HANDOFF: Noun = Noun { word: "finished handoff", listing: "inbox" };
pub const MESSAGE: Noun = Noun { word: "message", listing: "inbox" };
pub const CHALLENGE: Noun = Noun { word: "challenge", listing: "inbox" };
pub const CONFLICT: Noun = Noun { word: "conflict", listing: "conflicts" };
pub const TEMPLATE: Noun = Noun { word: "template", listing: "template list" };
pub const WORKFLOW: Noun = Noun { word: "workflow", listing: "flow list" };
pub const SPRINT: Noun = Noun { word: "sprint", listing: "sprint list" };
pub const EFFORT: Noun = Noun { word: "effort", listing: "effort list" };

impl Noun {
    pub fn not_found(self, typed: &str) -> Error {
        let message = format!("no {} matches '{}'", self.word, clip(typed, 80));
        Code::NotFound.error(message, format!("see `git handoff {}`", self.listing))
    }

    /// The one of `ids`, or an error that lists them.
    fn only<I: Copy>(self, typed: &str, ids: &[I], describe: impl Fn(I) -> String) -> Result<I> {
        const LISTED: usize = 20;
        match ids {
            [id] => Ok(*id),
            [] => Err(self.not_found(typed)),
            _ => {
                let mut lines = vec![format!("'{typed}' matches several {}s:", self.word)];
                lines.extend(ids.iter().take(LISTED).map(|id| describe(*id)));
                if ids.len() > LISTED {
                    lines.push(format!("and {} more", ids.len() - LISTED));
                }
                Err(Code::Ambiguous.error(lines.join("\n  "), "give the full id"))
            }
        }
    }
}

fn task_ids(ledger: &Ledger<'_>, typed: &str) -> Result<Vec<TaskId>> {
    let aliased =
        typed.parse::<Alias>().ok().map(|alias| ledger.find(&AliasKey::of(&alias))).transpose()?.flatten();
    aliased.map_or_else(|| matching(ledger, typed), |id| Ok(vec![id]))
}

/// The task with this id, alias, or beginning of an id.
pub fn task(ledger: &Ledger<'_>, typed: &str) -> Result<Task> {
    if let Ok(id) = typed.parse::<TaskId>() {
        return ledger.get(&id)?.ok_or_else(|| TASK.not_found(typed));
    }
    let describe = |id: TaskId| {
        format!("{id} {}", ledger.find(&id).ok().flatten().map_or(String::new(), |it| it.title.to_string()))
    };
    ledger.require(&TASK.only(typed, &task_ids(ledger, typed)?, describe)?)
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
        if ids.is_empty()
            && let Some(last) = task.handoffs.last()
        {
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
    ledger.require(&HANDOFF.only(typed, &ids, describe)?)
}

pub fn message(ledger: &Ledger<'_>, typed: &str) -> Result<Message> {
    ledger.require(&MESSAGE.only(typed, &matching::<'m'>(ledger, typed)?, |id| id.to_string())?)
}

pub fn conflict(ledger: &Ledger<'_>, typed: &str) -> Result<Conflict> {
    ledger.require(&CONFLICT.only(typed, &matching::<'e'>(ledger, typed)?, |id| id.to_string())?)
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
        Some("m") if !is_task() => Found::Message(Box::new(message(ledger, typed)?)),
        Some("e") if !is_task() => Found::Conflict(Box::new(conflict(ledger, typed)?)),
        _ => Found::Task(Box::new(task(ledger, typed)?)),
    })
}
