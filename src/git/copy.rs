//! Copies of commits and trees with some parts exchanged. A copy with none is the original.

use gix::bstr::BString;
use gix::objs::tree::Entry;
use gix::objs::{Commit, CommitRef, Tree, TreeRef};

use super::{Error, Kind, ObjectId, Repo, Result};
use crate::model::limits;

/// One entry of a tree.
pub struct Child {
    pub name: BString,
    pub id: ObjectId,
    pub is_folder: bool,
}

impl Repo {
    /// The files and folders of a tree, without its submodules.
    pub fn children(&self, tree: ObjectId) -> Result<Vec<Child>> {
        let mut entries = self.entries(tree)?;
        entries.retain(|entry| !entry.mode.is_commit());
        Ok(entries.into_iter().map(child).collect())
    }

    /// Stages a tree whose files and folders `change` has been through.
    pub fn copy_tree<E: From<Error>>(
        &self,
        tree: ObjectId,
        mut change: impl FnMut(&mut Child) -> std::result::Result<(), E>,
    ) -> std::result::Result<ObjectId, E> {
        let original = self.entries(tree)?;
        let mut entries = original.clone();
        for entry in entries.iter_mut().filter(|entry| !entry.mode.is_commit()) {
            let mut child = Child {
                name: std::mem::take(&mut entry.filename),
                id: entry.oid,
                is_folder: entry.mode.is_tree(),
            };
            change(&mut child)?;
            (entry.filename, entry.oid) = (child.name, child.id);
        }
        if entries == original {
            return Ok(tree);
        }
        entries.sort();
        Ok(self.stage_object(&Tree { entries })?)
    }

    fn entries(&self, id: ObjectId) -> Result<Vec<Entry>> {
        let data = self.read(id, Kind::Tree, limits::RECORD)?;
        let tree = TreeRef::from_bytes(&data, self.hash_kind());
        Ok(tree
            .map_err(|_| Error::malformed(id, Kind::Tree))?
            .into_owned()
            .entries)
    }

    pub fn parse_commit(&self, id: ObjectId) -> Result<Commit> {
        let data = self.read(id, Kind::Commit, limits::RECORD)?;
        let commit = CommitRef::from_bytes(&data, self.hash_kind()).ok();
        commit
            .and_then(|commit| commit.into_owned().ok())
            .ok_or_else(|| Error::malformed(id, Kind::Commit))
    }

    /// Stages a commit that `change` has been through.
    pub fn copy_commit<E: From<Error>>(
        &self,
        id: ObjectId,
        change: impl FnOnce(&mut Commit) -> std::result::Result<(), E>,
    ) -> std::result::Result<ObjectId, E> {
        let original = self.parse_commit(id)?;
        let mut commit = original.clone();
        change(&mut commit)?;
        if commit == original {
            return Ok(id);
        }
        commit
            .extra_headers
            .retain(|(name, _)| !name.starts_with(b"gpgsig"));
        Ok(self.stage_object(&commit)?)
    }
}

fn child(entry: Entry) -> Child {
    Child {
        is_folder: entry.mode.is_tree(),
        name: entry.filename,
        id: entry.oid,
    }
}
