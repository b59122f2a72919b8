//! What an operation does outside the ledger.
//!
//! Deciding is retried when another writer gets in first, so it must have no side effects. An
//! operation hands them to the engine instead, which is also the one place that knows of a dry run.

use std::path::PathBuf;

use super::context::Context;
use crate::error::Result;
use crate::git::Repo;
use crate::model::{Branch, CommitId};

/// Git work that has to succeed before the ledger may speak of it. Each can be done again.
pub enum Preparation {
    /// Gives a snapshot its ref.
    KeepSnapshot {
        name: String,
        commit: CommitId,
    },
    /// Writes one of this clone's own files, which every reader can do without.
    Remember {
        name: String,
        content: String,
    },
    /// Makes the branch unless there is one of that name.
    MakeBranch {
        branch: Branch,
        start: CommitId,
    },
    AddWorktree {
        top: PathBuf,
        branch: Branch,
    },
    RemoveWorktree {
        top: PathBuf,
    },
}

impl Preparation {
    /// Whether it changes the user's branches or worktrees.
    pub(super) fn is_visible(&self) -> bool {
        match self {
            Self::KeepSnapshot { .. } | Self::Remember { .. } => false,
            Self::MakeBranch { .. } | Self::AddWorktree { .. } | Self::RemoveWorktree { .. } => {
                true
            }
        }
    }

    pub fn run(&self, repo: &Repo) -> Result<()> {
        match self {
            Self::KeepSnapshot { name, commit } => repo.set_ref(name, commit.0, "snapshot")?,
            Self::Remember { name, content } => drop(repo.write_local(name, content.as_bytes())),
            Self::MakeBranch { branch, start } => repo.ensure_branch(branch, *start)?,
            Self::AddWorktree { top, branch } => repo.add_worktree(top, branch)?,
            Self::RemoveWorktree { top } => repo.remove_worktree(top)?,
        }
        Ok(())
    }
}

impl Context {
    pub(super) fn prepare(&self, preparations: &[Preparation]) -> Result<()> {
        let mut preparations = preparations.iter();
        preparations.try_for_each(|preparation| preparation.run(&self.repo))
    }

    /// Runs an effect that belongs to no write, or whose result a write needs. A dry run skips it.
    pub fn perform<T>(&self, effect: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        if self.options.dry_run {
            Ok(None)
        } else {
            effect().map(Some)
        }
    }
}
