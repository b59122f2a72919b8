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

/// A key whose records are files.
pub trait Filed: Key<Record: Serialize + DeserializeOwned + 'static> {
    /// The folder of the open records and, if they are kept apart, that of the closed ones.
    const FOLDERS: &[&str];
    const LIMIT: Limit = limits::RECORD;

    /// The file's path in `FOLDERS[shelf]`.
    fn file(&self, shelf: usize) -> String;

    fn shelf(_: &Self::Record) -> usize {
        0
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

    fn path(&self, shelf: usize) -> String {
        match Self::FOLDERS[shelf] {
            "" => self.file(shelf),
            folder => format!("{folder}/{}", self.file(shelf)),
        }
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
    format!("inbox/{agent}")
}

/// Messages to everyone are filed by day, so that readers can leave the old ones unread.
pub fn broadcasts(day: Timestamp) -> String {
    format!("inbox/all/{}", day.date())
}

pub fn note(commit: CommitId) -> String {
    let hex = commit.to_string();
    format!("{NOTES}/{}/{}", &hex[..2], &hex[2..])
}

impl Filed for TaskId {
    const FOLDERS: &[&str] = &[TASKS, "closed/tasks"];

    fn file(&self, shelf: usize) -> String {
        fanned(*self, 1 + shelf, ".yaml")
    }

    /// A deferred task stays with the open ones, because it still blocks those that need it.
    fn shelf(task: &Task) -> usize {
        usize::from(task.state == TaskState::Completed)
    }

    fn names(&self, task: &Task) -> bool {
        task.id == *self && task.steps.len() <= limits::STEPS.most
    }

    fn annotations(task: &Task) -> Vec<(CommitId, String)> {
        task.annotations()
    }
}

impl Filed for HandoffId {
    const FOLDERS: &[&str] = &["handoffs", "closed/handoffs"];

    fn file(&self, shelf: usize) -> String {
        fanned(*self, 1 + shelf, ".md")
    }

    fn shelf(handoff: &Handoff) -> usize {
        usize::from(!handoff.state.is_open())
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
    const FOLDERS: &[&str] = &["messages"];

    fn file(&self, _: usize) -> String {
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
    const FOLDERS: &[&str] = &["conflicts", "closed/conflicts"];
    /// Room for the largest event, indented.
    const LIMIT: Limit = Limit { what: "a conflict", most: 4 * limits::RECORD.most, stated: "16 MiB" };

    fn file(&self, shelf: usize) -> String {
        fanned(*self, 1 + shelf, ".yaml")
    }

    fn shelf(conflict: &Conflict) -> usize {
        usize::from(conflict.state != ConflictState::Open)
    }

    fn pointer(Conflict { state, event, .. }: &Conflict) -> Option<String> {
        (*state == ConflictState::Open).then(|| format!("{}/{}", inbox(event.actor.id), event.id))
    }
}

macro_rules! plainly_filed {
    ($($key:ty, $folder:literal, |$it:pat_param| $file:expr;)+) => {$(
        impl Filed for $key {
            const FOLDERS: &[&str] = &[$folder];

            fn file(&self, _: usize) -> String {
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
