//! Adding the tasks for the entries that the ledger does not have.

use std::collections::BTreeSet;

use super::aliases;
use super::importer::{Importer, located};
use super::new_task::new_task;
use super::placed::Placed;
use crate::error::{Error, Result};
use crate::model::rules::Omission;
use crate::model::{Action, Edge, Record, RecordId, Refusal, TaskId, TaskState};

impl Importer<'_, '_> {
    pub fn add_all(&mut self, new: &[&Placed<'_>]) -> Result<()> {
        self.summary
            .added
            .extend(new.iter().map(|placed| placed.id));
        // Tasks are handed out in the order of their arrival, and HANDOFF.md has the newest first.
        let (dated, listed): (Vec<&Placed<'_>>, Vec<_>) = new
            .iter()
            .partition(|placed| placed.entry.follows_grammar());
        let mut actions = Vec::new();
        let mut given = BTreeSet::new();
        for placed in dated.into_iter().rev().chain(listed) {
            let mut task =
                new_task(self.tx, placed, self.owners).map_err(|error| located(error, placed))?;
            task.alias = aliases::for_entry(&self.tx.ledger, placed, &mut given)?;
            actions.push(Action::Import {
                content: Record::Task(Box::new(task)),
            });
        }
        match self.tx.emit_all(actions) {
            Ok(omissions) => omissions
                .iter()
                .for_each(|omission| self.report_omission(omission)),
            Err(error @ Error::Refused(Refusal::Secret(_))) => {
                return Err(self.locate_secret(error, new)?);
            }
            Err(error) => return Err(error),
        }
        for placed in new {
            self.check_parent(placed);
            let needs = placed.entry.needs.iter();
            for name in needs.filter(|name| name.parse::<TaskId>().is_err()) {
                self.link(placed, Edge::Needs, name)?;
            }
        }
        Ok(())
    }

    /// Such a child is handed out, though its tracker may have meant it to be finished.
    fn check_parent(&mut self, child: &Placed<'_>) {
        if let Some(parent) = child.entry.parent.as_ref().and_then(|id| id.parse().ok())
            && let Some(parent) = self.by_id.get(&parent)
            && parent.entry.state() == TaskState::Completed
            && child.entry.state().is_open()
        {
            let [place, parent] = [child.entry.place(), self.name_of(parent.id)];
            self.report(
                child,
                &format!("{place}: it is open, but its parent {parent} is completed"),
            );
        }
    }

    fn locate_secret(&self, error: Error, new: &[&Placed<'_>]) -> Result<Error> {
        for placed in new {
            if let Err(refusal) = self
                .tx
                .cx
                .check_secrets(&new_task(self.tx, placed, self.owners)?)
            {
                return Ok(located(refusal.into(), placed));
            }
        }
        Ok(error)
    }

    fn report_omission(&mut self, omission: &Omission) {
        if let (RecordId::Task(id), Refusal::Cycle { edge, tasks }) =
            (&omission.record, &omission.cause)
            && let Some(placed) = self.by_id.get(id)
        {
            self.report_cycle(placed, *edge, tasks);
        } else {
            self.summary.problems.push(omission.to_string());
        }
    }
}
