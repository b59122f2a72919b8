//! When the remote is reached without the caller asking for it.

use std::time::{Duration, Instant};

use super::context::{Context, SyncChoice, timestamp};
use crate::error::Result;
use crate::git::Waiter;
use crate::model::InvalidInput;
use crate::sync::background::{Chore, Lock};
use crate::sync::{self, Remote, Synced};
use crate::warning::Warning;

/// How long a read waits for the remote. With the time that git takes to stop, it answers within
/// three seconds.
pub const READ_PATIENCE: Duration = Duration::from_millis(2300);

/// How much a write matters to other clones, which decides whether it waits for the remote.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    /// It comes about in a read, which must not be kept waiting.
    Incidental,
    Local,
    /// It moves ownership, finishes a task or addresses someone.
    Shared,
    /// It is worth little until the authority has it.
    Claim,
}

/// What came of the fetch before a read.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetched {
    NotAsked,
    Done,
    Failed,
}

impl Context {
    /// The least reach for which `handoff.autoSync` has a write wait, unless it is off.
    fn auto_sync(&self) -> Result<Option<Reach>> {
        let setting = self.repo.config("handoff.autoSync");
        match setting.map(|mode| mode.to_lowercase()).as_deref() {
            Some("off" | "false") => Ok(None),
            Some("all") => Ok(Some(Reach::Local)),
            // Neither a `git push` nor the background would carry the rest.
            Some("shared" | "true") | None
                if self.repo.runs_no_hooks() && self.repo.config_is_off("handoff.background") =>
            {
                Ok(Some(Reach::Local))
            }
            Some("shared" | "true") | None => Ok(Some(Reach::Shared)),
            Some(other) => {
                let expected = "set it to shared, all or off";
                Err(InvalidInput::malformed("handoff.autoSync", other, expected).into())
            }
        }
    }

    /// Whether a write of this reach waits for the remote.
    pub fn syncs(&self, reach: Reach) -> Result<bool> {
        Ok(match self.options.sync {
            SyncChoice::Always => true,
            SyncChoice::Never | SyncChoice::WithoutWaiting => false,
            SyncChoice::Auto => {
                self.auto_sync()?.is_some_and(|least| reach >= least)
                    && Remote::configured(&self.repo).is_some()
            }
        })
    }

    /// Whether nothing that the user has said keeps this call off the network.
    pub fn may_connect_unasked(&self) -> bool {
        self.options.sync != SyncChoice::Never
            && !self.options.dry_run
            && self.options.at.is_none()
            && matches!(self.auto_sync(), Ok(Some(_)))
    }

    /// Fetches before a read that asks what waits, unless sync is off.
    pub fn fetch_first(&self) -> Fetched {
        if self.options.sync == SyncChoice::Always {
            // The read itself fetches, for as long as that takes.
            return Fetched::NotAsked;
        }
        self.fetch_within(READ_PATIENCE)
    }

    /// If the fetch takes longer than `patience` or fails, this warns of how old the ledger is.
    pub fn fetch_within(&self, patience: Duration) -> Fetched {
        let remote = match self.options.sync {
            SyncChoice::Always => self.remote(None).ok(),
            _ if self.may_connect_unasked() => Remote::configured(&self.repo),
            _ => None,
        };
        let Some(mut remote) = remote else {
            return Fetched::NotAsked;
        };
        remote.waiter = Waiter::ReadUntil(Instant::now() + patience);
        let mut synced = Synced::default();
        let pulled = sync::pull(&self.repo, &remote, &mut synced);
        self.warn_all(synced.warnings);
        self.has_given_up.set(pulled.is_err());
        if pulled.is_err() && self.has_background() {
            Chore::Fetch.make_due(&self.repo);
        }
        // A slow fetch is finished there, and a push that failed earlier is tried again.
        self.keep_fresh();
        let Err(cause) = pulled else {
            return Fetched::Done;
        };
        let age = sync::last_synced(&self.repo).map(|at| self.now().since(timestamp(at)));
        self.warn(Warning::NotFetched { age, cause });
        Fetched::Failed
    }

    /// Starts the background process if it has anything to do. Never waits.
    pub fn keep_fresh(&self) {
        if self.has_background() {
            self.start_background_for(&[Chore::Push, Chore::Fetch]);
        }
    }

    /// Has what was just written reach the remote by itself.
    pub fn push_later(&self) {
        if self.has_background() {
            Chore::Push.make_due(&self.repo);
            self.start_background_for(&[Chore::Push]);
        }
    }

    /// Whether this clone syncs with no command waiting for it.
    pub fn has_background(&self) -> bool {
        Remote::configured(&self.repo).is_some()
            && !self.repo.config_is_off("handoff.background")
            && self.may_connect_unasked()
    }

    /// Keeps the background process from syncing until the lock is dropped.
    pub fn hold_background(&self) -> Option<Lock> {
        if self.has_background() {
            Lock::on_transfers(&self.repo)
        } else {
            None
        }
    }

    fn start_background_for(&self, chores: &[Chore]) {
        let is_due = chores.iter().any(|chore| chore.is_due(&self.repo));
        // The lock is let go again at once, for the new process to take.
        let is_needed = is_due && Lock::on_process(&self.repo).is_some();
        if is_needed {
            // If this fails, the chore stays due.
            let _ = self.repo.start_own_program(&["hook", "background"]);
        }
    }
}
