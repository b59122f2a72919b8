//! Entries that have been given their places in the ledger: each has its task's id, and names other
//! tasks by theirs.

use std::collections::HashSet;
use std::path::Path;

use super::identity;
use super::members::{Members, digest_of};
use super::source::Sources;
use crate::document::links::{self, Links, Target, cannot_link};
use crate::document::{Contents, Entry, SourceFile, Stamp};
use crate::engine::Context;
use crate::error::Result;
use crate::model::text::slug;
use crate::model::{Edge, Imported, Source, TaskId, Unknown};
use crate::store::Ledger;

/// A file to take in.
pub struct File {
    pub read: SourceFile,
    /// Its name without its folder.
    pub name: String,
    /// Its path from the top of the work tree, which is the same in every clone. A file outside has
    /// its whole path, and a text that came in no file has none.
    pub path: Option<String>,
}

impl File {
    pub fn new(cx: &Context, read: SourceFile) -> Self {
        let name = read.path.as_deref().and_then(Path::file_name);
        let path = read.path.as_deref().map(|path| {
            let within = cx
                .repo
                .work_dir()
                .ok()
                .and_then(|top| path.strip_prefix(top).ok());
            within
                .unwrap_or(path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
        });
        Self {
            name: name.map_or("stdin".into(), |name| name.to_string_lossy().into_owned()),
            path,
            read,
        }
    }

    /// Its name, with its folder's if every plan's file has that name.
    pub fn telling_name(&self) -> String {
        let folder = self
            .read
            .path
            .as_deref()
            .and_then(Path::parent)
            .and_then(Path::file_name);
        match folder {
            Some(folder) if self.name == "tasks.md" && self.path.as_deref() != Some("tasks.md") => {
                format!("{}/{}", folder.to_string_lossy(), self.name)
            }
            _ => self.name.clone(),
        }
    }

    fn place(&self) -> Option<&str> {
        self.read.contents.home.as_deref().or(self.path.as_deref())
    }

    /// What goes before an entry's id to make an alias of it, if the id alone is taken.
    pub fn alias_prefix(&self, entry: &Entry) -> String {
        let name = self.telling_name();
        let name = match (entry.list(), &self.read.contents.home) {
            (Some(list), _) => list,
            (None, Some(home)) => home.rsplit('/').next().unwrap_or_default(),
            (None, None) if self.path.is_none() => &self.read.contents.name,
            (None, None) => name
                .split(['/', '.'])
                .find(|part| !part.is_empty())
                .unwrap_or_default(),
        };
        let words = slug(name);
        let words = words.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        let prefix: String = words
            .trim_start_matches("tasks-")
            .chars()
            .take(40)
            .collect();
        if prefix.is_empty() {
            "plan".to_owned()
        } else {
            prefix
        }
    }
}

pub struct Placed<'a> {
    pub id: TaskId,
    pub entry: Entry,
    pub file: &'a File,
    source: Source,
    /// The tasks that had its id before the plan was renumbered, and that no entry is now.
    pub displaced: Vec<TaskId>,
}

impl Placed<'_> {
    /// Has its entry name tasks by their ids. `ids` are those of its file's entries.
    fn link(&mut self, links: Links, ids: &[TaskId], members: &Members) {
        self.entry.parent = None;
        self.entry.needs.clear();
        let parent = links
            .parent
            .into_iter()
            .map(|target| (Edge::Parent, target));
        for (edge, target) in
            parent.chain(links.needs.into_iter().map(|target| (Edge::Needs, target)))
        {
            let id = match target {
                Target::Entry(at) => Ok(ids[at]),
                // An earlier file of the same source may have had it.
                Target::Unknown(name) => members
                    .with_key(&self.entry.key_of_sibling(&name))
                    .ok_or(name),
            };
            match (id, edge) {
                (Ok(id), Edge::Parent) => self.entry.parent = Some(id.to_string()),
                (Ok(id), Edge::Needs) => self.entry.needs.push(id.to_string()),
                (Err(name), _) => {
                    let fault = format!("{}: there is no such task", cannot_link(edge, &name));
                    self.entry.add_fault(fault);
                }
            }
        }
        for cycle in links.cycles {
            self.entry.add_fault(cycle);
        }
    }

    /// What its task is to remember of it.
    pub fn imported(&self) -> Imported {
        let Self {
            entry,
            file,
            source,
            ..
        } = self;
        let stamp = entry.stamp.as_ref();
        Imported {
            facts: entry.facts().0,
            page: stamp.map(Stamp::sum),
            edits: stamp.and_then(|stamp| stamp.edits),
            flags: entry
                .faults
                .iter()
                .filter_map(|fault| fault.parse().ok())
                .collect(),
            origin: identity::origin(&file.name, entry).map(Into::into),
            source: entry.key.is_some().then(|| (*source).into()),
            key: entry.key.as_deref().map(digest_of),
            earlier: Vec::new(),
            edited_in: None,
            unknown: Unknown::new(),
        }
    }
}

/// The entries of all files, in their order.
pub fn place_all<'a>(ledger: &Ledger<'_>, files: &'a [File]) -> Result<Vec<Placed<'a>>> {
    let mut entries = files.iter().flat_map(|file| &file.read.contents.entries);
    let items = if entries.any(|entry| entry.key.is_some()) {
        ledger.source_items()?
    } else {
        Vec::new()
    };
    let mut sources = Sources::new(items, files.iter().filter_map(File::place));
    let mut all = Vec::new();
    for file in files {
        let Contents { entries, name, .. } = &file.read.contents;
        let (source, members) = sources.identify(file.place(), name, entries);
        let ids = identity::assign(ledger, &file.name, &file.read, source.id, &members)?;
        let mut accounted_for: HashSet<_> = ids.iter().copied().collect();
        let mut keys = HashSet::new();
        for (at, links) in links::resolve(entries)?.into_iter().enumerate() {
            let entry = &entries[at];
            let mut placed = Placed {
                id: ids[at],
                entry: entry.clone(),
                file,
                source,
                displaced: Vec::new(),
            };
            if members.with_key_of(entry).all(|id| id != placed.id) {
                placed.displaced.extend(
                    members
                        .with_key_of(entry)
                        .filter(|id| accounted_for.insert(*id)),
                );
            }
            if entry.key.as_ref().is_some_and(|key| !keys.insert(key)) {
                placed.entry.add_fault(format!(
                    "its id is used before; this one is '{}'",
                    entry.title
                ));
            }
            if !entry.follows_grammar() {
                placed.link(links, &ids, &members);
            }
            all.push(placed);
        }
    }
    Ok(all)
}
