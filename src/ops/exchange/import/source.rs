//! Which plan or tracker a file is. Every plan has a `T001`, so an id names a task only together
//! with its source.
//!
//! A source is known again by its place, its heading and its titles. It may have changed either of
//! the first two, but then more of the titles have to agree.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::members::Members;
use crate::document::{Entry, Format, SourceFile};
use crate::model::text::slug;
use crate::model::{Source, SourceItem, Sum, TitleFact};

/// How many of a file's entries are compared.
const SAMPLE: usize = 100;

/// Tells the sources of the files of one import.
#[derive(Default)]
pub struct Sources {
    /// A source that was moved or renamed is here several times.
    known: BTreeSet<Source>,
    members: HashMap<Sum, Members>,
    /// Where files lie now. The source in such a place has not been moved.
    places: HashSet<Sum>,
    taken: HashSet<Sum>,
}

/// How a file's entries compare with the tasks of a source that have their ids.
#[derive(Clone, Copy, Default)]
struct Overlap {
    same_title: usize,
    other_title: usize,
    /// Those of the latter that were also created at another time.
    other_date: usize,
    no_task: usize,
}

impl Overlap {
    /// For a file in the source's place and under its heading. A few titles may just have been
    /// reworded.
    fn is_not_replaced(self, format: Format) -> bool {
        // A plan has its own path, but all trackers of a kind share one place.
        let few = if format.can_be_renumbered() { 2 } else { 1 };
        self.other_date <= self.same_title && (self.same_title > 0 || self.other_title <= few)
    }

    /// For a file in the source's place and under another heading.
    fn is_renamed(self) -> bool {
        self.same_title > self.other_title
    }

    /// For a file elsewhere, where another plan may well begin with the same few titles. A text on
    /// stdin has no place to go by, so it may have grown.
    fn is_moved(self, is_file: bool) -> bool {
        self.same_title > 2 * self.other_title && (!is_file || self.same_title > self.no_task)
    }
}

impl Sources {
    pub fn new<'p>(mut items: Vec<SourceItem>, places: impl Iterator<Item = &'p str>) -> Self {
        let mut sources = Self {
            places: places.map(|place| Sum::derived(&[place])).collect(),
            ..Self::default()
        };
        items.sort_by_key(|item| (item.number, item.id));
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
    pub fn identify(&mut self, place: Option<&str>, file: &SourceFile) -> (Source, Members) {
        let name = slug(&file.contents.name);
        let with_keys = file
            .contents
            .entries
            .iter()
            .filter(|entry| entry.key.is_some());
        let sample: Vec<_> = with_keys.take(SAMPLE).collect();
        let mut source = Source {
            id: Sum::derived(&[place.unwrap_or_default(), &name]),
            place: Sum::derived(&[place.unwrap_or_default()]),
            name: Sum::derived(&[&name]),
        };
        let is_id_used = self.members.contains_key(&source.id) || self.taken.contains(&source.id);
        if let Some(known) = self.best_known(source, place.is_some(), file, &sample) {
            source.id = known;
        } else if is_id_used || place.is_none() {
            let titles = sample.iter().map(|entry| entry.title.as_str());
            source.id = Sum::derived(&Vec::from_iter(titles.chain([source.id.body()])));
        }
        self.taken.insert(source.id);
        (source, self.members.remove(&source.id).unwrap_or_default())
    }

    fn best_known(
        &self,
        own: Source,
        is_file: bool,
        file: &SourceFile,
        sample: &[&Entry],
    ) -> Option<Sum> {
        let mut best = None;
        for known in &self.known {
            let is_in_place = is_file && known.place == own.place;
            let has_name = known.name == own.name;
            let may_have_moved = has_name && !(is_file && self.places.contains(&known.place));
            let Some(members) = self.members.get(&known.id) else {
                continue;
            };
            if !is_in_place && !may_have_moved {
                continue;
            }
            let overlap = overlap(members, file, sample);
            let is_it = match (is_in_place, has_name) {
                (true, true) => overlap.is_not_replaced(file.format),
                (true, false) => overlap.is_renamed(),
                (false, _) => overlap.is_moved(is_file),
            };
            if is_it {
                let is_first_here = known.id == own.id;
                best = best.max(Some((
                    overlap.same_title,
                    is_in_place,
                    is_first_here,
                    known.id,
                )));
            }
        }
        best.map(|(.., id)| id)
    }
}

fn overlap(members: &Members, file: &SourceFile, sample: &[&Entry]) -> Overlap {
    let mut overlap = Overlap::default();
    for entry in sample {
        let title = TitleFact::of(&entry.title);
        let tasks = Vec::from_iter(members.with_key(entry.key.as_deref().unwrap_or_default()));
        if tasks.is_empty() {
            overlap.no_task += 1;
        } else if tasks.iter().any(|task| task.title == title)
            || (file.format.can_be_renumbered() && members.has_title(title))
        {
            overlap.same_title += 1;
        } else {
            overlap.other_title += 1;
            let is_later_work = !file.format.can_be_renumbered()
                && entry.date.is_some_and(|date| date != tasks[0].created);
            overlap.other_date += usize::from(is_later_work);
        }
    }
    overlap
}
