//! Summaries of records, since parsing a thousand YAML files takes longer than a command may.
//!
//! Entries are keyed by object id, so none can be out of date.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use gix::bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache;
use super::layout::{Filed, Shelf};
use super::tables::{self, storage_error};
use crate::git::{Files, ObjectId, Repo};
use crate::model::search::{Profile, Searchable};
use crate::model::{
    self, Brief, Envelope, Headline, Id, Key, Kin, Message, MessageId, Refusal, SourceItem, Task,
    TaskId,
};

/// Writing the cache costs about as much as parsing this many records that it lacks.
const REWRITE_AT: usize = 4;

/// The part of a record that is asked of many at once.
pub(super) trait Summary: Serialize + DeserializeOwned {
    type Key: Filed;
    /// Its file in the cache is named for this and for the shelf's folder.
    const NAME: &str;

    fn of(record: &<Self::Key as Key>::Record) -> Self;
    fn key(&self) -> Self::Key;

    /// Words of which a file has to hold one to be worth a summary. With none, every file is.
    fn telltales(_: Shelf) -> &'static [&'static str] {
        &[]
    }
}

impl Summary for Kin {
    type Key = TaskId;
    const NAME: &str = "kin";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }

    fn telltales(shelf: Shelf) -> &'static [&'static str] {
        match shelf {
            Shelf::Open => &["parent:", "needs:"],
            Shelf::Closed => &["parent:"],
        }
    }
}

impl Summary for Brief {
    type Key = TaskId;
    const NAME: &str = "briefs";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }
}

/// The brief of a task whose deferral has an end.
#[derive(Serialize, Deserialize)]
pub(super) struct DeferredUntil(pub Brief);

impl Summary for DeferredUntil {
    type Key = TaskId;
    const NAME: &str = "deferred";

    fn of(task: &Task) -> Self {
        Self(task.into())
    }

    fn key(&self) -> TaskId {
        self.0.id
    }

    fn telltales(_: Shelf) -> &'static [&'static str] {
        &["until:"]
    }
}

impl Summary for SourceItem {
    type Key = TaskId;
    const NAME: &str = "items";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }

    fn telltales(_: Shelf) -> &'static [&'static str] {
        &["source:"]
    }
}

impl Summary for Headline {
    type Key = TaskId;
    const NAME: &str = "headlines";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }
}

impl Summary for Envelope {
    type Key = MessageId;
    const NAME: &str = "envelopes";

    fn of(message: &Message) -> Self {
        message.into()
    }

    fn key(&self) -> MessageId {
        self.id
    }
}

impl<const KIND: char> Summary for (Id<KIND>, Profile)
where
    Id<KIND>: Filed + Key<Record: Searchable<Id = Id<KIND>>>,
{
    type Key = Id<KIND>;
    const NAME: &str = "words";

    fn of(record: &<Self::Key as Key>::Record) -> Self {
        (record.id(), Profile::of(record))
    }

    fn key(&self) -> Id<KIND> {
        self.0
    }
}

/// The path of a file that cannot be read, and the cause.
type Unreadable = (String, String);
/// A blob, and what it holds.
type Entry<S> = (ShortId, Result<S, Unreadable>);

/// The first 128 bits of an object id.
type ShortId = [u8; 16];

/// One folder at the top of a shelf.
#[derive(Clone, Serialize, Deserialize)]
struct Folder<'a> {
    name: String,
    tree: ShortId,
    count: usize,
    /// Encoded apart, so that only one folder's entries are unpacked at a time.
    #[serde(borrow)]
    entries: Cow<'a, [u8]>,
    /// The short ids of the blobs that are worth no summary, one after another.
    #[serde(borrow)]
    passed_over: Cow<'a, [u8]>,
}

fn short(id: ObjectId) -> ShortId {
    std::array::from_fn(|n| id.as_bytes()[n])
}

/// The summaries of the records on a shelf, and the files there that cannot be read. Given a task
/// to look for, it may leave out those that do not mention it.
pub(super) fn on_shelf<S: Summary>(
    repo: &Repo,
    files: &Files<'_>,
    shelf: Shelf,
    looked_for: Option<TaskId>,
) -> model::Result<(Vec<S>, Vec<Unreadable>)> {
    let mention = looked_for.and_then(|id| postcard::to_allocvec(&id).ok());
    let top = S::Key::folder(shelf);
    let cache_file = format!("{}-of-{}", S::NAME, top.replace('/', "-"));
    let file = cache::read(repo, &cache_file);
    let cached: Vec<Folder<'_>> = file.decode().unwrap_or_default();
    let mut folders = Vec::new();
    // Growing it step by step would take longer than filling it.
    let expected: usize = cached.iter().map(|folder| folder.count).sum();
    let mut summaries = Vec::with_capacity(expected + 2 * REWRITE_AT);
    let mut unreadable = Vec::new();
    let mut parsed = 0;
    for (name, tree) in files.folders(&top).map_err(storage_error)? {
        let old = cached.iter().find(|folder| folder.name == name);
        if let (Some(old), Some(mention)) = (old, &mention)
            && old.tree == short(tree)
            && !old.entries.contains_str(mention)
        {
            folders.push(old.clone());
            continue;
        }
        let known: Option<Vec<Entry<S>>> =
            old.and_then(|old| postcard::from_bytes(&old.entries).ok());
        let (entries, encoded, passed_over) = match old.zip(known) {
            Some((old, known)) if old.tree == short(tree) => {
                (known, old.entries.clone(), old.passed_over.clone())
            }
            outdated => {
                let known = outdated.into_iter().flat_map(|(_, known)| known).collect();
                let mut blobs = blobs_in(repo, &format!("{top}/{name}"), tree)?;
                let earlier = old.map_or(&[][..], |old| &old.passed_over);
                let passed_over =
                    pass_over::<S>(files, shelf, &mut blobs, &known, earlier, &mut parsed);
                let entries = summarize(files, blobs, known, &mut parsed)?;
                let encoded = postcard::to_allocvec(&entries).unwrap_or_default();
                (entries, encoded.into(), passed_over.into())
            }
        };
        folders.push(Folder {
            name,
            tree: short(tree),
            count: entries.len(),
            entries: encoded,
            passed_over,
        });
        for (_, summary) in entries {
            match summary {
                Ok(summary) => summaries.push(summary),
                Err(file) => unreadable.push(file),
            }
        }
    }
    if parsed >= REWRITE_AT {
        cache::write(repo, &cache_file, &folders);
    }
    Ok((summaries, unreadable))
}

fn blobs_in(repo: &Repo, folder: &str, tree: ObjectId) -> model::Result<Vec<(String, ObjectId)>> {
    let mut blobs = Vec::new();
    let mut add = |path: &str, [_, blob]: [Option<ObjectId>; 2]| {
        blobs.extend(blob.map(|blob| (path.to_owned(), blob)))
    };
    repo.diff_trees(folder, [None, Some(tree)], &mut add)
        .map_err(storage_error)?;
    Ok(blobs)
}

/// Takes the files that are worth no summary out of `blobs`, and returns their ids.
fn pass_over<S: Summary>(
    files: &Files<'_>,
    shelf: Shelf,
    blobs: &mut Vec<(String, ObjectId)>,
    known: &HashMap<ShortId, Result<S, Unreadable>>,
    earlier: &[u8],
    parsed: &mut usize,
) -> Vec<u8> {
    let telltales = S::telltales(shelf);
    let earlier: HashSet<&ShortId> = earlier.as_chunks().0.iter().collect();
    let is_worthless = |(path, blob): &mut (String, ObjectId)| {
        if telltales.is_empty() || known.contains_key(&short(*blob)) {
            return false;
        }
        if earlier.contains(&short(*blob)) {
            return true;
        }
        *parsed += 1;
        let file = files.read(path, S::Key::LIMIT).ok().flatten();
        file.is_some_and(|file| !telltales.iter().any(|word| file.contains_str(word)))
    };
    blobs
        .extract_if(.., is_worthless)
        .flat_map(|(_, blob)| short(blob))
        .collect()
}

/// Summarizes each file that `known` lacks, and adds their number to `parsed`.
fn summarize<S: Summary>(
    files: &Files<'_>,
    blobs: Vec<(String, ObjectId)>,
    mut known: HashMap<ShortId, Result<S, Unreadable>>,
    parsed: &mut usize,
) -> model::Result<Vec<Entry<S>>> {
    let mut entries = Vec::new();
    for (path, blob) in blobs {
        let Some(id) = S::Key::at(&path) else {
            continue;
        };
        if let Some(Ok(summary)) = known.remove(&short(blob))
            && summary.key() == id
        {
            entries.push((short(blob), Ok(summary)));
            continue;
        }
        *parsed += 1;
        match tables::load(files, &id, &path) {
            Ok(found) => entries.extend(found.map(|record| (short(blob), Ok(S::of(&record))))),
            Err(model::Error::Refused(Refusal::Unreadable { path, cause })) => {
                entries.push((short(blob), Err((path, cause))));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}
