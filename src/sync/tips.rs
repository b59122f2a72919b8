//! Where a remote's ledger stands: on the custom ref, on the branch, or on its way from one to the
//! other.

use super::remote::{APART, BRANCH, Remote, WIP_APART, WIP_BRANCHES};
use crate::error::Result;
use crate::git::{Files, ObjectId, Repo};
use crate::store::history::Commit;
use crate::store::{LEDGER, WIP, layout};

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

    /// Whether the ledger stands as it does in `other`, under both of its names.
    pub fn has_same_ledger(&self, other: &Self) -> bool {
        (self.custom, self.branch) == (other.custom, other.branch)
    }

    /// The name of the ref that a push has to move.
    pub(super) fn target_name(&self) -> &'static str {
        if self.on_branch { BRANCH } else { LEDGER }
    }

    /// Where that ref stands.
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

    /// The ref under which the remote keeps a snapshot.
    pub(super) fn snapshot_ref(&self, name: &str) -> String {
        let folder = match (self.on_branch, name.ends_with(APART)) {
            (true, _) => WIP_BRANCHES,
            (false, true) => WIP_APART,
            (false, false) => WIP,
        };
        format!("{folder}{name}")
    }
}

impl Remote {
    pub fn tips(&self, repo: &Repo) -> Result<Tips> {
        self.tips_in(repo, &self.current_folder(repo)?)
    }

    pub(super) fn tips_in(&self, repo: &Repo, folder: &str) -> Result<Tips> {
        let [custom, branch, notes] = repo.read_refs(folder, ["ledger", "branch", "notes"])?;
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
