//! Receipts, by which a write that has a key is made only once.

use super::Part;
use super::acting::Acting;
use crate::model::{Changes, Draft, Event, Receipt, ReceiptKey, Refusal, Result, State};

/// Files the receipt of a write whose events have all been applied.
pub fn file_receipt(state: &mut dyn State, receipt: &Receipt) -> Result<()> {
    let mut changes = Changes::default();
    changes
        .receipts
        .insert(ReceiptKey(receipt.key), Some(receipt.clone()));
    state.save(changes)
}

/// Files the receipt of an event that was set aside, if its write had other events. Those may have
/// applied, and a repeat must not make them again.
pub(super) fn file_for_the_rest(draft: &mut Draft<'_>, event: &Event) -> Result<()> {
    if let Some(receipt) = &event.receipt
        && receipt.events.len() > 1
        && !draft.contains(&ReceiptKey(receipt.key))?
    {
        draft.put(ReceiptKey(receipt.key), receipt.clone());
    }
    Ok(())
}

impl Acting<'_, '_> {
    pub(super) fn file_receipt(&mut self) -> Result<()> {
        let Some(receipt) = &self.event.receipt else {
            return Ok(());
        };
        match self.draft.get(&ReceiptKey(receipt.key))? {
            None => self.draft.put(ReceiptKey(receipt.key), receipt.clone()),
            // This is the retry of a part of that same write.
            Some(filed) if filed == *receipt && filed.events.len() > 1 => {}
            Some(_) => self.omit(self.event.id, Part::Key, Refusal::KeyTaken),
        }
        Ok(())
    }
}
