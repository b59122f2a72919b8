//! The ledger's commits and the walks over them.
//!
//! Each commit states its depth, one more than its deepest parent's. Walks go by that, never by a
//! clock, and so stop as soon as two histories meet.

use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::objs::CommitRef;

use super::change::{self, change_file_in, decode_events, documents, event_id};
use super::layout;
use crate::error::{Damage, Result};
use crate::git::{Files, Kind, ObjectId, Repo};
use crate::model::{Event, EventId, Timestamp, limits};

const DEPTH: &str = "handoff-depth";
const BASE: &str = "handoff-base";
/// How the message of a commit ends that was made afresh across a rewrite. A filter would drop a
/// header.
const REPLAYED: &str = "\nHandoff-Replayed: yes\n";

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// Absent from a commit that was made by hand, or has been through a filter.
    stated_depth: Option<u64>,
    /// A tip of the authority on this commit's first-parent chain, which spares most commands any
    /// walk.
    pub base: Option<ObjectId>,
    time: i64,
}

impl Commit {
    pub fn read(repo: &Repo, id: ObjectId) -> Result<Self> {
        let data = repo.read(id, Kind::Commit, limits::RECORD)?;
        let commit =
            CommitRef::from_bytes(&data, repo.hash_kind()).map_err(|_| Damage::BadCommit(id))?;
        let header = |name| commit.extra_headers().find(name).map(ToString::to_string);
        Ok(Self {
            id,
            tree: commit.tree(),
            parents: commit.parents().collect(),
            stated_depth: header(DEPTH)
                .and_then(|depth| depth.parse::<u32>().ok())
                .map(u64::from),
            base: header(BASE).and_then(|base| base.parse().ok()),
            time: commit.time().map_or(0, |time| time.seconds),
        })
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_unix(self.time)
    }

    /// Whether it is as we made it.
    pub fn has_headers(&self) -> bool {
        self.stated_depth.is_some()
    }

    /// Whether it is a version of a ledger, whoever made it.
    pub fn is_ledgers(&self, repo: &Repo) -> bool {
        let has = |path| {
            Files::new(repo, Some(self.tree))
                .exists(path)
                .unwrap_or(false)
        };
        self.has_headers() || (has(layout::FORMAT) && has(layout::CHANGE))
    }

    /// Such a commit keeps a parent's events, where one that has only lost its headers has its
    /// own.
    pub fn is_by_hand(&self, repo: &Repo) -> Result<bool> {
        if self.has_headers() {
            return Ok(false);
        }
        let own = self.change_file(repo)?;
        for parent in &self.parents {
            if Self::read(repo, *parent)?.change_file(repo)? == own {
                return Ok(true);
            }
        }
        Ok(own.is_none())
    }

    fn change_file(&self, repo: &Repo) -> Result<Option<ObjectId>> {
        change_file_in(repo, self.tree)
    }

    /// The blob with the commit's events, if it has any.
    pub fn change_id(&self, repo: &Repo) -> Result<Option<ObjectId>> {
        match self.change_file(repo)? {
            Some(blob) if !blob.is_empty_blob() && !self.is_by_hand(repo)? => Ok(Some(blob)),
            _ => Ok(None),
        }
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    /// A commit without events depends on its parents alone, so one made in memory can be made
    /// again.
    pub fn stage(
        repo: &Repo,
        tree: ObjectId,
        parents: &[Commit],
        base: Option<ObjectId>,
        events: &[Event],
        subject: &str,
    ) -> Result<Self> {
        let mut history = History::new(repo);
        let mut depth = 1;
        let mut time = 0;
        for parent in parents {
            depth = depth.max(
                parent
                    .stated_depth
                    .map_or_else(|| history.depth(parent.id), Ok)?
                    + 1,
            );
            time = time.max(parent.time);
        }
        let parents: Vec<_> = parents.iter().map(|parent| parent.id).collect();
        let first = events.first();
        let name = first
            .map(|event| event.actor.name.replace(['<', '>'], ""))
            .filter(|name| !name.trim().is_empty());
        let author = gix::actor::Signature {
            name: name.unwrap_or_else(|| "git-handoff".to_owned()).into(),
            email: first
                .map(|event| event.actor.id.to_string())
                .unwrap_or_default()
                .into(),
            time: gix::date::Time::new(first.map_or(time, |event| event.at.unix()), 0),
        };
        let headers = [
            (DEPTH, Some(depth.to_string())),
            (BASE, base.map(|base| base.to_string())),
        ];
        let time = author.time.seconds;
        let id = repo.stage_object(&gix::objs::Commit {
            tree,
            parents: parents.iter().copied().collect(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{subject}\n").into(),
            extra_headers: headers
                .into_iter()
                .filter_map(|(name, value)| Some((name.into(), value?.into())))
                .collect(),
        })?;
        Ok(Self {
            id,
            tree,
            parents,
            stated_depth: Some(depth),
            base,
            time,
        })
    }

    /// Whether its events were first committed on other parents.
    pub fn is_replayed(&self, repo: &Repo) -> Result<bool> {
        let message = repo.parse_commit(self.id)?.message;
        Ok(message.ends_with(REPLAYED.as_bytes()))
    }

    /// The text of the commit's events.
    pub fn change(&self, repo: &Repo) -> Result<String> {
        let Some(blob) = self.change_id(repo)? else {
            return Ok(String::new());
        };
        let change = change::read(repo, blob)?;
        // By hand, anything may have been put in that file.
        let has_events = self.has_headers() || event_id(&change).is_some();
        Ok(if has_events { change } else { String::new() })
    }

    pub fn events(&self, repo: &Repo) -> Result<Vec<Event>> {
        decode_events(self.id, &self.change(repo)?)
    }

    /// The ids of its events, also of those that this release does not know.
    pub fn event_ids(&self, repo: &Repo) -> Result<Vec<EventId>> {
        Ok(documents(&self.change(repo)?)
            .filter_map(event_id)
            .collect())
    }
}

/// Stages a copy of a commit that says that it is replayed.
pub fn mark_replayed(repo: &Repo, id: ObjectId) -> Result<ObjectId> {
    repo.copy_commit(id, |commit| {
        commit.message.extend(REPLAYED.as_bytes());
        Ok(())
    })
}

/// Makes a commit that states a base state another.
pub(super) fn set_base(commit: &mut gix::objs::Commit, base: Option<ObjectId>) {
    let header = commit
        .extra_headers
        .iter_mut()
        .find(|(name, _)| name == BASE);
    if let (Some((_, value)), Some(base)) = (header, base) {
        *value = base.to_string().into();
    }
}

pub struct History<'r> {
    repo: &'r Repo,
    commits: HashMap<ObjectId, Commit>,
    depths: HashMap<ObjectId, u64>,
}

impl<'r> History<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self {
            repo,
            commits: HashMap::new(),
            depths: HashMap::new(),
        }
    }

    pub fn commit(&mut self, id: ObjectId) -> Result<&Commit> {
        Ok(match self.commits.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Commit::read(self.repo, id)?),
        })
    }

    pub fn depth(&mut self, tip: ObjectId) -> Result<u64> {
        let mut pending = vec![tip];
        while let Some(&id) = pending.last() {
            let Commit {
                stated_depth,
                parents,
                ..
            } = self.commit(id)?.clone();
            let known: Option<Vec<u64>> = parents
                .iter()
                .map(|parent| self.depths.get(parent).copied())
                .collect();
            match stated_depth.or(known.map(|depths| depths.into_iter().max().unwrap_or(0) + 1)) {
                Some(depth) => {
                    self.depths.insert(id, depth);
                    pending.pop();
                }
                None => pending.extend(
                    parents
                        .iter()
                        .filter(|parent| !self.depths.contains_key(*parent)),
                ),
            }
        }
        Ok(self.depths[&tip])
    }

    /// Whether following first parents from `tip` reaches `wanted`.
    pub fn descends_by_first_parents(&mut self, tip: ObjectId, wanted: ObjectId) -> Result<bool> {
        let floor = self.depth(wanted)?;
        let mut at = tip;
        while self.depth(at)? > floor {
            let Some(parent) = self.commit(at)?.parents.first().copied() else {
                break;
            };
            at = parent;
        }
        Ok(at == wanted)
    }

    /// The commits that `tip` has and `other` lacks, in the order of replay: first parent, second,
    /// then itself.
    pub fn only_in(&mut self, tip: ObjectId, other: Option<ObjectId>) -> Result<Vec<Commit>> {
        let mut own = self.unshared(tip, other)?;
        let mut ordered = Vec::new();
        let mut pending = vec![(tip, false)];
        while let Some((id, parents_done)) = pending.pop() {
            if parents_done {
                ordered.push(self.commit(id)?.clone());
            } else if own.remove(&id) {
                pending.push((id, true));
                pending.extend(
                    self.commit(id)?
                        .parents
                        .iter()
                        .rev()
                        .map(|parent| (*parent, false)),
                );
            }
        }
        Ok(ordered)
    }

    fn unshared(&mut self, tip: ObjectId, other: Option<ObjectId>) -> Result<HashSet<ObjectId>> {
        // Deepest first, so that every child of a commit has been seen by the time it is judged.
        let mut queue = BinaryHeap::new();
        let mut shared = HashSet::new();
        let mut undecided = HashSet::new();
        let mut own = HashSet::new();
        undecided.insert(tip);
        queue.push((self.depth(tip)?, tip));
        if let Some(other) = other {
            shared.insert(other);
            if !undecided.remove(&other) {
                queue.push((self.depth(other)?, other));
            }
        }
        while !undecided.is_empty()
            && let Some((depth, id)) = queue.pop()
        {
            let is_own = undecided.remove(&id) && own.insert(id);
            for parent in self.commit(id)?.parents.clone() {
                let parent_depth = self.depth(parent)?;
                if parent_depth >= depth {
                    return Err(Damage::BadDepth(id).into());
                }
                if !shared.contains(&parent) && !undecided.contains(&parent) {
                    queue.push((parent_depth, parent));
                    undecided.insert(parent);
                }
                if !is_own && undecided.remove(&parent) {
                    shared.insert(parent);
                }
            }
        }
        Ok(own)
    }
}

/// Every commit that `tip` reaches, each after all of its children, read only as it is asked for.
pub fn newest_first(repo: &Repo, tip: ObjectId) -> impl Iterator<Item = Result<Commit>> {
    let mut history = History::new(repo);
    let mut seen = HashSet::new();
    let mut queue = BinaryHeap::from([(u64::MAX, 0, tip)]);
    let mut next = move || {
        let Some((_, _, id)) = queue.pop() else {
            return Ok(None);
        };
        let commit = history.commit(id)?.clone();
        history.commits.remove(&id);
        for (side, parent) in commit
            .parents
            .iter()
            .enumerate()
            .filter(|(_, parent)| seen.insert(**parent))
        {
            queue.push((history.depth(*parent)?, side, *parent));
        }
        Ok(Some(commit))
    };
    std::iter::from_fn(move || next().transpose())
}
