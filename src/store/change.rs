//! `change.yaml`, the file that holds a commit's events.

use super::{layout, mend_yaml};
use crate::error::{Result, TooNew};
use crate::git::{Files, Kind, ObjectId, Repo};
use crate::model::{Action, Event, EventId, Refusal, Timestamp, limits};
use crate::yaml;

const SEPARATOR: &str = "\n---\n";
/// How many folders deep a filter may have moved a ledger.
const DEEPEST_MOVE: usize = 16;

pub(super) fn change_in(repo: &Repo, tree: ObjectId) -> Result<String> {
    let Some(blob) = change_file_in(repo, tree)? else {
        return Ok(String::new());
    };
    read(repo, blob)
}

pub(super) fn read(repo: &Repo, blob: ObjectId) -> Result<String> {
    let file = repo.read(blob, Kind::Blob, limits::CHANGE)?;
    Ok(String::from_utf8_lossy(&file).into_owned())
}

pub(super) fn change_file_in(repo: &Repo, tree: ObjectId) -> Result<Option<ObjectId>> {
    Ok(Files::new(repo, Some(top_of_ledger(repo, tree)?)).original(layout::CHANGE)?)
}

/// The folder that holds a ledger's files. It is the commit's tree, unless a filter has moved
/// everything into a folder.
pub(super) fn top_of_ledger(repo: &Repo, tree: ObjectId) -> Result<ObjectId> {
    let mut top = tree;
    for _ in 0..DEEPEST_MOVE {
        let files = Files::new(repo, Some(top));
        if files.exists(layout::FORMAT)? {
            return Ok(top);
        }
        let [(_, only)] = files.folders("")?[..] else {
            break;
        };
        top = only;
    }
    Ok(tree)
}

/// An event that this release does not know is an error, since it cannot be replayed.
pub(super) fn decode_events(commit: ObjectId, change: &str) -> Result<Vec<Event>> {
    let unknown = |cause| TooNew::Event { commit, cause }.into();
    documents(change)
        .map(|document| decode_event(document).map_err(unknown))
        .collect()
}

pub fn event_id(document: &str) -> Option<EventId> {
    let mut ids = document
        .lines()
        .filter_map(|line| line.strip_prefix("id: "));
    EventId::from_text(ids.next()?)
}

/// Without the cost of parsing all of it.
pub fn event_time(document: &str) -> Option<Timestamp> {
    let mut times = document
        .lines()
        .filter_map(|line| line.strip_prefix("at: "));
    times.next()?.trim_matches(['\'', '"']).parse().ok()
}

/// What the main one of a commit's events did, if it has any.
pub fn subject(events: &[Event]) -> Option<String> {
    let is_main =
        |event: &&Event| events.len() == 1 || !matches!(event.action, Action::Join { .. });
    let mut main = events.iter().filter(is_main);
    let first = main.next()?.action.subject();
    Some(match main.count() {
        0 => first,
        more => format!("{first} (and {more} more)"),
    })
}

/// One YAML document an event, so that each can be found, limited and parsed by itself.
pub fn encode_events(events: &[Event]) -> Result<String> {
    let mut text = String::new();
    for event in events {
        let document =
            yaml::encode(event).map_err(|error| Refusal::invalid("the change", error))?;
        limits::RECORD.check(document.len())?;
        text.extend(["---\n", &document]);
    }
    limits::CHANGE.check(text.len())?;
    Ok(text)
}

pub fn documents(change: &str) -> impl Iterator<Item = &str> {
    // Each keeps its last line end, which may be part of a text.
    let pieces = change
        .strip_prefix("---\n")
        .unwrap_or(change)
        .split_inclusive(SEPARATOR);
    let documents = pieces.map(|piece| match piece.strip_suffix("---\n") {
        Some(document) if document.ends_with('\n') => document,
        _ => piece,
    });
    documents.filter(|document| !document.is_empty())
}

pub fn decode_event<T: serde::de::DeserializeOwned>(document: &str) -> Result<T, String> {
    limits::RECORD
        .check(document.len())
        .map_err(|refusal| refusal.to_string())?;
    mend_yaml::decode(document).map_err(|error| error.to_string())
}
