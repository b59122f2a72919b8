//! Where a clone and its remote still hold what a rewrite took out of the ledger.
//!
//! [`scrub`] comes before the ledger's ref moves, while the old copy can still tell what that was.
//! It leaves word of what has to follow, so that a killed command's work is finished by the next
//! sync. Every step can be done again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::progress::Synced;
use super::remote::Remote;
use super::replaced_work::Keeper;
use super::tips::{Tips, forwarding_commit};
use super::{finished, replaced_work, strays};
use crate::error::{Error, Result};
use crate::git::{self, ObjectId, Repo};
use crate::store::outbox::{self, Queued};
use crate::store::{
    DAMAGED, LEDGER, Ledger, NOTES, Rewriter, TRACKING, WIP, WITHHELD, local, notes,
};

/// The file that says that [`forget`] has yet to be run after a push.
const REWRITTEN: &str = "rewritten";

/// Scrubs all that this clone keeps beside its ledger, which is about to become `ledger`. Returns
/// the files of snapshots that only this clone has scrubbed.
pub(super) fn scrub(
    ledger: &Ledger<'_>,
    keeper: Keeper<'_>,
    rewriter: &mut Rewriter<'_>,
) -> Result<BTreeSet<String>> {
    let repo = ledger.repo();
    repo.write_local(REWRITTEN, b"").map_err(git::Error::from)?;
    let files = replaced_work::replace(ledger, keeper, rewriter.scrubber())?;
    finished::scrub_deleted(repo, rewriter.scrubber())?;
    for (name, commit) in versions_set_apart(repo)? {
        match rewriter.without_history(commit) {
            Ok(copy) => repo.set_ref(&name, copy, "rewrite")?,
            Err(_) => repo.delete_ref(&name)?,
        }
    }
    for (path, content) in scrubbed_outbox_files(repo, rewriter) {
        outbox::write(&path, &content)?;
    }
    Ok(files)
}

/// Whether a rewrite has left something to do.
pub(super) fn are_pending(repo: &Repo) -> bool {
    repo.local_path(REWRITTEN).exists()
}

fn versions_set_apart(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    Ok([repo.list_refs(WITHHELD)?, repo.list_refs(DAMAGED)?].concat())
}

/// Our copies of the ledgers and notes of remotes other than `remote`.
pub(super) fn other_ledgers(
    repo: &Repo,
    remote: Option<&Remote>,
) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = Remote::copies_of_others(repo, remote)?;
    refs.retain(|(name, _)| !Remote::is_copy_of_snapshot(name));
    Ok(refs)
}

/// The versions of a ledger that this clone keeps beside its own and that of `remote`.
pub(super) fn other_versions(repo: &Repo, remote: Option<&Remote>) -> Result<Vec<ObjectId>> {
    let mut refs = [other_ledgers(repo, remote)?, versions_set_apart(repo)?].concat();
    let strays = strays::stray_refs(repo)?.into_iter();
    refs.extend(strays.filter(|(name, _)| name.ends_with(LEDGER)));
    let kept = refs.into_iter().map(|(_, id)| id);
    Ok(kept.chain(repo.reflog(LEDGER)).collect())
}

/// The files in outboxes that hold a text, each with what it should hold.
pub(super) fn scrubbed_outbox_files(
    repo: &Repo,
    rewriter: &mut Rewriter<'_>,
) -> Vec<(PathBuf, Vec<u8>)> {
    let scrub = |queued: Queued| {
        let old = std::fs::read(&queued.path).ok()?;
        Some((queued.path, rewriter.scrub_change(&old)?))
    };
    let queued = outbox::pending(repo).0;
    queued.into_iter().filter_map(scrub).collect()
}

/// Drops the refs, reflog entries and caches that lead to the history from before a rewrite. Our
/// copies of the refs of `remote` stay, as far as any fetch keeps those up to date.
pub(super) fn forget(repo: &Repo, remote: Option<&Remote>) -> Result<()> {
    let mut stale = other_ledgers(repo, remote)?;
    if let Some(remote) = remote {
        remote.align_copies(repo)?;
        stale.extend(remote.copies_of_waiting(repo)?);
    }
    stale.extend(Remote::fetched_as_branches(repo)?);
    let stale = stale.iter().map(|(name, _)| name.as_str());
    repo.delete_refs(stale.chain([NOTES]).map(|name| (name, None)))?;
    notes::refresh(repo)?;

    let mut logged = vec![LEDGER.to_owned()];
    for folder in [WIP, TRACKING, WITHHELD, DAMAGED] {
        logged.extend(repo.list_refs(folder)?.into_iter().map(|(name, _)| name));
    }
    repo.empty_reflogs(&logged)?;
    for folder in local::COPIES_OF_TEXT {
        remove(repo, folder)?;
    }
    if remote.is_none() {
        remove(repo, REWRITTEN)?;
    }
    Ok(())
}

/// Has `remote`, which now has `ledger`, lose what is left there of the old history, and then this
/// clone.
pub(super) fn finish(
    ledger: &Ledger<'_>,
    remote: &Remote,
    tips: &Tips,
    synced: &Synced,
) -> Result<()> {
    let repo = ledger.repo();
    let updates = refs_beside_the_branch(ledger, tips)?;
    remote.push_refs(repo, &updates)?;
    let has_deleted = replaced_work::delete_originals(ledger, remote, synced)?;
    if has_deleted || !updates.is_empty() || are_pending(repo) {
        forget(repo, Some(remote))?;
    }
    remove(repo, REWRITTEN)
}

/// A remote that has moved its ledger to the branch still has the refs from before.
fn refs_beside_the_branch(
    ledger: &Ledger<'_>,
    tips: &Tips,
) -> Result<Vec<(String, Option<ObjectId>)>> {
    let repo = ledger.repo();
    let epoch = ledger.format().epoch;
    let mut updates = Vec::new();
    let (Some(tip), true, 1..) = (ledger.version(), tips.on_branch, epoch) else {
        return Ok(updates);
    };
    if tips.custom.is_some() && Ledger::at(repo, tips.custom)?.format().epoch < epoch {
        updates.push((LEDGER.to_owned(), Some(forwarding_commit(repo, tip)?)));
    }
    if tips.notes.is_some_and(|id| !notes::may_follow(ledger, id)) {
        let current = notes::on_top_of(ledger, tips.notes)?;
        current.map_or(Ok(()), |current| repo.flush(current))?;
        updates.push((NOTES.to_owned(), current));
    }
    Ok(updates)
}

fn remove(repo: &Repo, name: &str) -> Result<()> {
    repo.remove_local(name)
        .map_err(Error::at(repo.local_path(name)))
}
