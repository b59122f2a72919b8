//! Taking in what a remote has.

use super::follow::{follow, lead};
use super::progress::{self, Synced};
use super::remote::Remote;
use super::tips::Tips;
use super::{filtered, replay};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::store::history::History;
use crate::store::{self, Ledger, Staged, notes};
use crate::warning::Warning;

/// Stages our ledger with what the last fetch brought from `remote`, whoever ran it. Needs no
/// network. [`Error::Rewritten`] calls for [`follow`] first.
pub fn take_in(
    repo: &Repo,
    remote: &Remote,
    ours: Option<ObjectId>,
    tips: &Tips,
) -> Result<Option<ObjectId>> {
    let Some(theirs) = tips.ledger() else {
        return Ok(ours);
    };
    let mut merged = if remote.is_authority {
        replay::onto_authority(repo, ours, theirs)?
    } else {
        check_epoch_of_peer(repo, ours, theirs)?;
        replay::from_peer(repo, ours, theirs)?
    };
    if let Some(straggler) = tips.straggler() {
        merged = replay::from_peer(repo, Some(merged), straggler)?;
    }
    Ok(Some(merged))
}

/// Only the authority may make this clone leave its history behind, if there is one.
fn check_epoch_of_peer(repo: &Repo, ours: Option<ObjectId>, theirs: ObjectId) -> Result<()> {
    let Some(ours) = ours else { return Ok(()) };
    if replay::epoch(repo, theirs)? <= replay::epoch(repo, ours)? {
        Ok(())
    } else if Remote::configured(repo).is_some() {
        Err(Error::DifferentEpochs)
    } else {
        Err(Error::Rewritten)
    }
}

/// Whether our tip is already known to stand on the remote's.
pub fn has_taken_in(repo: &Repo, ours: Option<ObjectId>, tips: &Tips) -> Result<bool> {
    match (ours, tips.ledger()) {
        (Some(ours), Some(theirs)) => replay::stands_on(repo, ours, theirs),
        (_, theirs) => Ok(theirs.is_none()),
    }
}

/// Fetches, and takes in what came.
pub fn pull(repo: &Repo, remote: &Remote, synced: &mut Synced) -> Result<Tips> {
    let mut had = Vec::new();
    if remote.is_authority {
        had.extend(remote.tips(repo)?.ledger());
        let ours = Ledger::stored(repo).ok();
        had.extend(ours.and_then(|ours| ours.commit()?.base));
    }
    let mut tips = remote.fetch(repo)?;
    if rewound(repo, remote, &had, tips.ledger()).is_some() {
        // A slower fetch of this clone's may have set our copy back.
        tips = remote.fetch(repo)?;
    }
    if let Some(theirs) = tips.ledger() {
        lead(repo, remote, theirs)?;
    }
    let mut kept = keep_fetched(repo, remote, &tips);
    let is_rewritten = matches!(kept, Err(Error::Rewritten));
    if let Some(theirs) = tips.ledger().filter(|_| is_rewritten) {
        follow(repo, remote, theirs, synced)?;
        kept = keep_fetched(repo, remote, &tips);
    }
    let received = kept?;
    synced.received += received;
    if !is_rewritten {
        let lost = rewound(repo, remote, &had, tips.ledger());
        // A filter that keeps only some of the project's paths leaves nothing of the ledger.
        if matches!(lost, Some(Warning::RemoteEmptied(_))) {
            filtered::suspect(repo, remote)?;
        }
        synced.warnings.extend(lost);
    }
    if remote.is_authority {
        progress::mark_synced(repo, tips.ledger());
    }
    if received > 0
        && let Err(error) = notes::refresh(repo)
    {
        synced.warnings.push(Warning::NotesNotWritten(error));
    }
    Ok(tips)
}

/// Moves our ledger on to what was fetched. Returns how many commits came.
pub(super) fn keep_fetched(repo: &Repo, remote: &Remote, tips: &Tips) -> Result<usize> {
    store::transact(repo, |ours| {
        let tip = take_in(repo, remote, ours, tips)?;
        let received = match tips.ledger() {
            Some(theirs) if tip != ours => History::new(repo).only_in(theirs, ours)?.len(),
            _ => 0,
        };
        let staged = tip.map(|tip| Staged::new(tip, format!("sync with {}", remote.name)));
        Ok((staged, received))
    })
}

/// Says so if the remote has lost a tip that it once had.
fn rewound(
    repo: &Repo,
    remote: &Remote,
    had: &[ObjectId],
    now: Option<ObjectId>,
) -> Option<Warning> {
    let Some(now) = now else {
        return (!had.is_empty()).then(|| Warning::RemoteEmptied(remote.name.clone()));
    };
    let is_kept = |old: &ObjectId| {
        History::new(repo)
            .descends_by_first_parents(now, *old)
            .unwrap_or(true)
    };
    (!had.iter().all(is_kept)).then(|| Warning::RemoteRewound(remote.name.clone()))
}
