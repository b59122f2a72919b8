//! Putting the scrubbed copies of snapshots in the place of the originals, in this clone and on a
//! remote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::progress::Synced;
use super::remote::Remote;
use super::scrubbed_work::scrub_all;
use super::snapshots::{is_listed, name_in, renamed};
use crate::error::{Error, Result};
use crate::git::{self, ObjectId, Repo};
use crate::model::{CommitId, Scrubber};
use crate::store::{Ledger, WIP, local};

/// The folder with a file for each snapshot that the remote should lose, which names its copy.
const REPLACED: &str = "replaced";

type Refs = [(String, ObjectId)];
type Copies = BTreeMap<ObjectId, ObjectId>;

/// The refs of the snapshots that `remote` is not the keeper of: ours, and those of other remotes.
pub(super) fn refs_here(repo: &Repo, remote: Option<&Remote>) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = Remote::copies_of_others(repo, remote)?;
    refs.retain(|(name, _)| Remote::is_copy_of_snapshot(name));
    refs.extend(repo.list_refs(WIP)?);
    Ok(refs)
}

/// Moves this clone's refs to the copies, and notes which of the remote's have to go. Returns the
/// files that it scrubbed and the rewrite had not.
pub(super) fn replace(
    ledger: &Ledger<'_>,
    remote: Option<&Remote>,
    scrubber: &mut Scrubber,
) -> Result<BTreeSet<String>> {
    let repo = ledger.repo();
    let here = refs_here(repo, remote)?;
    let there = remote.map_or(Ok(Vec::new()), |remote| remote.snapshot_refs(repo))?;
    let scrubbed = scrub_all(repo, scrubber, here.iter().map(|(_, id)| *id))?;
    let mut copies = Copies::from_iter(scrubbed.iter().map(|(old, work)| (*old, work.copy)));
    for (old, new) in scrubber.renamed_commits() {
        if repo.has_commit(*new)? || !copies.contains_key(&old.0) {
            copies.insert(old.0, new.0);
        }
    }
    mark_for_deletion(repo, &there, &copies)?;
    for (old, new) in &copies {
        // If this fails, we only take a worktree for one that has not held the snapshot.
        let [old, new] = [old, new].map(|id| repo.local_path(&local::held(CommitId(*id))));
        let _ = fs::rename(old, new);
    }
    for (reference, old) in &here {
        move_ref(ledger, reference, *old, &there, &copies)?;
    }
    let is_there = |copy: ObjectId| there.iter().any(|(_, id)| *id == copy);
    let own = scrubbed.into_values().filter(|work| !is_there(work.copy));
    Ok(own.flat_map(|work| work.files).collect())
}

fn mark_for_deletion(repo: &Repo, there: &Refs, copies: &Copies) -> Result<()> {
    for (reference, old) in there {
        let Some(new) = copies.get(old) else { continue };
        // The next push then brings the copy, before it deletes the original.
        if there.iter().all(|(_, id)| id != new) && repo.has_commit(CommitId(*new))? {
            let name = renamed(name_in(reference), *old, *new);
            repo.set_ref(&format!("{WIP}{name}"), *new, "rewrite")?;
        }
        let mark = repo.write_local(&format!("{REPLACED}/{old}"), new.to_string().as_bytes());
        mark.map_err(git::Error::from)?;
    }
    Ok(())
}

fn move_ref(
    ledger: &Ledger<'_>,
    reference: &str,
    old: ObjectId,
    there: &Refs,
    copies: &Copies,
) -> Result<()> {
    let repo = ledger.repo();
    let name = name_in(reference);
    // A filter leaves a snapshot its name, and gives it another commit.
    let filtered = there
        .iter()
        .find(|(theirs, id)| name_in(theirs) == name && *id != old);
    let Some(&new) = filtered.map(|(_, id)| id).or(copies.get(&old)) else {
        return Ok(());
    };
    if !repo.has_commit(CommitId(new))? {
        return Ok(());
    }
    let new_reference = if filtered.is_some() || is_listed(ledger, name) {
        format!("{WIP}{name}")
    } else {
        format!("{WIP}{}", renamed(name, old, new))
    };
    repo.set_ref(&new_reference, new, "rewrite")?;
    if new_reference != reference {
        repo.delete_ref(reference)?;
    }
    Ok(())
}

/// Deletes the originals from `remote`, which has `ledger`. Returns whether there were any.
pub(super) fn delete_originals(
    ledger: &Ledger<'_>,
    remote: &Remote,
    synced: &Synced,
) -> Result<bool> {
    let repo = ledger.repo();
    let folder = repo.local_path(REPLACED);
    if !folder.exists() {
        return Ok(false);
    }
    let mut deletions = Vec::new();
    let mut is_all = true;
    for (reference, id) in remote.snapshot_refs(repo)? {
        let Ok(copy) = fs::read_to_string(folder.join(id.to_string())) else {
            continue;
        };
        // Until its copy is there, it may be all that the others have of some work.
        if synced.unsent.iter().any(|id| id.to_string() == copy) {
            is_all = false;
        } else if !is_listed(ledger, name_in(&reference)) {
            deletions.push((reference, None));
        }
    }
    remote.push_refs(repo, &deletions)?;
    if is_all && remote.is_authority {
        repo.remove_local(REPLACED).map_err(Error::at(folder))?;
    }
    Ok(!deletions.is_empty())
}
