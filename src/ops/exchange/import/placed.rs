//! Entries that have been given their places in the ledger: each has its task's id, and names other
//! tasks by theirs.

use std::collections::HashSet;

use super::copies::OwnCopy;
use super::file::{self, File};
use super::identity;
use super::members::{Members, digest_of};
use super::source::Sources;
use crate::document::links::{self, Links, Target, cannot_link};
use crate::document::{Entry, Stamp};
use crate::engine::Transaction;
use crate::error::Result;
use crate::model::{Edge, Imported, Source, TaskId, Unknown};

pub struct Placed<'a> {
    pub id: TaskId,
    pub entry: Entry,
    pub file: &'a File,
    pub copy: Option<&'a OwnCopy>,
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
                Target::Unknown(name) => {
                    let earlier = members.with_key(&self.entry.key_of_sibling(&name)).next();
                    earlier.map(|item| item.id).ok_or(name)
                }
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
        for fault in links.faults {
            self.entry.add_fault(fault);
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
            copy: entry.key.as_ref().and(self.copy).map(|own| own.copy.into()),
            unknown: Unknown::new(),
        }
    }
}

/// The entries of all files, in their order.
pub fn place_all<'a>(
    tx: &Transaction<'_>,
    files: &'a [File],
    copy: Option<&'a OwnCopy>,
) -> Result<Vec<Placed<'a>>> {
    let mut entries = files.iter().flat_map(|file| &file.read.contents.entries);
    let mut sources = Sources::default();
    if entries.any(|entry| entry.key.is_some()) {
        let places = file::occupied_places(tx.cx, files);
        sources = Sources::new(tx.ledger.source_items()?, places.iter().map(String::as_str));
    }
    let mut all = Vec::new();
    for file in files {
        let (source, members) = sources.identify(file.place(), &file.read);
        all.extend(place(tx, file, copy, source, &members)?);
    }
    Ok(all)
}

fn place<'a>(
    tx: &Transaction<'_>,
    file: &'a File,
    copy: Option<&'a OwnCopy>,
    source: Source,
    members: &Members,
) -> Result<Vec<Placed<'a>>> {
    let entries = &file.read.contents.entries;
    let all_links = links::resolve(entries)?;
    let known = members.match_with(entries, &all_links, file.read.format);
    let ids = identity::assign(&tx.ledger, &file.name, entries, (source.id, members), known)?;
    let matched: HashSet<_> = ids.iter().copied().collect();
    let mut keys = HashSet::new();
    let mut all = Vec::new();
    for ((entry, links), id) in entries.iter().zip(all_links).zip(&ids) {
        let mut placed = Placed {
            id: *id,
            entry: entry.clone(),
            file,
            copy,
            source,
            displaced: Vec::new(),
        };
        if let Some(key) = &entry.key {
            if !keys.insert(key) {
                let fault = format!("its id is used before; this one is '{}'", entry.title);
                placed.entry.add_fault(fault);
            } else if members.with_key(key).all(|item| item.id != *id) {
                let with_key = members.with_key(key).map(|item| item.id);
                placed
                    .displaced
                    .extend(with_key.filter(|other| !matched.contains(other)));
            }
        }
        if entry.is_blocked && !links.needs_unfinished(entries) {
            placed.entry.defer_as_blocked();
        }
        if !entry.follows_grammar() {
            placed.link(links, &ids, members);
        }
        all.push(placed);
    }
    Ok(all)
}
