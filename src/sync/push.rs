//! The loop that gets our ledger to a remote that has just been fetched from.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::crowd::Crowd;
use super::host::{self, Feature};
use super::parcel::Packer;
use super::progress::Synced;
use super::pull::{keep_fetched, pull};
use super::remote::Remote;
use super::replay::{self, Merge};
use super::tidy::tidy;
use super::tips::Tips;
use super::transport::{Pushed, is_stale};
use super::{declined, snapshots};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::rules::Fallbacks;
use crate::store::history::History;
use crate::store::{Backoff, LEDGER, Ledger, WAITING};

/// A lost race means that someone else's push landed, so this many losses in a row take a very busy
/// remote.
const ATTEMPTS: usize = 100;
/// How long another clone's push is waited for.
const LONGEST_PUSH: Duration = Duration::from_secs(3);

/// Pushes until the remote has all that we have. `tips` is what [`pull`] has just returned, and
/// `fallbacks` are those of a claim among what we have.
pub fn push(
    repo: &Repo,
    remote: &Remote,
    tips: Tips,
    fallbacks: Option<&Fallbacks>,
    synced: &mut Synced,
) -> Result<()> {
    let mut pusher = Pusher {
        repo,
        remote,
        tips,
        fallbacks: fallbacks.filter(|_| remote.is_authority),
        synced,
        is_alone: false,
        suspects_waiting: false,
        refusals: 0,
        backoff: backoff(),
        last_push: Duration::ZERO,
        leaders: HashSet::new(),
    };
    for _ in 0..ATTEMPTS {
        let Some(ours) = repo.read_ref(LEDGER)? else {
            return Ok(());
        };
        if pusher.try_once(ours)? == Round::Delivered {
            return tidy(repo, remote, pusher.synced);
        }
    }
    Err(Error::RemoteBusy(remote.name.clone()))
}

#[derive(PartialEq)]
enum Round {
    Delivered,
    Again,
}

struct Pusher<'a> {
    repo: &'a Repo,
    remote: &'a Remote,
    tips: Tips,
    fallbacks: Option<&'a Fallbacks>,
    synced: &'a mut Synced,
    /// The remote has refused a push that held more than our own ledger. From then on each part
    /// goes by itself, which shows the one at fault.
    is_alone: bool,
    /// A hook declined a push that made or deleted a waiting ref, and that may be why.
    suspects_waiting: bool,
    /// How many pushes have failed with the remote unchanged.
    refusals: usize,
    backoff: Backoff,
    /// How long our last push took, which tells how long another clone's takes.
    last_push: Duration,
    /// The waiting refs to whose authors this clone has left a round.
    leaders: HashSet<String>,
}

/// A push that has been made.
struct Sent {
    /// What the remote's ledger was to become, with the events of other clones.
    tip: ObjectId,
    pushed: Pushed,
    /// It held more than our own ledger.
    had_company: bool,
    /// The waiting refs whose events it held.
    carried: Vec<String>,
}

impl Pusher<'_> {
    fn try_once(&mut self, ours: ObjectId) -> Result<Round> {
        let (repo, remote) = (self.repo, self.remote);
        // A second remote gets our events replayed onto its own, in case it is someone else's
        // authority.
        let merged = self.tips.ledger().map_or(Ok(ours), |theirs| {
            replay::merge(repo, theirs, ours).map(Merge::tip)
        })?;
        let own = self.with_fallback(merged)?;
        if Some(own) == self.tips.target() && self.tips.to_forward().is_none() {
            return Ok(Round::Delivered);
        }
        let crowd = if self.joins_crowds() {
            Crowd::read(repo, remote, &self.tips)?
        } else {
            Crowd::default()
        };
        if self.gives_way(&crowd, merged)? {
            // Ours was turned away before it sent anything. One that lands takes longer.
            wait_for_others(self.last_push * 2);
            self.tips = pull(repo, remote, self.synced)?;
            return Ok(Round::Again);
        }
        let commits = History::new(repo).only_in(own, self.tips.ledger())?.len();
        let started = Instant::now();
        let sent = self.send(&crowd, own)?;
        self.last_push = started.elapsed();
        let Pushed::Failed(said) = &sent.pushed else {
            self.synced.sent += commits;
            if self.suspects_waiting {
                remote.remember_lack(repo, Feature::WaitingRefs);
            }
            if sent.tip != merged {
                keep_fetched(repo, remote, &remote.tips(repo)?)?;
            }
            return Ok(Round::Delivered);
        };

        if self.synced.has_lost && was_overtaken(said) {
            self.leave_waiting(&crowd, merged)?;
        }

        // Whether we lost a race, were refused or only lost the reply, the remote's tip tells.
        self.backoff.pause();
        let before = std::mem::replace(&mut self.tips, pull(repo, remote, self.synced)?);
        if self.tips.target() == Some(sent.tip) {
            self.synced.sent += commits;
        } else if sent.had_company && self.is_refusal(said, &before) {
            self.go_alone(&sent, said);
        } else if self.tips.has_same_ledger(&before) {
            self.bear_refusal(said, ours, own)?;
        } else {
            self.synced.has_lost = true;
        }
        Ok(Round::Again)
    }

    /// Whether to leave this round to another clone, which would carry our events. It gets one
    /// chance, since it may have been killed.
    fn gives_way(&mut self, crowd: &Crowd, merged: ObjectId) -> Result<bool> {
        let (Some(theirs), true) = (self.tips.ledger(), self.synced.has_lost) else {
            return Ok(false);
        };
        let leader = crowd.leader(self.repo, theirs, merged)?;
        Ok(leader.is_some_and(|leader| self.leaders.insert(leader.to_owned())))
    }

    /// Leaves the events that only `merged` has on the remote, for the next winner to carry.
    fn leave_waiting(&mut self, crowd: &Crowd, merged: ObjectId) -> Result<()> {
        let (repo, remote, tips) = (self.repo, self.remote, &self.tips);
        let (Some(theirs), true) = (tips.ledger(), self.joins_crowds()) else {
            return Ok(());
        };
        let Some(posted) = crowd.post(repo, theirs, merged, self.fallbacks)? else {
            return Ok(());
        };
        let packer = Packer {
            repo,
            remote,
            tips,
            tip: merged,
        };
        match remote.push(repo, &packer.for_waiting(posted, self.synced)?)? {
            // The round's other losers are doing the same, and the next fetch should find them all.
            Pushed::Landed => wait_for_others(self.last_push),
            Pushed::Failed(said) => self.suspects_waiting |= declined::is_by_a_hook(&said),
        }
        Ok(())
    }

    /// Stages the retry of our claim on `merged`, if that has set it aside.
    fn with_fallback(&self, merged: ObjectId) -> Result<ObjectId> {
        let Some(fallbacks) = self.fallbacks else {
            return Ok(merged);
        };
        let mut ledger = Ledger::at(self.repo, Some(merged))?;
        match fallbacks.apply(&mut ledger)? {
            Some(retry) => ledger.stage(&[retry], None, None),
            None => Ok(merged),
        }
    }

    /// Pushes `own`, with the events that wait.
    fn send(&mut self, crowd: &Crowd, own: ObjectId) -> Result<Sent> {
        let (repo, remote, tips) = (self.repo, self.remote, &self.tips);
        if self.is_alone || tips.to_forward().is_some() {
            snapshots::push(&Ledger::at(repo, Some(own))?, remote, tips, self.synced)?;
            repo.flush_ahead(own)?;
            return Ok(Sent {
                tip: own,
                pushed: remote.push_ledger(repo, tips, own)?,
                had_company: false,
                carried: Vec::new(),
            });
        }
        let tip = crowd.carry(repo, own)?;
        repo.flush_ahead(tip)?;
        let packer = Packer {
            repo,
            remote,
            tips,
            tip,
        };
        let parcel = packer.after_fetching(crowd, self.synced)?;
        let pushed = remote.push(repo, &parcel)?;
        // A push that is not atomic has not deleted the refs that it carried.
        self.synced.sweeps |= matches!(pushed, Pushed::Landed);
        Ok(Sent {
            tip,
            pushed,
            had_company: parcel.updates.len() > 1 || tip != own,
            carried: crowd.carried().cloned().collect(),
        })
    }

    fn joins_crowds(&self) -> bool {
        self.remote.is_authority
            && !self.is_alone
            && !self.suspects_waiting
            && !self.tips.on_branch
            && !self.repo.config_is_off("handoff.carry")
            && self.remote.takes(self.repo, Feature::WaitingRefs)
    }

    /// Whether the remote would say the same to the same push.
    fn is_refusal(&self, said: &str, before: &Tips) -> bool {
        let is_passing = is_locked(said) || host::lacks_atomic_push(said);
        let has_lasted = self.refusals + 1 >= refusals_to_bear(said);
        declined::is_by_a_hook(said)
            || (self.tips.has_same_ledger(before) && (has_lasted || !is_passing))
    }

    fn go_alone(&mut self, sent: &Sent, said: &str) {
        self.is_alone = true;
        if !declined::is_by_a_hook(said) {
            return;
        }
        self.suspects_waiting |= sent.carried.is_empty() && said.contains(WAITING);
        // One of them may be at fault, and would be in every clone's way. If this fails, it is.
        let deletions = Vec::from_iter(sent.carried.iter().map(|name| (name.clone(), None)));
        let _ = self.remote.push_refs(self.repo, &deletions);
    }

    /// Fails, unless the push is worth another try.
    fn bear_refusal(&mut self, said: &str, ours: ObjectId, tip: ObjectId) -> Result<()> {
        let (repo, remote) = (self.repo, self.remote);
        self.suspects_waiting = false;
        self.refusals += 1;
        if self.refusals < refusals_to_bear(said) {
            return Ok(());
        }
        self.refusals = 0;
        let said = said.to_owned();
        if let Some(theirs) = self.tips.ledger()
            && replay::epoch(repo, theirs)? < replay::epoch(repo, tip)?
        {
            let remote = remote.name.clone();
            return Err(Error::RewriteRefused { remote, said });
        }
        let before = self.tips.clone();
        if remote.is_authority && declined::is_by_a_hook(&said) {
            declined::push_the_rest(repo, remote, ours, self.synced)?;
            self.tips = pull(repo, remote, self.synced)?;
        }
        if self.tips.has_same_ledger(&before) {
            return Err(remote.refused(&self.tips, said));
        }
        Ok(())
    }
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

fn wait_for_others(expected: Duration) {
    std::thread::sleep(expected.min(LONGEST_PUSH));
}

fn backoff() -> Backoff {
    Backoff::new(Duration::from_millis(20), Duration::from_secs(1))
}

/// A ref that another push has locked is worth waiting for.
fn refusals_to_bear(said: &str) -> usize {
    if is_locked(said) { 6 } else { 2 }
}

/// Whether another clone's push has moved the ledger, or is moving it.
fn was_overtaken(said: &str) -> bool {
    is_stale(said) || is_locked(said)
}

fn is_locked(said: &str) -> bool {
    (said.contains("lock") || said.contains("failed to update ref"))
        && !declined::is_by_a_hook(said)
}
