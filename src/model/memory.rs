//! A ledger that lives in memory. An empty one is what a whole ledger is compared with.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Backlog, Brief, Changes, Key, Records, Result, State, Table, TaskId, TaskState};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    records: Changes,
}

impl Memory {
    /// Every record, as the changes that would make this ledger out of an empty one.
    #[cfg(test)]
    pub fn everything(&self) -> Changes {
        self.records.clone()
    }

    fn briefs(&self) -> impl Iterator<Item = Brief> {
        self.records.tasks.values().flatten().map(Brief::from)
    }
}

impl<K: Key> Table<K> for Memory {
    fn get(&self, key: &K) -> Result<Option<K::Record>> {
        Ok(K::changed(&self.records).get(key).cloned().flatten())
    }

    fn contains(&self, key: &K) -> Result<bool> {
        Ok(K::changed(&self.records)
            .get(key)
            .is_some_and(Option::is_some))
    }

    fn keys(&self) -> Result<Vec<K>> {
        let filed = K::changed(&self.records)
            .iter()
            .filter(|(_, record)| record.is_some());
        Ok(filed.map(|(key, _)| *key).collect())
    }
}

impl Records for Memory {
    fn referrers(&self, _: TaskId) -> Result<BTreeSet<TaskId>> {
        Ok(self.records.tasks.keys().copied().collect())
    }

    fn backlog(&self) -> Result<Rc<Backlog>> {
        let unfinished = self
            .briefs()
            .filter(|task| task.state != TaskState::Completed);
        Ok(Rc::new(Backlog::new(unfinished.collect())))
    }

    fn completed(&self) -> Result<Vec<Brief>> {
        Ok(self
            .briefs()
            .filter(|task| task.state == TaskState::Completed)
            .collect())
    }
}

impl State for Memory {
    fn save(&mut self, changes: Changes) -> Result<()> {
        self.records.append(changes);
        Ok(())
    }
}
