//! Two ledgers of which one is a rewrite of the other, by `redact` or by a tool that filters
//! history.
//!
//! Their commits differ, so events are matched by id. A merge would bring back what was taken out,
//! so the events that only one side has are scrubbed and committed afresh on the other.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::scrubbed_work;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Event, EventId, Scrubber, TakenKey};
use crate::store::history::{self, Commit, History};
use crate::store::{Ledger, Rewriter};

/// A commit of the side that is left, and one of the side that is kept with the same events.
struct Twins {
    left: Commit,
    kept: Commit,
}

pub struct Crossing {
    /// The commits of the side that is left whose events the other has never had, oldest first.
    unseen: Vec<Commit>,
    /// The events that both sides have.
    shared: HashSet<EventId>,
    /// The twins whose events read differently.
    altered: Vec<Twins>,
    /// Whether the side that is kept is the rewritten one, as far as can be told.
    pub keeps_the_rewrite: bool,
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
        let is_redacted = kept.format().epoch != left.format().epoch;
        let mut crossing = Self {
            unseen: Vec::new(),
            shared: HashSet::new(),
            altered: Vec::new(),
            keeps_the_rewrite: is_redacted,
        };
        let mut index = Index::of(repo, &theirs)?;
        let mut is_kept_filtered = false;
        let mut is_left_filtered_since = false;
        let mut delivered = HashSet::new();
        // Newest first, since all that is below a commit was delivered with it, even what a filter
        // has since pruned.
        for commit in own.iter().rev() {
            let mut is_delivered = delivered.contains(&commit.id);
            for twin in index.twins_of(commit)? {
                is_kept_filtered |= !twin.has_headers();
                is_left_filtered_since |= twin.has_headers() && !commit.has_headers();
                if commit.change_id(repo)? != twin.change_id(repo)? {
                    crossing.altered.push(Twins {
                        left: commit.clone(),
                        kept: twin.clone(),
                    });
                }
                is_delivered = is_delivered || crossing.is_copy(kept, commit, twin)?;
            }
            if is_delivered {
                delivered.insert(commit.id);
                delivered.extend(commit.parents.iter().copied());
            } else {
                crossing.unseen.push(commit.clone());
            }
        }
        crossing.unseen.reverse();
        crossing.altered.reverse();
        crossing.keeps_the_rewrite |= is_kept_filtered && !is_left_filtered_since;
        let is_rewritten = is_redacted || is_kept_filtered || is_left_filtered_since;
        Ok((is_rewritten || !delivered.is_empty()).then_some(crossing))
    }

    /// Whether `twin` is a copy of `commit`. It is not if an outbox or a declined push has only
    /// made two commits of the same events.
    fn is_copy(&mut self, kept: &Ledger<'_>, commit: &Commit, twin: &Commit) -> Result<bool> {
        let theirs = HashSet::<_>::from_iter(twin.event_ids(kept.repo())?);
        if theirs.is_empty() {
            return Ok(true);
        }
        self.shared.extend(&theirs);
        let mut is_copy = false;
        for id in commit.event_ids(kept.repo())? {
            if !theirs.contains(&id) {
                return Ok(false);
            }
            is_copy = is_copy || !kept.contains(&TakenKey(id))?;
        }
        Ok(is_copy)
    }

    /// A rewriter that does to the unseen commits what the rewrite did to the others.
    pub fn rewriter<'r>(&self, repo: &'r Repo) -> Result<Rewriter<'r>> {
        let mut scrubber = Scrubber::default();
        if self.keeps_the_rewrite {
            self.learn(repo, &mut scrubber)?;
            self.scrub_snapshots(repo, &mut scrubber)?;
        }
        Ok(Rewriter::new(repo, scrubber))
    }

    fn learn(&self, repo: &Repo, scrubber: &mut Scrubber) -> Result<()> {
        for Twins { left, kept } in &self.altered {
            let [old, new] = [left.change(repo)?, kept.change(repo)?];
            let new: HashMap<_, _> = history::documents(&new)
                .map(|document| (history::event_id(document), document))
                .collect();
            for old in history::documents(&old) {
                if let Some(new) = new.get(&history::event_id(old)).filter(|new| **new != old)
                    && let [Ok(old), Ok(new)] = [old, new].map(history::decode_event::<Value>)
                {
                    scrubber.learn_from_records(&old, &new);
                }
            }
        }
        scrubbed_work::learn_from_copies(repo, scrubber)
    }

    /// Has `scrubber` name scrubbed copies in place of the snapshots that the unseen events bring.
    fn scrub_snapshots(&self, repo: &Repo, scrubber: &mut Scrubber) -> Result<()> {
        let mut snapshots = Vec::new();
        for commit in &self.unseen {
            for event in commit.events(repo)? {
                if let Some(snapshot) = event.action.snapshot()
                    && repo.has_commit(snapshot.commit)?
                {
                    snapshots.push(snapshot.commit.0);
                }
            }
        }
        scrubbed_work::scrub_all(repo, scrubber, snapshots).map(drop)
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

/// Some commits, by what they hold.
struct Index<'a> {
    repo: &'a Repo,
    by_change: HashMap<ObjectId, &'a Commit>,
    /// Those with events, until the events are first needed.
    unread: Vec<&'a Commit>,
    by_event: HashMap<EventId, &'a Commit>,
    /// Those whose events a filter may have removed, by their time and subject.
    by_heading: HashMap<String, Vec<&'a Commit>>,
}

impl<'a> Index<'a> {
    fn of(repo: &'a Repo, commits: &'a [Commit]) -> Result<Self> {
        let mut index = Self {
            repo,
            by_change: HashMap::new(),
            unread: Vec::new(),
            by_event: HashMap::new(),
            by_heading: HashMap::new(),
        };
        for commit in commits {
            match commit.change_id(repo)? {
                Some(change) => {
                    index.by_change.insert(change, commit);
                    index.unread.push(commit);
                }
                None if commit.has_headers() => {}
                None => {
                    let namesakes = index.by_heading.entry(heading(repo, commit)?);
                    namesakes.or_default().push(commit);
                }
            }
        }
        Ok(index)
    }

    fn twins_of(&mut self, commit: &Commit) -> Result<Vec<&'a Commit>> {
        let Some(change) = commit.change_id(self.repo)? else {
            return Ok(Vec::new());
        };
        if let Some(twin) = self.by_change.get(&change) {
            return Ok(vec![twin]);
        }
        for other in std::mem::take(&mut self.unread) {
            let ids = other.event_ids(self.repo)?;
            self.by_event.extend(ids.into_iter().map(|id| (id, other)));
        }
        let ids = commit.event_ids(self.repo)?;
        let mut twins: Vec<_> = ids
            .iter()
            .filter_map(|id| self.by_event.get(id).copied())
            .collect();
        twins.dedup_by_key(|twin| twin.id);
        if twins.is_empty() && !self.by_heading.is_empty() {
            let namesakes = self.by_heading.get(&heading(self.repo, commit)?);
            twins.extend(
                namesakes
                    .filter(|found| found.len() == 1)
                    .map(|found| found[0]),
            );
        }
        Ok(twins)
    }
}

fn heading(repo: &Repo, commit: &Commit) -> Result<String> {
    let commit = repo.parse_commit(commit.id)?;
    let author = commit.author;
    Ok(format!(
        "{} {} {}",
        author.email, author.time.seconds, commit.message
    ))
}
