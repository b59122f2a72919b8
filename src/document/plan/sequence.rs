//! Turning the order in which a plan has its tasks into dependencies.

use crate::document::entry::Entry;
use crate::model::{InvalidInput, TaskState, limits};

/// Tasks are named by their positions among the entries.
pub struct Sequence<'a> {
    entries: &'a mut [Entry],
    needs_added: usize,
}

impl<'a> Sequence<'a> {
    pub fn new(entries: &'a mut [Entry]) -> Self {
        Self {
            entries,
            needs_added: 0,
        }
    }

    /// Has each of `group` need each of `earlier`, and returns what a task after them has to need.
    pub fn put_after(
        &mut self,
        earlier: &[usize],
        mut group: Vec<usize>,
    ) -> Result<Vec<usize>, InvalidInput> {
        self.needs_added += earlier.len() * group.len();
        limits::IMPORTED_NEEDS.check(self.needs_added)?;
        let keys: Vec<_> = earlier
            .iter()
            .filter_map(|at| self.entries[*at].key.clone())
            .collect();
        for at in &group {
            self.entries[*at].needs.extend_from_slice(&keys);
        }
        // Tasks that were done out of turn keep nothing waiting, so those before them have to.
        let is_done = |at: &usize| self.entries[*at].state() == TaskState::Completed;
        if group.iter().all(is_done) {
            group.extend(earlier.iter().filter(|at| !is_done(at)));
        }
        Ok(group)
    }
}
