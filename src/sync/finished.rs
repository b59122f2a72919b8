//! Deleting the snapshots of completed tasks. A clone keeps what it deletes in a reflog, so that
//! work which nobody meant to give up can be had back until git expires it.

use super::remote::Remote;
use super::scrubbed_work::scrub_all;
use super::snapshots::{Standing, local, standing, there};
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo, StashPart};
use crate::model::{CommitId, Scrubber};
use crate::store::{DELETED, Ledger, WIP};

/// Deletes them on both sides.
pub(super) fn prune(ledger: &Ledger<'_>, remote: &Remote, tips: &Tips) -> Result<()> {
    remote.push_refs(ledger.repo(), &deletions(ledger, remote, tips)?)?;
    drop_finished(ledger)
}

/// The refs that the remote is to lose. This clone can have each of them back afterwards.
pub(super) fn deletions(
    ledger: &Ledger<'_>,
    remote: &Remote,
    tips: &Tips,
) -> Result<Vec<(String, Option<ObjectId>)>> {
    let repo = ledger.repo();
    let ours = finished_here(ledger)?;
    let mut theirs = there(repo, remote, tips)?;
    // A snapshot may go up ahead of the ledger, so only its own clone knows that an unlisted one
    // will never be listed.
    theirs.retain(|(name, _)| {
        ours.iter().any(|(own, _)| own == name)
            || standing(ledger, name) == Some(Standing::Finished)
    });
    let only_theirs = theirs.iter().filter(|snapshot| !ours.contains(snapshot));
    remember(repo, &Vec::from_iter(only_theirs.cloned()))?;
    let refs = theirs.iter().map(|(name, _)| tips.snapshot_ref(name));
    Ok(refs.map(|name| (name, None)).collect())
}

/// Deletes them in this clone.
pub fn drop_finished(ledger: &Ledger<'_>) -> Result<()> {
    delete_here(ledger.repo(), &finished_here(ledger)?)
}

fn finished_here(ledger: &Ledger<'_>) -> Result<Vec<(String, ObjectId)>> {
    let mut snapshots = local(ledger.repo())?;
    snapshots.retain(|(name, _)| {
        matches!(
            standing(ledger, name),
            Some(Standing::Finished | Standing::Unlisted)
        )
    });
    Ok(snapshots)
}

fn delete_here(repo: &Repo, snapshots: &[(String, ObjectId)]) -> Result<()> {
    remember(repo, snapshots)?;
    for (name, _) in snapshots {
        repo.delete_ref(&format!("{WIP}{name}"))?;
    }
    Ok(())
}

/// The snapshots that this clone has deleted, and can still have back.
pub fn deleted(repo: &Repo) -> Vec<CommitId> {
    let is_work =
        |id: &ObjectId| (repo.parse_commit(*id)).is_ok_and(|c| StashPart::of(&c).is_some());
    let logged = repo.reflog(DELETED).into_iter();
    logged.filter(is_work).map(CommitId).collect()
}

/// Exchanges the deleted snapshots that hold one of the texts for scrubbed copies.
pub(super) fn scrub_deleted(repo: &Repo, scrubber: &mut Scrubber) -> Result<()> {
    let deleted = repo.reflog(DELETED);
    if deleted.is_empty() {
        return Ok(());
    }
    let mut copies = Vec::new();
    let mut originals = Vec::new();
    for (id, name) in deleted.into_iter().zip(repo.reflog_messages(DELETED)?) {
        // One that a shallow clone has only a part of cannot be restored anyway.
        match scrub_all(repo, scrubber, [id]).map(|mut scrubbed| scrubbed.remove(&id)) {
            Ok(None) => continue,
            Ok(Some(work)) => copies.push((name, work.copy)),
            Err(_) => {}
        }
        originals.push(id);
    }
    remember(repo, &copies)?;
    Ok(repo.drop_from_reflog(DELETED, &originals)?)
}

fn remember(repo: &Repo, snapshots: &[(String, ObjectId)]) -> Result<()> {
    if snapshots.is_empty() {
        return Ok(());
    }
    let known = repo.reflog(DELETED);
    for (name, commit) in snapshots {
        if !known.contains(commit) {
            repo.set_ref(DELETED, *commit, name)?;
        }
    }
    // The ref itself would hold the last one for ever.
    let empty = repo.stage_empty_commit("The reflog of this ref has the deleted snapshots")?;
    Ok(repo.set_ref(DELETED, empty, "-")?)
}
