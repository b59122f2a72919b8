//! Taking in a HANDOFF.md: new entries become tasks, and known ones bring their edits.

use std::collections::BTreeSet;

use super::edits::Edits;
use super::owners::Owners;
use super::summary::Summary;
use super::{identity, prose};
use crate::document::page::{Entry, Page, Stamp};
use crate::engine::Transaction;
use crate::error::{Error, Result};
use crate::model::{
    Action, Actor, AliasKey, Claim, Edit, Imported, InvalidInput, Lease, Note, Record, Refusal,
    Span, Step, StepId, Task, TaskId, Text, Title, Unknown, limits,
};

/// The lease that an imported one is renewed for, since a page gives only its end.
const RENEWED_FOR: Span = Span::hours(6);

/// Takes in the page that was read from the file called `name`.
pub fn take_in(
    tx: &mut Transaction<'_>,
    name: &str,
    page: &Page,
    owners: Owners,
) -> Result<Summary> {
    Importer {
        tx,
        name,
        owners,
        summary: Summary::default(),
    }
    .run(page)
}

struct Importer<'a, 'r> {
    tx: &'a mut Transaction<'r>,
    name: &'a str,
    owners: Owners,
    summary: Summary,
}

impl Importer<'_, '_> {
    fn run(mut self, page: &Page) -> Result<Summary> {
        let ids = identity::assign(&self.tx.ledger, self.name, &page.entries)?;
        let mut new = Vec::new();
        let mut known = Vec::new();
        for (entry, id) in page.entries.iter().zip(ids).rev() {
            match self.tx.ledger.get(&id)? {
                Some(task) => known.push((task, entry)),
                None => new.push((id, entry)),
            }
        }
        self.add_all(&new)?;
        for (task, entry) in known {
            self.update(&task, entry)
                .map_err(|error| self.located(error, entry))?;
        }
        // Dependencies come last, since an entry may need one that stands above it.
        for (id, entry) in new {
            self.add_needs(id, entry)?;
        }
        prose::keep(self.tx, self.name, &page.prose, &mut self.summary)?;
        self.summary.problems.splice(
            ..0,
            page.entries.iter().flat_map(|entry| entry.faults.clone()),
        );
        self.summary.added.reverse();
        Ok(self.summary)
    }

    /// Says where in the file an invalid value stands.
    fn located(&self, error: Error, entry: &Entry) -> Error {
        match error {
            Error::Refused(Refusal::Input(fault)) => {
                Refusal::invalid(self.name, format!("line {}: {fault}", entry.line)).into()
            }
            error => error,
        }
    }

    fn add_all(&mut self, entries: &[(TaskId, &Entry)]) -> Result<()> {
        let mut actions = Vec::new();
        let mut aliases = BTreeSet::new();
        for (id, entry) in entries {
            let mut task = self
                .new_task(*id, entry)
                .map_err(|error| self.located(error, entry))?;
            // The first entry with a label is the one that it names.
            if let Some(key) = task.alias.as_ref().map(AliasKey::of)
                && (!aliases.insert(key) || self.tx.ledger.contains(&key)?)
            {
                task.alias = None;
            }
            self.summary.added.push(*id);
            actions.push(Action::Import {
                content: Record::Task(Box::new(task)),
            });
        }
        let omissions = self.tx.emit_all(actions)?;
        self.summary
            .problems
            .extend(omissions.iter().map(ToString::to_string));
        Ok(())
    }

    fn owner(&self, entry: &Entry) -> Result<Option<Actor>> {
        match &entry.owner {
            Some(name) if self.owners == Owners::Kept => {
                self.tx.actor_named(&name.parse()?).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn new_task(&self, id: TaskId, entry: &Entry) -> Result<Task> {
        limits::STEPS.check(entry.steps.len())?;
        let created = entry.date.unwrap_or(self.tx.now);
        let text = |text: &str| text.parse::<Text>().map(Text::filled);
        let mut task = Task::new(
            id,
            Title::clipped(&entry.title).map_or_else(|| entry.title.parse(), Ok)?,
            created,
        );
        // A title past the limit is cut, and kept whole in the body.
        task.body = text(&if task.title.len() < entry.title.len() {
            format!("{}\n\n{}", entry.title, entry.body)
        } else {
            entry.body.clone()
        })?;
        task.state = entry.state();
        task.summary = text(&entry.summary)?;
        task.next_action = text(&entry.next_action)?;
        task.closed = (!task.state.is_open()).then_some(created);
        task.alias = entry.label.as_ref().and_then(|label| label.parse().ok());

        task.superseded = entry.superseded.as_deref().map(str::parse).transpose()?;
        task.branch = entry
            .branch
            .as_deref()
            .and_then(|branch| branch.parse().ok());
        task.criteria = entry
            .criteria
            .iter()
            .filter_map(|criterion| criterion.parse().ok())
            .collect();
        task.verify = entry
            .verify
            .iter()
            .filter_map(|command| command.parse().ok())
            .collect();
        task.paths = entry
            .paths
            .iter()
            .filter_map(|path| path.parse().ok())
            .collect();
        for (n, (text, done)) in entry.steps.iter().enumerate() {
            task.steps.push(Step {
                done: *done,
                ..Step::new(StepId::derived(&[id.body(), &n.to_string()]), text.parse()?)
            });
        }
        for (by, at, text) in &entry.notes {
            task.notes.push_back_mut(Note {
                by: self.tx.actor_named(&by.parse()?)?,
                at: *at,
                text: text.parse()?,
                unknown: Unknown::new(),
            });
        }
        if let Some(by) = self.owner(entry)? {
            let harness = entry.harness.as_deref().map(str::parse).transpose()?;
            let lease = entry.lease.map(|expires| {
                Lease {
                    duration: RENEWED_FOR,
                    expires,
                }
                .into()
            });
            task.owner = Some(Claim {
                lease,
                ..Claim::new(by, id.cast(), created, harness)
            });
        }
        if let Some(stamp) = &entry.stamp {
            task.priority = stamp.priority;
            task.parent = stamp.parent;
            task.estimate = stamp.estimate;
        }
        task.imported = Some(seen(self.name, entry));
        Ok(task)
    }

    fn add_needs(&mut self, task: TaskId, entry: &Entry) -> Result<()> {
        for name in &entry.needs {
            let needs = self.tx.task(&name.clone().into()).map(|need| Edit {
                needs: vec![need.id],
                ..Edit::default()
            });
            let added = needs.and_then(|set| self.force(Action::edit(task, set)));
            self.summary.problems.extend(
                added
                    .err()
                    .map(|error| format!("line {}: it cannot need {name}: {error}", entry.line)),
            );
        }
        Ok(())
    }

    /// Whoever edits the file speaks for the user, so the edit applies whoever holds the task.
    fn force(&mut self, action: Action) -> Result<()> {
        let given = self
            .tx
            .force
            .replace(Text::clipped(&format!("edited in {}", self.name)));
        let emitted = self.tx.emit(action);
        self.tx.force = given;
        emitted
    }

    fn update(&mut self, task: &Task, entry: &Entry) -> Result<()> {
        let id = task.id;
        let owner = (self.owners == Owners::Kept)
            .then(|| self.owner(entry))
            .transpose()?;
        let actions = Edits::new(task, entry).actions(self.tx, owner)?;
        if actions.is_empty() {
            self.summary.unchanged += 1;
            return Ok(());
        }
        let edits = task
            .imported
            .as_ref()
            .and_then(|last| last.edits)
            .unwrap_or(0)
            .saturating_add(1);
        let imported = Some(Imported {
            edits: Some(edits),
            ..seen(self.name, entry)
        });
        for action in actions.into_iter().chain([Action::edit(
            id,
            Edit {
                imported,
                ..Edit::default()
            },
        )]) {
            match self.force(action) {
                Err(Error::Refused(refusal))
                    if !matches!(
                        refusal,
                        Refusal::Secret(_)
                            | Refusal::Input(InvalidInput::OverLimit(_))
                            | Refusal::Stale(_)
                    ) =>
                {
                    self.summary.problems.push(format!(
                        "line {}: an edit was not taken in: {refusal}",
                        entry.line
                    ));
                }
                applied => applied?,
            }
        }
        self.summary.updated.push(id);
        Ok(())
    }
}

fn seen(file: &str, entry: &Entry) -> Imported {
    let stamp = entry.stamp.as_ref();
    let flags = entry
        .faults
        .iter()
        .filter_map(|fault| fault.parse().ok())
        .collect();
    Imported {
        facts: entry.facts().0,
        page: stamp.map(Stamp::sum),
        edits: stamp.and_then(|stamp| stamp.edits),
        flags,
        origin: identity::origin(file, entry).map(Into::into),
        unknown: Unknown::new(),
    }
}
