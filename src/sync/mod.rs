//! Keeping clones in step through a git remote. `docs/sync.md` gives the rules; this is the loop that follows
//! them.

mod remote;
pub mod replay;
pub mod server;
mod snapshots;
mod tips;
mod transport;

use std::time::Duration;

pub use remote::{BRANCH, Remote};
pub use snapshots::{drop_finished, snapshot_ref};

use self::replay::Merge;
use self::tips::Tips;
use self::transport::Pushed;
use crate::error::{Code, Result};
use crate::git::{ObjectId, Repo};
use crate::store::history::History;
use crate::store::{self, Backoff, LEDGER, Ledger, Staged, notes};

/// A lost race means that someone else's push landed, so this many losses in a row take a very busy remote.
const ATTEMPTS: usize = 100;
const SYNCED: &str = "synced";

#[derive(Debug, Default)]
pub struct Synced {
    /// Commits taken in, and commits delivered.
    pub received: usize,
    pub sent: usize,
    pub warnings: Vec<String>,
}

/// Stages our ledger with what the last fetch brought from `remote`, whoever ran it. Needs no network.
pub fn take_in(
    repo: &Repo,
    remote: &Remote,
    ours: Option<ObjectId>,
    tips: &Tips,
) -> Result<Option<ObjectId>> {
    let Some(theirs) = tips.ledger() else { return Ok(ours) };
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
        Ok((tip.map(|tip| Staged::new(tip, format!("sync with {}", remote.name))), (ours, received)))
    })?;
    synced.received += received;
    if remote.is_authority {
        let base = Ledger::at(repo, ours)?.commit().and_then(|commit| commit.base);
        synced.warnings.extend(rewound(repo, remote, before.into_iter().chain(base), tips.ledger()));
        let _ = repo.write_local(SYNCED, b"");
    }
    if received > 0
        && let Err(error) = notes::refresh(repo)
    {
        synced.warnings.push(format!("cannot write the notes: {error}"));
    }
    Ok(tips)
}

/// Says so if the remote has lost a tip that it once had.
fn rewound(
    repo: &Repo,
    remote: &Remote,
    mut had: impl Iterator<Item = ObjectId>,
    now: Option<ObjectId>,
) -> Option<String> {
    let kept =
        |old| now.is_some_and(|now| History::new(repo).descends_by_first_parents(now, old).unwrap_or(true));
    let fate = if now.is_some() { "rewound" } else { "deleted" };
    had.any(|old| !kept(old))
        .then(|| format!("the ledger on {} was {fate}; syncing puts back what this clone has", remote.name))
}

/// Pushes until the remote has all that we have. `tips` is what [`pull`] has just returned.
pub fn push(repo: &Repo, remote: &Remote, mut tips: Tips, synced: &mut Synced) -> Result<()> {
    let mut backoff = Backoff::new(Duration::from_millis(20), Duration::from_secs(1));
    let mut refusals = 0;
    for _ in 0..ATTEMPTS {
        let Some(ours) = repo.read_ref(LEDGER)? else { return Ok(()) };
        synced.warnings.extend(snapshots::push(repo, remote, &tips, &Ledger::at(repo, Some(ours))?));
        // A second remote gets our events replayed onto its own, in case it is someone else's authority.
        let tip =
            tips.ledger().map_or(Ok(ours), |theirs| replay::merge(repo, theirs, ours).map(Merge::tip))?;
        if Some(tip) == tips.target() && tips.to_forward().is_none() {
            return tidy(repo, remote, &tips, synced);
        }
        repo.flush(tip)?;
        let sent = History::new(repo).only_in(tip, tips.ledger())?.len();
        let said = match remote.push_ledger(repo, &tips, tip)? {
            Pushed::Landed => {
                synced.sent += sent;
                return tidy(repo, remote, &tips, synced);
            }
            Pushed::Failed(said) => said,
        };
        // Whether we lost a race, were refused or only lost the reply, the remote's tip tells.
        backoff.pause();
        let now = pull(repo, remote, synced)?;
        if now.target() == Some(tip) {
            synced.sent += sent;
        } else if now == tips {
            refusals += 1;
            // A ref that another push has locked is worth waiting for.
            let is_locked = said.contains("lock") || said.contains("failed to update ref");
            if refusals >= if is_locked { 6 } else { 2 } {
                return Err(remote.refused(&tips, &said));
            }
        }
        tips = now;
    }
    Err(Code::Unreachable
        .error(format!("other clones kept {} busy", remote.name), "run `git handoff sync` again"))
}

/// Brings along what is derived from the ledger. None of it is worth failing a sync for.
fn tidy(repo: &Repo, remote: &Remote, tips: &Tips, synced: &mut Synced) -> Result<()> {
    let ledger = Ledger::stored(repo)?;
    let carry_notes = || {
        if tips.on_branch {
            return notes::refresh(repo);
        }
        let Some(wanted) = notes::on_top_of(&ledger, tips.notes)? else { return Ok(()) };
        if repo.read_ref(crate::store::NOTES)? != Some(wanted) {
            repo.set_ref(crate::store::NOTES, wanted, "sync")?;
        }
        if Some(wanted) == tips.notes { Ok(()) } else { remote.push_notes(repo, wanted) }
    };
    if let Err(error) = carry_notes() {
        synced.warnings.push(format!("the notes were not pushed: {error}"));
    }
    synced.warnings.extend(snapshots::prune(repo, remote, tips, &ledger));
    Ok(())
}

/// How many commits the authority lacks, as of the last fetch.
pub fn ahead(repo: &Repo, remote: &Remote, ours: Option<ObjectId>) -> Result<usize> {
    /// Past this many, the difference in depth is near enough and takes no walk.
    const COUNTED: u64 = 50;
    let (Some(ours), theirs) = (ours, remote.tips(repo)?.ledger()) else { return Ok(0) };
    let mut history = History::new(repo);
    match history.depth(ours)?.saturating_sub(theirs.map_or(Ok(0), |theirs| history.depth(theirs))?) {
        ..=COUNTED => {
            Ok(history.only_in(ours, theirs)?.iter().filter(|commit| commit.parents.len() < 2).count())
        }
        lead => Ok(lead as usize),
    }
}

/// When this clone last heard from the authority.
pub fn last_synced(repo: &Repo) -> Option<std::time::SystemTime> {
    repo.local_path(SYNCED).metadata().ok()?.modified().ok()
}
