//! The tasks that have come from one plan or tracker, and which of them each entry is.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::document::links::{Links, Target};
use crate::document::{Entry, Format};
use crate::model::{SourceItem, Sum, TaskId, TitleFact};

pub fn digest_of(key: &str) -> Sum {
    Sum::derived(&["key", key])
}

#[derive(Default)]
pub struct Members {
    /// In the order in which they came.
    items: Vec<SourceItem>,
    by_key: HashMap<Sum, Vec<usize>>,
    titles: HashMap<TaskId, TitleFact>,
    all_titles: HashSet<TitleFact>,
}

/// What an entry and a task can have in common.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Marks {
    key: Option<Sum>,
    title: Option<TitleFact>,
    parent_title: Option<TitleFact>,
    topic: Option<Sum>,
}

/// The marks that have to agree, from the surest sign that an entry is a task to the least.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    Everything,
    TitleAndPlace,
    KeyAndTitle,
    Title,
    Key,
}

impl Likeness {
    /// In a plan that was renumbered, work stays with its title and not with its number.
    fn all_for(format: Format) -> &'static [Self] {
        match format {
            _ if !format.can_be_renumbered() => &[Self::KeyAndTitle, Self::Key],
            // Each of its tags is a plan of its own.
            Format::TaskMaster => &[
                Self::Everything,
                Self::TitleAndPlace,
                Self::KeyAndTitle,
                Self::Key,
            ],
            _ => &[
                Self::Everything,
                Self::TitleAndPlace,
                Self::KeyAndTitle,
                Self::Title,
                Self::Key,
            ],
        }
    }

    fn part_of(self, marks: Marks) -> Marks {
        let Marks { key, title, .. } = marks;
        let none = Marks::default();
        match self {
            Self::Everything => marks,
            Self::TitleAndPlace => Marks { key: None, ..marks },
            Self::KeyAndTitle => Marks { key, title, ..none },
            Self::Title => Marks { title, ..none },
            Self::Key => Marks { key, ..none },
        }
    }
}

impl Members {
    pub fn add(&mut self, item: SourceItem) {
        if let Some(key) = item.key {
            self.by_key.entry(key).or_default().push(self.items.len());
        }
        self.titles.insert(item.id, item.title);
        self.all_titles.insert(item.title);
        self.items.push(item);
    }

    pub fn contains(&self, id: TaskId) -> bool {
        self.titles.contains_key(&id)
    }

    pub fn has_title(&self, title: TitleFact) -> bool {
        self.all_titles.contains(&title)
    }

    pub fn with_key(&self, key: &str) -> impl Iterator<Item = &SourceItem> + use<'_> {
        let positions = self.by_key.get(&digest_of(key)).into_iter().flatten();
        positions.map(|at| &self.items[*at])
    }

    fn marks_of(&self, item: &SourceItem) -> Marks {
        Marks {
            key: item.key,
            title: Some(item.title),
            parent_title: item
                .parent
                .and_then(|parent| self.titles.get(&parent).copied()),
            topic: item.topic,
        }
    }

    /// The task that each entry is, if it is one of these. Of several that are alike, the first
    /// entry is the oldest task.
    pub fn match_with(
        &self,
        entries: &[Entry],
        links: &[Links],
        format: Format,
    ) -> Vec<Option<TaskId>> {
        let mut ids = vec![None; entries.len()];
        if self.items.is_empty() {
            return ids;
        }
        let marks = Vec::from_iter((0..entries.len()).map(|at| marks_of_entry(entries, links, at)));
        let mut taken = HashSet::new();
        for likeness in Likeness::all_for(format) {
            let mut free = HashMap::<Marks, VecDeque<TaskId>>::new();
            for item in self.items.iter().filter(|item| !taken.contains(&item.id)) {
                let part = likeness.part_of(self.marks_of(item));
                free.entry(part).or_default().push_back(item.id);
            }
            for (id, marks) in ids.iter_mut().zip(&marks) {
                if id.is_none() && marks.key.is_some() {
                    *id = free
                        .get_mut(&likeness.part_of(*marks))
                        .and_then(VecDeque::pop_front);
                    taken.extend(*id);
                }
            }
        }
        ids
    }
}

fn marks_of_entry(entries: &[Entry], links: &[Links], at: usize) -> Marks {
    let entry = &entries[at];
    Marks {
        key: entry.key.as_deref().map(digest_of),
        title: Some(TitleFact::of(&entry.title)),
        parent_title: match links[at].parent {
            Some(Target::Entry(parent)) => Some(TitleFact::of(&entries[parent].title)),
            _ => None,
        },
        topic: entry.topic.as_deref().map(|topic| Sum::derived(&[topic])),
    }
}
