//! Taking in the entries of files: new ones become tasks, and known ones bring their edits.

use std::collections::{BTreeSet, HashMap};

use super::edits::{Changes, Edits};
use super::new_task::new_task;
use super::owners::Owners;
use super::placed::{self, File, Placed, cannot_link};
use super::prose;
use super::summary::Summary;
use crate::engine::Transaction;
use crate::error::{Error, Result};
use crate::model::rules::Omission;
use crate::model::text::FEW;
use crate::model::{
    Action, Alias, AliasKey, Edge, Edit, EventId, Imported, InvalidInput, Record, RecordId,
    Refusal, Task, TaskId, TaskState, Text, Tree,
};

pub fn take_in(tx: &mut Transaction<'_>, files: &[File], owners: Owners) -> Result<Summary> {
    let all = placed::place_all(&tx.ledger, files)?;
    let mut importer = Importer {
        tx,
        owners,
        by_id: all.iter().map(|placed| (placed.id, placed)).collect(),
        has_many_files: files.len() > 1,
        summary: Summary::of(files),
    };
    importer.run(&all)?;
    let Importer {
        tx, mut summary, ..
    } = importer;
    prose::keep(tx, files, &mut summary)?;
    Ok(summary)
}

struct Importer<'a, 'r> {
    tx: &'a mut Transaction<'r>,
    owners: Owners,
    by_id: HashMap<TaskId, &'a Placed<'a>>,
    has_many_files: bool,
    summary: Summary,
}

/// What is left to do to a known task once all new ones are there.
struct Pending<'a> {
    placed: &'a Placed<'a>,
    changes: Changes,
    /// The event that records what the file now says.
    record: Option<EventId>,
}

impl<'a> Importer<'a, '_> {
    /// Links are dropped before any is added, so that no cycle forms in passing.
    fn run(&mut self, all: &'a [Placed<'a>]) -> Result<()> {
        let mut new = Vec::new();
        let mut pending = Vec::new();
        for placed in all {
            for fault in &placed.entry.faults {
                self.report(placed, fault);
            }
            match self.tx.ledger.get(&placed.id)? {
                Some(task) => pending.extend(
                    self.update(&task, placed)
                        .map_err(|error| located(error, placed))?,
                ),
                None => new.push(placed),
            }
        }
        self.add_all(&new)?;
        for placed in new {
            self.check_parent(placed);
            for name in placed
                .entry
                .needs
                .iter()
                .filter(|name| name.parse::<TaskId>().is_err())
            {
                self.link(placed, Edge::Needs, name)?;
            }
        }
        for Pending {
            placed, changes, ..
        } in &pending
        {
            for (edge, name) in &changes.links {
                self.link(placed, *edge, name)?;
            }
        }
        self.close_all(pending)
    }

    fn report(&mut self, placed: &Placed<'_>, problem: &str) {
        self.summary.problems.push(if self.has_many_files {
            format!("{}: {problem}", placed.file.telling_name())
        } else {
            problem.to_owned()
        });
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

    fn add_all(&mut self, new: &[&Placed<'_>]) -> Result<()> {
        self.summary
            .added
            .extend(new.iter().map(|placed| placed.id));
        // Tasks are handed out in the order of their arrival, and HANDOFF.md has the newest first.
        let (dated, listed): (Vec<&Placed<'_>>, Vec<_>) = new
            .iter()
            .partition(|placed| placed.entry.follows_grammar());
        let mut actions = Vec::new();
        let mut aliases = BTreeSet::new();
        for placed in dated.into_iter().rev().chain(listed) {
            let mut task =
                new_task(self.tx, placed, self.owners).map_err(|error| located(error, placed))?;
            task.alias = self.free_alias(placed, &mut aliases)?;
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
        Ok(())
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

    /// An id of a plan or a tracker gets a prefix if it is taken. `given` has the aliases of this
    /// import so far.
    fn free_alias(
        &self,
        placed: &Placed<'_>,
        given: &mut BTreeSet<AliasKey>,
    ) -> Result<Option<Alias>> {
        let Some(wanted) = &placed.entry.alias else {
            return Ok(None);
        };
        let attempts = if placed.entry.key.is_some() { FEW } else { 1 };
        for attempt in 0..attempts {
            let prefix = match attempt {
                0 => String::new(),
                1 => format!("{}-", placed.file.alias_prefix(&placed.entry)),
                _ => format!("{}{attempt}-", placed.file.alias_prefix(&placed.entry)),
            };
            if let Ok(alias) = (prefix + &wanted.replace(' ', "-")).parse::<Alias>()
                && (placed.entry.key.is_some() || *alias == **wanted)
                && !self.tx.ledger.contains(&AliasKey::of(&alias))?
                && given.insert(AliasKey::of(&alias))
            {
                return Ok(Some(alias));
            }
        }
        Ok(None)
    }

    /// What the file calls a task.
    fn name_of(&self, id: TaskId) -> String {
        match self.by_id.get(&id).map(|placed| &placed.entry) {
            Some(entry) => entry
                .alias
                .clone()
                .unwrap_or_else(|| format!("'{}'", entry.title)),
            None => id.to_string(),
        }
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

    fn report_cycle(&mut self, placed: &Placed<'_>, edge: Edge, tasks: &[TaskId]) {
        let mut names: Vec<_> = tasks.iter().take(FEW).map(|id| self.name_of(*id)).collect();
        names.extend((tasks.len() > FEW).then(|| "…".to_owned()));
        let refused = cannot_link(edge, names.get(1).map_or("", String::as_str));
        let place = placed.entry.place();
        self.report(
            placed,
            &format!(
                "{place}: {refused}: that would make a cycle: {}",
                names.join(" -> ")
            ),
        );
    }

    fn link(&mut self, placed: &Placed<'_>, edge: Edge, name: &str) -> Result<()> {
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
            self.force(placed, Action::edit(placed.id, set), None)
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
    fn force(&mut self, placed: &Placed<'_>, action: Action, cause: Option<EventId>) -> Result<()> {
        let reason = Text::clipped(&format!("edited in {}", placed.file.name));
        let given = self.tx.force.replace(reason);
        let emitted = match cause {
            Some(cause) => self.tx.emit_consequence(cause, action),
            None => self.tx.emit(action),
        };
        self.tx.force = given;
        emitted
    }

    /// The same, but what the rules refuse is only reported, unless it has to stop the import.
    fn try_to_force(
        &mut self,
        placed: &Placed<'_>,
        action: Action,
        cause: Option<EventId>,
    ) -> Result<()> {
        match self.force(placed, action, cause) {
            Err(Error::Refused(refusal))
                if !matches!(
                    refusal,
                    Refusal::Secret(_)
                        | Refusal::Input(InvalidInput::OverLimit(_))
                        | Refusal::Stale(_)
                ) =>
            {
                self.report(
                    placed,
                    &format!(
                        "{}: an edit was not taken in: {refusal}",
                        placed.entry.place()
                    ),
                );
                Ok(())
            }
            applied => applied,
        }
    }

    fn update(&mut self, task: &Task, placed: &'a Placed<'a>) -> Result<Option<Pending<'a>>> {
        let mut changes = Edits::new(task, &placed.entry).changes(self.tx, self.owners)?;
        if changes.is_empty() {
            self.summary.unchanged += 1;
            return Ok(None);
        }
        for action in std::mem::take(&mut changes.actions) {
            self.try_to_force(placed, action, None)?;
        }
        let edits = task
            .imported
            .as_ref()
            .and_then(|last| last.edits)
            .unwrap_or(0);
        let mut set = Edit {
            imported: Some(Imported {
                edits: Some(edits.saturating_add(1)),
                ..placed.imported()
            }),
            ..Edit::default()
        };
        if task.alias.is_none() && placed.entry.key.is_some() {
            set.alias = self.free_alias(placed, &mut BTreeSet::new())?;
        }
        self.force(placed, Action::edit(task.id, set), None)?;
        self.summary.updated.push(task.id);
        let record = self.tx.last_event().map(|event| event.id);
        Ok(Some(Pending {
            placed,
            changes,
            record,
        }))
    }

    /// Children are closed before their parents.
    fn close_all(&mut self, mut pending: Vec<Pending<'_>>) -> Result<()> {
        let mut parents = Vec::new();
        for Pending { placed, .. } in &pending {
            parents.push((placed.id, self.tx.ledger.require(&placed.id)?.parent));
        }
        for node in Tree::new(parents).nodes().iter().rev() {
            let Pending {
                placed,
                changes,
                record,
            } = &mut pending[node.position];
            // Whoever imports what a tracker has closed has not done that work.
            let cause = record.filter(|_| placed.entry.key.is_some());
            if let Some(action) = changes.state.take() {
                self.try_to_force(placed, action, cause)?;
            }
        }
        Ok(())
    }
}

/// Says where in the file an invalid value or a secret stands.
fn located(error: Error, placed: &Placed<'_>) -> Error {
    let [file, place] = [placed.file.telling_name(), placed.entry.place()];
    match error {
        Error::Refused(Refusal::Input(fault)) => {
            Refusal::invalid(file, format!("{place}: {fault}")).into()
        }
        Error::Refused(refusal) => refusal.at(&format!("{file}, {place}")).into(),
        error => error,
    }
}
