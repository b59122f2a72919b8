//! Summaries of records, since parsing a thousand YAML files takes longer than a command may.
//!
//! Each folder's are kept with the id of its tree, so none can be out of date.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gix::bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache;
use super::layout::{Filed, Shelf};
use super::tables::{self, storage_error};
use crate::git::{Files, ObjectId, Repo};
use crate::model::search::{Profile, Searchable};
use crate::model::{
    self, Brief, Envelope, Headline, Id, Key, Kin, Message, MessageId, Milestones, Refusal,
    SourceItem, Task, TaskId, Whereabouts,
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

impl Summary for Whereabouts {
    type Key = TaskId;
    const NAME: &str = "whereabouts";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }

    fn telltales(_: Shelf) -> &'static [&'static str] {
        &["owner:"]
    }
}

impl Summary for Milestones {
    type Key = TaskId;
    const NAME: &str = "milestones";

    fn of(task: &Task) -> Self {
        task.into()
    }

    fn key(&self) -> TaskId {
        self.id
    }

    fn telltales(shelf: Shelf) -> &'static [&'static str] {
        match shelf {
            Shelf::Open => &["decision:"],
            Shelf::Closed => &[],
        }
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
type Entry<S> = Result<S, Unreadable>;

/// One folder at the top of a shelf.
#[derive(Clone, Serialize, Deserialize)]
struct Folder<'a> {
    name: String,
    tree: Vec<u8>,
    count: usize,
    /// Encoded apart, so that only one folder's entries are unpacked at a time.
    #[serde(borrow)]
    entries: Cow<'a, [u8]>,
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
    let mut changes = 0;
    for (name, tree) in files.folders(&top).map_err(storage_error)? {
        let old = cached.iter().find(|folder| folder.name == name);
        let current = old.filter(|old| old.tree == tree.as_bytes());
        let entries = match (current, &mention) {
            (Some(current), Some(mention)) if !current.entries.contains_str(mention) => {
                Some(Vec::new())
            }
            (Some(current), _) => postcard::from_bytes(&current.entries).ok(),
            (None, _) => None,
        };
        let entries = if let Some((current, entries)) = current.zip(entries) {
            folders.push(current.clone());
            entries
        } else {
            let (mut entries, changed) =
                changes_since::<S>(repo, &format!("{top}/{name}"), old, tree)?;
            changes += changed.len();
            bring_up_to_date(&mut entries, files, shelf, changed)?;
            folders.push(Folder {
                name,
                tree: tree.as_bytes().to_owned(),
                count: entries.len(),
                entries: postcard::to_allocvec(&entries).unwrap_or_default().into(),
            });
            entries
        };
        for entry in entries {
            match entry {
                Ok(summary) => summaries.push(summary),
                Err(file) => unreadable.push(file),
            }
        }
    }
    if changes >= REWRITE_AT {
        cache::write(repo, &cache_file, &folders);
    }
    Ok((summaries, unreadable))
}

/// The cached entries of a folder, and the paths of the files that have changed since. If git no
/// longer has the cached tree, there are no entries and every file has changed.
fn changes_since<S: Summary>(
    repo: &Repo,
    folder: &str,
    cached: Option<&Folder<'_>>,
    tree: ObjectId,
) -> model::Result<(Vec<Entry<S>>, Vec<String>)> {
    let paths_since = |old: Option<ObjectId>| {
        let mut paths = Vec::new();
        let diffed = repo.diff_trees(folder, [old, Some(tree)], &mut |path, _| {
            paths.push(path.to_owned())
        });
        diffed.map(|()| paths)
    };
    if let Some(cached) = cached
        && let Ok(old) = ObjectId::try_from(&cached.tree[..])
        && let Ok(entries) = postcard::from_bytes(&cached.entries)
        && let Ok(paths) = paths_since(Some(old))
    {
        return Ok((entries, paths));
    }
    Ok((Vec::new(), paths_since(None).map_err(storage_error)?))
}

fn bring_up_to_date<S: Summary>(
    entries: &mut Vec<Entry<S>>,
    files: &Files<'_>,
    shelf: Shelf,
    changed: Vec<String>,
) -> model::Result<()> {
    let key_of = |entry: &Entry<S>| match entry {
        Ok(summary) => Some(summary.key()),
        Err((path, _)) => S::Key::at(path),
    };
    let changed: BTreeMap<_, _> = changed
        .into_iter()
        .filter_map(|path| Some((S::Key::at(&path)?, path)))
        .collect();
    entries.retain(|entry| key_of(entry).is_some_and(|id| !changed.contains_key(&id)));
    let telltales = S::telltales(shelf);
    for (id, path) in changed {
        if !telltales.is_empty()
            && let Ok(Some(file)) = files.read(&path, S::Key::LIMIT)
            && !telltales.iter().any(|word| file.contains_str(word))
        {
            continue;
        }
        match tables::load(files, &id, &path) {
            Ok(found) => entries.extend(found.map(|record| Ok(S::of(&record)))),
            Err(model::Error::Refused(Refusal::Unreadable { path, cause })) => {
                entries.push(Err((path, cause)));
            }
            Err(error) => return Err(error),
        }
    }
    // The order must not depend on what was cached.
    entries.sort_by_key(key_of);
    Ok(())
}
