//! Which plan or tracker a file is. Every plan has a `T001`, so an id names a task only together
//! with its source.
//!
//! Three things speak for a source that the ledger knows: the file lies where that lay, it has the
//! same heading, and it has the same titles. Any two will do, so a plan can be moved, renamed or
//! rewritten. But if no title at all is left, another plan has taken its place.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::members::Members;
use crate::document::Entry;
use crate::model::text::slug;
use crate::model::{Source, SourceItem, Sum};

/// How many of a file's entries are compared.
const SAMPLE: usize = 100;

/// Tells the sources of the files of one import.
#[derive(Default)]
pub struct Sources {
    /// A source that was moved or renamed is here several times.
    known: BTreeSet<Source>,
    members: HashMap<Sum, Members>,
    /// Where the files lie.
    places: HashSet<Sum>,
    taken: HashSet<Sum>,
}

/// Of the entries with an id that a source has too, how many have one of its titles and how many
/// another.
#[derive(Clone, Copy, Default)]
struct Overlap {
    same: usize,
    different: usize,
    /// The entries with no id that the source does not have.
    new_titles: usize,
}

impl Overlap {
    fn is_mostly_same(self) -> bool {
        self.same > 2 * self.different + self.new_titles
    }

    fn is_all_new(self) -> bool {
        self.same == 0 && self.different >= 3
    }
}

impl Sources {
    pub fn new<'p>(items: Vec<SourceItem>, places: impl Iterator<Item = &'p str>) -> Self {
        let mut sources = Self {
            places: places.map(|place| Sum::derived(&[place])).collect(),
            ..Self::default()
        };
        for item in items {
            if let Some(source) = item.source {
                sources.known.insert(source);
                sources.members.entry(source.id).or_default().add(item);
            }
        }
        sources
    }

    /// A file's source, and the tasks that have come from that. `place` is absent for a text that
    /// came in no file.
    pub fn identify(
        &mut self,
        place: Option<&str>,
        name: &str,
        entries: &[Entry],
    ) -> (Source, Members) {
        let name = slug(name);
        let sample: Vec<_> = entries
            .iter()
            .filter(|entry| entry.key.is_some())
            .take(SAMPLE)
            .collect();
        let mut source = Source {
            id: Sum::derived(&[place.unwrap_or_default(), &name]),
            place: Sum::derived(&[place.unwrap_or_default()]),
            name: Sum::derived(&[&name]),
        };
        let overlap = self.overlap(source.id, &sample);
        let is_known = sample.is_empty() || (place.is_some() && overlap.same > 0);
        if !is_known {
            if let Some(known) = self.best_known(source, place.is_some(), &sample) {
                source.id = known;
            } else if place.is_none() || overlap.is_all_new() || self.taken.contains(&source.id) {
                let titles = sample.iter().map(|entry| entry.title.as_str());
                source.id = Sum::derived(&Vec::from_iter(titles.chain([source.id.body()])));
            }
        }
        self.taken.insert(source.id);
        (source, self.members.remove(&source.id).unwrap_or_default())
    }

    fn best_known(&self, own: Source, has_place: bool, sample: &[&Entry]) -> Option<Sum> {
        let mut best = None;
        for known in &self.known {
            let is_in_place = has_place && known.place == own.place;
            let is_another_file = !is_in_place && has_place && self.places.contains(&known.place);
            let has_name = known.name == own.name;
            if is_another_file || self.taken.contains(&known.id) || !(is_in_place || has_name) {
                continue;
            }
            let overlap = self.overlap(known.id, sample);
            if overlap.is_mostly_same() || (is_in_place && has_name && overlap.same > 0) {
                best = best.max(Some((is_in_place, overlap.same, known.id)));
            }
        }
        best.map(|(_, _, id)| id)
    }

    fn overlap(&self, source: Sum, sample: &[&Entry]) -> Overlap {
        let mut overlap = Overlap::default();
        let Some(members) = self.members.get(&source) else {
            return overlap;
        };
        for entry in sample {
            if members.with_key_of(entry).next().is_none() {
                overlap.new_titles += usize::from(entry.alias.is_none());
            } else if members
                .with_key_and_title_of(entry)
                .chain(members.with_title_of(entry))
                .next()
                .is_some()
            {
                overlap.same += 1;
            } else {
                overlap.different += 1;
            }
        }
        overlap
    }
}
