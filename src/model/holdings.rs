//! Who holds which path, and when.
//!
//! Events are replayed out of the order of their clocks. So a holding is a span of time, and two
//! clash only if their spans meet.

use std::collections::BTreeMap;

use super::{Actor, Brief, Case, Reservation, ReservedPath, TaskId, Timestamp};

/// One path of one open task, in the hands of its owner.
#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub task: TaskId,
    pub holder: Actor,
    pub path: ReservedPath,
    pub since: Timestamp,
    /// The end of the owner's lease.
    pub until: Option<Timestamp>,
}

impl Holding {
    /// What the task holds at `now` or will hold later.
    pub fn all_of(task: &Brief, now: Timestamp) -> Vec<Self> {
        let (Some(holder), Some(since)) = (&task.owner, task.held_since) else {
            return Vec::new();
        };
        if !task.state.is_open() || task.lease_expired(now) {
            return Vec::new();
        }
        let until = task.lease.map(|lease| lease.expires);
        let holding = |path: &ReservedPath| Self {
            task: task.id,
            holder: holder.clone(),
            path: path.clone(),
            since,
            until,
        };
        task.paths.iter().map(holding).collect()
    }

    pub fn clashes_with(&self, other: &Self, case: Case) -> bool {
        let lasts_until = |holding: &Self, time| holding.until.is_none_or(|until| until >= time);
        self.task != other.task
            && self.holder != other.holder
            && lasts_until(self, other.since)
            && lasts_until(other, self.since)
            && self.path.overlaps(&other.path, case)
    }

    /// Orders holdings so that, of two on one path, the first has it.
    pub fn seniority(&self) -> (Timestamp, TaskId) {
        (self.since, self.task)
    }

    pub fn reservation(&self) -> Reservation {
        Reservation {
            path: self.path.path.clone(),
            task: self.task,
            by: self.holder.name.clone(),
        }
    }
}

/// The holdings that have not lapsed, indexed so that a path is compared only with its neighbours.
pub struct Holdings {
    now: Timestamp,
    case: Case,
    by_stem: BTreeMap<String, Vec<Holding>>,
}

impl Holdings {
    pub fn new<'a>(tasks: impl IntoIterator<Item = &'a Brief>, now: Timestamp, case: Case) -> Self {
        let mut by_stem = BTreeMap::<_, Vec<_>>::new();
        for holding in tasks
            .into_iter()
            .flat_map(|task| Holding::all_of(task, now))
        {
            by_stem
                .entry(holding.path.path.stem(case))
                .or_default()
                .push(holding);
        }
        Self { now, case, by_stem }
    }

    /// The holdings whose stems begin `stem` or begin with it. No other path can overlap its own.
    fn near<'a>(&'a self, stem: &str) -> Vec<&'a Holding> {
        let above = stem
            .char_indices()
            .filter_map(|(end, _)| self.by_stem.get(&stem[..end]));
        let from_here = self.by_stem.range(stem.to_owned()..);
        let below = from_here.take_while(|(other, _)| other.starts_with(stem));
        above
            .chain(below.map(|(_, holdings)| holdings))
            .flatten()
            .collect()
    }

    pub fn rivals_of(&self, holding: &Holding) -> Vec<&Holding> {
        let mut rivals = self.near(&holding.path.path.stem(self.case));
        rivals.retain(|other| holding.clashes_with(other, self.case));
        rivals
    }

    /// Whether `actor` could take `task` now without sharing a path with anyone.
    pub fn allow(&self, task: &Brief, actor: &Actor) -> bool {
        task.paths.iter().all(|path| {
            let wanted = Holding {
                task: task.id,
                holder: actor.clone(),
                path: path.clone(),
                since: self.now,
                until: None,
            };
            self.rivals_of(&wanted).is_empty()
        })
    }

    /// Who holds `file`. Release 0.1 could give a path to two, and then the earlier has it.
    pub fn holder_of(&self, file: &str) -> Option<&Holding> {
        let near = self.near(&self.case.fold(file)).into_iter();
        let covering = near.filter(|holding| holding.path.path.covers(file, self.case));
        covering.min_by_key(|holding| holding.seniority())
    }
}
