//! Mending a ledger that breaks an invariant, where no choice is involved.

use crate::model::invariants::{self, Dangling};
use crate::model::{Changes, Draft, Memory, Records, Result};

/// The changes that drop references to what is gone, and make all that is derived agree.
pub fn repairs(records: &dyn Records) -> Result<Changes> {
    let mut mended = Draft::new(records);
    let nothing = Memory::default();
    let mut whole = Draft::new(&nothing);
    for record in mended.all_records()? {
        whole.put_record(record);
    }

    for (task, refs) in invariants::handoff_refs(&whole)? {
        // `whole` lacks the handoffs that cannot be read, which are not gone.
        let listed = mended.require(&task)?.handoffs;
        let mut has_unreadable = false;
        for handoff in &listed {
            has_unreadable |= mended.is_unreadable(&handoff.id)?;
        }
        if !has_unreadable {
            mended.update(task, |task| task.handoffs = refs)?;
        }
    }
    for Dangling { from, to } in invariants::dangling(&whole)? {
        if !mended.has_record(&to)?
            && let Some(mut record) = mended.record(&from)?
        {
            record.forget(&to);
            mended.put_record(record);
        }
    }
    let corrections = invariants::corrections(&mended)?;
    let mut changes = mended.into_changes();
    changes.append(corrections);
    Ok(changes)
}
