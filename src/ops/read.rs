//! The path that every read takes: the stored ledger, with what a fetch or an outbox has brought since.

use super::Context;
use crate::error::{Code, Error, Result};
use crate::git::ObjectId;
use crate::model::*;
use crate::store::{self, LEDGER, Ledger, Staged, notes, outbox};
use crate::sync::{self, Remote, Synced, replay};

/// Begins the warning that a sync has no need to pass on, since it mends the cause or fails on it.
pub(super) const NOT_SHOWN: &str = "what was fetched is not shown";

/// The stored tip with what has arrived since it was written, perhaps only staged.
pub(super) struct CaughtUp {
    pub tip: Option<ObjectId>,
    /// The same without the outbox.
    pub settled: Option<ObjectId>,
    /// The authority's tip, which is on the first-parent chain of `tip`.
    pub base: Option<ObjectId>,
    pub queued: Vec<outbox::Queued>,
}

/// A ledger as a reader sees it.
pub struct View<'r> {
    pub ledger: Ledger<'r>,
    /// The version to report, which leaves out what is only queued.
    pub version: Option<ObjectId>,
    /// Events that wait in an outbox and show in `ledger` already.
    pub queued: Vec<Event>,
}

impl Context {
    /// The ledger that a read should show. It keeps what has arrived if it can, and needs no write access.
    pub fn read(&self) -> Result<View<'_>> {
        if self.options.sync == Some(true) {
            self.pull()?;
        }
        if let Some(version) = &self.options.at {
            let version = Some(self.version(version)?);
            return Ok(View { ledger: Ledger::at(&self.repo, version)?, version, queued: Vec::new() });
        }
        let stored = self.repo.read_ref(LEDGER)?;
        let arrived = self.catch_up(stored, true)?;
        if arrived.tip == stored && arrived.queued.is_empty() || self.options.dry_run {
            return self.view(arrived);
        }
        let kept = store::transact(&self.repo, |tip| {
            let arrived = self.catch_up(tip, true)?;
            Ok((arrived.tip.map(|tip| Staged::new(tip, "take in what arrived")), arrived))
        });
        match kept {
            Ok(kept) => {
                self.settle(&kept, true);
                Ok(View { ledger: Ledger::at(&self.repo, kept.tip)?, version: kept.tip, queued: Vec::new() })
            }
            Err(_) => self.view(self.catch_up(stored, false)?),
        }
    }

    /// The same as [`Self::read`], but it never writes and never reaches the network.
    pub fn peek(&self) -> Result<View<'_>> {
        self.view(self.catch_up(self.repo.read_ref(LEDGER)?, false)?)
    }

    fn view(&self, arrived: CaughtUp) -> Result<View<'_>> {
        let queued: Vec<_> = arrived.queued.into_iter().flat_map(|file| file.events).collect();
        if !queued.is_empty() {
            self.warn(format!(
                "{} shown here queued in {}",
                text::count(queued.len(), "change"),
                outbox::FOLDER
            ));
        }
        Ok(View { ledger: Ledger::at(&self.repo, arrived.tip)?, version: arrived.settled, queued })
    }

    pub fn pull(&self) -> Result<()> {
        let mut synced = Synced::default();
        let pulled = sync::pull(&self.repo, &self.remote(None)?, &mut synced);
        self.warn_all(synced.warnings);
        pulled.map(drop)
    }

    /// Stages `stored` with what a plain `git fetch` brought and what waits in the outboxes.
    pub(super) fn catch_up(&self, stored: Option<ObjectId>, may_fetch: bool) -> Result<CaughtUp> {
        let (settled, base) = self.take_in_fetched(stored, may_fetch).unwrap_or_else(|error| {
            self.warn(format!("{NOT_SHOWN}: {error}"));
            (stored, None)
        });
        let (queued, ignored) = outbox::pending(&self.repo);
        self.warn_all(ignored);
        let mut tip = settled;
        if !queued.is_empty() {
            let mut ledger = Ledger::at(&self.repo, settled)?;
            let mut events = Vec::new();
            for file in &queued {
                let untaken = replay::untaken(&ledger, file.events.clone())?;
                rules::apply_or_set_aside(&mut ledger, &untaken)?;
                events.extend(untaken);
            }
            if !events.is_empty() {
                tip = Some(ledger.stage(&events, None, base)?);
            }
        }
        Ok(CaughtUp { tip, settled, base, queued })
    }

    fn take_in_fetched(
        &self,
        ours: Option<ObjectId>,
        may_fetch: bool,
    ) -> Result<(Option<ObjectId>, Option<ObjectId>)> {
        let Some(remote) = Remote::configured(&self.repo) else { return Ok((ours, None)) };
        let mut tips = remote.tips(&self.repo)?;
        if remote.may_be_cut(&self.repo)?
            && !sync::has_taken_in(&self.repo, ours, &tips)?
            && !remote.is_whole(&self.repo, &tips)?
        {
            // Git itself fetches on demand in such a clone.
            if !may_fetch || self.options.sync == Some(false) {
                return Err(
                    Code::Failed.error("the fetch left out part of the ledger; run `git handoff sync`", "")
                );
            }
            tips = remote.fetch(&self.repo)?;
        }
        Ok((sync::take_in(&self.repo, &remote, ours, &tips)?, tips.ledger()))
    }

    /// Tidies up once what arrived is safely in the ledger.
    pub(super) fn settle(&self, arrived: &CaughtUp, notes_may_differ: bool) {
        for file in &arrived.queued {
            // One that stays is skipped next time, since the ledger knows its events.
            let _ = std::fs::remove_file(&file.path);
        }
        if notes_may_differ && let Err(error) = notes::refresh(&self.repo) {
            self.warn(format!("cannot write the notes: {error}"));
        }
    }

    /// The commit that `typed` names: a version, its beginning, `~N` for N writes ago, or any revision of git's.
    pub fn version(&self, typed: &str) -> Result<ObjectId> {
        let revision = if typed.starts_with('~') { format!("{LEDGER}{typed}") } else { typed.to_owned() };
        let found = typed
            .parse()
            .ok()
            .or_else(|| self.repo.expand(typed))
            .or_else(|| Some(self.repo.commit(&revision)?.0));
        match found.map(|id| (id, Ledger::at(&self.repo, Some(id)))) {
            Some((_, Err(error @ Error::Stated { code: Code::Upgrade, .. }))) => Err(error),
            Some((id, Ok(_))) => Ok(id),
            _ => Err(Code::NotFound
                .error(format!("'{typed}' is not a version of the ledger"), "see `git handoff log`")),
        }
    }
}
