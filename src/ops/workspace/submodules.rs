//! Putting each submodule at the commit where the sender had it.

use gix::bstr::{BStr, BString};

use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Stash, Submodule, Worktree};

pub(super) struct Submodules<'a> {
    pub cx: &'a Context,
    pub worktree: &'a Worktree,
    pub stash: &'a Stash,
}

impl Submodules<'_> {
    /// Gets the commits for those that are checked out, and finds out whether they can move.
    pub fn prepare(&self) -> Result<()> {
        for (path, commit) in self.worktree.submodules_of(self.stash.work_tree)? {
            if let Some(submodule) = self.worktree.submodule(path.as_ref()) {
                self.obtain(&submodule, path.as_ref(), commit)?;
                if submodule.head() != Some(commit) {
                    submodule.check_move(commit)?;
                }
            }
        }
        Ok(())
    }

    /// Empties those that the sender removed or renamed, which git would leave behind.
    pub fn clear_removed(&self) -> Result<()> {
        let edits = self.stash.edits(self.worktree)?;
        for (path, _) in self.worktree.submodules_of(self.stash.base_tree)? {
            if edits.get(&path) == Some(&None) {
                self.worktree.empty_submodule(path.as_ref())?;
            }
        }
        Ok(())
    }

    /// Moves them, once the files are in place. One that is not checked out is cloned only if the
    /// sender changed it. Returns those that could not be, each with its commit in the index.
    pub fn restore(&self) -> Result<Vec<(BString, Error)>> {
        let edits = self.stash.edits(self.worktree)?;
        let mut failed = Vec::new();
        for (path, commit) in self.worktree.submodules_of(self.stash.work_tree)? {
            if let Some(submodule) = self.worktree.submodule(path.as_ref()) {
                if submodule.head() != Some(commit) {
                    submodule.move_to(commit)?;
                }
            } else if (edits.contains_key(&path) || self.stash.packs.contains_key(&path))
                && let Err(error) = self.clone_at(path.as_ref(), commit)
            {
                self.worktree.stage_submodule(path.as_ref(), commit)?;
                failed.push((path, error));
            }
        }
        Ok(failed)
    }

    fn clone_at(&self, path: &BStr, commit: ObjectId) -> Result<()> {
        let is_unpushed = self.stash.packs.contains_key(path);
        self.cx
            .download(self.worktree.clone_submodule(path, is_unpushed))?;
        let submodule = self.worktree.submodule(path);
        let submodule = submodule.ok_or_else(|| missing(path, commit))?;
        self.obtain(&submodule, path, commit)?;
        Ok(submodule.move_to(commit)?)
    }

    fn obtain(&self, submodule: &Submodule, path: &BStr, commit: ObjectId) -> Result<()> {
        if let Some(pack) = self.stash.packs.get(path) {
            submodule.unpack(self.worktree, *pack)?;
        }
        for wanted in [None, Some(commit)] {
            if submodule.has(commit) {
                return Ok(());
            }
            // Whether the commit has come is all that counts.
            let _ = self.cx.download(submodule.fetch(wanted));
        }
        if submodule.has(commit) {
            Ok(())
        } else {
            Err(missing(path, commit))
        }
    }
}

fn missing(path: &BStr, commit: ObjectId) -> Error {
    Error::SubmoduleCommitMissing {
        path: path.to_string(),
        commit,
    }
}
