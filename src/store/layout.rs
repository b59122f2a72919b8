//! Where each record lives in the ledger's tree. `docs/format.md` describes the same for people.
//!
//! Open work lies apart from closed, and both fan out by id, so no daily command reads more as
//! history grows.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{handoff_file, mend_yaml};
use crate::model::limits::{self, Limit};
use crate::model::{
    AgentId, AliasKey, CommitNote, Conflict, ConflictState, DefinitionKey, EffortId, EventId,
    GateKey, Handoff, HandoffId, Id, InboxItem, InboxKey, Key, Mailbox, MessageId, NameKey,
    NoteKey, OrderKey, PolicyKey, ReceiptKey, SessionKey, SprintKey, Sum, TakenKey, Task, TaskId,
    TaskState, TemplateKey, Timestamp, TotalsKey, WorkflowKey,
};
use crate::yaml;

pub const FORMAT: &str = "format";
pub const CHANGE: &str = "change.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Open,
    /// Under `closed/`, and fanned out one level deeper.
    Closed,
}

impl Shelf {
    const BOTH: &[Self] = &[Self::Open, Self::Closed];

    fn levels(self) -> usize {
        match self {
            Self::Open => 1,
            Self::Closed => 2,
        }
    }
}

/// A key whose records are files.
pub trait Filed: Key<Record: Serialize + DeserializeOwned + 'static> {
    /// Empty for a file at the top of the tree.
    const FOLDER: &str;
    const SHELVES: &[Shelf] = &[Shelf::Open];
    const LIMIT: Limit = limits::RECORD;

    /// The file's path within its shelf's folder.
    fn file(&self, shelf: Shelf) -> String;

    /// The key that such a path seems to be for.
    fn from_file(file: &str) -> Option<Self>;

    fn is_closed(_: &Self::Record) -> bool {
        false
    }

    /// Whether a record that was found under this key says the same of itself.
    fn names(&self, _: &Self::Record) -> bool {
        true
    }

    fn encode(record: &Self::Record) -> Result<String, String> {
        yaml::encode(record).map_err(|error| error.to_string())
    }

    fn decode(text: &str) -> Result<Self::Record, String> {
        mend_yaml::decode(text).map_err(|error| error.to_string())
    }

    fn shelf(record: &Self::Record) -> Shelf {
        if Self::is_closed(record) {
            Shelf::Closed
        } else {
            Shelf::Open
        }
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

    /// Every path at which its record may be.
    fn paths(&self) -> impl Iterator<Item = String> {
        Self::SHELVES.iter().map(|shelf| self.path(*shelf))
    }

    /// The key whose record belongs at `path`, if that is one of this kind.
    fn at(path: &str) -> Option<Self> {
        let file = path
            .trim_start_matches("closed/")
            .strip_prefix(Self::FOLDER)?;
        let key = Self::from_file(file.trim_start_matches('/'))?;
        key.paths().any(|own| own == path).then_some(key)
    }
}

/// `k/t-k3….yaml`, with a folder for each of the first `levels` characters.
fn fanned<const KIND: char>(id: Id<KIND>, levels: usize, extension: &str) -> String {
    let folders: String = id
        .body()
        .chars()
        .take(levels)
        .flat_map(|c| [c, '/'])
        .collect();
    format!("{folders}{id}{extension}")
}

fn id_in<const KIND: char>(file: &str) -> Option<Id<KIND>> {
    file.rsplit('/').next()?.split('.').next()?.parse().ok()
}

/// `ab/cdef…`, as git files objects and notes.
fn hashed(hash: impl ToString) -> String {
    let hex = hash.to_string();
    format!("{}/{}", &hex[..2], &hex[2..])
}

fn hash_in<Hash: std::str::FromStr>(file: &str) -> Option<Hash> {
    file.replace('/', "").parse().ok()
}

fn summed(sum: Sum) -> String {
    format!("{}.yaml", sum.body())
}

fn sum_in(file: &str) -> Option<Sum> {
    Sum::from_body(file.strip_suffix(".yaml")?)
}

impl Filed for TaskId {
    const FOLDER: &str = "tasks";
    const SHELVES: &[Shelf] = Shelf::BOTH;

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".yaml")
    }

    fn from_file(file: &str) -> Option<Self> {
        id_in(file)
    }

    /// A deferred task stays with the open ones, because it still blocks those that need it.
    fn is_closed(task: &Task) -> bool {
        task.state == TaskState::Completed
    }

    fn names(&self, task: &Task) -> bool {
        task.id == *self && task.steps.len() <= limits::STEPS.most
    }
}

impl Filed for HandoffId {
    const FOLDER: &str = "handoffs";
    const SHELVES: &[Shelf] = Shelf::BOTH;

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".md")
    }

    fn from_file(file: &str) -> Option<Self> {
        id_in(file)
    }

    fn is_closed(handoff: &Handoff) -> bool {
        !handoff.state.is_open()
    }

    fn names(&self, handoff: &Handoff) -> bool {
        handoff.id == *self
    }

    fn encode(handoff: &Handoff) -> Result<String, String> {
        handoff_file::encode(handoff).map_err(|error| error.to_string())
    }

    fn decode(text: &str) -> Result<Handoff, String> {
        handoff_file::decode(text)
    }
}

impl Filed for EventId {
    const FOLDER: &str = "conflicts";
    const SHELVES: &[Shelf] = Shelf::BOTH;
    const LIMIT: Limit = limits::CONFLICT;

    fn file(&self, shelf: Shelf) -> String {
        fanned(*self, shelf.levels(), ".yaml")
    }

    fn from_file(file: &str) -> Option<Self> {
        id_in(file)
    }

    fn is_closed(conflict: &Conflict) -> bool {
        conflict.state != ConflictState::Open
    }

    fn names(&self, conflict: &Conflict) -> bool {
        conflict.event.id == *self
    }
}

/// The folder of a mailbox, within that of all inboxes.
pub(super) fn mailbox_folder(mailbox: Mailbox) -> String {
    match mailbox {
        Mailbox::Of(agent) => agent.to_string(),
        Mailbox::Everyone(day) => format!("all/{day}"),
    }
}

/// What a file in a mailbox's folder points at.
pub(super) fn inbox_item(name: &str) -> Option<InboxItem> {
    Some(match name.chars().next()? {
        'h' => InboxItem::Handoff(name.parse().ok()?),
        'm' => InboxItem::Message(name.parse().ok()?),
        _ => InboxItem::Conflict(name.parse().ok()?),
    })
}

impl Filed for InboxKey {
    const FOLDER: &str = "inbox";

    fn file(&self, _: Shelf) -> String {
        let item = match self.item {
            InboxItem::Handoff(id) => id.to_string(),
            InboxItem::Message(id) => id.to_string(),
            InboxItem::Conflict(id) => id.to_string(),
        };
        format!("{}/{item}", mailbox_folder(self.mailbox))
    }

    fn from_file(file: &str) -> Option<Self> {
        let (folder, name) = file.rsplit_once('/')?;
        let mailbox = match folder.strip_prefix("all/") {
            Some(day) => {
                Mailbox::Everyone(format!("{day}T00:00:00Z").parse::<Timestamp>().ok()?.date())
            }
            None => Mailbox::Of(folder.parse().ok()?),
        };
        let item = inbox_item(name)?;
        Some(Self { mailbox, item })
    }

    fn encode((): &()) -> Result<String, String> {
        Ok(String::new())
    }

    fn decode(_: &str) -> Result<(), String> {
        Ok(())
    }
}

impl Filed for NoteKey {
    const FOLDER: &str = "notes";

    fn file(&self, _: Shelf) -> String {
        hashed(self.0)
    }

    fn from_file(file: &str) -> Option<Self> {
        hash_in(file).map(Self)
    }

    fn encode(note: &CommitNote) -> Result<String, String> {
        Ok(note.iter().flat_map(|line| [line, "\n"]).collect())
    }

    fn decode(text: &str) -> Result<CommitNote, String> {
        Ok(text.lines().map(str::to_owned).collect())
    }
}

/// Files each kind as one YAML file, given its folder, its key's file, the key of a file and, for
/// a record that holds its own key, that key.
macro_rules! plainly_filed {
    ($($key:ty: $folder:literal, $to_file:expr, $from_file:expr $(, $key_of:expr)?;)+) => {$(
        impl Filed for $key {
            const FOLDER: &str = $folder;

            fn file(&self, _: Shelf) -> String {
                let to_file: fn(Self) -> String = $to_file;
                to_file(*self)
            }

            fn from_file(file: &str) -> Option<Self> {
                let from_file: fn(&str) -> Option<Self> = $from_file;
                from_file(file)
            }

            $(fn names(&self, record: &Self::Record) -> bool {
                let key_of: fn(&Self::Record) -> Self = $key_of;
                key_of(record) == *self
            })?
        }
    )+};
}

plainly_filed! {
    MessageId: "messages", |id| fanned(id, 2, ".yaml"), id_in, |message| message.id;
    AgentId: "agents", |id| fanned(id, 1, ".yaml"), id_in, |agent| agent.id;
    EffortId: "efforts", |id| fanned(id, 2, ".yaml"), id_in, |effort| effort.id;
    GateKey: "gates", |key| fanned(key.0, 1, ".yaml"), |file| id_in(file).map(Self),
        |gate| Self(gate.task);
    SprintKey: "sprints", |key| summed(key.0), |file| sum_in(file).map(Self),
        |sprint| Self::of(&sprint.name);
    TemplateKey: "templates", |key| summed(key.0), |file| sum_in(file).map(Self),
        |template| Self::of(&template.name);
    WorkflowKey: "workflows", |key| summed(key.0), |file| sum_in(file).map(Self),
        |workflow| Self::of(&workflow.name);
    DefinitionKey: "definitions", |key| summed(key.0), |file| sum_in(file).map(Self);
    AliasKey: "aliases", |key| hashed(key.0), |file| hash_in(file).map(Self);
    NameKey: "names", |key| hashed(key.0), |file| hash_in(file).map(Self);
    SessionKey: "sessions", |key| hashed(key.0), |file| hash_in(file).map(Self);
    ReceiptKey: "keys", |key| hashed(key.0), |file| hash_in(file).map(Self);
    TakenKey: "taken", |key| fanned(key.0, 2, ""), |file| id_in(file).map(Self);
    TotalsKey: "", |_| "totals.yaml".to_owned(), |_| Some(Self);
    OrderKey: "", |_| "order.yaml".to_owned(), |_| Some(Self);
    PolicyKey: "", |_| "policy.yaml".to_owned(), |_| Some(Self);
}
