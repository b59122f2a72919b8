//! A path has one holder.

use crate::model::{Brief, Case, Draft, Holding, Result, TaskId, Timestamp};

/// Two agents on one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Clash {
    /// The holding that the change made or extended. If it made both, this is the later.
    pub new: Holding,
    pub other: Holding,
}

/// The clashes that the draft has and the ledger before it lacks.
pub fn clashes(draft: &Draft<'_>, now: Timestamp, case: Case) -> Result<Vec<Clash>> {
    let held_in = |side: &Draft<'_>, task: TaskId| -> Result<Vec<Holding>> {
        let task = side.find(&task)?.filter(|task| !task.paths.is_empty());
        Ok(task
            .map(|task| Holding::all_of(&Brief::from(&task), now))
            .unwrap_or_default())
    };
    let before = draft.before();
    let mut gained = Vec::new();
    for task in draft.changed::<TaskId>() {
        let old = held_in(&before, task)?;
        gained.extend(
            held_in(draft, task)?
                .into_iter()
                .filter(|holding| !old.contains(holding)),
        );
    }
    // Most changes gain no path, and need not read the other tasks.
    if gained.is_empty() {
        return Ok(Vec::new());
    }

    let as_it_was = |holding: &Holding| -> Result<Option<Holding>> {
        let is_same = |old: &Holding| old.holder == holding.holder && old.path == holding.path;
        Ok(held_in(&before, holding.task)?.into_iter().find(is_same))
    };
    let holdings = draft.holdings(now, case)?;
    let mut clashes = Vec::new();
    for new in &gained {
        for other in holdings.rivals_of(new) {
            let is_old = match (as_it_was(new)?, as_it_was(other)?) {
                (Some(ours), Some(theirs)) => ours.clashes_with(&theirs, case),
                _ => false,
            };
            let is_the_others_clash = other.seniority() > new.seniority() && gained.contains(other);
            if !is_old && !is_the_others_clash {
                clashes.push(Clash {
                    new: new.clone(),
                    other: other.clone(),
                });
            }
        }
    }
    Ok(clashes)
}
