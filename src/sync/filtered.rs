//! Keeping a snapshot from taking commits back to a remote whose branches were filtered.
//!
//! A snapshot brings all the history below it. So when the ledger turns out to have been filtered,
//! this clone notes where the remote's branches stood, and later finds out which commits they lost.

use std::collections::BTreeSet;

use super::remote::Remote;
use crate::error::Result;
use crate::git::{self, ObjectId, Repo};
use crate::model::CommitId;

/// The file with the tips that the remote's branches have had, until they have been looked into.
const FORMER_TIPS: &str = "former-tips";
/// The file with the oldest of the commits that the remote's branches have lost.
const FILTERED_OUT: &str = "filtered-out";

/// Notes that the remote's branches may have been filtered too. Needs no network.
pub(super) fn suspect(repo: &Repo, remote: &Remote) -> Result<()> {
    let mut tips = read(repo, FORMER_TIPS);
    for (name, tip) in repo.list_refs(&format!("refs/remotes/{}/", remote.name))? {
        tips.insert(tip);
        tips.extend(repo.former_values(&name));
    }
    write(repo, FORMER_TIPS, &tips)
}

/// Those of `snapshots` that would bring `remote` a commit which its branches have lost.
pub(super) fn held_back(
    repo: &Repo,
    remote: &Remote,
    snapshots: &[ObjectId],
) -> Result<Vec<ObjectId>> {
    let holding = |lost: &BTreeSet<ObjectId>| {
        let holds = |id| lost.iter().any(|lost| repo.contains(id, CommitId(*lost)));
        Vec::from_iter(snapshots.iter().copied().filter(|id| holds(CommitId(*id))))
    };
    let mut suspects = read(repo, FORMER_TIPS);
    let lost = read(repo, FILTERED_OUT);
    let held = holding(&lost);
    if !remote.is_authority || (suspects.is_empty() && held.is_empty()) {
        return Ok(held);
    }
    // A branch that was lost by mistake may have been pushed again.
    suspects.extend(lost);
    let present = remote.branch_tips(repo)?;
    // A remote without any branch is a new one.
    if present.is_empty() {
        suspects.clear();
    }
    let lost = repo.first_commits_only_in(&suspects, &present)?;
    let lost = BTreeSet::from_iter(lost);
    write(repo, FILTERED_OUT, &lost)?;
    write(repo, FORMER_TIPS, &BTreeSet::new())?;
    Ok(holding(&lost))
}

fn read(repo: &Repo, name: &str) -> BTreeSet<ObjectId> {
    let listing = std::fs::read_to_string(repo.local_path(name)).unwrap_or_default();
    listing.lines().filter_map(|id| id.parse().ok()).collect()
}

fn write(repo: &Repo, name: &str, ids: &BTreeSet<ObjectId>) -> Result<()> {
    let listing: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let written = repo.write_local(name, listing.as_bytes());
    Ok(written.map_err(git::Error::from)?)
}
