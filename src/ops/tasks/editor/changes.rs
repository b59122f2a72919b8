//! What the user has changed on a sheet. All else stays as others may have changed it meanwhile.

use crate::document::sheet::Sheet;
use crate::engine::{RecordName, Transaction, fresh};
use crate::error::Result;
use crate::model::{
    Action, Edit, InvalidInput, Line, Prose, Refusal, Step, StepId, Task, TaskId, Text,
};

pub struct Changes<'a> {
    pub shown: &'a Sheet,
    pub edited: &'a Sheet,
}

impl Changes<'_> {
    /// The texts that both the user and someone else have changed.
    pub fn clashes(&self, task: &Task) -> Vec<Prose> {
        let mut fields = vec![Prose::Title, Prose::Summary, Prose::NextAction, Prose::Body];
        let present = Sheet::as_read_back(task);
        fields.retain(|field| {
            let [shown, edited, present] =
                [self.shown, self.edited, &present].map(|sheet| sheet.prose(*field));
            edited != shown && present != shown && present != edited
        });
        fields
    }

    pub fn new_commands(&self) -> Vec<Text> {
        only_in(&self.edited.verify, &self.shown.verify)
    }

    pub fn actions(&self, tx: &Transaction<'_>, task: &Task) -> Result<Vec<Action>> {
        if let Some(field) = self.clashes(task).pop() {
            return Err(Refusal::Overwrites {
                task: task.id,
                field,
            }
            .into());
        }
        let mut set = self.fields(tx, task)?;
        let steps = self.steps(task, &mut set);
        let mut actions = Vec::new();
        if set != Edit::default() {
            actions.push(Action::edit(task.id, set));
        }
        actions.extend(steps);
        Ok(actions)
    }

    fn fields(&self, tx: &Transaction<'_>, task: &Task) -> Result<Edit> {
        let Self { shown, edited } = self;
        if let (Some(alias), None) = (&shown.alias, &edited.alias) {
            return Err(InvalidInput::malformed(
                "change",
                alias,
                "an alias can be changed but not removed",
            )
            .into());
        }
        let ids = |names: &[String]| -> Result<Vec<TaskId>> {
            tx.task_ids(&Vec::from_iter(names.iter().cloned().map(RecordName::from)))
        };
        let needs = ids(&only_in(&edited.needs, &shown.needs))?;
        let parent = changed(&edited.parent, &shown.parent);
        let mut set = Edit {
            title: changed(&edited.title, &shown.title),
            alias: changed(&edited.alias, &shown.alias).flatten(),
            priority: changed(&edited.priority, &shown.priority),
            summary: changed(&edited.summary, &shown.summary),
            next_action: changed(&edited.next_action, &shown.next_action),
            body: changed(&edited.body, &shown.body),
            drop_parent: parent == Some(None),
            parent: ids(parent.flatten().as_slice())?.pop(),
            drop_needs: only_in(&ids(&only_in(&shown.needs, &edited.needs))?, &needs),
            needs,
            labels: only_in(&edited.labels, &shown.labels),
            drop_labels: only_in(&shown.labels, &edited.labels),
            paths: only_in(&edited.paths, &shown.paths),
            drop_paths: only_in(&shown.paths, &edited.paths),
            ..Edit::default()
        };
        // In these the order counts, so all are dropped and then added as they now stand.
        if edited.criteria != shown.criteria {
            set.drop_criteria.clone_from(&shown.criteria);
            set.criteria = only_in(&edited.criteria, &only_in(&shown.criteria, &task.criteria));
        }
        if edited.verify != shown.verify {
            set.drop_verify.clone_from(&shown.verify);
            set.verify = only_in(&edited.verify, &only_in(&shown.verify, &task.verify));
        }
        Ok(set)
    }

    /// Whether the new step at `position` takes the place of one that was checked meanwhile.
    fn rewords_a_step_checked_since(&self, task: &Task, position: usize) -> bool {
        let Some((old, false)) = self.shown.steps.get(position) else {
            return false;
        };
        self.edited.steps.iter().all(|(text, _)| text != old)
            && task.steps.iter().any(|step| step.text == *old && step.done)
    }

    /// Adds the new steps to `set`, and returns the actions that follow it.
    fn steps(&self, task: &Task, set: &mut Edit) -> Vec<Action> {
        if self.edited.steps == self.shown.steps {
            return Vec::new();
        }
        let mut shown: Vec<_> = self.shown.steps.iter().collect();
        let mut present: Vec<_> = task.steps.iter().collect();
        let mut take_present = |text: &Line| {
            let at = present.iter().position(|step| step.text == *text)?;
            Some(present.remove(at).id)
        };
        let mut order: Vec<StepId> = Vec::new();
        let [mut checked, mut unchecked] = [Vec::new(), Vec::new()];
        for (position, (text, done)) in self.edited.steps.iter().enumerate() {
            let Some(at) = shown.iter().position(|(old, _)| old == text) else {
                let step = Step {
                    done: *done || self.rewords_a_step_checked_since(task, position),
                    ..Step::new(fresh(), text.clone())
                };
                order.push(step.id);
                set.steps.push(step);
                continue;
            };
            let (_, was_done) = shown.remove(at);
            let Some(id) = take_present(text) else {
                continue;
            };
            order.push(id);
            match (was_done, done) {
                (false, true) => checked.push(id),
                (true, false) => unchecked.push(id),
                _ => {}
            }
        }
        let dropped: Vec<_> = shown
            .into_iter()
            .filter_map(|(text, _)| take_present(text))
            .collect();

        let id = task.id;
        let mut actions = Vec::new();
        actions.extend((!dropped.is_empty()).then_some(Action::DropSteps {
            task: id,
            steps: dropped,
        }));
        actions.extend((!checked.is_empty()).then_some(Action::Check {
            task: id,
            steps: checked,
        }));
        actions.extend((!unchecked.is_empty()).then_some(Action::Uncheck {
            task: id,
            steps: unchecked,
        }));
        let mut stored: Vec<_> = task
            .steps
            .iter()
            .chain(&set.steps)
            .map(|step| step.id)
            .collect();
        stored.retain(|step| order.contains(step));
        for (at, step) in order.into_iter().enumerate() {
            if stored[at] != step {
                actions.push(Action::MoveStep {
                    task: id,
                    step,
                    before: Some(stored[at]),
                });
                stored.retain(|other| *other != step);
                stored.insert(at, step);
            }
        }
        actions
    }
}

fn changed<T: Clone + PartialEq>(edited: &T, shown: &T) -> Option<T> {
    (edited != shown).then(|| edited.clone())
}

fn only_in<T: Clone + PartialEq>(these: &[T], those: &[T]) -> Vec<T> {
    these
        .iter()
        .filter(|item| !those.contains(item))
        .cloned()
        .collect()
}
