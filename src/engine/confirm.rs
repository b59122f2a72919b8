//! Having the authority confirm a write.
//!
//! A write is first decided on the last tip seen and pushed, before this clone keeps it. If that
//! lands, fetching first would have shown the same tip. Anything else leads to a fetch, and to a
//! decision on what that brings.

use super::attempt::Attempt;
use super::context::Context;
use super::decision::Decision;
use super::effects::Preparation;
use super::outcome::Delivery;
use super::read::Gaps;
use super::saved::Saved;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::Conflict;
use crate::store::{self, LEDGER, Ledger, Staged};
use crate::sync::{self, FirstPush, Remote, Synced, Tips, replay};
use crate::warning::Warning;

/// How far a write has got on its way to the remote.
enum Progress<'r> {
    Landed(Saved<'r>),
    /// This clone has it, and has pulled with this result.
    Kept(Saved<'r>, Result<Tips>),
    /// It has yet to be decided, and this clone has pulled with this result.
    Undecided(Result<Tips>),
}

/// One write's dealings with the authority.
pub(super) struct Confirmation<'r> {
    cx: &'r Context,
    remote: Remote,
    synced: Synced,
    /// What to report if the remote does not confirm it.
    otherwise: Delivery,
}

impl<'r> Confirmation<'r> {
    pub fn new(cx: &'r Context, remote: Remote, otherwise: Delivery) -> Self {
        Self {
            cx,
            remote,
            synced: Synced::default(),
            otherwise,
        }
    }

    pub fn write(mut self, decision: &mut dyn Decision<'r>) -> Result<Saved<'r>> {
        let cx = self.cx;
        let progress = self.push_first(decision);
        self.pass_on_warnings();
        let (mut saved, pushed) = match progress? {
            Progress::Landed(saved) => {
                let tidied = sync::tidy(&cx.repo, &self.remote, &mut self.synced);
                (saved, tidied)
            }
            Progress::Kept(saved, pulled) => {
                let pushed = self.push(&saved, pulled);
                (saved, pushed)
            }
            Progress::Undecided(pulled) => {
                let saved = cx.write_locally(decision)?;
                if saved.delivery != Delivery::Kept {
                    return Ok(saved);
                }
                let pushed = self.push(&saved, pulled);
                (saved, pushed)
            }
        };
        self.pass_on_warnings();
        self.reread(&mut saved)?;
        saved.delivery = self.delivery_after(pushed, &saved);
        Ok(saved)
    }

    fn pass_on_warnings(&mut self) {
        self.cx.warn_all(std::mem::take(&mut self.synced.warnings));
    }

    fn push(&mut self, saved: &Saved<'_>, pulled: Result<Tips>) -> Result<()> {
        let fallbacks = saved.fallbacks.as_ref();
        sync::push(
            &self.cx.repo,
            &self.remote,
            pulled?,
            fallbacks,
            &mut self.synced,
        )
    }

    fn push_first(&mut self, decision: &mut dyn Decision<'r>) -> Result<Progress<'r>> {
        let (cx, repo) = (self.cx, &self.cx.repo);
        // What a decision warns of counts only if the decision stands.
        let earlier = cx.take_warnings();
        let readied = self.ready(decision).ok().flatten();
        let warnings = cx.take_warnings();
        cx.warn_all(earlier);
        let Some(Readied {
            attempt,
            tip,
            tips,
            new_snapshots,
        }) = readied
        else {
            let pulled = sync::pull(repo, &self.remote, &mut self.synced);
            return Ok(Progress::Undecided(pulled));
        };

        match sync::push_first(repo, &self.remote, &tips, tip, &mut self.synced) {
            FirstPush::Landed => {
                cx.warn_all(warnings);
                let kept = self.keep(&attempt, tip);
                kept.map_err(|cause| Error::OnlyOnRemote(Box::new(cause)))?;
                Ok(Progress::Landed(attempt.saved))
            }
            FirstPush::Open(pulled) => {
                cx.warn_all(warnings);
                self.keep(&attempt, tip)?;
                Ok(Progress::Kept(attempt.saved, pulled))
            }
            FirstPush::Lost(pulled) => {
                repo.delete_refs(new_snapshots.iter().map(|name| (name.as_str(), None)))?;
                Ok(Progress::Undecided(pulled))
            }
        }
    }

    /// Nothing, if only a fetch can tell what to answer.
    fn ready(&self, decision: &mut dyn Decision<'r>) -> Result<Option<Readied<'r>>> {
        let (cx, repo) = (self.cx, &self.cx.repo);
        let tips = self.remote.tips(repo)?;
        if tips.ledger().is_none() || repo.lock_path(LEDGER).exists() {
            return Ok(None);
        }
        let attempt = cx.attempt(repo.read_ref(LEDGER)?, Gaps::Leave, decision)?;
        let Some(tip) = attempt.tip else {
            return Ok(None);
        };
        if attempt.saved.events.is_empty()
            || attempt.preparations.iter().any(Preparation::is_visible)
            || !sync::may_push_first(repo, &self.remote, &tips, tip)?
        {
            return Ok(None);
        }
        repo.flush_ahead(tip)?;
        let mut new_snapshots = Vec::new();
        for preparation in &attempt.preparations {
            if let Preparation::KeepSnapshot { name, .. } = preparation
                && repo.read_ref(name)?.is_none()
            {
                preparation.run(repo)?;
                new_snapshots.push(name.clone());
            }
        }
        Ok(Some(Readied {
            attempt,
            tip,
            tips,
            new_snapshots,
        }))
    }

    /// Moves this clone's ledger to `tip`, with whatever has been written here in the meantime.
    fn keep(&self, attempt: &Attempt<'_>, tip: ObjectId) -> Result<()> {
        let repo = &self.cx.repo;
        self.cx.prepare(&attempt.preparations)?;
        store::transact(repo, |stored| {
            let merged = match stored {
                Some(stored) if Some(stored) != attempt.stored => {
                    let tips = self.remote.tips(repo)?;
                    let ours = sync::take_in(repo, &self.remote, Some(stored), &tips)?;
                    Some(replay::from_peer(repo, ours, tip)?)
                }
                _ => Some(tip),
            };
            Ok((merged.map(|tip| Staged::new(tip, attempt.why())), ()))
        })?;
        attempt.arrived.empty_outboxes();
        self.cx.refresh_notes();
        Ok(())
    }

    /// Finds out what became of a write once the remote has been tried.
    fn reread(&self, saved: &mut Saved<'r>) -> Result<()> {
        let mut ids = saved.events.iter().map(|event| event.id);
        if let Some(reason) = ids.find_map(|id| self.synced.refused.get(&id)) {
            return Err(Error::Declined(reason.clone()));
        }
        saved.ledger = Ledger::stored(&self.cx.repo)?;
        saved.version = saved.ledger.version();
        if saved.claimed_instead()?.is_some() {
            return Ok(());
        }
        let ids = saved.events.iter().map(|event| event.id);
        for Conflict {
            label_only, reason, ..
        } in saved.ledger.find_all(ids)?
        {
            if !label_only {
                return Err(Error::Lost {
                    remote: self.remote.name.clone(),
                    reason,
                });
            }
            self.cx.warn(Warning::AppliedInPart(reason));
        }
        Ok(())
    }

    fn delivery_after(&self, pushed: Result<()>, saved: &Saved<'_>) -> Delivery {
        if let Err(error) = pushed {
            self.cx.warn(Warning::NotConfirmed(error));
            return self.otherwise;
        }
        let mut snapshots = (saved.events.iter()).filter_map(|event| event.action.snapshot());
        if snapshots.any(|snapshot| self.synced.unsent.contains(&snapshot.commit)) {
            // Others now hear of work that they cannot get.
            return Delivery::Unconfirmed;
        }
        Delivery::Confirmed
    }
}

/// A write that is ready to be pushed, and that this clone's ledger does not have yet.
struct Readied<'r> {
    attempt: Attempt<'r>,
    tip: ObjectId,
    /// The remote's tips, as it was decided on them.
    tips: Tips,
    /// The refs that were made for it, and go again if it does not land.
    new_snapshots: Vec<String>,
}
