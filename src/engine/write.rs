//! The path that every write takes: decide, apply the rules, move the ref, and tell the remote.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::context::{Context, SyncChoice};
use super::key::blank_receipt;
use super::outcome::{Delivery, Written};
use super::read::{CaughtUp, Gaps, View};
use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{
    Actor, Conflict, Digest, Event, InboxItem, InvalidInput, Mailbox, Receipt, ReceiptKey, Task,
    TaskState,
};
use crate::store::{self, LEDGER, Ledger, Staged, change, outbox};
use crate::sync::{self, Remote, Synced};
use crate::warning::Warning;

/// How much a write matters to other clones, which decides whether it syncs at once.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Local,
    /// It moves ownership or addresses someone.
    Shared,
    /// It is worth little until the authority has it.
    Claim,
}

/// A write that has been made, with the ledger after it.
pub struct Saved<'r, T> {
    cx: &'r Context,
    /// What the operation decided, which is also what a repeat under the same key gets.
    pub value: T,
    pub ledger: Ledger<'r>,
    pub actor: Actor,
    pub delivery: Delivery,
    pub repeated: bool,
    version: Option<ObjectId>,
    events: Vec<Event>,
}

impl<'r, T> Saved<'r, T> {
    /// The ledger after the write, for an operation that goes on to read.
    pub fn into_view(self) -> View<'r> {
        let queued = if self.delivery == Delivery::Queued {
            self.events
        } else {
            Vec::new()
        };
        View {
            cx: self.cx,
            ledger: self.ledger,
            version: self.version,
            queued,
        }
    }

    /// The tasks that this write has completed.
    pub fn completed_tasks(&self) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for event in &self.events {
            if let Some(id) = event.action.task()
                && event.action.may_complete_task()
                && let Some(task) = self.ledger.find(&id)?
                && task.state == TaskState::Completed
                && task.closed == Some(event.at)
            {
                tasks.push(task);
            }
        }
        Ok(tasks)
    }

    /// Runs an effect that follows from the write, if that is in this clone's ledger.
    pub fn then<U>(&self, effect: impl FnOnce() -> Result<U>) -> Result<Option<U>> {
        match self.delivery {
            Delivery::Confirmed | Delivery::Kept | Delivery::Unconfirmed => effect().map(Some),
            Delivery::Queued | Delivery::DryRun => Ok(None),
        }
    }

    /// The outcome of the write, with a warning for each record that it had to pass over.
    pub fn outcome<U>(&self, value: U) -> Written<U> {
        self.cx.warn_all(self.ledger.unreadable());
        let Self {
            version,
            delivery,
            repeated,
            ..
        } = *self;
        Written {
            value,
            version,
            actor: self.actor.clone(),
            delivery,
            repeated,
        }
    }
}

/// One round of deciding, and what it was decided on.
struct Attempt<'r, T> {
    saved: Saved<'r, T>,
    stored: Option<ObjectId>,
    arrived: CaughtUp,
    /// Where the ledger's ref should go.
    tip: Option<ObjectId>,
}

impl Context {
    /// Runs `decide` against the newest ledger, again if another writer gets in first, and keeps
    /// what it emits.
    ///
    /// `fingerprint` is what the caller asked for, by which a repeat under one key is recognised.
    pub fn write<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        reach: Reach,
        fingerprint: &impl Serialize,
        mut decide: impl FnMut(&mut Transaction<'r>) -> Result<T>,
    ) -> Result<Saved<'r, T>> {
        if self.reads_the_past() {
            return Err(Error::WriteToThePast);
        }
        let remote = self.remote_for(reach)?;
        let mut synced = Synced::default();
        // Deciding on the authority's state turns most lost races into plain refusals.
        let tips = remote
            .as_ref()
            .map(|remote| sync::pull(&self.repo, remote, &mut synced));
        self.warn_all(std::mem::take(&mut synced.warnings));

        let mut saved = self.write_locally(fingerprint, &mut decide)?;

        if let (Some(remote), Some(tips), Delivery::Kept) = (remote, tips, saved.delivery) {
            let pushed = tips.and_then(|tips| sync::push(&self.repo, &remote, tips, &mut synced));
            self.warn_all(std::mem::take(&mut synced.warnings));
            self.reread(&mut saved, &remote, &synced)?;
            saved.delivery = self.delivery_after(pushed, reach, &synced, &saved.events);
        }
        let inbox = saved.ledger.inbox(Mailbox::Of(saved.actor.id))?;
        match inbox
            .iter()
            .filter(|item| matches!(item, InboxItem::Conflict(_)))
            .count()
        {
            0 => {}
            waiting => self.warn(Warning::ConflictsWait(waiting)),
        }
        Ok(saved)
    }

    /// Makes a write's checks ahead of work that cannot be undone, and keeps nothing. Returns
    /// nothing if the caller's key has been used, since that work has then been done.
    pub fn rehearse<T>(
        &self,
        check: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.reads_the_past() {
            return Err(Error::WriteToThePast);
        }
        if self.remote_for(Reach::Local)?.is_some() {
            // If this fails, the write that follows says so.
            let _ = self.pull();
        }
        let arrived = self.catch_up(self.repo.read_ref(LEDGER)?, Gaps::Fetch)?;
        let tx = Transaction::begin(self, arrived.tip)?;
        match &self.options.key {
            Some(key) if tx.ledger.contains(&ReceiptKey(Digest::of(key)))? => Ok(None),
            _ => check(&tx).map(Some),
        }
    }

    /// Who a write would be by.
    pub fn actor(&self) -> Result<Actor> {
        Ok(Transaction::begin(self, self.repo.read_ref(LEDGER)?)?.actor)
    }

    pub fn reads_the_past(&self) -> bool {
        self.options.at.is_some()
    }

    /// Whether a write of this reach goes to the remote at once.
    pub fn syncs(&self, reach: Reach) -> Result<bool> {
        let setting = self
            .repo
            .config("handoff.autoSync")
            .map(|mode| mode.to_lowercase());
        let is_wanted = match (self.options.sync, setting.as_deref()) {
            (SyncChoice::Always, _) => return Ok(true),
            (SyncChoice::Never, _) | (_, Some("off" | "false")) => false,
            (_, Some("all")) => true,
            (_, Some("shared" | "true") | None) => reach >= Reach::Shared,
            (_, Some(other)) => {
                let expected = "set it to shared, all or off";
                return Err(InvalidInput::malformed("handoff.autoSync", other, expected).into());
            }
        };
        Ok(is_wanted && Remote::configured(&self.repo).is_some())
    }

    /// The remote that a write has to tell at once.
    fn remote_for(&self, reach: Reach) -> Result<Option<Remote>> {
        if self.options.dry_run || !self.syncs(reach)? {
            return Ok(None);
        }
        match self.remote(None) {
            // A remote that has gone must not stop a write that never asked for it.
            Err(_) if self.options.sync == SyncChoice::Auto => Ok(Remote::configured(&self.repo)),
            remote => remote.map(Some),
        }
    }

    fn write_locally<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        fingerprint: &impl Serialize,
        decide: &mut impl FnMut(&mut Transaction<'r>) -> Result<T>,
    ) -> Result<Saved<'r, T>> {
        if self.options.dry_run {
            let attempt = self.attempt(self.repo.read_ref(LEDGER)?, fingerprint, decide)?;
            return Ok(Saved {
                delivery: Delivery::DryRun,
                ..attempt.saved
            });
        }
        let mut last = None;
        let swapped = store::transact(&self.repo, |stored| {
            last = None;
            let attempt = last.insert(self.attempt(stored, fingerprint, decide)?);
            let why = change::subject(&attempt.saved.events).unwrap_or_else(|| "merge".to_owned());
            Ok((attempt.tip.map(|tip| Staged::new(tip, why)), ()))
        });
        let Some(Attempt {
            saved,
            stored,
            arrived,
            tip,
        }) = last
        else {
            return Err(swapped.expect_err("a transaction that succeeds has decided"));
        };
        match swapped {
            Ok(()) => {
                arrived.empty_outboxes();
                if saved.ledger.notes_changed() || arrived.tip != stored {
                    self.refresh_notes();
                }
                Ok(Saved {
                    version: tip,
                    ..saved
                })
            }
            Err(error) if error.is_read_only() => self.queue(saved, error),
            Err(error) => Err(error),
        }
    }

    fn attempt<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        stored: Option<ObjectId>,
        fingerprint: &impl Serialize,
        decide: &mut impl FnMut(&mut Transaction<'r>) -> Result<T>,
    ) -> Result<Attempt<'r, T>> {
        let arrived = self.catch_up(stored, Gaps::Fetch)?;
        let mut tx = Transaction::begin(self, arrived.tip)?;
        let asked = self
            .options
            .key
            .as_ref()
            .map(|key| blank_receipt(key, &tx.actor, fingerprint));
        let first_result = asked
            .as_ref()
            .map(|asked| tx.recall(asked))
            .transpose()?
            .flatten();
        let repeated = first_result.is_some();
        let (value, receipt) = match first_result {
            Some(value) => (value, None),
            None => {
                let value = decide(&mut tx)?;
                let receipt = asked.map(|asked| Receipt {
                    result: json!(value),
                    ..asked
                });
                (value, receipt)
            }
        };
        tx.finish(receipt)?;

        let Transaction {
            mut ledger,
            actor,
            events,
            preparations,
            ..
        } = tx;
        let tip = if events.is_empty() {
            arrived.tip
        } else {
            Some(ledger.stage(&events, None, arrived.base)?)
        };
        self.perform(|| {
            preparations
                .iter()
                .try_for_each(|preparation| preparation.run(&self.repo))
        })?;
        let version = arrived.settled;
        let saved = Saved {
            cx: self,
            value,
            ledger,
            actor,
            delivery: Delivery::Kept,
            repeated,
            version,
            events,
        };
        Ok(Attempt {
            saved,
            stored,
            arrived,
            tip,
        })
    }

    /// Keeps a write that could not reach the repository in the outbox, if it may go there.
    fn queue<'r, T>(&self, saved: Saved<'r, T>, read_only: Error) -> Result<Saved<'r, T>> {
        let may_be_queued = saved
            .events
            .iter()
            .all(|event| event.action.may_be_queued());
        if !may_be_queued
            || (!saved.events.is_empty() && outbox::save(&self.repo, &saved.events).is_err())
        {
            return Err(read_only);
        }
        self.warn(Warning::Queued(outbox::FOLDER));
        Ok(Saved {
            delivery: Delivery::Queued,
            ..saved
        })
    }

    /// Finds out what became of a write once the remote has been tried.
    fn reread<'r, T>(
        &'r self,
        saved: &mut Saved<'r, T>,
        remote: &Remote,
        synced: &Synced,
    ) -> Result<()> {
        if let Some(reason) = saved
            .events
            .iter()
            .find_map(|event| synced.refused.get(&event.id))
        {
            return Err(Error::Declined(reason.clone()));
        }
        saved.ledger = Ledger::stored(&self.repo)?;
        saved.version = saved.ledger.version();
        let conflicts = saved
            .ledger
            .find_all(saved.events.iter().map(|event| event.id))?;
        for Conflict {
            label_only, reason, ..
        } in conflicts
        {
            if !label_only {
                return Err(Error::Lost {
                    remote: remote.name.clone(),
                    reason,
                });
            }
            self.warn(Warning::AppliedInPart(reason));
        }
        Ok(())
    }

    fn delivery_after(
        &self,
        pushed: Result<()>,
        reach: Reach,
        synced: &Synced,
        events: &[Event],
    ) -> Delivery {
        let Err(error) = pushed else {
            // Others now hear of work that they cannot get.
            let mut snapshots = events.iter().filter_map(|event| event.action.snapshot());
            if snapshots.any(|snapshot| synced.unsent.contains(&snapshot.commit)) {
                return Delivery::Unconfirmed;
            }
            return Delivery::Confirmed;
        };
        self.warn(Warning::NotConfirmed(error));
        if reach == Reach::Claim || self.options.sync == SyncChoice::Always {
            Delivery::Unconfirmed
        } else {
            Delivery::Kept
        }
    }
}
