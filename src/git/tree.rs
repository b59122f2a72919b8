//! A git tree as files that can be read, changed in memory, and staged as a new tree.
//!
//! Trees are loaded only along the paths that are asked for. Entries that were not changed survive,
//! known or not.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use gix::bstr::{BStr, BString};
use gix::objs::TreeRefIter;
use gix::objs::tree::{Entry, EntryKind, EntryMode};

use super::repo::Tree;
use super::{Error, Kind, ObjectId, Repo, Result};
use crate::model::limits::{self, Limit};

/// How far below a folder a listing looks. A fetched tree may nest without end.
const DEEPEST: usize = 5;
/// How many parsed trees are kept. A walk through history meets new ones at every commit.
const CACHED: usize = 4096;

/// A file's new content, or `None` if it is deleted.
type Content = Option<Vec<u8>>;

impl Repo {
    fn tree(&self, id: ObjectId) -> Result<Rc<Tree>> {
        if let Some(tree) = self.trees.borrow().get(&id) {
            return Ok(tree.clone());
        }
        let data = self.read(id, Kind::Tree, limits::RECORD)?;
        let entries = TreeRefIter::from_bytes(&data, self.hash_kind()).map(|entry| {
            let entry = entry.map_err(|_| Error::malformed(id, Kind::Tree))?;
            Ok((
                entry.filename.to_owned(),
                (entry.mode, entry.oid.to_owned()),
            ))
        });
        let tree = Rc::new(entries.collect::<Result<Tree>>()?);
        let mut cached = self.trees.borrow_mut();
        if cached.len() >= CACHED {
            cached.clear();
        }
        cached.insert(id, tree.clone());
        Ok(tree)
    }

    /// Calls `visit` with the path, old id and new id of each file that differs between two trees.
    pub fn diff_trees(
        &self,
        folder: &str,
        sides: [Option<ObjectId>; 2],
        visit: &mut dyn FnMut(&str, [Option<ObjectId>; 2]),
    ) -> Result<()> {
        // Our folders never repeat one another. One tree listed over and over is a bomb.
        let mut pending = vec![(folder.to_owned(), sides, 0)];
        let mut seen = HashSet::new();
        while let Some((folder, sides, depth)) = pending.pop() {
            if sides[0] == sides[1] || depth > DEEPEST || !seen.insert(sides) {
                continue;
            }
            let [old, new] = sides.map(|id| id.map(|id| self.tree(id)).transpose());
            let trees = [old?.unwrap_or_default(), new?.unwrap_or_default()];
            let added = trees[1].keys().filter(|name| !trees[0].contains_key(*name));
            for name in trees[0].keys().chain(added) {
                let entries = trees.each_ref().map(|tree| tree.get(name));
                if entries[0] == entries[1] {
                    continue;
                }
                let files = entries.map(|entry| match entry {
                    Some((mode, id)) if !mode.is_tree() => Some(*id),
                    _ => None,
                });
                let folders = entries.map(|entry| match entry {
                    Some((mode, id)) if mode.is_tree() => Some(*id),
                    _ => None,
                });
                let path = if folder.is_empty() {
                    name.to_string()
                } else {
                    format!("{folder}/{name}")
                };
                if files != [None, None] {
                    visit(&path, files);
                }
                pending.push((path, folders, depth + 1));
            }
        }
        Ok(())
    }
}

pub struct Files<'r> {
    repo: &'r Repo,
    root: Option<ObjectId>,
    edits: BTreeMap<String, Content>,
}

impl<'r> Files<'r> {
    pub fn new(repo: &'r Repo, root: Option<ObjectId>) -> Self {
        Self {
            repo,
            root,
            edits: BTreeMap::new(),
        }
    }

    /// The object at `path` before any edit.
    pub fn original(&self, path: &str) -> Result<Option<ObjectId>> {
        let mut found = self.root.map(|root| (EntryKind::Tree.into(), root));
        for part in path.split('/').filter(|part| !part.is_empty()) {
            let Some((_, tree)) = found.filter(|(mode, _): &(EntryMode, _)| mode.is_tree()) else {
                return Ok(None);
            };
            found = self.repo.tree(tree)?.get(BStr::new(part)).copied();
        }
        Ok(found.map(|(_, id)| id))
    }

    /// The files as they were before any edit.
    pub fn unedited(&self) -> Self {
        Self::new(self.repo, self.root)
    }

    /// The names and ids of the folders in `folder`, before any edit.
    pub fn folders(&self, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let Some(tree) = self.original(folder)? else {
            return Ok(Vec::new());
        };
        let tree = self.repo.tree(tree)?;
        let folders = tree.iter().filter(|(_, (mode, _))| mode.is_tree());
        Ok(folders
            .map(|(name, (_, id))| (name.to_string(), *id))
            .collect())
    }

    pub fn exists(&self, path: &str) -> Result<bool> {
        match self.edits.get(path) {
            Some(content) => Ok(content.is_some()),
            None => Ok(self.original(path)?.is_some()),
        }
    }

    pub fn read(&self, path: &str, limit: Limit) -> Result<Content> {
        match self.edits.get(path) {
            Some(content) => Ok(content.clone()),
            None => self
                .original(path)?
                .map(|id| self.repo.read(id, Kind::Blob, limit))
                .transpose(),
        }
    }

    /// The paths of all files under `folder`, sorted.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        self.repo
            .diff_trees(folder, [None, self.original(folder)?], &mut |path, _| {
                if !self.edits.contains_key(path) {
                    paths.push(path.to_owned());
                }
            })?;
        paths.extend(
            self.edited(folder)
                .filter(|(_, exists)| *exists)
                .map(|(path, _)| path.to_owned()),
        );
        paths.sort_unstable();
        Ok(paths)
    }

    /// The edited paths under `folder`, each with whether it still exists.
    pub fn edited(&self, folder: &str) -> impl Iterator<Item = (&str, bool)> + use<'_> {
        // `0` is the character after `/`.
        let range = self.edits.range(format!("{folder}/")..format!("{folder}0"));
        range.map(|(path, content)| (path.as_str(), content.is_some()))
    }

    pub fn write(&mut self, path: String, content: Content) {
        self.edits.insert(path, content);
    }

    /// Stages the edited tree and returns its id.
    pub fn stage(&self) -> Result<ObjectId> {
        let edits: Vec<_> = self
            .edits
            .iter()
            .map(|(path, content)| (path.as_str(), content))
            .collect();
        self.stage_folder(self.root, &edits)?
            .map_or_else(|| self.repo.stage(Kind::Tree, Vec::new()), Ok)
    }

    fn stage_folder(
        &self,
        old: Option<ObjectId>,
        edits: &[(&str, &Content)],
    ) -> Result<Option<ObjectId>> {
        let mut tree = Tree::clone(
            &old.map(|id| self.repo.tree(id))
                .transpose()?
                .unwrap_or_default(),
        );

        for group in edits.chunk_by(|a, b| a.0.split('/').next() == b.0.split('/').next()) {
            let (path, content) = group[0];
            let name = BString::from(path.split('/').next().unwrap_or_default());
            let below: Vec<_> = group
                .iter()
                .filter_map(|(path, content)| Some((path.split_once('/')?.1, *content)))
                .collect();
            let entry = if below.is_empty() {
                let blob = content
                    .clone()
                    .map(|content| self.repo.stage(Kind::Blob, content));
                blob.transpose()?.map(|id| (EntryKind::Blob.into(), id))
            } else {
                let old = tree
                    .get(&name)
                    .filter(|(mode, _)| mode.is_tree())
                    .map(|(_, id)| *id);
                self.stage_folder(old, &below)?
                    .map(|id| (EntryKind::Tree.into(), id))
            };
            match entry {
                Some(entry) => tree.insert(name, entry),
                None => tree.remove(&name),
            };
        }
        let mut entries: Vec<_> = tree
            .into_iter()
            .map(|(filename, (mode, oid))| Entry {
                mode,
                filename,
                oid,
            })
            .collect();
        entries.sort();
        (!entries.is_empty())
            .then(|| self.repo.stage_object(&gix::objs::Tree { entries }))
            .transpose()
    }
}
