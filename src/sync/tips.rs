//! Where a remote's ledger stands: on the custom ref, on the branch, or on its way from one to the
//! other.

use super::remote::{BRANCH, Remote, WIP_BRANCHES};
use crate::error::Result;
use crate::git::{Files, ObjectId, Repo};
use crate::store::history::Commit;
use crate::store::{LEDGER, NOTES, WIP, layout};

/// The file in the custom ref's last commit that sends clones to the branch.
const MOVED: &str = "moved";

/// The remote's refs as of the last fetch.
#[derive(Clone, Debug, PartialEq)]
pub struct Tips {
    pub(super) custom: Option<ObjectId>,
    /// The tip that the custom ref had before its last commit said "moved".
    moved_from: Option<ObjectId>,
    branch: Option<ObjectId>,
    pub notes: Option<ObjectId>,
    pub on_branch: bool,
    wants_branch: bool,
}

impl Tips {
    /// The remote's ledger.
    pub fn ledger(&self) -> Option<ObjectId> {
        self.branch.or(self.moved_from).or(self.custom)
    }

    /// The tips of the ledger, under either name, and of the notes.
    pub fn all(&self) -> impl Iterator<Item = ObjectId> {
        [self.branch, self.custom, self.notes].into_iter().flatten()
    }

    /// The ref that a push has to move.
    pub fn target(&self) -> Option<ObjectId> {
        if self.on_branch {
            self.branch
        } else {
            self.custom
        }
    }

    /// What a clone that had not yet seen the branch may have pushed to the custom ref.
    pub fn straggler(&self) -> Option<ObjectId> {
        if self.branch.is_some() && self.moved_from.is_none() {
            self.custom
        } else {
            None
        }
    }

    /// The custom ref's tip, if that has yet to say "moved". A clone that asked for the branch may
    /// be unable to push anything else, so it tries only while making the branch.
    pub fn to_forward(&self) -> Option<ObjectId> {
        let is_unmarked = self.on_branch && self.moved_from.is_none();
        let may_try = self.branch.is_none() || !self.wants_branch;
        if is_unmarked && may_try {
            self.custom
        } else {
            None
        }
    }

    /// The folder of refs in which the remote keeps snapshots.
    pub fn snapshot_folder(&self) -> &'static str {
        if self.on_branch { WIP_BRANCHES } else { WIP }
    }
}

impl Remote {
    pub fn tips(&self, repo: &Repo) -> Result<Tips> {
        let copies = repo.list_refs(&self.tracking)?;
        let [custom, branch, notes] = [LEDGER, BRANCH, NOTES].map(|name| {
            let copy = self.copy_of(name)?;
            copies
                .iter()
                .find(|(name, _)| *name == copy)
                .map(|(_, id)| *id)
        });
        let last = custom.and_then(|id| Commit::read(repo, id).ok());
        let has_moved = |last: &Commit| {
            matches!(
                Files::new(repo, Some(last.tree)).original(MOVED),
                Ok(Some(_))
            )
        };
        let moved_from = last
            .filter(has_moved)
            .and_then(|commit| commit.parents.first().copied());
        let on_branch = self.wants_branch || branch.is_some() || moved_from.is_some();
        Ok(Tips {
            custom,
            moved_from,
            branch,
            notes,
            on_branch,
            wants_branch: self.wants_branch,
        })
    }
}

/// Writes the commit that follows `custom` and says "moved".
pub(super) fn forwarding_commit(repo: &Repo, custom: ObjectId) -> Result<ObjectId> {
    let last = Commit::read(repo, custom)?;
    let mut files = Files::new(repo, Some(last.tree));
    files.write(MOVED.to_owned(), Some(format!("{BRANCH}\n").into()));
    files.write(layout::CHANGE.to_owned(), Some(Vec::new()));
    let moved = Commit::stage(
        repo,
        files.stage()?,
        &[last],
        None,
        &[],
        "moved to the branch handoff-ledger",
    )?
    .id;
    repo.flush(moved)?;
    Ok(moved)
}
