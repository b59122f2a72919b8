//! Counts over the whole ledger, kept so that nothing daily has to read finished work.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{Brief, Progress, TaskId, TaskState, Timestamp, Unknown, WithUnknown};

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
    pub steps: WithUnknown<Progress>,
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
        self.of(TaskState::InProgress)
            .saturating_add(self.of(TaskState::Testing))
    }

    /// Completed tasks out of all that are not deferred.
    pub fn tasks(&self) -> Progress {
        let counted = self
            .states
            .iter()
            .filter(|(state, _)| **state != TaskState::Deferred);
        Progress {
            done: self.of(TaskState::Completed),
            total: counted.fold(0, |sum, (_, n)| sum.saturating_add(*n)),
        }
    }

    /// Whether the two count the same tasks and steps. The rest depends on the order of events.
    pub fn counts_the_same(&self, other: &Self) -> bool {
        self.states == other.states && self.steps.known == other.steps.known
    }

    /// The totals as a reader sees them at `now`, given the tasks whose deferral has an end.
    pub fn at(mut self, now: Timestamp, deferred: &[Brief]) -> Self {
        for task in deferred.iter().filter(|task| task.is_due(now)) {
            let mut woken = task.clone();
            woken.wake_if_due(now);
            self.replace(Some(task), Some(&woken));
        }
        self
    }

    /// Accounts for a task that was `old` and is now `new`.
    pub fn replace(&mut self, old: Option<&Brief>, new: Option<&Brief>) {
        if let Some(old) = old {
            self.count(old, usize::saturating_sub);
        }
        if let Some(new) = new {
            self.count(new, usize::saturating_add);
            self.added = self.added.max(new.number);
        }
        self.states.retain(|_, count| *count > 0);

        let is_completed = |task: &&Brief| task.state == TaskState::Completed;
        match (old.filter(is_completed), new.filter(is_completed)) {
            (Some(old), None) => self.recent.retain(|recent| *recent != old.id),
            (None, Some(new)) => self.recent.insert(0, new.id),
            (Some(_), Some(_)) | (None, None) => {}
        }
        self.recent.truncate(Self::RECENT);
    }

    fn count(&mut self, task: &Brief, adjust: fn(usize, usize) -> usize) {
        let in_state = self.states.entry(task.state).or_default();
        *in_state = adjust(*in_state, 1);
        if task.state != TaskState::Deferred {
            self.steps.done = adjust(self.steps.done, task.steps.done);
            self.steps.total = adjust(self.steps.total, task.steps.total);
        }
    }
}
