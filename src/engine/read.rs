//! The path that every read takes: the stored ledger, with what a fetch or an outbox has brought.

use std::collections::HashSet;

use super::context::{Context, SyncChoice};
use super::outcome::Answer;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{Event, in_one_save, rules};
use crate::store::{self, LEDGER, Ledger, Staged, last_merge, notes, outbox};
use crate::sync::{self, Remote, Synced, replay};
use crate::warning::Warning;

/// The stored tip with what has arrived since it was written, perhaps only staged.
pub(super) struct CaughtUp {
    pub tip: Option<ObjectId>,
    /// The same without the outbox.
    pub settled: Option<ObjectId>,
    /// The authority's tip, which is on the first-parent chain of `tip`.
    pub base: Option<ObjectId>,
    pub queued: Vec<outbox::Queued>,
}

/// Whether to fetch what a shallow or partial `git fetch` left out, and to follow a rewrite that it
/// brought.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gaps {
    Fetch,
    Leave,
    /// For a reader that keeps nothing, and so may go by the cache of the last merge.
    LeaveAndUseCache,
}

/// A ledger as a reader sees it.
pub struct View<'r> {
    pub(super) cx: &'r Context,
    pub ledger: Ledger<'r>,
    /// The version to report, which leaves out what is only queued.
    pub version: Option<ObjectId>,
    /// Events that wait in an outbox and show in `ledger` already.
    pub queued: Vec<Event>,
}

impl View<'_> {
    /// The outcome of the read, with a warning for each record that it had to pass over.
    pub fn answer<T>(&self, value: T) -> Answer<T> {
        self.cx.warn_all(self.ledger.unreadable());
        Answer {
            value,
            version: self.version,
        }
    }
}

impl Context {
    /// The ledger that a read should show. It keeps what has arrived if it can, and needs no write
    /// access.
    pub fn read(&self) -> Result<View<'_>> {
        if self.options.sync == SyncChoice::Always {
            self.pull()?;
        }
        if let Some(version) = &self.options.at {
            return self.read_at(Some(self.version(version)?));
        }
        if self.options.passive {
            return self.peek();
        }
        let stored = self.repo.read_ref(LEDGER)?;
        let arrived = self.catch_up(stored, Gaps::Fetch)?;
        if (arrived.tip == stored && arrived.queued.is_empty()) || self.options.dry_run {
            return self.view(arrived);
        }
        let kept = store::transact(&self.repo, |tip| {
            let arrived = self.catch_up(tip, Gaps::Fetch)?;
            Ok((
                arrived
                    .tip
                    .map(|tip| Staged::new(tip, "take in what arrived")),
                arrived,
            ))
        });
        let Ok(kept) = kept else {
            return self.view(self.catch_up(stored, Gaps::Leave)?);
        };
        kept.empty_outboxes();
        self.refresh_notes();
        self.read_at(kept.tip)
    }

    /// The same as [`Self::read`], but it never writes and never reaches the network.
    pub fn peek(&self) -> Result<View<'_>> {
        self.view(self.catch_up(self.repo.read_ref(LEDGER)?, Gaps::LeaveAndUseCache)?)
    }

    pub fn read_at(&self, version: Option<ObjectId>) -> Result<View<'_>> {
        Ok(View {
            cx: self,
            ledger: Ledger::at(&self.repo, version)?,
            version,
            queued: Vec::new(),
        })
    }

    fn view(&self, arrived: CaughtUp) -> Result<View<'_>> {
        let queued: Vec<_> = arrived
            .queued
            .into_iter()
            .flat_map(|file| file.events)
            .collect();
        if !queued.is_empty() {
            self.warn(Warning::ShowsQueued {
                changes: queued.len(),
                folder: outbox::FOLDER,
            });
        }
        Ok(View {
            version: arrived.settled,
            queued,
            ..self.read_at(arrived.tip)?
        })
    }

    /// Fetches from the authority, and takes in what came.
    pub fn pull(&self) -> Result<()> {
        let mut synced = Synced::default();
        let pulled = sync::pull(&self.repo, &self.remote(None)?, &mut synced);
        self.warn_all(synced.warnings);
        pulled.map(drop)
    }

    /// Stages `stored` with what a plain `git fetch` brought and what waits in the outboxes.
    pub(super) fn catch_up(&self, stored: Option<ObjectId>, gaps: Gaps) -> Result<CaughtUp> {
        let (settled, base) = self.take_in_fetched(stored, gaps).unwrap_or_else(|error| {
            self.warn(Warning::FetchNotShown(error));
            (stored, None)
        });
        let (queued, ignored) = outbox::pending(&self.repo);
        self.warn_all(ignored);
        let mut tip = settled;
        if !queued.is_empty() {
            let mut ledger = Ledger::at(&self.repo, settled)?;
            let mut seen = HashSet::new();
            let mut writes = Vec::new();
            for file in &queued {
                let mut events = replay::untaken(&ledger, file.events.clone())?;
                events.retain(|event| seen.insert(event.id));
                writes.push(events);
            }
            in_one_save(&mut ledger, |state| {
                let mut writes = writes.iter();
                writes.try_for_each(|events| rules::apply_or_set_aside(state, events))
            })?;
            let events = writes.concat();
            if !events.is_empty() {
                tip = Some(ledger.stage(&events, None, base)?);
            }
        }
        Ok(CaughtUp {
            tip,
            settled,
            base,
            queued,
        })
    }

    /// Our tip with what was fetched, and the authority's tip.
    fn take_in_fetched(
        &self,
        ours: Option<ObjectId>,
        gaps: Gaps,
    ) -> Result<(Option<ObjectId>, Option<ObjectId>)> {
        let Some(mut remote) = Remote::configured(&self.repo) else {
            return Ok((ours, None));
        };
        remote.waiter = self.options.waiter;
        let mut tips = remote.tips(&self.repo)?;
        if remote.may_be_cut(&self.repo)?
            && !sync::has_taken_in(&self.repo, ours, &tips)?
            && !remote.is_whole(&self.repo, &tips)?
        {
            // Git itself fetches on demand in such a clone.
            if gaps != Gaps::Fetch || self.is_offline() {
                return Err(Error::FetchIncomplete);
            }
            tips = remote.fetch(&self.repo)?;
        }
        let take_in = || sync::take_in(&self.repo, &remote, ours, &tips);
        let mut taken_in = match (gaps, ours, tips.ledger()) {
            (Gaps::LeaveAndUseCache, Some(ours), Some(theirs))
                if tips.straggler().is_none() && !replay::stands_on(&self.repo, ours, theirs)? =>
            {
                last_merge::or_else(&self.repo, &[ours, theirs], take_in)
            }
            _ => take_in(),
        };
        if let (Err(Error::Rewritten), Some(theirs)) = (&taken_in, tips.ledger())
            && gaps == Gaps::Fetch
            && !self.options.dry_run
        {
            let mut synced = Synced::default();
            sync::follow(&self.repo, &remote, theirs, &mut synced)?;
            self.warn_all(synced.warnings);
            taken_in = sync::take_in(&self.repo, &remote, self.repo.read_ref(LEDGER)?, &tips);
        }
        Ok((taken_in?, tips.ledger()))
    }

    pub(super) fn refresh_notes(&self) {
        self.warn_all(
            notes::refresh(&self.repo)
                .err()
                .map(Warning::NotesNotWritten),
        );
    }

    /// The commit that `typed` names: a version, its beginning, `~N` for N writes ago, or any
    /// revision of git's.
    pub fn version(&self, typed: &str) -> Result<ObjectId> {
        let revision = if typed.starts_with('~') {
            format!("{LEDGER}{typed}")
        } else {
            typed.to_owned()
        };
        let whole_or_short = typed.parse().ok().or_else(|| self.repo.expand(typed));
        let found = whole_or_short.or_else(|| Some(self.repo.commit(&revision)?.0));
        match found.map(|id| (id, Ledger::at(&self.repo, Some(id)))) {
            Some((id, Ok(_))) => Ok(id),
            Some((_, Err(error @ Error::TooNew(_)))) => Err(error),
            _ => Err(Error::NotAVersion(typed.to_owned())),
        }
    }
}

impl CaughtUp {
    /// For when what was queued is safely in the ledger.
    pub(super) fn empty_outboxes(&self) {
        for file in &self.queued {
            // One that stays is skipped next time, since the ledger knows its events.
            let _ = std::fs::remove_file(&file.path);
        }
    }
}
