//! Putting each submodule, and each of theirs, at the commit where the sender had it.

use gix::bstr::{BStr, BString};

use super::obstacles::ignored_in_the_way;
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{self, Edits, ObjectId, Stash, Submodule, Trial, Worktree};
use crate::warning::Warning;

pub(super) struct Submodules<'a> {
    pub cx: &'a Context,
    pub worktree: &'a Worktree,
    pub stash: &'a Stash,
    /// The files of which the snapshot has only Git LFS's pointers.
    pub only_pointers: Vec<String>,
}

/// Where one submodule belongs.
struct Wanted<'a> {
    above: &'a Worktree,
    /// Its path from there, and from the top.
    path: BString,
    full_path: BString,
    commit: ObjectId,
}

/// The path from the top of something in the submodule at `folder`, which may be the top itself.
pub(super) fn path_in(folder: &BStr, path: &BStr) -> BString {
    if folder.is_empty() {
        return path.to_owned();
    }
    [folder.as_ref(), b"/".as_slice(), path.as_ref()]
        .concat()
        .into()
}

pub(super) fn is_inside(path: &[u8], folder: &[u8]) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with(b"/"))
}

fn wanted_in<'a>(above: &'a Worktree, folder: &BStr, tree: ObjectId) -> Result<Vec<Wanted<'a>>> {
    let wanted = |(path, commit): (BString, ObjectId)| Wanted {
        above,
        full_path: path_in(folder, path.as_ref()),
        path,
        commit,
    };
    Ok(above.submodules_of(tree)?.into_iter().map(wanted).collect())
}

impl Wanted<'_> {
    fn checked_out(&self) -> Option<Submodule> {
        self.above.submodule(self.path.as_ref())
    }

    fn nested<'s>(&self, submodule: &'s Submodule) -> Result<Vec<Wanted<'s>>> {
        wanted_in(&submodule.0, self.full_path.as_ref(), self.commit)
    }

    fn check_move(&self, submodule: &Submodule, lacks_lfs_content: bool) -> Result<()> {
        let Some(head) = submodule.head().filter(|head| *head != self.commit) else {
            return Ok(());
        };
        let incoming = submodule.0.diff(head, self.commit)?;
        if let Some(file) = ignored_in_the_way(&submodule.0, head, &incoming)?.first() {
            let file = path_in(self.full_path.as_ref(), file.as_ref());
            return Err(Error::IgnoredInTheWay(file.to_string()));
        }
        let cannot = |cause: git::Error| {
            Error::CannotCheckOut(format!("in the submodule {}, {cause}", self.full_path))
        };
        submodule.check_move(head, self.commit).map_err(cannot)?;
        if lacks_lfs_content {
            return Ok(());
        }
        let written = incoming.into_iter().filter(|(_, entry)| entry.is_some());
        Trial::new(&submodule.0, self.commit)?
            .write(&written.map(|(path, _)| path).collect())
            .map_err(cannot)
    }

    fn missing(&self) -> Error {
        Error::SubmoduleCommitMissing {
            path: self.full_path.to_string(),
            commit: self.commit,
        }
    }
}

impl Submodules<'_> {
    fn outermost(&self) -> Result<Vec<Wanted<'_>>> {
        wanted_in(self.worktree, "".into(), self.stash.work_tree)
    }

    /// Gets the commits for those that are checked out, and finds out whether they can move.
    pub fn prepare(&self) -> Result<()> {
        self.prepare_each(self.outermost()?)
    }

    fn prepare_each(&self, all: Vec<Wanted<'_>>) -> Result<()> {
        for wanted in all {
            if let Some(submodule) = wanted.checked_out() {
                self.obtain(&submodule, &wanted)?;
                wanted.check_move(&submodule, self.lacks_lfs_content(&wanted))?;
                self.prepare_each(wanted.nested(&submodule)?)?;
            }
        }
        Ok(())
    }

    /// Empties those of the tree `from` that the sender does not have, which git would leave behind.
    pub fn clear_removed(&self, from: ObjectId) -> Result<()> {
        let wanted = self.outermost()?;
        for (path, _) in self.worktree.submodules_of(from)? {
            if wanted.iter().all(|wanted| wanted.path != path)
                && !self.worktree.empty_submodule(path.as_ref())?
            {
                self.cx.warn(Warning::SubmoduleLeft(path.to_string()));
            }
        }
        Ok(())
    }

    /// Moves them, once the files are in place. One that is not checked out is cloned only if the
    /// sender changed it. Returns those that could not be, each with its commit in the index.
    pub fn restore(&self) -> Result<Vec<(BString, Error)>> {
        self.restore_each(self.outermost()?, &self.stash.edits(self.worktree)?)
    }

    fn restore_each(&self, all: Vec<Wanted<'_>>, edits: &Edits) -> Result<Vec<(BString, Error)>> {
        let mut failed = Vec::new();
        for wanted in all {
            let is_changed = edits.contains_key(&wanted.full_path) || self.has_packs(&wanted);
            if is_changed
                && wanted.checked_out().is_none()
                && let Err(error) = self.clone_it(&wanted)
            {
                wanted
                    .above
                    .stage_submodule(wanted.path.as_ref(), wanted.commit)?;
                failed.push((wanted.full_path, error));
            } else if let Some(submodule) = wanted.checked_out() {
                if submodule.head() != Some(wanted.commit) {
                    submodule.move_to(wanted.commit, self.lacks_lfs_content(&wanted))?;
                }
                failed.extend(self.restore_each(wanted.nested(&submodule)?, edits)?);
            }
        }
        Ok(failed)
    }

    /// Whether it has unpushed commits, or one inside it has.
    fn has_packs(&self, wanted: &Wanted<'_>) -> bool {
        let mut packed = self.stash.packs.keys();
        packed.any(|path| *path == wanted.full_path || is_inside(path, &wanted.full_path))
    }

    fn lacks_lfs_content(&self, wanted: &Wanted<'_>) -> bool {
        let mut files = self.only_pointers.iter();
        files.any(|file| is_inside(file.as_bytes(), &wanted.full_path))
    }

    fn clone_it(&self, wanted: &Wanted<'_>) -> Result<()> {
        let is_unpushed = self.stash.packs.contains_key(&wanted.full_path);
        let clone = wanted
            .above
            .clone_submodule(wanted.path.as_ref(), is_unpushed);
        self.cx.download(clone)?;
        let submodule = wanted.checked_out().ok_or_else(|| wanted.missing())?;
        self.obtain(&submodule, wanted)
    }

    fn obtain(&self, submodule: &Submodule, wanted: &Wanted<'_>) -> Result<()> {
        if let Some(pack) = self.stash.packs.get(&wanted.full_path) {
            submodule.unpack(self.worktree, *pack)?;
        }
        for asked_for in [None, Some(wanted.commit)] {
            if submodule.has(wanted.commit) {
                return Ok(());
            }
            // Whether the commit has come is all that counts.
            let _ = self.cx.download(submodule.fetch(asked_for));
        }
        if submodule.has(wanted.commit) {
            Ok(())
        } else {
            Err(wanted.missing())
        }
    }
}
