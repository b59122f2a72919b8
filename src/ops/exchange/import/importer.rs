//! What adding and updating tasks share: the edits that an import forces, and its reports.

use std::collections::HashMap;

use super::owners::Owners;
use super::placed::Placed;
use super::summary::Summary;
use crate::document::links::{cannot_close_cycle, cannot_link};
use crate::engine::Transaction;
use crate::error::{Error, Result};
use crate::model::{Action, Edge, Edit, InvalidInput, Refusal, TaskId, Text};

pub struct Importer<'a, 'r> {
    pub tx: &'a mut Transaction<'r>,
    pub owners: Owners,
    pub by_id: HashMap<TaskId, &'a Placed<'a>>,
    pub has_many_files: bool,
    pub summary: Summary,
}

impl Importer<'_, '_> {
    pub fn report(&mut self, placed: &Placed<'_>, problem: &str) {
        self.summary.problems.push(if self.has_many_files {
            format!("{}: {problem}", placed.file.telling_name())
        } else {
            problem.to_owned()
        });
    }

    /// What the file calls a task.
    pub fn name_of(&self, id: TaskId) -> String {
        match self.by_id.get(&id).map(|placed| &placed.entry) {
            Some(entry) => entry.name(),
            None => id.to_string(),
        }
    }

    pub fn report_cycle(&mut self, placed: &Placed<'_>, edge: Edge, tasks: &[TaskId]) {
        let fault = cannot_close_cycle(edge, tasks.iter().map(|id| self.name_of(*id)));
        self.report(placed, &format!("{}: {fault}", placed.entry.place()));
    }

    pub fn link(&mut self, placed: &Placed<'_>, edge: Edge, name: &str) -> Result<()> {
        let linked = self.tx.task(&name.to_owned().into()).and_then(|target| {
            let set = match edge {
                Edge::Needs => Edit {
                    needs: vec![target.id],
                    ..Edit::default()
                },
                Edge::Parent => Edit {
                    parent: Some(target.id),
                    ..Edit::default()
                },
            };
            self.edit(placed, placed.id, set)
        });
        match linked {
            Err(Error::Refused(Refusal::Cycle { edge, tasks })) => {
                self.report_cycle(placed, edge, &tasks)
            }
            Err(error @ (Error::NotFound { .. } | Error::Ambiguous { .. })) => {
                self.report(
                    placed,
                    &format!(
                        "{}: {}: {error}",
                        placed.entry.place(),
                        cannot_link(edge, name)
                    ),
                );
            }
            linked => linked?,
        }
        Ok(())
    }

    /// Whoever edits the file speaks for the user, so the edit applies whoever holds the task.
    pub fn forcing(
        &mut self,
        placed: &Placed<'_>,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<()> {
        let reason = Text::clipped(&format!("edited in {}", placed.file.name));
        let given = self.tx.force.replace(reason);
        let done = work(self.tx);
        self.tx.force = given;
        done
    }

    pub fn edit(&mut self, placed: &Placed<'_>, task: TaskId, set: Edit) -> Result<()> {
        self.forcing(placed, |tx| tx.emit(Action::edit(task, set)))
    }

    /// Returns whether the work was done. What the rules refuse is only reported, unless it has to
    /// stop the import.
    pub fn try_forcing(
        &mut self,
        placed: &Placed<'_>,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<bool> {
        match self.forcing(placed, work) {
            Ok(()) => Ok(true),
            Err(Error::Refused(refusal))
                if !matches!(
                    refusal,
                    Refusal::Secret(_)
                        | Refusal::Input(InvalidInput::OverLimit(_))
                        | Refusal::Stale(_)
                ) =>
            {
                let place = placed.entry.place();
                self.report(
                    placed,
                    &format!("{place}: an edit was not taken in: {refusal}"),
                );
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }
}

/// Says where in the file an invalid value or a secret stands.
pub fn located(error: Error, placed: &Placed<'_>) -> Error {
    let [file, place] = [placed.file.telling_name(), placed.entry.place()];
    match error {
        Error::Refused(Refusal::Input(fault)) => {
            Refusal::invalid(file, format!("{place}: {fault}")).into()
        }
        Error::Refused(refusal) => refusal.at(&format!("{file}, {place}")).into(),
        error => error,
    }
}
