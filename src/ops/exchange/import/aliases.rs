//! The aliases that imported tasks get from their ids, and lose when a plan is renumbered.

use std::collections::BTreeSet;

use super::members::digest_of;
use super::placed::Placed;
use crate::document::Entry;
use crate::error::Result;
use crate::model::text::FEW;
use crate::model::{Alias, AliasKey, Task};
use crate::store::Ledger;

/// An id of a plan or a tracker gets a prefix if it is taken. `given` has the aliases that are
/// about to be in the ledger.
pub fn for_entry(
    ledger: &Ledger<'_>,
    placed: &Placed<'_>,
    given: &mut BTreeSet<AliasKey>,
) -> Result<Option<Alias>> {
    let Placed { entry, file, .. } = placed;
    let Some(id) = &entry.alias else {
        return Ok(None);
    };
    if entry.key.is_none() {
        return first_free(ledger, [id.clone()], given);
    }
    let id = id.replace(' ', "-");
    let prefixed = std::iter::once_with(|| with_prefix(&file.alias_prefix(entry), &id));
    first_free(
        ledger,
        [id.clone()].into_iter().chain(prefixed.flatten()),
        given,
    )
}

/// What a task is to be called that gives up its id, unless someone has chosen its alias. `sibling`
/// is an entry of its list.
pub fn former(ledger: &Ledger<'_>, task: &Task, sibling: &Entry) -> Result<Option<Alias>> {
    let Some(alias) = &task.alias else {
        return Ok(None);
    };
    let key = task.imported.as_ref().and_then(|last| last.key);
    let mut starts = [0]
        .into_iter()
        .chain(alias.match_indices('-').map(|(at, _)| at + 1));
    if !starts.any(|at| Some(digest_of(&sibling.key_of_sibling(&alias[at..]))) == key) {
        return Ok(None);
    }
    first_free(ledger, with_prefix("former", alias), &mut BTreeSet::new())
}

fn with_prefix(prefix: &str, id: &str) -> Vec<String> {
    let numbered = (2..FEW).map(|n| format!("{prefix}{n}-{id}"));
    [format!("{prefix}-{id}")]
        .into_iter()
        .chain(numbered)
        .collect()
}

fn first_free(
    ledger: &Ledger<'_>,
    wanted: impl IntoIterator<Item = String>,
    given: &mut BTreeSet<AliasKey>,
) -> Result<Option<Alias>> {
    for alias in wanted
        .into_iter()
        .filter_map(|text| text.parse::<Alias>().ok())
    {
        if !ledger.contains(&AliasKey::of(&alias))? && given.insert(AliasKey::of(&alias)) {
            return Ok(Some(alias));
        }
    }
    Ok(None)
}
