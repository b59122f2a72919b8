//! Where each record lives in the ledger's tree. `docs/format.md` describes the same for people.
//!
//! Open work lies apart from closed, and both fan out by id, so no daily command reads more as history grows.
//! Users' text reaches a path only as a digest.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::handoff_file;
use crate::model::limits::{self, Limit};
use crate::model::*;
use crate::yaml;

pub const FORMAT: &str = "format";
pub const CHANGE: &str = "change.yaml";
pub const TASKS: &str = "tasks";
pub const NOTES: &str = "notes";
pub const INBOXES: &str = "inbox";

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Open,
    /// Under `closed/`, and fanned out one level deeper.
    Closed,
}

impl Shelf {
    const BOTH: &[Self] = &[Self::Open, Self::Closed];

    fn of(is_open: bool) -> Self {
        if is_open { Self::Open } else { Self::Closed }
    }

    fn levels(self) -> usize {
        match self {
            Self::Open => 1,
            Self::Closed => 2,
        }
    }
}

/// A key whose records are files.
pub trait Filed: Key<Record: Serialize + DeserializeOwned + 'static> {
    const FOLDER: &str;
    const SHELVES: &[Shelf] = &[Shelf::Open];
    const LIMIT: Limit = limits::RECORD;

    /// The file's path within its shelf's folder.
    fn file(&self, shelf: Shelf) -> String;

    fn shelf(_: &Self::Record) -> Shelf {
        Shelf::Open
    }

    /// Whether a record that was found under this key says the same of itself.
    fn names(&self, _: &Self::Record) -> bool {
        true
    }

    /// The empty file that points at the record from an inbox.
    fn pointer(_: &Self::Record) -> Option<String> {
        None
    }

    fn annotations(_: &Self::Record) -> Vec<(CommitId, String)> {
        Vec::new()
    }

    fn encode(record: &Self::Record) -> Result<String, String> {
        yaml::encode(record).map_err(|error| error.to_string())
    }

    fn decode(text: &str) -> Result<Self::Record, String> {
        yaml::decode(text).map_err(|error| error.to_string())
    }

    fn folder(shelf: Shelf) -> String {
        match shelf {
            Shelf::Open => Self::FOLDER.to_owned(),
            Shelf::Closed => format!("closed/{}", Self::FOLDER),
        }
    }

    fn path(&self, shelf: Shelf) -> String {
        match Self::FOLDER {
            "" => self.file(shelf),
            _ => format!("{}/{}", Self::folder(shelf), self.file(shelf)),
        }
    }

    /// Whether `path` lies among the records of this kind.
    fn files(path: &str) -> bool {
        Self::SHELVES.iter().any(|shelf| path.starts_with(&format!("{}/", Self::folder(*shelf))))
    }
}

/// `k/t-k3….yaml`, with a folder for each of the first `levels` characters.
fn fanned<const KIND: char>(id: Id<KIND>, levels: usize, extension: &str) -> String {
    let folders: String = id.body().chars().take(levels).flat_map(|c| [c, '/']).collect();
    format!("{folders}{id}{extension}")
}

fn hashed(digest: Digest) -> String {
    let hex = digest.to_string();
    format!("{}/{}", &hex[..2], &hex[2..])
}

/// The id in the name of the file at `path`.
pub fn id_at<const KIND: char>(path: &str) -> Option<Id<KIND>> {
    path.rsplit('/').next()?.split('.').next()?.parse().ok()
}

pub fn inbox(agent: AgentId) -> String {
    format!("{INBOXES}/{agent}")
}

/// Messages to everyone are filed by day, so that readers can leave the old ones unread.
pub fn broadcasts(day: Timestamp) -> String {
    format!("{INBOXES}/all/{}", day.date())
}

pub fn note(commit: CommitId) -> String {
    let hex = commit.to_string();
    format!("{NOTES}/{}/{}", &hex[..2], &hex[2..])
}

impl Filed for TaskId {
    const FOLDER: &str = TASKS;
    const SHELVES: &[Shelf] = Shelf::BOTH;

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".yaml")
    }

    /// A deferred task stays with the open ones, because it still blocks those that need it.
    fn shelf(task: &Task) -> Shelf {
        Shelf::of(task.state != TaskState::Completed)
    }

    fn names(&self, task: &Task) -> bool {
        task.id == *self && task.steps.len() <= limits::STEPS.most
    }

    fn annotations(task: &Task) -> Vec<(CommitId, String)> {
        task.annotations()
    }
}

impl Filed for HandoffId {
    const FOLDER: &str = "handoffs";
    const SHELVES: &[Shelf] = Shelf::BOTH;

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".md")
    }

    fn shelf(handoff: &Handoff) -> Shelf {
        Shelf::of(handoff.state.is_open())
    }

    fn names(&self, handoff: &Handoff) -> bool {
        handoff.id == *self
    }

    fn pointer(handoff: &Handoff) -> Option<String> {
        handoff.inbox().map(|agent| format!("{}/{}", inbox(agent), handoff.id))
    }

    fn annotations(handoff: &Handoff) -> Vec<(CommitId, String)> {
        handoff.annotations()
    }

    fn encode(handoff: &Handoff) -> Result<String, String> {
        handoff_file::encode(handoff).map_err(|error| error.to_string())
    }

    fn decode(text: &str) -> Result<Handoff, String> {
        handoff_file::decode(text)
    }
}

impl Filed for MessageId {
    const FOLDER: &str = "messages";

    fn file(&self, _: Shelf) -> String {
        fanned(*self, 2, ".yaml")
    }

    fn pointer(message: &Message) -> Option<String> {
        let folder = match &message.to {
            Some(to) => message.waits_for(to).then(|| inbox(to.id))?,
            None => broadcasts(message.at),
        };
        Some(format!("{folder}/{}", message.id))
    }
}

impl Filed for EventId {
    const FOLDER: &str = "conflicts";
    const SHELVES: &[Shelf] = Shelf::BOTH;
    /// Room for the largest event, indented.
    const LIMIT: Limit = Limit { what: "a conflict", most: 4 * limits::RECORD.most, stated: "16 MiB" };

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".yaml")
    }

    fn shelf(conflict: &Conflict) -> Shelf {
        Shelf::of(conflict.state == ConflictState::Open)
    }

    fn pointer(Conflict { state, event, .. }: &Conflict) -> Option<String> {
        (*state == ConflictState::Open).then(|| format!("{}/{}", inbox(event.actor.id), event.id))
    }
}

macro_rules! plainly_filed {
    ($($key:ty, $folder:literal, |$it:pat_param| $file:expr;)+) => {$(
        impl Filed for $key {
            const FOLDER: &str = $folder;

            fn file(&self, _: Shelf) -> String {
                let $it = self;
                $file
            }
        }
    )+};
}

fn by_name(name: &str) -> String {
    format!("{}.yaml", Sum::derived(&[name]).body())
}

plainly_filed! {
    AgentId, "agents", |id| fanned(*id, 1, ".yaml");
    EffortId, "efforts", |id| fanned(*id, 2, ".yaml");
    Alias, "aliases", |alias| hashed(Digest::of(alias.to_lowercase()));
    Name, "names", |name| hashed(Digest::of(name.folded()));
    SessionKey, "sessions", |key| hashed(key.0);
    ReceiptKey, "keys", |key| hashed(key.0);
    TakenKey, "taken", |key| fanned(key.0, 2, "");
    SprintKey, "sprints", |key| by_name(&key.0.folded());
    TemplateKey, "templates", |key| by_name(&key.0);
    WorkflowKey, "workflows", |key| by_name(&key.0);
    DefinitionKey, "definitions", |key| format!("{}.yaml", key.0.body());
    The<Totals>, "", |_| "totals.yaml".to_owned();
    The<Order>, "", |_| "order.yaml".to_owned();
}
