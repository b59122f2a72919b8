//! The last merge that a reader made in memory and was not allowed to keep.
//!
//! A status line would otherwise replay the same events every time it is drawn.

use serde::{Deserialize, Serialize};

use super::cache;
use crate::error::Result;
use crate::git::{Kind, ObjectId, Repo};

const FILE: &str = "merge";

#[derive(Serialize, Deserialize)]
struct LastMerge {
    sides: String,
    /// Each with the name of its kind, the merge's commit first.
    objects: Vec<(String, Vec<u8>)>,
}

/// Stages the merge of `sides`, and calls `merge` only if that is not the last one again.
pub fn or_else(
    repo: &Repo,
    sides: &[ObjectId],
    merge: impl FnOnce() -> Result<Option<ObjectId>>,
) -> Result<Option<ObjectId>> {
    let sides: String = sides.iter().map(|id| format!("{id} ")).collect();
    let last = cache::read(repo, FILE).decode::<LastMerge>();
    if let Some(last) = last.filter(|last| last.sides == sides)
        && let Some(tip) = stage(repo, last)
    {
        return Ok(Some(tip));
    }
    let tip = merge()?;
    let staged = tip.into_iter().flat_map(|tip| repo.staged_from(tip));
    let objects = Vec::from_iter(staged.map(|(_, kind, data)| (kind.to_string(), data)));
    if !objects.is_empty() {
        cache::write(repo, FILE, &LastMerge { sides, objects });
    }
    Ok(tip)
}

fn stage(repo: &Repo, merge: LastMerge) -> Option<ObjectId> {
    let mut tip = None;
    for (kind, data) in merge.objects {
        let id = repo.stage(Kind::from_bytes(kind.as_bytes()).ok()?, data);
        tip.get_or_insert(id.ok()?);
    }
    tip
}
