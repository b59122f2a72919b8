//! A ledger with changes that have been saved to it, but not yet to whatever holds it.
//!
//! Storing a record costs as much as the record is long. So a thousand events on one task are
//! applied here, and the task is stored once.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{
    Backlog, Brief, Changes, Error, Key, Records, Referrers, Result, State, Table, TaskId,
    TaskState,
};

pub(super) struct Overlay<'a> {
    base: &'a dyn Records,
    changes: Changes,
    backlog: OnceCell<Rc<Backlog>>,
    /// Among the changed tasks.
    referrers: Referrers,
}

/// Has `work` change `state` in one save. If a record has grown too large for that, `work` is done
/// again with a save for each change, so that only the change at fault is refused.
pub fn in_one_save<T, E: From<Error>>(
    state: &mut dyn State,
    work: impl Fn(&mut dyn State) -> Result<T, E>,
) -> Result<T, E> {
    let mut overlay = Overlay::new(state);
    let outcome = work(&mut overlay)?;
    let changes = overlay.changes;
    match state.save(changes) {
        Ok(()) => Ok(outcome),
        Err(Error::Refused(_)) => work(state),
        Err(error) => Err(error.into()),
    }
}

impl<'a> Overlay<'a> {
    pub fn new(base: &'a dyn Records) -> Self {
        Self {
            base,
            changes: Changes::default(),
            backlog: OnceCell::new(),
            referrers: Referrers::default(),
        }
    }

    /// Brings the base's briefs of the completed tasks, or of the others, up to date.
    fn with_changes(&self, mut briefs: Vec<Brief>, are_completed: bool) -> Vec<Brief> {
        let changed = &self.changes.tasks;
        briefs.retain(|task| !changed.contains_key(&task.id));
        let tasks = changed.values().flatten();
        let wanted = tasks.filter(|task| (task.state == TaskState::Completed) == are_completed);
        briefs.extend(wanted.map(Brief::from));
        briefs
    }
}

impl<K: Key> Table<K> for Overlay<'_> {
    fn get(&self, key: &K) -> Result<Option<K::Record>> {
        match K::changed(&self.changes).get(key) {
            Some(record) => Ok(record.clone()),
            None => K::table(self.base).get(key),
        }
    }

    fn contains(&self, key: &K) -> Result<bool> {
        match K::changed(&self.changes).get(key) {
            Some(record) => Ok(record.is_some()),
            None => K::table(self.base).contains(key),
        }
    }

    fn keys(&self) -> Result<Vec<K>> {
        let changed = K::changed(&self.changes);
        let mut keys = K::table(self.base).keys()?;
        keys.retain(|key| !changed.contains_key(key));
        let filed = changed.iter().filter(|(_, record)| record.is_some());
        keys.extend(filed.map(|(key, _)| *key));
        keys.sort();
        Ok(keys)
    }
}

impl Records for Overlay<'_> {
    fn backlog(&self) -> Result<Rc<Backlog>> {
        if let Some(backlog) = self.backlog.get() {
            return Ok(backlog.clone());
        }
        let briefs = self.with_changes(self.base.backlog()?.unfinished().to_vec(), false);
        let backlog = self.backlog.get_or_init(|| Rc::new(Backlog::new(briefs)));
        Ok(backlog.clone())
    }

    fn completed(&self) -> Result<Vec<Brief>> {
        Ok(self.with_changes(self.base.completed()?, true))
    }

    fn referrers(&self, id: TaskId) -> Result<BTreeSet<TaskId>> {
        Ok(&self.base.referrers(id)? | &self.referrers.of(id))
    }
}

impl State for Overlay<'_> {
    fn save(&mut self, changes: Changes) -> Result<()> {
        if !changes.tasks.is_empty() {
            self.backlog.take();
        }
        self.referrers.extend(changes.tasks.values().flatten());
        self.changes.append(changes);
        Ok(())
    }
}
