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

/// The commits that no snapshot may bring to `remote`.
pub(super) fn lost_commits(repo: &Repo, remote: &Remote) -> Result<Vec<CommitId>> {
    let mut lost = read(repo, FILTERED_OUT);
    let former = read(repo, FORMER_TIPS);
    if !former.is_empty() && remote.is_authority {
        let present = remote.branch_tips(repo)?;
        lost.extend(repo.first_commits_only_in(&former, &present)?);
        write(repo, FILTERED_OUT, &lost)?;
        write(repo, FORMER_TIPS, &BTreeSet::new())?;
    }
    Ok(lost.into_iter().map(CommitId).collect())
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
