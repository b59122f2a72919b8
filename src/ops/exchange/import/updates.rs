//! Bringing the edits of entries into the tasks that the ledger has for them.

use std::collections::BTreeSet;

use super::aliases;
use super::edits::{Changes, Edits};
use super::importer::Importer;
use super::placed::Placed;
use crate::document::Entry;
use crate::error::Result;
use crate::model::{Edit, Imported, Task, Tree};

/// What is left to do to a known task once all new ones are there.
pub struct Pending<'a> {
    placed: &'a Placed<'a>,
    changes: Changes,
    /// Whether it is to get its entry's id for an alias.
    wants_alias: bool,
    is_renumbered: bool,
}

impl<'a> Importer<'a, '_> {
    /// Takes the entry's id away from the tasks that had it, and that the file no longer has.
    pub fn displace(&mut self, placed: &Placed<'_>, own_task: Option<&Task>) -> Result<()> {
        for task in self.tx.ledger.find_all(placed.displaced.iter().copied())? {
            if own_task.is_some_and(|own| Edits::new(self.tx, own, placed).is_outdated) {
                break;
            }
            let set = Edit {
                alias: aliases::former(&self.tx.ledger, &task, &placed.entry)?,
                imported: task.imported.map(|last| Imported { key: None, ..last }),
                ..Edit::default()
            };
            self.edit(placed, task.id, set)?;
        }
        Ok(())
    }

    /// Does what needs no other task. Nothing is returned if the entry is as it was.
    pub fn begin_update(
        &mut self,
        task: &Task,
        placed: &'a Placed<'a>,
    ) -> Result<Option<Pending<'a>>> {
        let entry = &placed.entry;
        let edits = Edits::new(self.tx, task, placed);
        self.summary.outdated += usize::from(edits.is_outdated);
        let mut pending = Pending {
            placed,
            changes: edits.changes(self.tx, self.owners)?,
            wants_alias: entry.key.is_some() && entry.alias.is_some() && task.alias.is_none(),
            is_renumbered: edits.is_renumbered(),
        };
        if !(edits.is_edited || pending.wants_alias || pending.is_renumbered) {
            self.summary.unchanged += 1;
            return Ok(None);
        }

        self.summary.renumbered += usize::from(pending.is_renumbered);
        // Another task may be about to get its alias.
        if pending.is_renumbered
            && let Some(alias) = aliases::former(&self.tx.ledger, task, entry)?
        {
            let set = Edit {
                alias: Some(alias),
                ..Edit::default()
            };
            self.edit(placed, task.id, set)?;
            pending.wants_alias = true;
        }
        if edits.may_be_other_work() {
            let problem = format!(
                "{}: it was '{}', and keeps the work on that; new work needs a new id",
                entry.place(),
                task.title
            );
            self.report(placed, &problem);
        }
        for action in &pending.changes.actions {
            self.try_forcing(placed, |tx| tx.emit(action.clone()))?;
        }
        Ok(Some(pending))
    }

    /// Adds the links, and then closes children before their parents.
    pub fn finish_updates(&mut self, all: &[Pending<'_>]) -> Result<()> {
        let mut parents = Vec::new();
        for Pending {
            placed, changes, ..
        } in all
        {
            for (edge, name) in &changes.links {
                self.link(placed, *edge, name)?;
            }
            parents.push((placed.id, self.tx.ledger.require(&placed.id)?.parent));
        }
        let mut is_updated = vec![false; all.len()];
        for node in Tree::new(parents).nodes().iter().rev() {
            is_updated[node.position] = self.finish_update(&all[node.position])?;
        }
        for (Pending { placed, .. }, is_updated) in all.iter().zip(is_updated) {
            if is_updated {
                self.summary.updated.push(placed.id);
            } else {
                self.summary.unchanged += 1;
            }
        }
        Ok(())
    }

    /// Records what the file now says, and sets the task's state. Returns whether the task has
    /// changed in this import.
    fn finish_update(&mut self, pending: &Pending<'_>) -> Result<bool> {
        let Pending {
            placed, changes, ..
        } = pending;
        let task = self.tx.ledger.require(&placed.id)?;
        let mut imported = placed.imported();
        let mut state = changes.state.clone();
        if let Some(action) = &state
            && !self.try_forcing(placed, |tx| tx.check(action.clone()))?
        {
            // The next import has to try again.
            let taken_in = Entry {
                state: Some(task.state),
                until: task.until,
                ..placed.entry.clone()
            };
            imported.facts = taken_in.facts().0;
            state = None;
        }
        let mut set = Edit::default();
        if pending.wants_alias {
            set.alias = aliases::for_entry(&self.tx.ledger, placed, &mut BTreeSet::new())?;
        }
        let is_updated = pending.is_renumbered
            || set.alias.is_some()
            || state.is_some()
            || !changes.actions.is_empty()
            || !changes.links.is_empty();
        // A file that has only caught up with the ledger must not count as edited later.
        let last = task.imported.as_ref();
        let has_caught_up =
            placed.entry.key.is_some() && last.is_some_and(|last| last.facts != imported.facts);
        if !is_updated && !has_caught_up {
            return Ok(false);
        }
        set.imported = Some(imported.after(last, placed.copy.map(|own| own.copy)));
        self.edit(placed, task.id, set)?;

        if let Some(action) = state {
            // Whoever imports what a tracker has closed has not done that work.
            match self.tx.last_event().map(|record| record.id) {
                Some(cause) if placed.entry.key.is_some() => {
                    self.forcing(placed, |tx| tx.emit_consequence(cause, action))?
                }
                _ => self.forcing(placed, |tx| tx.emit(action))?,
            }
        }
        Ok(is_updated)
    }
}
