//! The tasks that have come from one plan or tracker, and which of them each entry is.

use std::collections::{HashMap, HashSet};

use crate::document::{Entry, Format};
use crate::model::{Fact, Facts, SourceItem, Sum, TaskId, Title};

pub fn digest_of(key: &str) -> Sum {
    Sum::derived(&["key", key])
}

#[derive(Default)]
pub struct Members {
    /// Each with the facts of its last import.
    by_key: HashMap<Sum, Vec<(TaskId, Facts)>>,
    by_title: HashMap<Title, Vec<TaskId>>,
    all: HashSet<TaskId>,
}

impl Members {
    pub fn add(&mut self, item: SourceItem) {
        self.all.insert(item.id);
        self.by_title.entry(item.title).or_default().push(item.id);
        if let Some(key) = item.key {
            self.by_key
                .entry(key)
                .or_default()
                .push((item.id, Facts(item.facts)));
        }
    }

    pub fn contains(&self, id: TaskId) -> bool {
        self.all.contains(&id)
    }

    fn under(&self, key: Option<&str>) -> impl Iterator<Item = &(TaskId, Facts)> + use<'_> {
        let found = key.and_then(|key| self.by_key.get(&digest_of(key)));
        found.into_iter().flatten()
    }

    pub fn with_key(&self, key: &str) -> Option<TaskId> {
        self.under(Some(key)).map(|(id, _)| *id).next()
    }

    pub fn with_key_of(&self, entry: &Entry) -> impl Iterator<Item = TaskId> {
        self.under(entry.key.as_deref()).map(|(id, _)| *id)
    }

    /// The title that counts is the one in the file when it was last imported.
    pub fn with_key_and_title_of(&self, entry: &Entry) -> impl Iterator<Item = TaskId> {
        let with_key = self.under(entry.key.as_deref());
        with_key
            .filter(|(_, facts)| facts.has(Fact::Title(&entry.title)))
            .map(|(id, _)| *id)
    }

    pub fn with_title_of(&self, entry: &Entry) -> impl Iterator<Item = TaskId> {
        let found = Title::clipped(&entry.title).and_then(|title| self.by_title.get(&title));
        found.into_iter().flatten().copied()
    }

    /// The task that each entry is, if it is one of these. In a plan that was renumbered, work
    /// stays with its title and not with its number.
    pub fn match_with(&self, entries: &[Entry], format: Format) -> Vec<Option<TaskId>> {
        let mut ids = vec![None; entries.len()];
        let mut taken = HashSet::new();
        for (entry, id) in entries.iter().zip(&mut ids) {
            *id = self
                .with_key_and_title_of(entry)
                .find(|id| taken.insert(*id));
        }
        for (entry, id) in entries.iter().zip(&mut ids) {
            if id.is_none() && entry.key.is_some() && format.can_be_renumbered() {
                *id = self.with_title_of(entry).find(|id| taken.insert(*id));
            }
        }
        for (entry, id) in entries.iter().zip(&mut ids) {
            *id = id.or_else(|| self.with_key_of(entry).find(|id| taken.insert(*id)));
        }
        ids
    }
}
