//! What was edited in an entry since it was rendered or last imported. What only the ledger has
//! changed stays.

use std::str::FromStr;

use crate::document::page::Entry;
use crate::engine::{Transaction, fresh};
use crate::error::Result;
use crate::model::{Action, Actor, Edit, Fact, Facts, InvalidInput, Line, Step, Task, Text, Title};

pub struct Edits<'a> {
    task: &'a Task,
    entry: &'a Entry,
    /// The task as a page would show it now.
    present: Entry,
    /// What the file said before.
    before: Facts,
}

impl<'a> Edits<'a> {
    pub fn new(task: &'a Task, entry: &'a Entry) -> Self {
        let present = Entry::from(task);
        let before = match (&entry.stamp, &task.imported) {
            // This very page has been imported before, and its stamp no longer tells what it then
            // said.
            (Some(stamp), Some(last)) if last.page == Some(stamp.sum()) => {
                Facts(last.facts.clone())
            }
            (Some(stamp), _) => stamp.facts.clone(),
            (None, Some(last)) => Facts(last.facts.clone()),
            (None, None) => present.facts(),
        };
        Self {
            task,
            entry,
            present,
            before,
        }
    }

    fn is_new(&self, fact: Fact<'_>) -> bool {
        !self.before.has(fact)
    }

    /// The actions that take the edits in. `owner` is whom the entry names, unless owners are left
    /// out.
    pub fn actions(
        &self,
        tx: &Transaction<'_>,
        owner: Option<Option<Actor>>,
    ) -> Result<Vec<Action>> {
        let Self {
            task,
            entry,
            present,
            ..
        } = self;
        let id = self.task.id;
        let mut set = self.fields(tx)?;
        let steps = self.steps(&mut set)?;
        let state = Some(entry.state())
            .filter(|state| self.is_new(Fact::State(*state)) && *state != task.state);
        let is_renamed = self.is_new(Fact::Owner(entry.owner.as_deref().unwrap_or_default()));
        let owner = owner.filter(|owner| is_renamed && owner.as_ref() != task.holder());

        let mut actions = Vec::new();
        actions.extend(
            state
                .filter(|state| state.is_open() && !task.state.is_open())
                .map(|_| Action::Reopen { task: id }),
        );
        if set != Edit::default() {
            actions.push(Action::edit(id, set));
        }
        actions.extend(steps);
        // Notes are a record, so an edited one is added beside the old.
        for (_, _, text) in &entry.notes {
            if self.is_new(Fact::Item("note", text))
                && present.notes.iter().all(|(_, _, old)| old != text)
            {
                actions.push(Action::Note {
                    task: id,
                    text: text.parse()?,
                });
            }
        }
        actions.extend(owner.map(|to| {
            to.map_or(Action::Release { task: id }, |to| Action::Assign {
                task: id,
                to,
            })
        }));
        actions.extend(state.map(|state| Action::to_state(id, state)));
        Ok(actions)
    }

    fn fields(&self, tx: &Transaction<'_>) -> Result<Edit> {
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
        let (needs, drop_needs) = self.items::<Line>("needs", &entry.needs, &present.needs)?;
        let tasks = |names: Vec<Line>| {
            names
                .iter()
                .map(|name| Ok(tx.task(&name.to_string().into())?.id))
                .collect::<Result<Vec<_>>>()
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
            needs: tasks(needs)?,
            drop_needs: tasks(drop_needs)?,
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
        for (text, done) in &self.entry.steps {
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
                let step = Step {
                    done: *done,
                    ..Step::new(fresh(), text.parse()?)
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
