//! Pushing without fetching first. Mostly nobody else has written, and one connection is enough.

use super::host;
use super::parcel::Packer;
use super::progress::Synced;
use super::pull::pull;
use super::push::push;
use super::remote::Remote;
use super::tidy::tidy;
use super::tips::Tips;
use super::transport::Pushed;
use super::{leftovers, replay, snapshots};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::store::history::{Commit, History};
use crate::store::{LEDGER, Ledger};

/// What became of a push that no fetch came before.
pub enum FirstPush {
    /// The remote has the tip. [`tidy`] is due once this clone has it too.
    Landed,
    /// The remote does not have it, and never will through this push.
    Lost(Result<Tips>),
    /// The remote may have it, or may yet get it.
    Open(Result<Tips>),
}

/// Whether `tip` may be pushed on what the last fetch brought, with nothing else to settle first.
pub fn may_push_first(repo: &Repo, remote: &Remote, tips: &Tips, tip: ObjectId) -> Result<bool> {
    let Some(theirs) = tips.target() else {
        return Ok(false);
    };
    Ok(remote.is_authority
        && tips.straggler().is_none()
        && !leftovers::are_pending(repo)
        && tip != theirs
        && History::new(repo).descends_by_first_parents(tip, theirs)?)
}

/// Pushes `tip`, which has been written, if the remote still has `tips`. If that fails it pulls, and
/// gives what came of that.
pub fn push_first(
    repo: &Repo,
    remote: &Remote,
    tips: &Tips,
    tip: ObjectId,
    synced: &mut Synced,
) -> FirstPush {
    let packer = Packer {
        repo,
        remote,
        tips,
        tip,
    };
    let mut send = || remote.push(repo, &packer.without_fetching(synced)?);
    let mut pushed = send();
    if matches!(&pushed, Ok(Pushed::Failed(said)) if host::lacks_atomic_push(said)) {
        pushed = send();
    }
    let said = match pushed {
        Ok(Pushed::Landed) => return FirstPush::Landed,
        Ok(Pushed::Failed(said)) => said,
        // A fetch would only be kept waiting as long again.
        Err(silence @ Error::Unreachable { .. }) => return FirstPush::Lost(Err(silence)),
        Err(_) => return FirstPush::Lost(pull(repo, remote, synced)),
    };

    let pulled = pull(repo, remote, synced);
    let is_lost = match &pulled {
        Ok(now) if now.has_same_ledger(tips) => false,
        Ok(_) if has_come_back(repo, tip).unwrap_or(true) => false,
        Ok(now) => was_turned_away(&said) || !is_rewritten(repo, now, tip).unwrap_or(true),
        Err(_) => was_turned_away(&said),
    };
    if is_lost {
        synced.has_lost = true;
        FirstPush::Lost(pulled)
    } else {
        FirstPush::Open(pulled)
    }
}

/// Whether git's words rule out that the ledger moved.
fn was_turned_away(said: &str) -> bool {
    let rules_it_out = |line: &str| {
        let is_rejection = line.starts_with("! [") && line.contains("rejected]");
        (is_rejection && line.contains("ledger (") && !line.contains("(delete)"))
            || line.starts_with("Could not read from remote repository")
            || line.starts_with("unable to access")
    };
    said.lines().any(rules_it_out)
}

/// Whether this clone's ledger has `tip`, under whichever name the remote had it.
fn has_come_back(repo: &Repo, tip: ObjectId) -> Result<bool> {
    let lacking = History::new(repo).only_in(tip, repo.read_ref(LEDGER)?)?;
    Ok(lacking.is_empty())
}

/// After a rewrite, only the ids of its events tell whether the remote has had `tip`, and those are
/// for a merge to compare.
fn is_rewritten(repo: &Repo, tips: &Tips, tip: ObjectId) -> Result<bool> {
    let Some(theirs) = tips.ledger() else {
        return Ok(false);
    };
    Ok(replay::epoch(repo, theirs)? != replay::epoch(repo, tip)?
        || !Commit::read(repo, theirs)?.has_headers())
}

pub enum Sending {
    /// The last fetch showed the remote to lack nothing, so there was no connection.
    Needless,
    Done,
}

/// Gets the remote what this clone has and it lacks, without asking for what it has.
pub fn send(repo: &Repo, remote: &Remote, synced: &mut Synced) -> Result<Sending> {
    let Some(ours) = repo.read_ref(LEDGER)? else {
        return Ok(Sending::Needless);
    };
    let tips = remote.tips(repo)?;
    let ledger = Ledger::at(repo, Some(ours))?;
    if tips.target() == Some(ours)
        && !leftovers::are_pending(repo)
        && snapshots::missing_there(&ledger, remote, &tips)?.is_empty()
    {
        return Ok(Sending::Needless);
    }
    let pulled = if may_push_first(repo, remote, &tips, ours)? {
        match push_first(repo, remote, &tips, ours, synced) {
            FirstPush::Landed => return tidy(repo, remote, synced).map(|()| Sending::Done),
            FirstPush::Lost(pulled) | FirstPush::Open(pulled) => pulled,
        }
    } else {
        pull(repo, remote, synced)
    };
    push(repo, remote, pulled?, None, synced)?;
    Ok(Sending::Done)
}
