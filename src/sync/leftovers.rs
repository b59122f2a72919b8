//! Where a clone and its remote still hold what a rewrite took out of the ledger.
//!
//! [`scrub`] comes before the ledger's ref moves, while the old copy can still tell what that was.
//! It leaves word of what has to follow, so that a killed command's work is finished by the next
//! sync. Every step can be done again.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::finished;
use super::progress::Synced;
use super::remote::Remote;
use super::scrubbed_work::{renamed_commits, scrub_all};
use super::snapshots::{self, is_listed, renamed};
use super::tips::{Tips, forwarding_commit};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{CommitId, Scrubber};
use crate::store::outbox::Queued;
use crate::store::{
    DAMAGED, LEDGER, Ledger, NOTES, Rewriter, TRACKING, WIP, WITHHELD, layout, local, notes, outbox,
};

/// The file that says that [`forget`] has yet to be run after a push.
const REWRITTEN: &str = "rewritten";
/// The folder with a file for each snapshot that the remote should lose, which names its copy.
const REPLACED: &str = "replaced";

/// Scrubs all that this clone keeps beside its ledger, which is about to become `ledger`.
pub(super) fn scrub(
    ledger: &Ledger<'_>,
    remote: Option<&Remote>,
    rewriter: &mut Rewriter<'_>,
) -> Result<()> {
    let repo = ledger.repo();
    write(repo, REWRITTEN, "")?;
    replace_snapshots(ledger, remote, &mut rewriter.files.scrubber)?;
    finished::scrub_deleted(repo, &mut rewriter.files.scrubber)?;
    for (name, commit) in [repo.list_refs(WITHHELD)?, repo.list_refs(DAMAGED)?].concat() {
        match rewriter.without_history(commit) {
            Ok(copy) => repo.set_ref(&name, copy, "rewrite")?,
            Err(_) => repo.delete_ref(&name)?,
        }
    }
    for (path, content) in scrub_queued(repo, rewriter) {
        outbox::write(&path, &content)?;
    }
    Ok(())
}

/// Whether a rewrite has left something to do.
pub(super) fn are_pending(repo: &Repo) -> bool {
    repo.local_path(REWRITTEN).exists()
}

/// The versions of a ledger that this clone keeps beside its own and that of `remote`.
pub(super) fn other_versions(repo: &Repo, remote: Option<&Remote>) -> Result<Vec<ObjectId>> {
    let mut refs = copies_of_others(repo, remote)?;
    refs.retain(|(name, _)| !Remote::is_copy_of_snapshot(name));
    refs.extend([repo.list_refs(WITHHELD)?, repo.list_refs(DAMAGED)?].concat());
    let kept = refs.into_iter().map(|(_, id)| id);
    Ok(kept.chain(repo.reflog(LEDGER)).collect())
}

/// The files in outboxes that hold a text, each with its scrubbed content.
pub(super) fn scrub_queued(repo: &Repo, rewriter: &mut Rewriter<'_>) -> Vec<(PathBuf, Vec<u8>)> {
    let scrub = |queued: Queued| {
        let old = fs::read(&queued.path).ok()?;
        Some((queued.path, rewriter.files.scrub(layout::CHANGE, &old)?))
    };
    let queued = outbox::pending(repo).0;
    queued.into_iter().filter_map(scrub).collect()
}

/// The refs of the snapshots that `remote` is not the keeper of: ours, and those of other remotes.
pub(super) fn snapshots_here(
    repo: &Repo,
    remote: Option<&Remote>,
) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = copies_of_others(repo, remote)?;
    refs.retain(|(name, _)| Remote::is_copy_of_snapshot(name));
    refs.extend(repo.list_refs(WIP)?);
    Ok(refs)
}

fn copies_of_others(repo: &Repo, remote: Option<&Remote>) -> Result<Vec<(String, ObjectId)>> {
    let mut copies = repo.list_refs(TRACKING)?;
    copies.retain(|(name, _)| remote.is_none_or(|remote| !name.starts_with(&remote.tracking)));
    Ok(copies)
}

fn replace_snapshots(
    ledger: &Ledger<'_>,
    remote: Option<&Remote>,
    scrubber: &mut Scrubber,
) -> Result<()> {
    let repo = ledger.repo();
    let here = snapshots_here(repo, remote)?;
    let there = remote.map_or(Ok(Vec::new()), |remote| remote.snapshot_refs(repo))?;
    let scrubbed = scrub_all(repo, scrubber, here.iter().map(|(_, id)| *id))?;
    let mut copies = BTreeMap::from_iter(scrubbed.iter().map(|(old, work)| (*old, work.copy)));
    for (old, new) in renamed_commits(scrubber) {
        if repo.has_commit(CommitId(new))? || !copies.contains_key(&old) {
            copies.insert(old, new);
        }
    }

    for (name, old) in &there {
        let Some(new) = copies.get(old) else { continue };
        // The next push then brings the copy, before it deletes the original.
        if there.iter().all(|(_, id)| id != new) && repo.has_commit(CommitId(*new))? {
            let name = renamed(snapshots::name_in(name), *old, *new);
            repo.set_ref(&format!("{WIP}{name}"), *new, "rewrite")?;
        }
        write(repo, &format!("{REPLACED}/{old}"), &new.to_string())?;
    }
    for (old, new) in &copies {
        // If this fails, we only take a worktree for one that has not held the snapshot.
        let [old, new] = [old, new].map(|id| repo.local_path(&local::held(CommitId(*id))));
        let _ = fs::rename(old, new);
    }
    for (old_ref, old) in here {
        let name = snapshots::name_in(&old_ref);
        // A filter leaves a snapshot its name, and gives it another commit.
        let filtered = there
            .iter()
            .find(|(theirs, id)| snapshots::name_in(theirs) == name && *id != old);
        let (name, new) = match (filtered, copies.get(&old)) {
            (Some((_, new)), _) => (name.to_owned(), *new),
            (None, Some(new)) if !repo.has_commit(CommitId(*new))? => continue,
            (None, Some(new)) if is_listed(ledger, name) => (name.to_owned(), *new),
            (None, Some(new)) => (renamed(name, old, *new), *new),
            (None, None) => continue,
        };
        let new_ref = format!("{WIP}{name}");
        repo.set_ref(&new_ref, new, "rewrite")?;
        if new_ref != old_ref {
            repo.delete_ref(&old_ref)?;
        }
    }
    Ok(())
}

/// Drops the refs, reflog entries and caches that lead to the history from before a rewrite. Our
/// copies of the refs of `remote` stay, since a fetch keeps those up to date.
pub(super) fn forget(repo: &Repo, remote: Option<&Remote>) -> Result<()> {
    let mut stale = copies_of_others(repo, remote)?;
    stale.retain(|(name, _)| !Remote::is_copy_of_snapshot(name));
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
    let mut updates = refs_beside_the_branch(ledger, tips)?;
    let mut is_all = true;
    if repo.local_path(REPLACED).exists() {
        for (name, id) in remote.snapshot_refs(repo)? {
            let Ok(copy) = fs::read_to_string(repo.local_path(&format!("{REPLACED}/{id}"))) else {
                continue;
            };
            // Until its copy is there, it may be all that the others have of some work.
            if synced.unsent.iter().any(|id| id.to_string() == copy) {
                is_all = false;
            } else if !is_listed(ledger, snapshots::name_in(&name)) {
                updates.push((name, None));
            }
        }
    }
    remote.push_refs(repo, &updates)?;
    if !updates.is_empty() || are_pending(repo) {
        forget(repo, Some(remote))?;
    }
    if is_all && remote.is_authority {
        remove(repo, REPLACED)?;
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
    let Some(tip) = ledger.version().filter(|_| tips.on_branch && epoch > 0) else {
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

fn write(repo: &Repo, name: &str, content: &str) -> Result<()> {
    let written = repo.write_local(name, content.as_bytes());
    Ok(written.map_err(crate::git::Error::from)?)
}

fn remove(repo: &Repo, name: &str) -> Result<()> {
    repo.remove_local(name)
        .map_err(Error::at(repo.local_path(name)))
}
