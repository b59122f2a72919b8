//! Two ledgers of which one is a rewrite of the other, by `redact` or by a tool that filters
//! history.
//!
//! Their commits differ, so events are matched by id. A merge would bring back what was taken out,
//! so the events that only one side has are scrubbed and committed afresh on the other.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{scrubbed_work, twins};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Erasure, Event, EventId, Replacements, TakenKey};
use crate::store::history::{Commit, History};
use crate::store::{Ledger, Rewriter, change};

/// A commit of the side that is left, and one of the side that is kept with the same events.
#[derive(Clone)]
pub(super) struct Twins {
    pub left: Commit,
    pub kept: Commit,
}

/// Which side a filter has been through last, going by the headers that it drops.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Filtered {
    Neither,
    /// The headers do not tell.
    Both,
    Kept,
    Left,
}

pub(super) struct Crossing {
    pub filtered: Filtered,
    /// The newest commit that the side which is kept has a copy of.
    pub last_delivered: Option<Twins>,
    /// The two have a commit or an event in common.
    pub is_related: bool,
    /// The commits of the side that is left that the other has never had, oldest first.
    unseen: Vec<Commit>,
    /// Those of their events that the other side has all the same.
    shared: HashSet<EventId>,
    /// The twins whose events read differently, oldest first.
    altered: Vec<Twins>,
}

/// What the twins that read differently tell.
pub(super) struct Lesson<'r> {
    /// Does to the unseen commits what the rewrite did to the others.
    pub rewriter: Rewriter<'r>,
    /// The side that is left had lost a text which the other still has.
    pub undoes_an_erasure: bool,
    /// Some of the texts could not be told apart.
    pub is_unclear: bool,
}

impl Crossing {
    /// Nothing, if the two can be merged. `own` is the commits that only `left` has.
    pub fn find(kept: &Ledger<'_>, left: &Ledger<'_>, own: &[Commit]) -> Result<Option<Self>> {
        let repo = kept.repo();
        let Some(tip) = kept.version() else {
            return Ok(None);
        };
        // A commit that has been through another tool may repeat any earlier one.
        let is_plain = own.iter().all(Commit::has_headers);
        let theirs = History::new(repo).only_in(tip, left.version().filter(|_| is_plain))?;
        let twins = twins::find(repo, own, &theirs)?;
        let mut crossing = Self {
            filtered: Filtered::Neither,
            last_delivered: None,
            is_related: twins.iter().any(|twins| !twins.is_empty()) || !is_whole_history(own),
            unseen: Vec::new(),
            shared: HashSet::new(),
            altered: Vec::new(),
        };

        // Newest first, since all that is below a commit was delivered with it, even what a filter
        // has since pruned.
        let mut has_copies = false;
        let mut delivered = HashSet::new();
        // A filter leaves no headers below a commit. If there are any, that one was made by hand.
        let mut delivered_if_filtered = HashSet::new();
        for (commit, twins) in own.iter().zip(&twins).rev() {
            if !commit.has_headers() && delivered_if_filtered.contains(&commit.id) {
                delivered.insert(commit.id);
            }
            for twin in twins {
                let pair = Twins {
                    left: commit.clone(),
                    kept: (*twin).clone(),
                };
                if !delivered.contains(&commit.id) && pair.is_a_copy(kept)? {
                    has_copies = true;
                    // The other side may have its events, and not what this side put them on.
                    if !commit.is_replayed(repo)? {
                        delivered.insert(commit.id);
                        crossing.last_delivered.get_or_insert(pair.clone());
                    }
                }
                crossing.note(repo, pair)?;
            }
            if delivered.contains(&commit.id) {
                let below = if commit.has_headers() {
                    &mut delivered
                } else {
                    &mut delivered_if_filtered
                };
                below.extend(commit.parents.iter().copied());
                continue;
            }
            crossing.unseen.push(commit.clone());
            for twin in twins {
                crossing.shared.extend(twin.event_ids(repo)?);
            }
        }
        crossing.unseen.reverse();
        crossing.altered.reverse();
        let is_rewritten = kept.format().epoch != left.format().epoch
            || crossing.filtered != Filtered::Neither
            || has_copies;
        Ok(is_rewritten.then_some(crossing))
    }

    fn note(&mut self, repo: &Repo, pair: Twins) -> Result<()> {
        let filtered = match (pair.kept.has_headers(), pair.left.has_headers()) {
            (true, true) => Filtered::Neither,
            (false, false) => Filtered::Both,
            (false, true) => Filtered::Kept,
            (true, false) => Filtered::Left,
        };
        self.filtered = self.filtered.max(filtered);
        if pair.left.change_id(repo)? != pair.kept.change_id(repo)? {
            self.altered.push(pair);
        }
        Ok(())
    }

    pub fn learn<'r>(&self, repo: &'r Repo) -> Result<Lesson<'r>> {
        let mut erasure = Erasure::new(match self.filtered {
            Filtered::Kept => Replacements::Any,
            Filtered::Neither | Filtered::Both | Filtered::Left => Replacements::Marks,
        });
        for pair in &self.altered {
            pair.teach(repo, &mut erasure)?;
        }
        scrubbed_work::learn_from_copies(repo, &mut erasure)?;
        let undoes_an_erasure = erasure.old_has_lost_more;
        let is_unclear = erasure.guess_the_rest();
        let mut scrubber = erasure.into_scrubber();
        scrubbed_work::scrub_all(repo, &mut scrubber, self.unseen_snapshots(repo)?)?;
        Ok(Lesson {
            rewriter: Rewriter::new(repo, scrubber),
            undoes_an_erasure,
            is_unclear,
        })
    }

    fn unseen_snapshots(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let mut snapshots = Vec::new();
        for commit in &self.unseen {
            let events = commit.events(repo)?;
            let brought = events.iter().filter_map(|event| event.action.snapshot());
            snapshots.extend(brought.map(|snapshot| snapshot.commit.0));
        }
        Ok(snapshots)
    }

    /// The events of each unseen commit that the other side lacks, scrubbed.
    pub fn unseen_events(&self, rewriter: &mut Rewriter<'_>) -> Result<Vec<Vec<Event>>> {
        let mut seen = self.shared.clone();
        let mut writes = Vec::new();
        for commit in &self.unseen {
            let mut events = rewriter.events(commit)?;
            events.retain(|event| seen.insert(event.id));
            writes.push(events);
        }
        Ok(writes)
    }
}

impl Twins {
    /// They are not if an outbox or a declined push has only made two commits of the same events.
    fn is_a_copy(&self, kept: &Ledger<'_>) -> Result<bool> {
        let theirs = HashSet::<_>::from_iter(self.kept.event_ids(kept.repo())?);
        if theirs.is_empty() {
            return Ok(true);
        }
        let mut is_any_untaken = false;
        for id in self.left.event_ids(kept.repo())? {
            if !theirs.contains(&id) {
                return Ok(false);
            }
            is_any_untaken = is_any_untaken || !kept.contains(&TakenKey(id))?;
        }
        Ok(is_any_untaken)
    }

    fn teach(&self, repo: &Repo, erasure: &mut Erasure) -> Result<()> {
        let [old, new] = [self.left.change(repo)?, self.kept.change(repo)?];
        let new: HashMap<_, _> = change::documents(&new)
            .map(|document| (change::event_id(document), document))
            .collect();
        for old in change::documents(&old) {
            if let Some(new) = new.get(&change::event_id(old)).filter(|new| **new != old)
                && let [Ok(old), Ok(new)] = [old, new].map(change::decode_event::<Value>)
            {
                erasure.learn_from_records(&old, &new);
            }
        }
        Ok(())
    }
}

fn is_whole_history(commits: &[Commit]) -> bool {
    let ids: HashSet<_> = commits.iter().map(|commit| commit.id).collect();
    let mut parents = commits.iter().flat_map(|commit| &commit.parents);
    !commits.is_empty() && parents.all(|parent| ids.contains(parent))
}
