//! Erasing texts from the whole of a ledger's history: first on the authority, then in this clone.
//!
//! In that order, a refused push changes nothing, and a clone that is killed in between follows its
//! own redaction as any other would.

use std::collections::BTreeSet;

use super::progress::Synced;
use super::pull::pull;
use super::push::{push, replace_ledger};
use super::remote::Remote;
use super::replaced_work::Keeper;
use super::replay;
use super::scrubbed_work::{Replaced, scrub_all};
use super::snapshots::{is_named_for, name_in, refs_here, renamed};
use super::tips::Tips;
use super::{leftovers, strays};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Event, HandoffId, Scrubber, State, TaskId, rules};
use crate::store::{self, DELETED, Found, LEDGER, Ledger, Rewriter, Staged};
use crate::warning::Warning;

/// Where the texts stood.
pub struct Redaction {
    pub found: Found,
    pub snapshots: Replaced,
    /// They stood somewhere in the ledger, if only in a commit's message or a note.
    pub is_found: bool,
    /// The remote has had them, as far as this clone knows.
    pub was_shared: bool,
    /// The texts that stood nowhere.
    pub unmatched: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Epoch {
    Raise,
    Keep,
}

pub struct Redactor<'r> {
    repo: &'r Repo,
    remote: Option<&'r Remote>,
    rewriter: Rewriter<'r>,
    snapshots: Replaced,
}

/// Makes the event that records a redaction.
pub type Recorder<'a> = &'a dyn Fn(&Found) -> Event;

impl<'r> Redactor<'r> {
    pub fn new(repo: &'r Repo, remote: Option<&'r Remote>, scrubber: Scrubber) -> Self {
        Self {
            repo,
            remote,
            rewriter: Rewriter::new(repo, scrubber),
            snapshots: Replaced::new(),
        }
    }

    /// Finds the texts in what this clone has, and changes nothing.
    pub fn survey(mut self) -> Result<Redaction> {
        let mut was_shared = !self.scrub_snapshots()?.is_empty();
        if let Some(remote) = self.remote {
            for tip in remote.tips(self.repo)?.all() {
                was_shared |= self.rewriter.survey(tip)?;
            }
        }
        let ours = self.repo.read_ref(LEDGER)?;
        let mut is_here = ours.map_or(Ok(false), |ours| self.rewriter.survey(ours))?;
        for version in leftovers::other_versions(self.repo, self.remote)? {
            is_here |= self.rewriter.survey(version).unwrap_or(false);
        }
        leftovers::scrubbed_outbox_files(self.repo, &mut self.rewriter);
        Ok(self.into_redaction(is_here, was_shared))
    }

    pub fn redact(mut self, recorder: Recorder<'_>, synced: &mut Synced) -> Result<Redaction> {
        let repo = self.repo;
        let mut landed = None;
        let mut epoch = Epoch::Raise;
        if let Some(remote) = self.remote {
            landed = self.redact_there(remote, recorder, synced)?;
            // These may hold the texts where the ledger does not. Their authors still have them.
            let waiting = remote.waiting_refs(repo)?.into_iter();
            remote.push_refs(repo, &Vec::from_iter(waiting.map(|(name, _)| (name, None))))?;
            // If the remote has a ledger and that is unchanged, so is its epoch.
            if remote.tips(repo)?.ledger().is_some() {
                epoch = Epoch::Keep;
            }
        }
        let is_here = self.redact_here(landed, epoch, recorder)?;
        if leftovers::are_pending(repo) {
            leftovers::forget(repo, self.remote)?;
        }
        if let Some(remote) = self.remote
            && landed.is_some()
        {
            let pulled = pull(repo, remote, synced);
            let pushed = pulled.and_then(|tips| push(repo, remote, tips, None, synced));
            let pushed = pushed.and_then(|()| strays::delete_there(repo, remote));
            synced
                .warnings
                .extend(pushed.err().map(Warning::OldHistoryKept));
        }
        Ok(self.into_redaction(is_here, landed.is_some()))
    }

    fn into_redaction(mut self, is_here: bool, was_shared: bool) -> Redaction {
        let found = self.rewriter.found().clone();
        Redaction {
            is_found: is_here || was_shared || !self.snapshots.is_empty() || !found.is_empty(),
            found,
            snapshots: self.snapshots,
            was_shared,
            unmatched: self.rewriter.scrubber().unmatched(),
        }
    }

    /// Scrubs every snapshot that this clone has, and returns the refs that the remote needs for
    /// the copies of its own.
    fn scrub_snapshots(&mut self) -> Result<Vec<(String, Option<ObjectId>)>> {
        let here = refs_here(self.repo, self.remote)?;
        let there = self
            .remote
            .map_or(Ok(Vec::new()), |remote| remote.snapshot_refs(self.repo))?;
        let all = here.iter().chain(&there).map(|(_, id)| *id);
        let scrubbed = scrub_all(self.repo, self.rewriter.scrubber(), all)?;
        self.snapshots.extend(scrubbed);
        // Those that the ledger names may have lost their refs to a redaction that was killed.
        let mut others = unreferenced_snapshots(&Ledger::stored(self.repo)?)?;
        others.extend(self.repo.reflog(DELETED));
        for id in BTreeSet::from_iter(others) {
            let scrubbed = scrub_all(self.repo, self.rewriter.scrubber(), [id]);
            // One that cannot be read is dropped later.
            self.snapshots.extend(scrubbed.unwrap_or_default());
        }
        let for_copy = |(name, old): (String, ObjectId)| {
            let copy = self.snapshots.get(&old)?.copy;
            Some((renamed(&name, old, copy), Some(copy)))
        };
        Ok(there.into_iter().filter_map(for_copy).collect())
    }

    /// Returns the remote's new tip, unless it has none of the texts.
    fn redact_there(
        &mut self,
        remote: &Remote,
        recorder: Recorder<'_>,
        synced: &mut Synced,
    ) -> Result<Option<ObjectId>> {
        let repo = self.repo;
        let mut before = None;
        let mut pushed = Vec::new();
        let landed = replace_ledger(repo, remote, || {
            let tips = pull(repo, remote, synced)?;
            let copies = self.scrub_snapshots()?;
            let Some(tip) = self.stage_for(&tips, !copies.is_empty(), recorder)? else {
                return Ok(None);
            };
            before.get_or_insert(remote.snapshot_refs(repo)?);
            for (name, copy) in &copies {
                copy.map_or(Ok(()), |copy| repo.flush(copy))?;
                pushed.push(name.clone());
            }
            remote.push_refs(repo, &copies)?;
            Ok(Some((tips, tip)))
        });
        if let (Err(Error::RewriteRefused { .. }), Some(before)) = (&landed, before) {
            let as_it_was = |name: String| {
                let old = before.iter().find(|(old, _)| *old == name);
                (name, old.map(|(_, id)| *id))
            };
            pushed.sort();
            pushed.dedup();
            // A copy that stays is only clutter.
            let _ = remote.push_refs(repo, &Vec::from_iter(pushed.into_iter().map(as_it_was)));
        }
        landed
    }

    /// Stages the ledger that the remote is to have, unless it has none of the texts.
    fn stage_for(
        &mut self,
        tips: &Tips,
        is_in_snapshots: bool,
        recorder: Recorder<'_>,
    ) -> Result<Option<ObjectId>> {
        let (Some(theirs), Some(ours)) = (tips.ledger(), self.repo.read_ref(LEDGER)?) else {
            return Ok(None);
        };
        // Ours comes first, so that the record names every place.
        let own_copy = self.rewriter.rewrite(ours)?;
        let mut is_there = is_in_snapshots;
        // Only a later epoch has a second remote give its history up.
        let others = leftovers::other_ledgers(self.repo, self.remote)?;
        for tip in tips.all().chain(others.into_iter().map(|(_, id)| id)) {
            is_there |= self.rewriter.rewrite(tip)? != tip;
        }
        if !is_there {
            return Ok(None);
        }
        let is_ahead = replay::leads(self.repo, ours, theirs)?.is_some();
        let copy = if is_ahead {
            own_copy
        } else {
            self.rewriter.rewrite(theirs)?
        };
        self.rewriter.shrink();
        self.record(copy, Epoch::Raise, recorder).map(Some)
    }

    /// Moves this clone's ledger to its scrubbed copy, on top of `landed` if the remote has had the
    /// texts. Returns whether this clone had them.
    fn redact_here(
        &mut self,
        landed: Option<ObjectId>,
        epoch: Epoch,
        recorder: Recorder<'_>,
    ) -> Result<bool> {
        let repo = self.repo;
        store::transact(repo, |ours| {
            self.scrub_snapshots()?;
            let copy = ours.map(|ours| self.rewriter.rewrite(ours)).transpose()?;
            let tip = match (copy, landed) {
                (Some(copy), Some(landed)) => Some(replay::merge(repo, landed, copy)?.tip()),
                (Some(copy), None) if Some(copy) != ours => {
                    Some(self.record(copy, epoch, recorder)?)
                }
                _ => landed.or(ours),
            };
            let mut is_here = copy != ours || !self.snapshots.is_empty();
            for version in leftovers::other_versions(repo, self.remote)? {
                is_here |= (self.rewriter.rewrite(version)).is_ok_and(|copy| copy != version);
            }
            is_here |= !leftovers::scrubbed_outbox_files(repo, &mut self.rewriter).is_empty();
            if is_here || landed.is_some() {
                strays::delete_here(repo)?;
                let keeper = self.remote.map_or(Keeper::Nobody, Keeper::Current);
                leftovers::scrub(&Ledger::at(repo, tip)?, keeper, &mut self.rewriter)?;
            }
            Ok((tip.map(|tip| Staged::new(tip, "redact")), is_here))
        })
    }

    /// Stages the commit that says who erased what from where.
    fn record(&mut self, copy: ObjectId, epoch: Epoch, recorder: Recorder<'_>) -> Result<ObjectId> {
        let mut ledger = Ledger::at(self.repo, Some(copy))?;
        if epoch == Epoch::Raise {
            ledger.set_format(ledger.format().redacted())?;
        }
        // What is derived may have lost a text where its record could not.
        if epoch == Epoch::Raise && self.rewriter.scrubber().has_made_exceptions() {
            ledger.save(rules::repairs(&ledger)?)?;
        }
        let events = [recorder(self.rewriter.found())];
        rules::apply_or_set_aside(&mut ledger, &events)?;
        ledger.stage(&events, None, None)
    }
}

/// The snapshots of open work that no ref is named for.
fn unreferenced_snapshots(ledger: &Ledger<'_>) -> Result<Vec<ObjectId>> {
    let mut snapshots = Vec::new();
    for id in ledger.open_keys::<TaskId>()? {
        snapshots.extend(
            ledger
                .find_once(&id)?
                .into_iter()
                .flat_map(|task| task.snapshots),
        );
    }
    for id in ledger.open_keys::<HandoffId>()? {
        snapshots.extend(ledger.find_once(&id)?.and_then(|handoff| handoff.snapshot));
    }
    let refs = refs_here(ledger.repo(), None)?;
    let has_ref = |commit| {
        refs.iter()
            .any(|(name, _)| is_named_for(name_in(name), commit))
    };
    snapshots.retain(|snapshot| !has_ref(snapshot.commit));
    Ok(Vec::from_iter(snapshots.iter().map(|one| one.commit.0)))
}
