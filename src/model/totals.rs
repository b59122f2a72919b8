//! Counts over the whole ledger, kept so that nothing daily has to read finished work.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{Progress, Task, TaskId, TaskState, Unknown};

#[apply(stored)]
#[derive(Default)]
#[serde(default)]
pub struct Totals {
    /// How many tasks have ever been added, which numbers the next.
    pub added: u64,
    /// The same for messages.
    pub told: u64,
    pub states: BTreeMap<TaskState, usize>,
    /// The steps of all tasks that are not deferred.
    pub steps: Progress,
    /// The tasks completed last, newest first.
    pub recent: Vec<TaskId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Totals {
    const RECENT: usize = 10;

    pub fn of(&self, state: TaskState) -> usize {
        self.states.get(&state).copied().unwrap_or(0)
    }

    /// The tasks that are begun and not yet closed.
    pub fn underway(&self) -> usize {
        self.of(TaskState::InProgress).saturating_add(self.of(TaskState::Testing))
    }

    /// Completed tasks out of all that are not deferred.
    pub fn tasks(&self) -> Progress {
        let counted = self.states.iter().filter(|(state, _)| **state != TaskState::Deferred);
        Progress {
            done: self.of(TaskState::Completed),
            total: counted.fold(0, |sum, (_, n)| sum.saturating_add(*n)),
        }
    }

    /// Accounts for a task that was `old` and is now `new`.
    pub fn replace(&mut self, old: Option<&Task>, new: Option<&Task>) {
        for (task, sign) in [(old, -1), (new, 1)] {
            let Some(task) = task else { continue };
            let adjust =
                |sum: &mut usize, by: usize| *sum = sum.saturating_add_signed(sign * by.cast_signed());
            adjust(self.states.entry(task.state).or_default(), 1);
            if task.state != TaskState::Deferred {
                adjust(&mut self.steps.done, task.progress().done);
                adjust(&mut self.steps.total, task.progress().total);
            }
        }
        self.states.retain(|_, count| *count > 0);
        let completed =
            |task: Option<&Task>| task.filter(|it| it.state == TaskState::Completed).map(|it| it.id);
        match (completed(old), completed(new)) {
            (Some(id), None) => self.recent.retain(|recent| *recent != id),
            (None, Some(id)) => self.recent.insert(0, id),
            _ => {}
        }
        self.recent.truncate(Self::RECENT);
    }
}
