//! The loop that gets our ledger to a remote.

use std::time::Duration;

use super::progress::Synced;
use super::pull::pull;
use super::remote::Remote;
use super::replay::{self, Merge};
use super::tips::Tips;
use super::transport::Pushed;
use super::{declined, finished, leftovers, snapshots};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::store::history::History;
use crate::store::{Backoff, LEDGER, Ledger, NOTES, notes};
use crate::warning::Warning;

/// A lost race means that someone else's push landed, so this many losses in a row take a very busy
/// remote.
const ATTEMPTS: usize = 100;

/// Pushes until the remote has all that we have. `tips` is what [`pull`] has just returned.
pub fn push(repo: &Repo, remote: &Remote, mut tips: Tips, synced: &mut Synced) -> Result<()> {
    let mut backoff = backoff();
    let mut refusals = 0;
    for _ in 0..ATTEMPTS {
        let Some(ours) = repo.read_ref(LEDGER)? else {
            return Ok(());
        };
        snapshots::push(repo, remote, &tips, &Ledger::at(repo, Some(ours))?, synced)?;
        // A second remote gets our events replayed onto its own, in case it is someone else's
        // authority.
        let tip = tips.ledger().map_or(Ok(ours), |theirs| {
            replay::merge(repo, theirs, ours).map(Merge::tip)
        })?;
        if Some(tip) == tips.target() && tips.to_forward().is_none() {
            return tidy(repo, remote, &tips, synced);
        }
        repo.flush(tip)?;
        let sent = History::new(repo).only_in(tip, tips.ledger())?.len();
        let Pushed::Failed(said) = remote.push_ledger(repo, &tips, tip)? else {
            synced.sent += sent;
            return tidy(repo, remote, &tips, synced);
        };

        // Whether we lost a race, were refused or only lost the reply, the remote's tip tells.
        backoff.pause();
        let before = std::mem::replace(&mut tips, pull(repo, remote, synced)?);
        if tips.target() == Some(tip) {
            synced.sent += sent;
            continue;
        }
        refusals += usize::from(tips == before);
        if refusals < refusals_to_bear(&said) {
            continue;
        }
        if let Some(theirs) = tips.ledger()
            && replay::epoch(repo, theirs)? < replay::epoch(repo, tip)?
        {
            let remote = remote.name.clone();
            return Err(Error::RewriteRefused { remote, said });
        }
        if remote.is_authority && declined::is_by_a_hook(&said) {
            declined::push_the_rest(repo, remote, ours, synced)?;
            tips = pull(repo, remote, synced)?;
        }
        if tips == before {
            return Err(remote.refused(&tips, said));
        }
        refusals = 0;
    }
    Err(Error::RemoteBusy(remote.name.clone()))
}

/// Forces a ledger of a later epoch on a remote, without losing a write that races it.
///
/// `stage` is run before each try, and gives the tips that it went by and the new one. If it gives
/// nothing, so does this.
pub(super) fn replace_ledger(
    repo: &Repo,
    remote: &Remote,
    mut stage: impl FnMut() -> Result<Option<(Tips, ObjectId)>>,
) -> Result<Option<ObjectId>> {
    let mut backoff = backoff();
    let mut refusals = 0;
    for _ in 0..ATTEMPTS {
        let Some((tips, tip)) = stage()? else {
            return Ok(None);
        };
        repo.flush(tip)?;
        let Pushed::Failed(said) = remote.push_ledger(repo, &tips, tip)? else {
            return Ok(Some(tip));
        };
        backoff.pause();
        let after = remote.fetch(repo)?.ledger();
        if after == Some(tip) {
            return Ok(Some(tip));
        }
        refusals += usize::from(after == tips.ledger());
        if refusals >= refusals_to_bear(&said) {
            let remote = remote.name.clone();
            return Err(Error::RewriteRefused { remote, said });
        }
    }
    Err(Error::RemoteBusy(remote.name.clone()))
}

fn backoff() -> Backoff {
    Backoff::new(Duration::from_millis(20), Duration::from_secs(1))
}

/// A ref that another push has locked is worth waiting for.
fn refusals_to_bear(said: &str) -> usize {
    let is_locked = said.contains("lock") || said.contains("failed to update ref");
    if is_locked && !declined::is_by_a_hook(said) {
        6
    } else {
        2
    }
}

/// Brings along what is derived from the ledger. None of it is worth failing a sync for.
fn tidy(repo: &Repo, remote: &Remote, tips: &Tips, synced: &mut Synced) -> Result<()> {
    let ledger = Ledger::stored(repo)?;
    synced.warnings.extend(
        push_notes(&ledger, remote, tips)
            .err()
            .map(Warning::NotesNotPushed),
    );
    let finished = leftovers::finish(&ledger, remote, tips, synced);
    synced
        .warnings
        .extend(finished.err().map(Warning::OldHistoryKept));
    let pruned = finished::prune(repo, remote, tips, &ledger);
    synced
        .warnings
        .extend(pruned.err().map(Warning::SnapshotsNotDeleted));
    Ok(())
}

fn push_notes(ledger: &Ledger<'_>, remote: &Remote, tips: &Tips) -> Result<()> {
    let repo = ledger.repo();
    if tips.on_branch {
        return notes::refresh(repo);
    }
    let Some(wanted) = notes::on_top_of(ledger, tips.notes)? else {
        return Ok(());
    };
    if repo.read_ref(NOTES)? != Some(wanted) {
        repo.set_ref(NOTES, wanted, "sync")?;
    }
    if Some(wanted) == tips.notes {
        Ok(())
    } else {
        remote.push_notes(repo, wanted)
    }
}
