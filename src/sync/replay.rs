//! Merge is replay: one side's state, plus the events that only the other side has, through the
//! ordinary rules.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Event, TakenKey, rules};
use crate::store::Ledger;
use crate::store::history::{Commit, History};

pub enum Merge {
    /// The other side has no event that the first lacks. This is the first's tip.
    NothingNew(ObjectId),
    /// A commit, perhaps only staged, that has the first's tip on its first-parent chain.
    Made(ObjectId),
}

impl Merge {
    pub fn tip(self) -> ObjectId {
        let (Self::NothingNew(tip) | Self::Made(tip)) = self;
        tip
    }
}

/// Our ledger on top of the authority's, whose decisions stand.
pub fn onto_authority(repo: &Repo, ours: Option<ObjectId>, theirs: ObjectId) -> Result<ObjectId> {
    let Some(ours) = ours else {
        return Ledger::at(repo, Some(theirs)).map(|_| theirs);
    };
    if stands_on(repo, ours, theirs)? {
        return Ok(ours);
    }
    replay(repo, theirs, ours, Some(theirs)).map(Merge::tip)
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
    replay(repo, first, second, None)
}

fn replay(repo: &Repo, first: ObjectId, second: ObjectId, base: Option<ObjectId>) -> Result<Merge> {
    let mut ledger = Ledger::at(repo, Some(first))?;
    let source = Ledger::at(repo, Some(second))?;
    if ledger.format().epoch != source.format().epoch {
        return Err(Error::DifferentEpochs);
    }
    let mut history = History::new(repo);
    let commits = history.only_in(second, Some(first))?;
    if commits.iter().all(Commit::is_merge) {
        return Ok(Merge::NothingNew(first));
    }
    if history.descends_by_first_parents(second, first)? {
        return Ok(Merge::Made(second));
    }
    source.format().check_writable()?;
    let mut replayed = HashSet::new();
    for commit in &commits {
        let mut events = untaken(&ledger, commit.events(repo)?)?;
        events.retain(|event| replayed.insert(event.id));
        replay_events(&mut ledger, &source, events)?;
    }
    if replayed.is_empty() {
        return Ok(Merge::NothingNew(first));
    }
    ledger.stage(&[], source.commit(), base).map(Merge::Made)
}

/// Applies the events of one commit. What `source` has set aside stays aside, even if it would
/// apply now.
pub(super) fn replay_events(
    ledger: &mut Ledger<'_>,
    source: &Ledger<'_>,
    events: Vec<Event>,
) -> Result<()> {
    let mut live = Vec::new();
    for event in events {
        match source
            .find(&event.id)?
            .filter(|conflict| !conflict.label_only)
        {
            Some(conflict) => rules::set_aside(ledger, &event, conflict.reason)?,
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
