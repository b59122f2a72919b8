//! A task is completed only with the proof that the policy asks for, and only an event loosens the
//! policy.

use super::{Accounts, Violation};
use crate::model::{DonePolicy, Draft, PolicyKey, Result, Task, TaskId};

/// The tasks that a change completes, and the policy that they are held to.
pub struct Completions {
    pub tasks: Vec<Task>,
    pub policy: DonePolicy,
}

pub fn completions(draft: &Draft<'_>, accounts: &Accounts) -> Result<Completions> {
    let before = draft.before();
    let mut tasks = Vec::new();
    for task in draft.differences::<TaskId>()? {
        let Some(new) = task.new.filter(|new| new.is_done()) else {
            continue;
        };
        let was_done = task.old.is_some_and(|old| old.is_done());
        // What is imported or restored as completed is history.
        let is_history = accounts.has_brought_as_done(task.key)
            || accounts.vouches_for(&task.key.into())
            || before.is_unreadable(&task.key)?;
        if !was_done && !is_history {
            tasks.push(new.clone());
        }
    }
    let mut policy = DonePolicy::Anything;
    if !tasks.is_empty() {
        // One push may hold several writes, with a change of the policy between any two.
        policy = before.done_policy()?;
        policy = accounts
            .loosest_policy()
            .map_or(policy, |set| set.min(policy));
    }
    Ok(Completions { tasks, policy })
}

pub(super) fn check(draft: &Draft<'_>, accounts: &Accounts) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    let Completions { tasks, policy } = completions(draft, accounts)?;
    for task in tasks {
        if task.proof.map_or(DonePolicy::Anything, |proof| proof.meets) < policy {
            violations.push(Violation::Unproven {
                task: task.id,
                policy,
            });
        }
    }
    for change in draft.differences::<PolicyKey>()? {
        let [old, new] = change.sides().map(DonePolicy::of);
        if new < old && accounts.loosest_policy().is_none_or(|set| set > new) {
            violations.push(Violation::PolicyLoosened);
        }
    }
    Ok(violations)
}
