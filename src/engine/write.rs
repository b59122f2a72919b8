//! The path that every write takes: decide, apply the rules, move the ref, and tell the remote.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::confirm::Confirmation;
use super::context::{Context, SyncChoice};
use super::decision::{Decision, TypedDecision};
use super::outcome::Delivery;
use super::read::Gaps;
use super::saved::Saved;
use super::transaction::Transaction;
use super::unasked::Reach;
use crate::error::{Error, Result};
use crate::model::{Actor, Digest, InboxItem, Mailbox, ReceiptKey};
use crate::store::LEDGER;
use crate::sync::Remote;
use crate::warning::Warning;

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
        let mut decision = TypedDecision {
            fingerprint: &|| json!(fingerprint),
            decide: &mut decide,
            result: None,
        };
        let saved = self.write_decision(reach, &mut decision)?;
        let result = decision.result.expect("a saved write has been decided");
        Ok(saved.with_value(result))
    }

    fn write_decision<'r>(
        &'r self,
        reach: Reach,
        decision: &mut dyn Decision<'r>,
    ) -> Result<Saved<'r>> {
        if self.reads_the_past() {
            return Err(Error::WriteToThePast);
        }
        let saved = match self.remote_for(reach)? {
            Some(remote) => {
                let is_needed = reach == Reach::Claim || self.options.sync == SyncChoice::Always;
                let otherwise = if is_needed {
                    Delivery::Unconfirmed
                } else {
                    Delivery::Kept
                };
                Confirmation::new(self, remote, otherwise).write(decision)?
            }
            None => self.write_locally(decision)?,
        };
        let has_stayed = matches!(saved.delivery, Delivery::Kept | Delivery::Unconfirmed);
        if has_stayed && !saved.events.is_empty() {
            self.push_later();
        }
        for (task, doubt) in saved.doubts.clone() {
            self.warn(Warning::Doubted { task, doubt });
        }
        if saved.has_raised_format {
            self.warn(Warning::FormatRaised);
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
}
