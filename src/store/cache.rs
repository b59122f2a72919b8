//! A cache of the unfinished tasks' briefs, since parsing a thousand YAML files takes longer than a command may.
//!
//! Entries are keyed by object id, so none can be out of date. A cache that is missing, damaged, written by
//! another release or unwritable costs time and changes no answer.

use serde::{Deserialize, Serialize};

use super::layout;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Brief, TaskId};

const FILE: &str = "cache/briefs";
/// Raise the last part whenever [`Brief`] changes within a release.
const STAMP: &str = concat!("git-handoff ", env!("CARGO_PKG_VERSION"), " briefs 2\n");
/// Writing the cache costs about as much as parsing this many tasks that it lacks.
const REWRITE_AT: usize = 4;

/// A task's brief, or why it cannot be read.
pub type Summary = Result<Brief, String>;

/// One fan-out folder of `tasks/`.
#[derive(Serialize, Deserialize)]
struct Folder {
    name: String,
    tree: Key,
    entries: Vec<(Key, Summary)>,
}

/// The first 128 bits of an object id.
type Key = [u8; 16];

fn key(id: ObjectId) -> Key {
    std::array::from_fn(|n| id.as_bytes()[n])
}

/// The briefs of the tasks in the tree `tasks`, and the faults of those that cannot be read.
pub fn briefs(
    repo: &Repo,
    tasks: Option<ObjectId>,
    summarize: impl Fn(TaskId) -> Result<Option<Summary>>,
) -> Result<(Vec<Brief>, Vec<String>)> {
    let Some(tasks) = tasks else { return Ok(Default::default()) };
    let mut cached = load(repo).unwrap_or_default();
    let mut folders = Vec::new();
    let mut parsed = 0;
    for (name, tree) in repo.entries(tasks, true)?.into_iter().filter(|(name, _)| name.len() == 1) {
        let old = cached.iter().position(|folder| folder.name == name).map(|at| cached.swap_remove(at));
        let mut known = match old {
            Some(folder) if folder.tree == key(tree) => {
                folders.push(folder);
                continue;
            }
            old => {
                old.into_iter().flat_map(|folder| folder.entries).collect::<std::collections::HashMap<_, _>>()
            }
        };
        let mut entries = Vec::new();
        for (file, blob) in repo.entries(tree, false)? {
            let Some(id) = layout::id_at(&file).filter(|id: &TaskId| id.body().starts_with(&name)) else {
                continue;
            };
            let summary = match known.remove(&key(blob)).filter(|it| it.as_ref().is_ok_and(|it| it.id == id))
            {
                Some(summary) => Some(summary),
                None => summarize(id).inspect(|_| parsed += 1)?,
            };
            entries.extend(summary.map(|summary| (key(blob), summary)));
        }
        folders.push(Folder { name, tree: key(tree), entries });
    }
    if parsed >= REWRITE_AT {
        save(repo, &folders);
    }
    let mut briefs = Vec::with_capacity(folders.iter().map(|folder| folder.entries.len()).sum());
    let mut faults = Vec::new();
    for (_, summary) in folders.into_iter().flat_map(|folder| folder.entries) {
        match summary {
            Ok(brief) => briefs.push(brief),
            Err(fault) => faults.push(fault),
        }
    }
    Ok((briefs, faults))
}

fn load(repo: &Repo) -> Option<Vec<Folder>> {
    let file = std::fs::read(repo.local_path(FILE)).ok()?;
    let (checksum, content) = file.strip_prefix(STAMP.as_bytes())?.split_first_chunk()?;
    (crc32fast::hash(content).to_le_bytes() == *checksum).then(|| postcard::from_bytes(content).ok())?
}

fn save(repo: &Repo, folders: &[Folder]) {
    if let Ok(content) = postcard::to_allocvec(folders) {
        let _ = repo.write_local(
            FILE,
            &[STAMP.as_bytes(), &crc32fast::hash(&content).to_le_bytes(), &content].concat(),
        );
    }
}
