//! Which plan or tracker a file is. Every plan has a `T001`, so an id names a task only together
//! with its source.
//!
//! Three things speak for a source that the ledger knows: the file lies where that lay, it has the
//! same heading, and it has the same titles under the same ids. Any two will do, so a plan can be
//! moved, renamed or rewritten. But if no title at all is left, another plan has taken its place.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::document::Entry;
use crate::error::Result;
use crate::model::text::slug;
use crate::model::{Fact, Facts, Source, Sum, Task, TaskId, Title};
use crate::store::Ledger;

/// How many of a file's entries are compared.
const SAMPLE: usize = 100;

pub fn task_id(source: Sum, key: &str) -> TaskId {
    TaskId::derived(&["item", source.body(), key])
}

/// Whether the entry had this title when the task was last imported.
pub fn had_title(task: &Task, entry: &Entry) -> bool {
    let imported = task.imported.as_ref();
    imported.is_some_and(|last| Facts(last.facts.clone()).has(Fact::Title(&entry.title)))
}

/// Tells the sources of the files of one import.
pub struct Sources<'a, 'r> {
    ledger: &'a Ledger<'r>,
    /// Where those files lie.
    places: HashSet<Sum>,
    taken: HashSet<Sum>,
    tasks_by_title: OnceCell<HashMap<Title, Vec<TaskId>>>,
}

/// Under how many of the ids that a file and a source share they have the same title, and another.
#[derive(Clone, Copy, Default)]
struct Overlap {
    same: usize,
    different: usize,
    /// The file's items with no id that the source does not have.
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

impl<'a, 'r> Sources<'a, 'r> {
    pub fn new<'p>(ledger: &'a Ledger<'r>, places: impl Iterator<Item = &'p str>) -> Self {
        Self {
            ledger,
            places: places.map(|place| Sum::derived(&[place])).collect(),
            taken: HashSet::new(),
            tasks_by_title: OnceCell::new(),
        }
    }

    /// `place` is absent for a text that came in no file.
    pub fn identify(
        &mut self,
        place: Option<&str>,
        name: &str,
        entries: &[Entry],
    ) -> Result<Source> {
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
        let overlap = self.overlap(source.id, &sample)?;
        let is_known = sample.is_empty() || (place.is_some() && overlap.same > 0);
        if !is_known {
            if let Some(known) = self.best_known(source, place.is_some(), &sample)? {
                source.id = known;
            } else if place.is_none() || overlap.is_all_new() || self.taken.contains(&source.id) {
                let titles = sample.iter().map(|entry| entry.title.as_str());
                source.id = Sum::derived(&Vec::from_iter(titles.chain([source.id.body()])));
            }
        }
        self.taken.insert(source.id);
        Ok(source)
    }

    fn best_known(&self, own: Source, has_place: bool, sample: &[&Entry]) -> Result<Option<Sum>> {
        let mut best = None;
        for known in self.with_a_title_of(sample)? {
            let is_in_place = has_place && known.place == own.place;
            let is_another_file = !is_in_place && has_place && self.places.contains(&known.place);
            let has_name = known.name == own.name;
            if is_another_file || self.taken.contains(&known.id) || !(is_in_place || has_name) {
                continue;
            }
            let overlap = self.overlap(known.id, sample)?;
            if overlap.is_mostly_same() || (is_in_place && has_name && !overlap.is_all_new()) {
                best = best.max(Some((is_in_place, overlap.same, known.id)));
            }
        }
        Ok(best.map(|(_, _, id)| id))
    }

    fn overlap(&self, source: Sum, sample: &[&Entry]) -> Result<Overlap> {
        let mut overlap = Overlap::default();
        for entry in sample {
            let id = task_id(source, entry.key.as_deref().unwrap_or_default());
            match self.ledger.find(&id)? {
                Some(task) if had_title(&task, entry) => overlap.same += 1,
                Some(_) => overlap.different += 1,
                None if entry.alias.is_none() => overlap.new_titles += 1,
                None => {}
            }
        }
        Ok(overlap)
    }

    /// The sources of the tasks that have one of these entries' titles.
    fn with_a_title_of(&self, sample: &[&Entry]) -> Result<BTreeSet<Source>> {
        let by_title = match self.tasks_by_title.get() {
            Some(by_title) => by_title,
            None => {
                let mut by_title = HashMap::<_, Vec<_>>::new();
                for task in self
                    .ledger
                    .backlog()?
                    .unfinished()
                    .iter()
                    .chain(&self.ledger.completed()?)
                {
                    by_title
                        .entry(task.title.clone())
                        .or_default()
                        .push(task.id);
                }
                self.tasks_by_title.get_or_init(|| by_title)
            }
        };
        let titles: HashSet<_> = sample
            .iter()
            .filter_map(|entry| Title::clipped(&entry.title))
            .collect();
        let ids = titles
            .iter()
            .filter_map(|title| by_title.get(title))
            .flatten();
        let tasks = self.ledger.find_all(ids.copied())?;
        Ok(tasks
            .iter()
            .filter_map(|task| Some(task.imported.as_ref()?.source.as_ref()?.known))
            .collect())
    }
}
