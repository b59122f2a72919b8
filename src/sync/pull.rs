//! Taking in what a remote has.

use super::progress::{self, Synced};
use super::remote::Remote;
use super::replay;
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::store::history::History;
use crate::store::{self, Ledger, Staged, notes};
use crate::warning::Warning;

/// Stages our ledger with what the last fetch brought from `remote`, whoever ran it. Needs no
/// network.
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
        replay::from_peer(repo, ours, theirs)?
    };
    if let Some(straggler) = tips.straggler() {
        merged = replay::from_peer(repo, Some(merged), straggler)?;
    }
    Ok(Some(merged))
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
    let before = remote.tips(repo)?.ledger();
    let tips = remote.fetch(repo)?;
    let (ours, received) = store::transact(repo, |ours| {
        let tip = take_in(repo, remote, ours, &tips)?;
        let received = match tips.ledger() {
            Some(theirs) if tip != ours => History::new(repo).only_in(theirs, ours)?.len(),
            _ => 0,
        };
        Ok((
            tip.map(|tip| Staged::new(tip, format!("sync with {}", remote.name))),
            (ours, received),
        ))
    })?;
    synced.received += received;
    if remote.is_authority {
        let base = Ledger::at(repo, ours)?
            .commit()
            .and_then(|commit| commit.base);
        synced.warnings.extend(rewound(
            repo,
            remote,
            before.into_iter().chain(base),
            tips.ledger(),
        ));
        progress::mark_synced(repo);
    }
    if received > 0
        && let Err(error) = notes::refresh(repo)
    {
        synced.warnings.push(Warning::NotesNotWritten(error));
    }
    Ok(tips)
}

/// Says so if the remote has lost a tip that it once had.
fn rewound(
    repo: &Repo,
    remote: &Remote,
    mut had: impl Iterator<Item = ObjectId>,
    now: Option<ObjectId>,
) -> Option<Warning> {
    let Some(now) = now else {
        return had
            .next()
            .map(|_| Warning::RemoteEmptied(remote.name.clone()));
    };
    let is_kept = |old| {
        History::new(repo)
            .descends_by_first_parents(now, old)
            .unwrap_or(true)
    };
    (!had.all(is_kept)).then(|| Warning::RemoteRewound(remote.name.clone()))
}
