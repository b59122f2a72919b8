//! What was edited in an entry since it was rendered or last imported. What only the ledger has
//! changed stays.

use std::collections::HashSet;
use std::str::FromStr;

use super::members::digest_of;
use super::new_task;
use super::owners::Owners;
use super::placed::Placed;
use crate::document::{Entry, Part};
use crate::engine::{Context, Transaction};
use crate::error::Result;
use crate::model::text::slug;
use crate::model::{
    Action, Actor, Edge, Edit, Fact, Facts, Imported, InvalidInput, Line, Priority, Step, StepId,
    Task, TaskId, TaskState, Text, Title,
};

/// What takes an entry's edits in, in the order in which it has to be done.
#[derive(Default)]
pub struct Changes {
    pub actions: Vec<Action>,
    /// Its new parent and the tasks that it now needs too, by their names.
    pub links: Vec<(Edge, String)>,
    pub state: Option<Action>,
}

pub struct Edits<'a> {
    task: &'a Task,
    entry: &'a Entry,
    /// The task as a page would show it now.
    present: Entry,
    /// What the file said before.
    before: Facts,
    pub is_edited: bool,
    /// Its file lacks an edit that was imported from another work tree.
    pub is_outdated: bool,
}

impl<'a> Edits<'a> {
    pub fn new(tx: &Transaction<'_>, task: &'a Task, placed: &'a Placed<'_>) -> Self {
        let entry = &placed.entry;
        let present = Entry::from(task);
        let facts = entry.facts();
        let mut outdated = None;
        let before = match (&entry.stamp, &task.imported) {
            // This very page has been imported before, and its stamp no longer tells what it then
            // said.
            (Some(stamp), Some(last)) if last.page == Some(stamp.sum()) => {
                Facts(last.facts.clone())
            }
            (Some(stamp), _) => stamp.facts.clone(),
            (None, Some(last)) if tx.force.is_some() => last.unlike(&facts),
            (None, Some(last)) => {
                outdated = outdated_base(tx.cx, last, placed, &facts);
                Facts(last.facts.clone())
            }
            (None, None) => present.facts(),
        };
        let is_outdated = outdated.is_some();
        let before = outdated.unwrap_or(before);
        Self {
            task,
            entry,
            present,
            is_edited: facts != before,
            before,
            is_outdated,
        }
    }

    pub fn is_renumbered(&self) -> bool {
        let last = self
            .task
            .imported
            .as_ref()
            .filter(|last| last.source.is_some());
        let key = self.entry.key.as_deref().map(digest_of);
        !self.is_outdated && key.is_some() && last.is_some_and(|last| last.key != key)
    }

    /// Whether the entry has a wholly new title, while the ledger has work on the old one of which
    /// the file knows nothing.
    pub fn may_be_other_work(&self) -> bool {
        let Self { task, entry, .. } = self;
        let is_begun = task.owner.is_some() || task.state == TaskState::Completed;
        let has_work =
            (is_begun && entry.state() != task.state) || task.notes.len() > entry.notes.len();
        if !has_work || entry.key.is_none() || !self.is_new(Fact::Title(&entry.title)) {
            return false;
        }
        let [old, new] = [slug(&task.title), slug(&entry.title)];
        !old.split('-')
            .any(|word| word.len() > 3 && new.contains(word))
    }

    fn is_new(&self, fact: Fact<'_>) -> bool {
        !self.before.has(fact)
    }

    pub fn changes(&self, tx: &Transaction<'_>, owners: Owners) -> Result<Changes> {
        let Self { task, entry, .. } = self;
        let id = task.id;
        let mut changes = Changes::default();
        if !self.is_edited {
            return Ok(changes);
        }
        let mut set = self.fields()?;
        let steps = self.steps(&mut set)?;
        changes.links = self.links(&mut set)?;
        changes.state = self.state(tx)?;
        // Notes are a record, so an edited one is added beside the old.
        let mut notes = new_task::notes(tx, entry)?;
        if entry.key.is_some() {
            let known: HashSet<_> = task
                .notes
                .iter()
                .map(|note| (note.by.id, &*note.text))
                .collect();
            notes.retain(|note| !known.contains(&(note.by.id, &*note.text)));
            set.notes = std::mem::take(&mut notes);
        }
        notes.retain(|note| {
            let is_known = self
                .present
                .notes
                .iter()
                .any(|(_, _, old)| *old == *note.text);
            self.is_new(Fact::Item("note", &note.text)) && !is_known
        });
        for part in &entry.unstated {
            match part {
                Part::State => changes.state = None,
                Part::Body => set.body = None,
                Part::Labels => (set.drop_labels, set.priority) = (Vec::new(), None),
                Part::Needs => set.drop_needs.clear(),
                Part::Parent => set.drop_parent = false,
                Part::Owner => {}
            }
        }

        let is_reopened = match &changes.state {
            Some(Action::SetState { .. }) => !task.state.is_open(),
            Some(Action::Defer { .. }) => task.state == TaskState::Completed,
            _ => false,
        };
        if is_reopened {
            changes.actions.push(Action::Reopen { task: id });
        }
        if set != Edit::default() {
            changes.actions.push(Action::edit(id, set));
        }
        changes.actions.extend(steps);
        // Whoever edits a page has written its new notes, whatever names they bear.
        changes
            .actions
            .extend(notes.into_iter().map(|note| Action::Note {
                decision: false,
                task: id,
                text: note.text,
            }));

        if owners == Owners::Kept && !entry.unstated.contains(&Part::Owner) {
            changes
                .actions
                .extend(self.owner(owners.of(tx, entry)?, is_reopened));
        }
        Ok(changes)
    }

    /// The action that gives the task to its entry's owner, if that has changed.
    fn owner(&self, owner: Option<Actor>, is_reopened: bool) -> Option<Action> {
        let Self { task, entry, .. } = self;
        let is_renamed = self.is_new(Fact::Owner(entry.owner.as_deref().unwrap_or_default()));
        let is_changed = match &entry.key {
            // Reopening takes a task from its owner, though its tracker may still name them.
            Some(_) if is_reopened => owner.is_some(),
            Some(_) if !task.state.is_open() => false,
            _ => is_renamed && owner.as_ref() != task.holder(),
        };
        is_changed.then_some(match owner {
            Some(to) => Action::Assign { task: task.id, to },
            None => Action::Release { task: task.id },
        })
    }

    /// The action that puts the task in its entry's state, if that has changed.
    fn state(&self, tx: &Transaction<'_>) -> Result<Option<Action>> {
        let Self { task, entry, .. } = self;
        let mut state = entry.state();
        let has_new_end = entry.until.is_some_and(|until| {
            self.is_new(Fact::Item("until", &until.to_string())) && Some(until) != task.until
        });
        if !(has_new_end || (self.is_new(Fact::State(state)) && state != task.state)) {
            return Ok(None);
        }
        if entry.until.is_some_and(|until| until <= tx.now) {
            state = TaskState::Pending;
        }
        Ok(Some(match state {
            TaskState::Deferred => Action::Defer {
                task: task.id,
                reason: None,
                until: entry.until,
            },
            TaskState::Completed => Action::Done {
                task: task.id,
                superseded: entry.superseded.as_deref().map(str::parse).transpose()?,
            },
            state => Action::to_state(task.id, state),
        }))
    }

    /// Has `set` drop the links that were taken out of the file, and returns the new ones.
    fn links(&self, set: &mut Edit) -> Result<Vec<(Edge, String)>> {
        let Self {
            task,
            entry,
            present,
            ..
        } = self;
        let (needs, dropped) = self.items::<Line>("needs", &entry.needs, &present.needs)?;
        set.drop_needs = dropped
            .iter()
            .map(|id| id.parse())
            .collect::<Result<_, _>>()?;
        let mut links: Vec<_> = needs
            .iter()
            .map(|name| (Edge::Needs, name.to_string()))
            .collect();

        let parent = task.parent.map(|id| id.to_string());
        let (mut new, old) =
            self.items::<TaskId>("parent", entry.parent.as_slice(), parent.as_slice())?;
        set.drop_parent = !old.is_empty();
        links.extend(new.pop().map(|id| (Edge::Parent, id.to_string())));
        Ok(links)
    }

    fn fields(&self) -> Result<Edit> {
        let Self {
            task,
            entry,
            present,
            ..
        } = self;
        let prose = |fact, new: &str, now: &str| {
            (self.is_new(fact) && new != now)
                .then(|| new.parse::<Text>())
                .transpose()
        };
        let (criteria, drop_criteria) =
            self.items("criterion", &entry.criteria, &present.criteria)?;
        let (verify, drop_verify) = self.items("verify", &entry.verify, &present.verify)?;
        let (paths, drop_paths) = self.items("path", &entry.paths, &present.paths)?;
        let (labels, drop_labels) = self.items("label", &entry.labels, &present.labels)?;
        let was_given =
            |priority: Priority| !self.is_new(Fact::Item("priority", &priority.0.to_string()));
        let priority = match entry.priority {
            Some(priority) => (!was_given(priority)).then_some(priority),
            None => was_given(task.priority).then(Priority::default),
        };
        Ok(Edit {
            title: Title::clipped(&entry.title)
                .filter(|title| self.is_new(Fact::Title(&entry.title)) && *title != task.title),
            summary: prose(
                Fact::Summary(&entry.summary),
                &entry.summary,
                &present.summary,
            )?,
            next_action: prose(
                Fact::NextAction(&entry.next_action),
                &entry.next_action,
                &present.next_action,
            )?,
            body: prose(Fact::Body(&entry.body), &entry.body, &present.body)?,
            branch: self
                .items("branch", entry.branch.as_slice(), present.branch.as_slice())?
                .0
                .pop(),
            criteria,
            drop_criteria,
            verify,
            drop_verify,
            paths,
            drop_paths,
            labels,
            drop_labels,
            priority: priority.filter(|priority| *priority != task.priority),
            urls: self.items("url", &entry.urls, &[])?.0,
            ..Edit::default()
        })
    }

    /// The items that were added to a list in the file, and those that were taken out of it.
    fn items<T>(
        &self,
        label: &str,
        written: &[String],
        present: &[String],
    ) -> Result<(Vec<T>, Vec<T>), InvalidInput>
    where
        T: FromStr<Err = InvalidInput>,
    {
        let only_in = |these: &[String], those: &[String], is_new: bool| {
            let only = these.iter().filter(|item| {
                !those.contains(item) && self.is_new(Fact::Item(label, item)) == is_new
            });
            only.map(|item| item.parse()).collect::<Result<Vec<T>, _>>()
        };
        Ok((
            only_in(written, present, true)?,
            only_in(present, written, false)?,
        ))
    }

    /// Adds the new steps to `set`, and returns the actions that follow it.
    fn steps(&self, set: &mut Edit) -> Result<Vec<Action>> {
        let task = self.task.id;
        let mut unmatched: Vec<_> = self.task.steps.iter().zip(&self.present.steps).collect();
        let mut actions = Vec::new();
        let mut unplaced = Vec::new();
        for (position, (text, done)) in self.entry.steps.iter().enumerate() {
            let known = unmatched
                .iter()
                .position(|(_, (shown, _))| shown == text)
                .map(|at| unmatched.remove(at).0);
            let is_new = self.is_new(Fact::Step(text, *done));
            if let Some(Step {
                id, done: was_done, ..
            }) = known
            {
                actions.extend(unplaced.drain(..).map(|step| Action::MoveStep {
                    task,
                    step,
                    before: Some(*id),
                }));
                if is_new && was_done != done {
                    actions.push(if *done {
                        Action::Check {
                            task,
                            steps: vec![*id],
                        }
                    } else {
                        Action::Uncheck {
                            task,
                            steps: vec![*id],
                        }
                    });
                }
            } else if is_new {
                // Clones that import the same edit have to add the same step.
                let id = StepId::derived(&[task.body(), &position.to_string(), text]);
                let step = Step {
                    done: *done,
                    ..Step::new(id, text.parse()?)
                };
                unplaced.push(step.id);
                set.steps.push(step);
            }
        }
        unmatched.retain(|(_, (text, _))| {
            [true, false]
                .iter()
                .any(|done| !self.is_new(Fact::Step(text, *done)))
        });
        let steps: Vec<_> = unmatched.into_iter().map(|(step, _)| step.id).collect();
        if !steps.is_empty() {
            actions.push(Action::DropSteps { task, steps });
        }
        Ok(actions)
    }
}

/// What the file said before, if it is a copy that lacks what another work tree has imported.
fn outdated_base(
    cx: &Context,
    last: &Imported,
    placed: &Placed<'_>,
    facts: &Facts,
) -> Option<Facts> {
    let Placed { entry, file, .. } = placed;
    let own = placed.copy?;
    let other = last.copy.as_ref()?.known;
    let is_plan = last.source.is_some() && file.read.format.can_be_renumbered();
    let base = match last.earlier_version_like(facts) {
        // A box is seldom unchecked, so this copy may be older than the first import.
        None if is_plan && entry.state().is_open() => last.before_completion(entry.state()),
        earlier => earlier,
    }?;
    (!own.follows(cx, other)).then_some(base)
}
