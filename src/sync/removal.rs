//! Leaving: what only this clone has, and removing a team's ledger from its remote.

use super::push::replace_ledger;
use super::remote::{BRANCH, Remote};
use super::snapshots::{self, Standing};
use super::tips::forwarding_commit;
use super::{replay, strays};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{CommitId, Event};
use crate::store::history::History;
use crate::store::{Format, LEDGER, Ledger, NOTES};

/// How many commits of `ledger` hold writes that `remote` lacks, as of the last fetch.
pub fn unshared_writes(ledger: &Ledger<'_>, remote: Option<&Remote>) -> Result<usize> {
    let repo = ledger.repo();
    let Some(ours) = ledger.version() else {
        return Ok(0);
    };
    let mut theirs = remote.map_or(Ok(None), |remote| {
        remote.tips(repo).map(|tips| tips.ledger())
    })?;
    let tip = match theirs.map(|theirs| replay::merge(repo, theirs, ours)) {
        Some(Err(Error::LedgerRemoved)) | None => {
            theirs = None;
            ours
        }
        Some(merged) => merged?.tip(),
    };
    let mut writes = 0;
    for commit in History::new(repo).only_in(tip, theirs)? {
        // What cannot be read may be anything.
        let is_incidental =
            |events: Vec<Event>| events.iter().all(|event| event.action.is_incidental());
        writes += usize::from(!commit.events(repo).is_ok_and(is_incidental));
    }
    Ok(writes)
}

/// The snapshots of unfinished work that were taken here and that `remote` lacks.
pub fn unshared_snapshots(ledger: &Ledger<'_>, remote: Option<&Remote>) -> Result<Vec<CommitId>> {
    let repo = ledger.repo();
    let there = remote.map_or(Ok(Vec::new()), |remote| remote.snapshot_refs(repo))?;
    let mut unshared = snapshots::local(repo)?;
    unshared.retain(|(name, _)| {
        snapshots::standing(ledger, name) != Some(Standing::Finished)
            && there
                .iter()
                .all(|(theirs, _)| snapshots::name_in(theirs) != name)
    });
    Ok(unshared.into_iter().map(|(_, id)| CommitId(id)).collect())
}

/// Puts an empty ledger of a later epoch in the place of the remote's, which no clone then merges
/// its own into, and deletes all our other refs there.
pub fn remove_ledger(repo: &Repo, remote: &Remote) -> Result<()> {
    let empty = replace_ledger(repo, remote, || {
        let tips = remote.fetch(repo)?;
        let [ours, theirs] = [Ledger::stored(repo)?, Ledger::at(repo, tips.ledger())?];
        let [own, format] = [ours.format(), theirs.format()];
        let latest = if own.epoch > format.epoch {
            own
        } else {
            format
        };
        Ok(Some((tips, stage_empty(repo, latest.emptied())?)))
    })?;

    let tips = remote.tips(repo)?;
    let refs = [remote.snapshot_refs(repo)?, remote.waiting_refs(repo)?].concat();
    let mut updates: Vec<(String, Option<ObjectId>)> =
        refs.into_iter().map(|(name, _)| (name, None)).collect();
    updates.extend(tips.notes.map(|_| (NOTES.to_owned(), None)));
    if let Some(empty) = empty.filter(|_| tips.on_branch && tips.custom.is_some()) {
        updates.push((LEDGER.to_owned(), Some(forwarding_commit(repo, empty)?)));
    }
    remote.push_refs(repo, &updates)?;
    strays::delete_there(repo, remote)
}

/// It is the same commit whoever makes it.
fn stage_empty(repo: &Repo, format: Format) -> Result<ObjectId> {
    let mut empty = Ledger::at(repo, None)?;
    empty.set_format(format)?;
    empty.stage(&[], None, None)
}

/// Whether `remote` has a ledger, other than the empty one that says that the team's was removed.
/// Nothing is fetched, so that one is told by its id.
pub fn has_ledger(repo: &Repo, remote: &Remote) -> Result<bool> {
    /// More rewrites than any ledger is likely to have had.
    const EPOCHS: usize = 32;
    let refs = remote.list_refs(repo, &[LEDGER, BRANCH])?;
    let tip_of = |wanted| refs.iter().find(|(name, _)| name == wanted);
    let Some((_, tip)) = tip_of(BRANCH).or(tip_of(LEDGER)) else {
        return Ok(false);
    };
    let mut format = Ledger::at(repo, None)?.format();
    for _ in 0..EPOCHS {
        format = format.emptied();
        if stage_empty(repo, format)? == *tip {
            return Ok(false);
        }
    }
    Ok(true)
}
