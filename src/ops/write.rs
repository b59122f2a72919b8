//! The path that every write takes: decide, apply the rules, move the ref, and tell the remote.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::read::CaughtUp;
use super::{Context, Tx};
use crate::error::{Code, Error, Result};
use crate::git::ObjectId;
use crate::model::*;
use crate::store::{self, LEDGER, Ledger, Staged, history, outbox};
use crate::sync::{self, Remote, Synced};

/// How much a write matters to other clones, which decides whether it syncs at once.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Local,
    /// It moves ownership or addresses someone.
    Shared,
    /// It is worth little until the authority has it.
    Claim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    /// The authority has it and applied it.
    Confirmed,
    /// It is in this clone's ledger.
    Kept,
    /// It is in this clone's ledger, and the caller asked for more than that.
    Unconfirmed,
    /// It waits in the outbox.
    Queued,
    DryRun,
}

pub struct Written<'r, T> {
    pub value: T,
    /// The ledger after the write.
    pub ledger: Ledger<'r>,
    pub version: Option<ObjectId>,
    pub actor: Actor,
    pub delivery: Delivery,
    /// The `--key` had been used, so this is the first result again.
    pub repeated: bool,
    events: Vec<Event>,
}

impl Context {
    /// Runs `decide` against the newest ledger, again if another writer gets in first, and keeps what it emits.
    ///
    /// `request` is what the caller asked for, by which a repeated `--key` is recognised.
    pub fn write<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        reach: Reach,
        request: &impl Serialize,
        mut decide: impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        if self.options.at.is_some() {
            return Err(
                Code::Usage.error("--at is for reading, and this writes", "leave --at out, or use --expect")
            );
        }
        let remote = self.remote_for(reach)?;
        let mut synced = Synced::default();
        // Deciding on the authority's state turns most lost races into plain refusals.
        let tips = remote.as_ref().map(|remote| sync::pull(&self.repo, remote, &mut synced));
        let written = self.write_locally(request, &mut decide);
        self.warn_all(std::mem::take(&mut synced.warnings));
        let mut written = written?;
        if let (Some(remote), Some(tips), Delivery::Kept) = (remote, tips, written.delivery) {
            let pushed = tips.and_then(|tips| sync::push(&self.repo, &remote, tips, &mut synced));
            self.warn_all(synced.warnings);
            self.confirm(&mut written, &remote, pushed, reach)?;
        }
        let waiting = written
            .ledger
            .inbox(Mailbox::Of(written.actor.id))?
            .iter()
            .filter(|item| matches!(item, InboxItem::Conflict(_)))
            .count();
        if waiting > 0 {
            self.warn(format!(
                "{} of yours did not apply; see `git handoff conflicts`",
                text::count(waiting, "change")
            ));
        }
        Ok(written)
    }

    /// The least reach at which a write syncs by itself, if sync is on.
    pub fn auto_sync(&self) -> Result<Option<Reach>> {
        let least = match self.repo.config("handoff.autoSync").map(|mode| mode.to_lowercase()).as_deref() {
            Some("all") => Some(Reach::Local),
            Some("shared" | "true") | None => Some(Reach::Shared),
            Some("off" | "false") => None,
            Some(other) => {
                return Err(crate::model::InvalidInput::malformed(
                    "handoff.autoSync",
                    other,
                    "set it to shared, all or off",
                )
                .into());
            }
        };
        Ok(least.filter(|_| Remote::configured(&self.repo).is_some()))
    }

    /// The remote that a write has to tell at once.
    fn remote_for(&self, reach: Reach) -> Result<Option<Remote>> {
        let wanted = match self.options.sync {
            _ if self.options.dry_run => false,
            Some(asked) => asked,
            None => self.auto_sync()?.is_some_and(|least| reach >= least),
        };
        match wanted.then(|| self.remote(None)) {
            Some(Err(_)) if self.options.sync.is_none() => Ok(Remote::configured(&self.repo)),
            remote => remote.transpose(),
        }
    }

    fn write_locally<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        request: &impl Serialize,
        decide: &mut impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        let expected = self.options.expect.as_deref().map(|version| self.version(version)).transpose()?;
        let mut last = None;
        let swapped = store::transact(&self.repo, |stored| {
            last = None;
            let arrived = self.catch_up(stored, true)?;
            let mut written = self.attempt(&arrived, expected, request, decide)?;
            if !written.events.is_empty() {
                written.ledger.stage(&written.events, None, arrived.base)?;
            }
            let tip = if written.events.is_empty() { arrived.tip } else { written.ledger.version() };
            let staged = tip.map(|tip| Staged {
                tip,
                why: history::subject(&written.events).unwrap_or_else(|| "merge".to_owned()),
            });
            last = Some((written, arrived, stored, tip));
            Ok((staged.filter(|_| !self.options.dry_run), ()))
        });
        let Some((mut written, arrived, stored, tip)) = last else {
            return Err(swapped.expect_err("a transaction that succeeds has decided"));
        };
        match swapped {
            Ok(()) if self.options.dry_run => written.delivery = Delivery::DryRun,
            Ok(()) => {
                written.version = tip;
                self.settle(&arrived, written.ledger.notes_changed() || arrived.tip != stored);
            }
            Err(error)
                if error.is_read_only() && written.events.iter().all(|it| it.action.may_be_queued()) =>
            {
                if !written.events.is_empty() {
                    outbox::save(&self.repo, &written.events).map_err(|_| error)?;
                }
                self.warn(format!("the repository is read-only, so this is queued in {}", outbox::FOLDER));
                written.delivery = Delivery::Queued;
            }
            Err(error) => return Err(error),
        }
        Ok(written)
    }

    fn attempt<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        arrived: &CaughtUp,
        expected: Option<ObjectId>,
        request: &impl Serialize,
        decide: &mut impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        let mut tx = Tx::begin(self, arrived.tip, expected)?;
        let asked = tx.receipt_for(request);
        let first_result = asked.as_ref().map(|asked| tx.recall(asked)).transpose()?.flatten();
        let repeated = first_result.is_some();
        let value = match first_result {
            Some(value) => value,
            None => decide(&mut tx)?,
        };
        let events = tx.finish(if repeated {
            None
        } else {
            asked.map(|asked| Receipt { result: json!(value), ..asked })
        })?;
        Ok(Written {
            value,
            ledger: tx.ledger,
            version: arrived.settled,
            actor: tx.actor,
            delivery: Delivery::Kept,
            repeated,
            events,
        })
    }

    /// Finds out what became of a write once the remote has been tried.
    fn confirm<'r, T>(
        &'r self,
        written: &mut Written<'r, T>,
        remote: &Remote,
        pushed: Result<()>,
        reach: Reach,
    ) -> Result<()> {
        written.version = self.repo.read_ref(LEDGER)?;
        written.ledger = Ledger::at(&self.repo, written.version)?;
        for event in &written.events {
            match written.ledger.find(&event.id)? {
                Some(conflict) if conflict.label_only => self.warn(conflict.reason),
                Some(conflict) => {
                    let message = format!("another clone got to {} first: {}", remote.name, conflict.reason);
                    return Err(Code::Lost.error(message, "your change is kept; see `git handoff conflicts`"));
                }
                None => {}
            }
        }
        written.delivery = match pushed {
            Ok(()) => Delivery::Confirmed,
            Err(error) => {
                let hint =
                    if let Error::Stated { hint, .. } = &error { hint } else { "run `git handoff sync`" };
                self.warn(format!("kept in this clone, but not confirmed: {error}; {hint}"));
                if reach == Reach::Claim || self.options.sync.is_some() {
                    Delivery::Unconfirmed
                } else {
                    Delivery::Kept
                }
            }
        };
        Ok(())
    }
}

impl<'r, T> Written<'r, T> {
    /// Whether the write is in this clone's ledger, so that what follows from it may be done.
    pub fn is_stored(&self) -> bool {
        !matches!(self.delivery, Delivery::Queued | Delivery::DryRun)
    }

    pub fn map<U>(self, map: impl FnOnce(T) -> U) -> Written<'r, U> {
        let Self { value, ledger, version, actor, delivery, repeated, events } = self;
        Written { value: map(value), ledger, version, actor, delivery, repeated, events }
    }
}
