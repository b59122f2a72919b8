//! Merge is replay: one side's state, plus the events that only the other side has, through the
//! ordinary rules.

use std::collections::HashSet;

use super::crossing::Crossing;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Conflict, Event, Scrubber, State, TakenKey, in_one_save, rules};
use crate::store::history::{self, Commit, History};
use crate::store::{Format, Ledger, Rewriter};

pub enum Merge {
    /// The other side has no event that the first lacks. This is the first's tip.
    NothingNew(ObjectId),
    /// A commit, perhaps only staged, that has the first's tip on its first-parent chain, unless
    /// the other side is of a later epoch.
    Made(ObjectId),
}

impl Merge {
    pub fn tip(self) -> ObjectId {
        let (Self::NothingNew(tip) | Self::Made(tip)) = self;
        tip
    }
}

/// How two ledgers come together.
pub(super) enum Plan {
    Merge(Merge),
    Cross(Box<Crossing>),
}

/// Our ledger on top of the authority's, whose decisions stand. If that means leaving our history
/// behind, it is an error, on which the caller may `follow`.
pub fn onto_authority(repo: &Repo, ours: Option<ObjectId>, theirs: ObjectId) -> Result<ObjectId> {
    let Some(ours) = ours else {
        return Ledger::at(repo, Some(theirs)).map(|_| theirs);
    };
    if stands_on(repo, ours, theirs)? {
        return Ok(ours);
    }
    let [own, authoritys] = [format(repo, ours)?, format(repo, theirs)?];
    authoritys.check_continues(own)?;
    if authoritys.epoch == own.epoch
        && let Plan::Merge(merge) = plan(repo, theirs, ours, Some(theirs))?
    {
        return Ok(merge.tip());
    }
    match leads(repo, ours, theirs)? {
        Some(crossing) => cross_in_memory(repo, ours, theirs, &crossing),
        None => Err(Error::Rewritten),
    }
}

/// How `theirs` crosses to `ours`, if it is from before a redaction that ours has. The epoch of a
/// ledger that has nothing in common with another says nothing of that.
pub(super) fn leads(repo: &Repo, ours: ObjectId, theirs: ObjectId) -> Result<Option<Crossing>> {
    if epoch(repo, ours)? <= epoch(repo, theirs)? {
        return Ok(None);
    }
    Ok(match plan(repo, ours, theirs, None)? {
        Plan::Cross(crossing) if crossing.is_related => Some(*crossing),
        _ => None,
    })
}

fn format(repo: &Repo, version: ObjectId) -> Result<Format> {
    Ok(Ledger::at(repo, Some(version))?.format())
}

pub(super) fn epoch(repo: &Repo, version: ObjectId) -> Result<u32> {
    Ok(format(repo, version)?.epoch)
}

/// Whether `ours` is `theirs`, or says that it was built on it.
pub fn stands_on(repo: &Repo, ours: ObjectId, theirs: ObjectId) -> Result<bool> {
    Ok(ours == theirs || Commit::read(repo, ours)?.base == Some(theirs))
}

/// A second remote's or a bundle's ledger on top of ours.
pub fn from_peer(repo: &Repo, ours: Option<ObjectId>, theirs: ObjectId) -> Result<ObjectId> {
    match ours {
        Some(ours) => merge(repo, ours, theirs).map(Merge::tip),
        None => Ledger::at(repo, Some(theirs)).map(|_| theirs),
    }
}

pub fn merge(repo: &Repo, first: ObjectId, second: ObjectId) -> Result<Merge> {
    if epoch(repo, first)? < epoch(repo, second)? {
        return Ok(Merge::Made(merge(repo, second, first)?.tip()));
    }
    match plan(repo, first, second, None)? {
        Plan::Merge(merge) => Ok(merge),
        Plan::Cross(crossing) => match cross_in_memory(repo, first, second, &crossing)? {
            tip if tip == first => Ok(Merge::NothingNew(first)),
            tip => Ok(Merge::Made(tip)),
        },
    }
}

/// A crossing that leaves this clone's refs and files as they are.
fn cross_in_memory(
    repo: &Repo,
    kept: ObjectId,
    left: ObjectId,
    crossing: &Crossing,
) -> Result<ObjectId> {
    let mut rewriter = crossing.learn(repo)?.rewriter;
    cross(repo, kept, left, crossing, &mut rewriter, None)
}

/// Stages the merge, unless one of the two is a rewrite of the other.
pub(super) fn plan(
    repo: &Repo,
    first: ObjectId,
    second: ObjectId,
    base: Option<ObjectId>,
) -> Result<Plan> {
    let mut ledger = Ledger::at(repo, Some(first))?;
    let source = Ledger::at(repo, Some(second))?;
    ledger.format().check_continues(source.format())?;
    let mut history = History::new(repo);
    let commits = history.only_in(second, Some(first))?;
    if ledger.format().epoch == source.format().epoch {
        if commits.iter().all(Commit::is_merge) {
            return Ok(Plan::Merge(Merge::NothingNew(first)));
        }
        if history.descends_by_first_parents(second, first)? {
            return Ok(Plan::Merge(Merge::Made(second)));
        }
    }
    drop(history);
    source.format().check_writable()?;
    if let Some(crossing) = Crossing::find(&ledger, &source, &commits)? {
        return Ok(Plan::Cross(Box::new(crossing)));
    }
    let mut replayed = HashSet::new();
    let mut writes = Vec::new();
    for commit in &commits {
        let mut events = untaken(&ledger, commit.events(repo)?)?;
        events.retain(|event| replayed.insert(event.id));
        writes.push(events);
    }
    if replayed.is_empty() {
        return Ok(Plan::Merge(Merge::NothingNew(first)));
    }
    in_one_save(&mut ledger, |state| {
        let mut writes = writes.iter().cloned();
        writes.try_for_each(|events| replay_events(state, &source, events, &Scrubber::default()))
    })?;
    let merged = ledger.stage(&[], source.commit(), base)?;
    Ok(Plan::Merge(Merge::Made(merged)))
}

/// Stages on `kept` a scrubbed commit for each write that only `left` has. Returns the last.
pub(super) fn cross(
    repo: &Repo,
    kept: ObjectId,
    left: ObjectId,
    crossing: &Crossing,
    rewriter: &mut Rewriter<'_>,
    base: Option<ObjectId>,
) -> Result<ObjectId> {
    let source = Ledger::at(repo, Some(left))?;
    let mut tip = kept;
    for events in crossing.unseen_events(rewriter)? {
        let mut ledger = Ledger::at(repo, Some(tip))?;
        let events = untaken(&ledger, events)?;
        if !events.is_empty() {
            replay_events(&mut ledger, &source, events.clone(), rewriter.scrubber())?;
            tip = history::mark_replayed(repo, ledger.stage(&events, None, base)?)?;
        }
    }
    Ok(tip)
}

/// Applies the events of one commit. What `source` has set aside stays aside, even if it would
/// apply now, and `scrubber` goes through the reason.
pub(super) fn replay_events(
    ledger: &mut dyn State,
    source: &Ledger<'_>,
    events: Vec<Event>,
    scrubber: &Scrubber,
) -> Result<()> {
    let mut live = Vec::new();
    for event in events {
        match source
            .find(&event.id)?
            .filter(|conflict| !conflict.label_only)
        {
            Some(Conflict { reason, .. }) => {
                let reason = scrubber.scrub_text(&reason).unwrap_or(reason);
                rules::set_aside(ledger, &event, reason)?;
            }
            None => live.push(event),
        }
    }
    Ok(rules::apply_or_set_aside(ledger, &live)?)
}

/// Those of the events that have not already come in through an outbox, or in another commit.
pub fn untaken(ledger: &Ledger<'_>, events: Vec<Event>) -> Result<Vec<Event>> {
    let mut untaken = Vec::new();
    for event in events {
        if !ledger.contains(&TakenKey(event.id))? {
            untaken.push(event);
        }
    }
    Ok(untaken)
}
