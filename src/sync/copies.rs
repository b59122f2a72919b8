//! Which of this clone's two sets of copies of a remote's refs is the newer.
//!
//! The user's `git fetch` writes the plain set, and fails on a ref that someone else is moving. So
//! we write a set aside, which counts until the plain set moves. Only the commands that are all
//! about the remote, such as `sync`, write the plain set.

use std::collections::BTreeMap;

use super::remote::{ASIDE, Remote};
use crate::error::Result;
use crate::git::{self, ObjectId, Repo};

/// The file that says which plain copies the set aside is newer than.
const OVERTAKEN: &str = "overtaken";

/// Where the plain copies of the ledger stand.
pub(super) struct PlainCopies(String);

impl Remote {
    /// The folder with the newest copies.
    pub(super) fn current_folder(&self, repo: &Repo) -> Result<String> {
        if self.has_connected.get() {
            return Ok(self.own_folder());
        }
        let is_aside = match std::fs::read_to_string(repo.local_path(OVERTAKEN)) {
            Ok(overtaken) => overtaken == self.plain_copies(repo)?.0,
            Err(_) => false,
        };
        let aside = if is_aside { ASIDE } else { "" };
        Ok(format!("{}{aside}", self.tracking))
    }

    pub(super) fn plain_copies(&self, repo: &Repo) -> Result<PlainCopies> {
        let tips = repo.read_refs(&self.tracking, ["ledger", "branch"])?;
        let [custom, branch] = tips.map(|tip| tip.unwrap_or(repo.hash_kind().null()));
        Ok(PlainCopies(format!("{} {custom} {branch}", self.tracking)))
    }

    /// Notes that the folder which we write to is up to date. `before` is from before it was
    /// written, so that a fetch of the user's in the meantime counts as the newer.
    pub(super) fn mark_own_folder_current(&self, repo: &Repo, before: &PlainCopies) -> Result<()> {
        let marked = if self.works_aside {
            repo.write_local(OVERTAKEN, before.0.as_bytes())
        } else if self.is_authority {
            repo.remove_local(OVERTAKEN)
        } else {
            Ok(())
        };
        self.has_connected.set(true);
        Ok(marked.map_err(git::Error::from)?)
    }

    /// Brings the folder that we write to up to date from the other, since a push tells of a few
    /// refs only.
    pub(super) fn catch_up_own_folder(&self, repo: &Repo) -> Result<()> {
        let before = self.plain_copies(repo)?;
        let [current, own] = [self.current_folder(repo)?, self.own_folder()];
        if current != own {
            mirror(repo, &current, &own)?;
            self.mark_own_folder_current(repo, &before)?;
        }
        self.has_connected.set(true);
        Ok(())
    }

    /// Takes the snapshots and waiting refs that the remote has lost out of the set that we do not
    /// write, where nothing else would.
    pub(super) fn drop_copies_of_deleted(&self, repo: &Repo) -> Result<()> {
        let other = if self.works_aside { "" } else { ASIDE };
        let other = format!("{}{other}", self.tracking);
        let deletable_in = |folder: &str| -> Result<_> {
            let snapshots = Self::snapshots_in(repo, folder)?;
            Ok([snapshots, Self::waiting_in(repo, folder)?].concat())
        };
        let mut gone = BTreeMap::from_iter(deletable_in(&other)?);
        if gone.is_empty() {
            return Ok(());
        }
        for (name, _) in deletable_in(&self.own_folder())? {
            gone.remove(&name);
        }
        let copies = gone.keys().filter_map(|name| Self::copy_of(name));
        let copies = Vec::from_iter(copies.map(|copy| format!("{other}{copy}")));
        Ok(repo.delete_refs(copies.iter().map(|name| (name.as_str(), None)))?)
    }

    /// Gives both sets the newest copies, so that none leads to an older history.
    pub(super) fn align_copies(&self, repo: &Repo) -> Result<()> {
        let current = self.current_folder(repo)?;
        let aside = format!("{}{ASIDE}", self.tracking);
        if current == aside {
            mirror(repo, &aside, &self.tracking)
        } else if repo.list_refs(&aside)?.is_empty() {
            Ok(())
        } else {
            mirror(repo, &self.tracking, &aside)
        }
    }

    /// Every snapshot that it has, by the name of its ref there.
    pub(super) fn snapshot_refs(&self, repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
        Self::snapshots_in(repo, &self.current_folder(repo)?)
    }

    /// The same for waiting events.
    pub(super) fn waiting_refs(&self, repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
        Self::waiting_in(repo, &self.current_folder(repo)?)
    }
}

/// Makes the set in the folder `to` the same as that in `from`.
fn mirror(repo: &Repo, from: &str, to: &str) -> Result<()> {
    let mut outdated = copies_in(repo, to)?;
    for (name, id) in copies_in(repo, from)? {
        if outdated.remove(&name) != Some(id) {
            repo.set_ref(&format!("{to}{name}"), id, "copy")?;
        }
    }
    let gone = Vec::from_iter(outdated.keys().map(|name| format!("{to}{name}")));
    Ok(repo.delete_refs(gone.iter().map(|name| (name.as_str(), None)))?)
}

/// The copies of one set, by their names within its folder.
fn copies_in(repo: &Repo, folder: &str) -> Result<BTreeMap<String, ObjectId>> {
    let copies = repo.list_refs(folder)?.into_iter();
    let named = copies.map(|(name, id)| (name[folder.len()..].to_owned(), id));
    Ok(named.filter(|(name, _)| !name.starts_with(ASIDE)).collect())
}
