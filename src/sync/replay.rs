//! Merge is replay: one side's state, plus the events that only the other side has, through the
//! ordinary rules.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::crossing::Crossing;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Conflict, Event, Scrubber, TakenKey, rules};
use crate::store::history::{Commit, History};
use crate::store::{Format, Ledger, Rewriter};

pub enum Merge {
    /// The other side has no event that the first lacks. This is the first's tip.
    NothingNew(ObjectId),
    /// A commit, perhaps only staged, that has the first's tip on its first-parent chain, unless the
    /// other side is of a later epoch.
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
    Cross(Crossing),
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
    match authoritys.epoch.cmp(&own.epoch) {
        Ordering::Less => merge(repo, ours, theirs).map(Merge::tip),
        Ordering::Greater => Err(Error::Rewritten),
        Ordering::Equal => match plan(repo, theirs, ours, Some(theirs))? {
            Plan::Merge(merge) => Ok(merge.tip()),
            Plan::Cross(_) => Err(Error::Rewritten),
        },
    }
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
        Plan::Cross(crossing) => match cross(repo, first, second, &crossing, None)? {
            (tip, _) if tip == first => Ok(Merge::NothingNew(first)),
            (tip, _) => Ok(Merge::Made(tip)),
        },
    }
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
    if ledger.format().epoch < source.format().epoch {
        return Err(Error::DifferentEpochs);
    }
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
        return Ok(Plan::Cross(crossing));
    }
    let mut replayed = HashSet::new();
    for commit in &commits {
        let mut events = untaken(&ledger, commit.events(repo)?)?;
        events.retain(|event| replayed.insert(event.id));
        replay_events(&mut ledger, &source, events, &Scrubber::default())?;
    }
    if replayed.is_empty() {
        return Ok(Plan::Merge(Merge::NothingNew(first)));
    }
    let merged = ledger.stage(&[], source.commit(), base)?;
    Ok(Plan::Merge(Merge::Made(merged)))
}

/// Stages on `kept` a scrubbed commit for each write that only `left` has. Returns the last, and
/// the rewriter that scrubbed them.
pub(super) fn cross<'r>(
    repo: &'r Repo,
    kept: ObjectId,
    left: ObjectId,
    crossing: &Crossing,
    base: Option<ObjectId>,
) -> Result<(ObjectId, Rewriter<'r>)> {
    let source = Ledger::at(repo, Some(left))?;
    let mut rewriter = crossing.rewriter(repo)?;
    let mut tip = kept;
    for events in crossing.unseen_events(&mut rewriter)? {
        let mut ledger = Ledger::at(repo, Some(tip))?;
        let events = untaken(&ledger, events)?;
        if !events.is_empty() {
            let scrubber = &rewriter.files.scrubber;
            replay_events(&mut ledger, &source, events.clone(), scrubber)?;
            tip = ledger.stage(&events, None, base)?;
        }
    }
    Ok((tip, rewriter))
}

/// Applies the events of one commit. What `source` has set aside stays aside, even if it would
/// apply now, and `scrubber` goes through the reason.
pub(super) fn replay_events(
    ledger: &mut Ledger<'_>,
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
