//! Putting the scrubbed copies of snapshots in the place of the originals, in this clone and on a
//! remote.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;

use super::progress::Synced;
use super::remote::Remote;
use super::scrubbed_work::scrub_all;
use super::snapshots::{is_listed, is_named_for, name_in, refs_here, renamed};
use crate::error::{Error, Result};
use crate::git::{self, ObjectId, Repo};
use crate::model::{CommitId, Scrubber};
use crate::store::{Ledger, WIP, local};

/// The folder with a file for each snapshot that the remote should lose, which names its copy.
const REPLACED: &str = "replaced";

type Refs = [(String, ObjectId)];
type Copies = BTreeMap<ObjectId, ObjectId>;

/// The remote at hand, whose snapshots this clone has copies of.
#[derive(Clone, Copy)]
pub(super) enum Keeper<'a> {
    Nobody,
    /// It has been through the rewrite.
    Current(&'a Remote),
    Outdated(&'a Remote),
}

/// Moves this clone's refs to the copies, and notes which of the remote's have to go. Returns the
/// files that it scrubbed and the rewrite had not.
pub(super) fn replace(
    ledger: &Ledger<'_>,
    keeper: Keeper<'_>,
    scrubber: &mut Scrubber,
) -> Result<BTreeSet<String>> {
    let repo = ledger.repo();
    let remote = match keeper {
        Keeper::Nobody => None,
        Keeper::Current(remote) | Keeper::Outdated(remote) => Some(remote),
    };
    let here = refs_here(repo, remote)?;
    let there = remote.map_or(Ok(Vec::new()), |remote| remote.snapshot_refs(repo))?;
    let scrubbed = scrub_all(repo, scrubber, here.iter().map(|(_, id)| *id))?;
    let mut copies = Copies::from_iter(scrubbed.iter().map(|(old, work)| (*old, work.copy)));
    for (old, new) in scrubber.renamed_commits() {
        if repo.has_commit(*new)? || !copies.contains_key(&old.0) {
            copies.insert(old.0, new.0);
        }
    }
    pair_namesakes(keeper, &here, &there, &mut copies);
    mark_for_deletion(repo, &there, &copies)?;
    for (old, new) in &copies {
        // If this fails, we only take a worktree for one that has not held the snapshot.
        let [old, new] = [old, new].map(|id| repo.local_path(&local::held(CommitId(*id))));
        let _ = fs::rename(old, new);
    }
    for (reference, id) in &here {
        // The ledger knows it by the commit in its name, which a filter may have changed since.
        let mut renamed = scrubber.renamed_commits().keys();
        let named = renamed.find(|old| is_named_for(name_in(reference), **old));
        let old = named.map_or(*id, |old| old.0);
        if let Some(new) = copies.get(&old)
            && repo.has_commit(CommitId(*new))?
        {
            move_ref(ledger, reference, old, *new)?;
        }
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

/// A snapshot that has been through a filter keeps its name, whatever its commit becomes. Of two
/// with one name, that of the side which has been through the rewrite is the copy.
fn pair_namesakes(keeper: Keeper<'_>, here: &Refs, there: &Refs, copies: &mut Copies) {
    let theirs: HashMap<_, _> = there.iter().map(|(name, id)| (name_in(name), id)).collect();
    for (reference, own) in here {
        let Some(&other) = theirs
            .get(name_in(reference))
            .filter(|other| **other != own)
        else {
            continue;
        };
        let (old, new) = match keeper {
            Keeper::Current(_) => (own, other),
            Keeper::Outdated(_) | Keeper::Nobody => (other, own),
        };
        copies.insert(*old, *copies.get(new).unwrap_or(new));
    }
}

fn move_ref(ledger: &Ledger<'_>, reference: &str, old: ObjectId, new: ObjectId) -> Result<()> {
    let name = name_in(reference);
    let new_reference = if is_listed(ledger, name) {
        format!("{WIP}{name}")
    } else {
        format!("{WIP}{}", renamed(name, old, new))
    };
    ledger.repo().set_ref(&new_reference, new, "rewrite")?;
    if new_reference != reference {
        ledger.repo().delete_ref(reference)?;
    }
    Ok(())
}

/// Takes the originals off `remote`, which has `ledger`. Returns whether there were any.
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
    let mut updates = Vec::new();
    let mut is_all = true;
    for (reference, id) in remote.snapshot_refs(repo)? {
        let Ok(copy) = fs::read_to_string(folder.join(id.to_string())) else {
            continue;
        };
        // Until its copy is there, it may be all that the others have of some work.
        if synced.unsent.iter().any(|id| id.to_string() == copy) {
            is_all = false;
        } else if !is_listed(ledger, name_in(&reference)) {
            updates.push((reference, None));
        } else if let Ok(copy) = copy.parse() {
            updates.push((reference, Some(copy)));
        }
    }
    remote.push_refs(repo, &updates)?;
    if is_all && remote.is_authority {
        repo.remove_local(REPLACED).map_err(Error::at(folder))?;
    }
    Ok(!updates.is_empty())
}
