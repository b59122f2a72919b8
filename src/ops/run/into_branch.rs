//! The branch that a run merges into. It only ever moves forward, and by compare-and-swap.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::brake::lock;
use super::worktrees::Worktrees;
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{Repo, Swap};
use crate::model::{Branch, CommitId, InvalidInput};
use crate::sync::BRANCH;

/// Before each further try at what may fail in passing.
const PAUSES: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_secs(1),
    Duration::from_secs(4),
];

pub struct IntoBranch<'a> {
    name: &'a Branch,
    /// The remote has it too, and decides.
    is_shared: bool,
    worktrees: &'a Worktrees,
    moving: Mutex<()>,
}

#[derive(Clone, Copy)]
pub struct Tip {
    pub commit: CommitId,
    remote: Option<CommitId>,
}

/// Refuses a branch that a run must not move.
pub fn check_free(repo: &Repo, name: &Branch) -> Result<()> {
    if repo.is_same_branch(&format!("refs/heads/{name}"), BRANCH) {
        let expected = "the ledger may be kept on that one";
        return Err(InvalidInput::malformed("branch name", name, expected).into());
    }
    let is_remotes = |remote: &String| name.starts_with(&format!("{remote}/"));
    if repo.local_branch(name).is_none() && repo.remotes().iter().any(is_remotes) {
        let expected = "leave out the name of the remote";
        return Err(InvalidInput::malformed("branch name", name, expected).into());
    }
    let mut checkouts = repo.checkouts()?.into_iter();
    let is_it = |branch: &Branch| repo.is_same_branch(branch, name);
    match checkouts.find(|checkout| checkout.branch.as_ref().is_some_and(is_it)) {
        Some(checkout) => Err(Error::CheckedOut {
            branch: name.clone(),
            worktree: checkout.worktree.top,
        }),
        None => Ok(()),
    }
}

/// Where the branch stands or, if this clone knows none, where it would be made.
pub fn start_of(repo: &Repo, name: &Branch) -> Result<CommitId> {
    let known = repo.local_branch(name).or_else(|| repo.branch_tip(name));
    known
        .or(repo.head())
        .ok_or(Error::NotACommit("HEAD".to_owned()))
}

impl<'a> IntoBranch<'a> {
    pub fn new(name: &'a Branch, is_shared: bool, worktrees: &'a Worktrees) -> Self {
        Self {
            name,
            is_shared,
            worktrees,
            moving: Mutex::default(),
        }
    }

    /// Makes the branch if need be. Of two machines that do so at once, one takes the other's.
    pub fn create(&self, cx: &Context) -> Result<()> {
        if cx.repo.local_branch(self.name).is_none() {
            let start = start_of(&cx.repo, self.name)?;
            if !self.is_shared || (self.fetch(cx)?.is_none() && self.push(cx, None, start)?) {
                cx.repo.ensure_branch(self.name, start)?;
            }
        }
        self.tip(cx).map(drop)
    }

    /// Where it stands now, with what the remote has.
    pub fn tip(&self, cx: &Context) -> Result<Tip> {
        let _moving = lock(&self.moving);
        let repo = &cx.repo;
        let remote = self.fetch(cx)?;
        let commit = match (repo.local_branch(self.name), remote) {
            (None, None) => return Err(Error::NoBase(self.name.to_string())),
            (Some(ours), None) => ours,
            (Some(ours), Some(theirs)) if repo.contains(ours, theirs) => ours,
            (Some(ours), Some(theirs)) if !repo.contains(theirs, ours) => {
                return Err(Error::Diverged(self.name.clone()));
            }
            (ours, Some(theirs)) => {
                self.swap(repo, ours, theirs)?;
                theirs
            }
        };
        Ok(Tip { commit, remote })
    }

    /// Moves it from `old` to `new`. Returns false if it has moved elsewhere meanwhile.
    pub fn advance(&self, cx: &Context, old: Tip, new: CommitId) -> Result<bool> {
        let _moving = lock(&self.moving);
        if !self.is_shared {
            return self.swap(&cx.repo, Some(old.commit), new);
        }
        self.check_free(&cx.repo)?;
        if cx.repo.local_branch(self.name) != Some(old.commit) || !self.push(cx, old.remote, new)? {
            return Ok(false);
        }
        self.swap(&cx.repo, Some(old.commit), new)?;
        Ok(true)
    }

    pub fn check_free(&self, repo: &Repo) -> Result<()> {
        let _paused = self.worktrees.pause_changes();
        check_free(repo, self.name)
    }

    fn swap(&self, repo: &Repo, old: Option<CommitId>, new: CommitId) -> Result<bool> {
        self.check_free(repo)?;
        let name = format!("refs/heads/{}", self.name);
        patiently(
            || match repo.swap(&name, old.map(|id| id.0), new.0, "handoff run")? {
                Swap::Done => Ok(true),
                Swap::Moved => Ok(false),
                Swap::Busy(_) => Err(Error::BranchLocked(repo.lock_path(&name))),
            },
        )
    }

    fn fetch(&self, cx: &Context) -> Result<Option<CommitId>> {
        if !self.is_shared {
            return Ok(None);
        }
        let remote = cx.remote(None)?;
        patiently(|| remote.fetch_tip(&cx.repo, self.name))
    }

    /// Whether the remote's branch has `new` now. It is an error if it has stayed at `old`.
    fn push(&self, cx: &Context, old: Option<CommitId>, new: CommitId) -> Result<bool> {
        if old == Some(new) {
            return Ok(true);
        }
        let pushed = cx.remote(None)?.push_branch(&cx.repo, self.name, old, new);
        let Err(failure) = pushed else {
            return Ok(true);
        };
        // It may be only the reply that was lost.
        match self.fetch(cx)? {
            present if present == old => Err(failure),
            present => Ok(present.is_some_and(|tip| cx.repo.contains(tip, new))),
        }
    }
}

fn patiently<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    for pause in PAUSES {
        match attempt() {
            Err(_) => thread::sleep(pause),
            done => return done,
        }
    }
    attempt()
}
