//! No record refers to one that is gone.

use std::collections::HashSet;

use crate::model::{Draft, RecordId, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Dangling {
    pub from: RecordId,
    pub to: RecordId,
}

/// The references that lead nowhere and did not before: new ones, and those to what was removed.
pub fn dangling(draft: &Draft<'_>) -> Result<Vec<Dangling>> {
    let mut dangling = Vec::new();
    draft.for_each_filed(|new, old| {
        let known: HashSet<_> = old.iter().flat_map(|old| old.references()).collect();
        for to in new.references() {
            if !known.contains(&to) && !draft.has_record(&to)? {
                dangling.push(Dangling { from: new.id(), to });
            }
        }
        Ok(())
    })?;
    let removed: HashSet<_> = draft.removed_records()?.into_iter().collect();
    if !removed.is_empty() {
        dangling.retain(|reference| !removed.contains(&reference.to));
        for record in draft.all_records()? {
            for to in record
                .references()
                .into_iter()
                .filter(|to| removed.contains(to))
            {
                dangling.push(Dangling {
                    from: record.id(),
                    to,
                });
            }
        }
    }
    Ok(dangling)
}
