//! One round of deciding a write, and keeping it in this clone.

use super::context::Context;
use super::decision::Decision;
use super::effects::Preparation;
use super::key::blank_receipt;
use super::outcome::Delivery;
use super::read::{CaughtUp, Gaps};
use super::saved::Saved;
use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{Receipt, Refusal};
use crate::store::{self, LEDGER, Staged, change, outbox};
use crate::warning::Warning;

/// A write that has been decided and staged, and what it was decided on.
pub(super) struct Attempt<'r> {
    pub saved: Saved<'r>,
    pub stored: Option<ObjectId>,
    pub arrived: CaughtUp,
    /// Where the ledger's ref should go.
    pub tip: Option<ObjectId>,
    /// What has to be done before it goes there.
    pub preparations: Vec<Preparation>,
}

impl Attempt<'_> {
    /// The line for the reflog.
    pub fn why(&self) -> String {
        change::subject(&self.saved.events).unwrap_or_else(|| "merge".to_owned())
    }
}

impl Context {
    pub(super) fn write_locally<'r>(
        &'r self,
        decision: &mut dyn Decision<'r>,
    ) -> Result<Saved<'r>> {
        if self.options.dry_run {
            let attempt = self.attempt(self.repo.read_ref(LEDGER)?, Gaps::Fetch, decision)?;
            return Ok(Saved {
                delivery: Delivery::DryRun,
                ..attempt.saved
            });
        }
        let mut last = None;
        let swapped = store::transact(&self.repo, |stored| {
            last = None;
            let attempt = self.attempt(stored, Gaps::Fetch, decision)?;
            self.prepare(&attempt.preparations)?;
            let staged = attempt.tip.map(|tip| Staged::new(tip, attempt.why()));
            last = Some(attempt);
            Ok((staged, ()))
        });
        let Some(Attempt {
            saved,
            stored,
            arrived,
            tip,
            ..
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

    pub(super) fn attempt<'r>(
        &'r self,
        stored: Option<ObjectId>,
        gaps: Gaps,
        decision: &mut dyn Decision<'r>,
    ) -> Result<Attempt<'r>> {
        let arrived = self.catch_up(stored, gaps)?;
        let mut tx = Transaction::begin(self, arrived.tip)?;
        let key = self.options.key.as_ref();
        let asked = key.map(|key| blank_receipt(key, &tx.actor, &decision.fingerprint()));
        let first_receipt = match &asked {
            Some(asked) => tx.receipt_for(asked)?,
            None => None,
        };
        let repeated = first_receipt.is_some();
        let mut receipt = None;
        if let Some(first) = first_receipt {
            decision
                .repeat(first.result)
                .map_err(|_| Refusal::KeyTaken)?;
            tx.retry_set_aside(first.events)?;
        } else {
            decision.decide(&mut tx)?;
            receipt = asked.map(|asked| Receipt {
                result: decision.result(),
                ..asked
            });
        }
        tx.finish(receipt)?;

        let Transaction {
            mut ledger,
            actor,
            events,
            preparations,
            fallbacks,
            doubts,
            ..
        } = tx;
        let format = ledger.format();
        let tip = if events.is_empty() {
            arrived.tip
        } else {
            Some(ledger.stage(&events, None, arrived.base)?)
        };
        let version = arrived.settled;
        let saved = Saved {
            cx: self,
            value: (),
            has_raised_format: ledger.format().min_write > format.min_write,
            ledger,
            actor,
            delivery: Delivery::Kept,
            repeated,
            version,
            events,
            fallbacks,
            doubts,
        };
        Ok(Attempt {
            saved,
            stored,
            arrived,
            tip,
            preparations,
        })
    }

    /// Keeps a write that could not reach the repository in the outbox, if it may go there.
    fn queue<'r>(&self, saved: Saved<'r>, read_only: Error) -> Result<Saved<'r>> {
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
}
