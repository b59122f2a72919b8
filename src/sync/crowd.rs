//! Getting many clones through one ref together.
//!
//! Each round of pushes has one winner. So a clone that has lost leaves its events on the remote,
//! under a ref of their own, and every clone takes along all that it finds there. Their author
//! keeps them too, so nothing is lost with such a ref, and anyone may delete one.

use std::collections::{HashMap, HashSet};

use super::remote::Remote;
use super::replay;
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::rules::{self, Fallbacks};
use crate::model::{CommitId, Event, EventId, State, TakenKey, in_one_save, limits};
use crate::store::history::History;
use crate::store::waiting::{Header, Waiting};
use crate::store::{Ledger, WAITING, change};

/// Events that have waited while this many commits landed are left to their author.
const LONGEST_WAIT: u64 = 1000;
/// How many waiting refs one push deals with. The rest wait for the next.
const MOST_REFS: usize = 150;

/// The waiting refs of a remote, as of the last fetch.
#[derive(Default)]
pub(super) struct Crowd {
    /// Those with events that the ledger lacks, in the order in which they are replayed.
    due: Vec<Due>,
    /// Those whose events have arrived.
    pub spent: Vec<String>,
    /// Those that must not be carried, since they may hold what a rewrite has erased.
    pub outdated: Vec<String>,
}

struct Due {
    reference: String,
    base: ObjectId,
    events: Vec<Event>,
    fallbacks: Option<Fallbacks>,
}

impl Crowd {
    pub fn read(repo: &Repo, remote: &Remote, tips: &Tips) -> Result<Self> {
        let mut crowd = Self::default();
        let refs = remote.waiting_refs(repo)?;
        if refs.is_empty() {
            return Ok(crowd);
        }
        let theirs = Ledger::at(repo, tips.ledger())?;
        let mut arrivals = Arrivals::new(&theirs);
        for (reference, id) in refs.into_iter().take(MOST_REFS) {
            let waiting = match Waiting::read(repo, id) {
                // A filter leaves the name, and changes the commit.
                Ok(waiting) if reference == ref_for(id) && arrivals.go_on_from(&waiting.header) => {
                    waiting
                }
                _ => {
                    crowd.outdated.push(reference);
                    continue;
                }
            };
            let base = waiting.header.base.0;
            let mut has_news = false;
            for id in change::documents(&waiting.change).filter_map(change::event_id) {
                has_news = has_news || !arrivals.has(base, id)?;
            }
            if !has_news {
                crowd.spent.push(reference);
            } else if let Some(events) = waiting.events().filter(|events| may_be_carried(events)) {
                crowd.due.push(Due {
                    reference,
                    base,
                    events,
                    fallbacks: waiting.header.fallbacks,
                });
            }
        }
        Ok(crowd)
    }

    /// The refs that are spent once the ledger which [`Self::carry`] has staged is there.
    pub fn carried(&self) -> impl Iterator<Item = &String> {
        self.due.iter().map(|due| &due.reference)
    }

    /// The first waiting ref, whose author is the one to push for all. Nothing, unless that is
    /// another clone and the events that only `tip` has are waiting too.
    pub fn leader(&self, repo: &Repo, theirs: ObjectId, tip: ObjectId) -> Result<Option<&str>> {
        let [first, _, ..] = &self.due[..] else {
            return Ok(None);
        };
        let mut own = HashSet::new();
        let ledger = Ledger::at(repo, Some(theirs))?;
        for commit in History::new(repo).only_in(tip, Some(theirs))? {
            for id in commit.event_ids(repo)? {
                if !ledger.contains(&TakenKey(id))? {
                    own.insert(id);
                }
            }
        }
        let is_own = |event: &Event| own.contains(&event.id);
        let follows = !own.is_empty() && !first.events.iter().any(is_own) && self.has_all(own);
        Ok(follows.then_some(&first.reference))
    }

    fn has_all(&self, mut events: HashSet<EventId>) -> bool {
        for event in self.due.iter().flat_map(|due| &due.events) {
            events.remove(&event.id);
        }
        events.is_empty()
    }

    /// Stages one commit on `tip` with all the events that it lacks.
    pub fn carry(&self, repo: &Repo, tip: ObjectId) -> Result<ObjectId> {
        if self.due.is_empty() {
            return Ok(tip);
        }
        let mut ledger = Ledger::at(repo, Some(tip))?;
        let mut arrivals = Arrivals::new(&ledger);
        // Two processes of one clone may have left the same events.
        let mut seen = HashSet::new();
        let mut writes = Vec::new();
        for due in &self.due {
            let mut events = Vec::new();
            for event in &due.events {
                if seen.insert(event.id) && !arrivals.has(due.base, event.id)? {
                    events.push(event.clone());
                }
            }
            writes.push((events, due.fallbacks.as_ref()));
        }
        let committed = in_one_save(&mut ledger, |state| -> Result<_> {
            let mut committed = Vec::new();
            for (events, fallbacks) in &writes {
                committed.extend(take_over(state, events, *fallbacks)?);
            }
            Ok(committed)
        })?;
        if committed.is_empty() {
            return Ok(tip);
        }
        ledger.stage(&committed, None, None)
    }

    /// Writes the commit that holds the events which only `tip` has, and returns it with its ref.
    /// Nothing, if they wait already or if more than events would have to travel.
    pub fn post(
        &self,
        repo: &Repo,
        theirs: ObjectId,
        tip: ObjectId,
        fallbacks: Option<&Fallbacks>,
    ) -> Result<Option<(String, ObjectId)>> {
        let Some(events) = undelivered(repo, theirs, tip)? else {
            return Ok(None);
        };
        let ids = events.iter().map(|event| event.id).collect();
        if self.has_all(ids) || !may_be_carried(&events) {
            return Ok(None);
        }
        let header = Header {
            epoch: replay::epoch(repo, theirs)?,
            base: CommitId(theirs),
            fallbacks: fallbacks.cloned(),
        };
        let Some(waiting) = Waiting::new(header, &events) else {
            return Ok(None);
        };
        let id = waiting.stage(repo)?;
        repo.flush(id)?;
        Ok(Some((ref_for(id), id)))
    }
}

/// Applies another clone's events, and returns them with the retry that its claim may have needed.
fn take_over(
    state: &mut dyn State,
    events: &[Event],
    fallbacks: Option<&Fallbacks>,
) -> Result<Vec<Event>> {
    rules::apply_or_set_aside(state, events)?;
    // Their author has them in commits of its own, which must not be replayed.
    rules::mark_taken(state, events)?;
    let mut applied = events.to_vec();
    if let Some(fallbacks) = fallbacks
        && events.iter().any(|event| event.id == fallbacks.claim)
    {
        applied.extend(fallbacks.apply(state)?);
    }
    Ok(applied)
}

fn ref_for(commit: ObjectId) -> String {
    format!("{WAITING}{}", commit.to_hex_with_len(16))
}

/// An approval, a purge or a restore is pushed by whoever made it.
fn may_be_carried(events: &[Event]) -> bool {
    events.iter().all(|event| event.action.may_be_queued())
}

/// The events that `tip` has and `theirs` lacks. Nothing, if replaying them elsewhere would not do
/// all that their commits do: one has been set aside, or a commit is a repair or made by hand.
fn undelivered(repo: &Repo, theirs: ObjectId, tip: ObjectId) -> Result<Option<Vec<Event>>> {
    let [theirs, ours] = [
        Ledger::at(repo, Some(theirs))?,
        Ledger::at(repo, Some(tip))?,
    ];
    let commits = History::new(repo).only_in(tip, theirs.version())?;
    if theirs.format() != ours.format() || commits.len() as u64 > LONGEST_WAIT {
        return Ok(None);
    }
    let mut seen = HashSet::new();
    let mut undelivered = Vec::new();
    for commit in commits.iter().filter(|commit| !commit.is_merge()) {
        let change = commit.change_id(repo)?;
        let size = change.map(|blob| repo.header(blob)).transpose()?.flatten();
        if size.is_none_or(|(_, size)| size > limits::WAITING.most as u64) {
            return Ok(None);
        }
        for event in replay::untaken(&theirs, commit.events(repo)?)? {
            if ours.find(&event.id)?.is_some_and(|aside| !aside.label_only) {
                return Ok(None);
            }
            if seen.insert(event.id) {
                undelivered.push(event);
            }
        }
    }
    Ok(Some(undelivered))
}

/// Which waiting events a ledger has, whether they were carried or came in their author's commits.
struct Arrivals<'a, 'r> {
    ledger: &'a Ledger<'r>,
    history: History<'r>,
    /// The events that came after each base.
    since: HashMap<ObjectId, HashSet<EventId>>,
}

impl<'a, 'r> Arrivals<'a, 'r> {
    fn new(ledger: &'a Ledger<'r>) -> Self {
        Self {
            ledger,
            history: History::new(ledger.repo()),
            since: HashMap::new(),
        }
    }

    /// Whether the ledger has only grown, and not by much, since the events were left.
    fn go_on_from(&mut self, header: &Header) -> bool {
        let base = header.base.0;
        let is_known = matches!(self.ledger.repo().header(base), Ok(Some(_)));
        let (Some(tip), true) = (self.ledger.version(), is_known) else {
            return false;
        };
        let mut is_close_behind = || -> Result<bool> {
            let behind = (self.history.depth(tip)?).saturating_sub(self.history.depth(base)?);
            Ok(behind <= LONGEST_WAIT && self.history.descends_by_first_parents(tip, base)?)
        };
        header.epoch == self.ledger.format().epoch && is_close_behind().unwrap_or(false)
    }

    fn has(&mut self, base: ObjectId, event: EventId) -> Result<bool> {
        if self.ledger.contains(&TakenKey(event))? {
            return Ok(true);
        }
        if let Some(tip) = self.ledger.version()
            && !self.since.contains_key(&base)
        {
            let mut ids = HashSet::new();
            for commit in self.history.only_in(tip, Some(base))? {
                ids.extend(commit.event_ids(self.ledger.repo())?);
            }
            self.since.insert(base, ids);
        }
        Ok((self.since.get(&base)).is_some_and(|ids| ids.contains(&event)))
    }
}
