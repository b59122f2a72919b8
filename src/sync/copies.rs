//! Which of this clone's two sets of copies of a remote's refs is the newer.
//!
//! The user's `git fetch` writes the plain set, and fails on a ref that someone else is moving. So
//! what fetches and pushes unasked writes a set aside. That one counts until the plain set moves.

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
        let marked = if self.works_aside() {
            repo.write_local(OVERTAKEN, before.0.as_bytes())
        } else if self.is_authority {
            repo.remove_local(OVERTAKEN)
        } else {
            Ok(())
        };
        Ok(marked.map_err(git::Error::from)?)
    }

    /// Brings the folder that we write to up to date from the other, since a push tells of a few
    /// refs only.
    pub(super) fn catch_up_own_folder(&self, repo: &Repo) -> Result<()> {
        let before = self.plain_copies(repo)?;
        let [current, own] = [self.current_folder(repo)?, self.own_folder()];
        if current == own {
            return Ok(());
        }
        let mut outdated = copies_in(repo, &own)?;
        for (name, id) in copies_in(repo, &current)? {
            if outdated.remove(&name) != Some(id) {
                repo.set_ref(&format!("{own}{name}"), id, "copy")?;
            }
        }
        let gone = Vec::from_iter(outdated.keys().map(|name| format!("{own}{name}")));
        repo.delete_refs(gone.iter().map(|name| (name.as_str(), None)))?;
        self.mark_own_folder_current(repo, &before)
    }

    /// Leaves only the plain set, with the newest copies, so that none leads to an older history.
    pub(super) fn drop_copies_aside(&self, repo: &Repo) -> Result<()> {
        let plain = Self {
            waiter: git::Waiter::Program,
            ..self.clone()
        };
        plain.catch_up_own_folder(repo)?;
        let aside = repo.list_refs(&format!("{}{ASIDE}", self.tracking))?;
        Ok(repo.delete_refs(aside.iter().map(|(name, _)| (name.as_str(), None)))?)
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

/// The copies of one set, by their names within its folder.
fn copies_in(repo: &Repo, folder: &str) -> Result<BTreeMap<String, ObjectId>> {
    let copies = repo.list_refs(folder)?.into_iter();
    let named = copies.map(|(name, id)| (name[folder.len()..].to_owned(), id));
    Ok(named.filter(|(name, _)| !name.starts_with(ASIDE)).collect())
}
