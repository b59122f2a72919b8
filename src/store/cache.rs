//! A cache of the tasks' briefs, since parsing a thousand YAML files takes longer than a command
//! may.
//!
//! Entries are keyed by object id, so none can be out of date. A cache that is missing, damaged,
//! written by another release or unwritable costs time and changes no answer.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::layout::{Filed, Shelf};
use super::local::CACHE;
use super::tables::{self, storage_error};
use crate::git::{Files, ObjectId, Repo};
use crate::model::{self, Brief, Refusal, TaskId};

/// Raise the last part whenever [`Brief`] changes within a release.
const STAMP: &str = concat!("git-handoff ", env!("CARGO_PKG_VERSION"), " briefs 4\n");
/// Writing the cache costs about as much as parsing this many tasks that it lacks.
const REWRITE_AT: usize = 4;

/// The path of a file that cannot be read, and the cause.
type Unreadable = (String, String);
type Summary = Result<Brief, Unreadable>;
/// A blob, and what it holds.
type Entry = (ShortId, Summary);

/// The first 128 bits of an object id.
type ShortId = [u8; 16];

/// One folder at the top of a shelf.
#[derive(Serialize, Deserialize)]
struct Folder<'a> {
    name: String,
    tree: ShortId,
    /// Encoded apart, so that only one folder's entries are unpacked at a time.
    #[serde(borrow)]
    entries: Cow<'a, [u8]>,
}

fn short(id: ObjectId) -> ShortId {
    std::array::from_fn(|n| id.as_bytes()[n])
}

/// The briefs of the tasks on a shelf, and the files there that cannot be read.
pub fn briefs(
    repo: &Repo,
    files: &Files<'_>,
    shelf: Shelf,
) -> model::Result<(Vec<Brief>, Vec<Unreadable>)> {
    let cache_file = &match shelf {
        Shelf::Open => format!("{CACHE}/briefs"),
        Shelf::Closed => format!("{CACHE}/completed"),
    };
    let top = TaskId::folder(shelf);
    let file = std::fs::read(repo.local_path(cache_file)).unwrap_or_default();
    let cached = decode(&file).unwrap_or_default();
    let mut folders = Vec::new();
    let mut briefs = Vec::new();
    let mut unreadable = Vec::new();
    let mut parsed = 0;
    for (name, tree) in files.folders(&top).map_err(storage_error)? {
        let old = cached.iter().find(|folder| folder.name == name);
        let known: Option<Vec<Entry>> = old.and_then(|old| postcard::from_bytes(&old.entries).ok());
        let (entries, encoded) = match old.zip(known) {
            Some((old, known)) if old.tree == short(tree) => (known, old.entries.clone()),
            outdated => {
                let known = outdated.into_iter().flat_map(|(_, known)| known).collect();
                let blobs = blobs_in(repo, &format!("{top}/{name}"), tree)?;
                let entries = summarize(files, blobs, known, &mut parsed)?;
                let encoded = postcard::to_allocvec(&entries).unwrap_or_default();
                (entries, encoded.into())
            }
        };
        folders.push(Folder {
            name,
            tree: short(tree),
            entries: encoded,
        });
        for (_, summary) in entries {
            match summary {
                Ok(brief) => briefs.push(brief),
                Err(file) => unreadable.push(file),
            }
        }
    }
    if parsed >= REWRITE_AT {
        save(repo, cache_file, &folders);
    }
    Ok((briefs, unreadable))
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

/// Summarizes each file that `known` lacks, and adds their number to `parsed`.
fn summarize(
    files: &Files<'_>,
    blobs: Vec<(String, ObjectId)>,
    mut known: HashMap<ShortId, Summary>,
    parsed: &mut usize,
) -> model::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (path, blob) in blobs {
        let Some(id) = TaskId::at(&path) else {
            continue;
        };
        if let Some(Ok(brief)) = known.remove(&short(blob))
            && brief.id == id
        {
            entries.push((short(blob), Ok(brief)));
            continue;
        }
        *parsed += 1;
        match tables::load(files, &id, &path) {
            Ok(task) => entries.extend(task.map(|task| (short(blob), Ok(Brief::from(&task))))),
            Err(model::Error::Refused(Refusal::Unreadable { path, cause })) => {
                entries.push((short(blob), Err((path, cause))));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

fn decode(file: &[u8]) -> Option<Vec<Folder<'_>>> {
    let (checksum, content) = file.strip_prefix(STAMP.as_bytes())?.split_first_chunk()?;
    if crc32fast::hash(content).to_le_bytes() != *checksum {
        return None;
    }
    postcard::from_bytes(content).ok()
}

fn save(repo: &Repo, name: &str, folders: &[Folder<'_>]) {
    if let Ok(content) = postcard::to_allocvec(folders) {
        let checksum = crc32fast::hash(&content).to_le_bytes();
        let _ = repo.write_local(name, &[STAMP.as_bytes(), &checksum, &content].concat());
    }
}
