//! What a server checks before it lets the ledger move.
//!
//! It does not replay the events, so that clients of other releases pass. It holds the difference
//! between the two tips to the model's invariants, and reads little more than what the push
//! changed.

use std::cmp::Ordering;

use super::remote::BRANCH;
use super::replay;
use crate::error::Result;
use crate::git::{self, ObjectId, Repo};
use crate::model::invariants::{self, Accounts, Completions, Violation};
use crate::model::{
    Branch, Case, CommitId, DonePolicy, Draft, Event, Refusal, Task, TaskId, Timestamp, limits,
};
use crate::store::history::History;
use crate::store::local::CACHE;
use crate::store::waiting::Waiting;
use crate::store::{LEDGER, Ledger, change};

/// A reason to refuse a push of the ledger.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the ledger cannot be deleted")]
    Deleted,
    #[error(
        "{old} is not on the first-parent chain of {new}, so the ledger has to be synced first"
    )]
    Rewound { old: ObjectId, new: ObjectId },
    #[error("the ledger has been redacted since, so it has to be synced first")]
    EarlierEpoch,
    #[error(
        "this rewrites the ledger's history, which takes `git config handoff.allowRedact true` here"
    )]
    Redaction,
    #[error(
        "{0} is not a commit of waiting events: it has a parent, or is unreadable or too large"
    )]
    NotWaitingEvents(ObjectId),
    #[error("this would let a release write the ledger that does not know its policy")]
    EarlierFormat,
    #[error(
        "the team's policy is that a task is done once it is merged, and {branch} here lacks the \
         work of {task}; push that first"
    )]
    NotMerged { task: TaskId, branch: Branch },
    #[error(transparent)]
    Unreadable(Refusal),
    #[error(transparent)]
    Violation(Violation),
}

/// Every reason to refuse moving the ledger from `old` to `new`. `pushed` has the branches that
/// move in the same push.
pub fn check(
    repo: &Repo,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
    pushed: &[(&str, CommitId)],
    now: Timestamp,
) -> Result<Vec<Fault>> {
    let Some(new) = new else {
        return Ok(vec![Fault::Deleted]);
    };
    let before = Ledger::at(repo, old)?;
    let after = Ledger::at(repo, Some(new))?;
    // Clones prefer the branch, so making one ref is a change to the ledger on the other.
    if let Some(present) = old.or(repo.read_ref(BRANCH)?).or(repo.read_ref(LEDGER)?) {
        match after.format().epoch.cmp(&replay::epoch(repo, present)?) {
            Ordering::Less => return Ok(vec![Fault::EarlierEpoch]),
            // No event accounts for what a rewrite has changed.
            Ordering::Greater if repo.config_flag("handoff.allowRedact") => {
                repo.remove_local(CACHE).map_err(git::Error::from)?;
                return Ok(Vec::new());
            }
            Ordering::Greater => return Ok(vec![Fault::Redaction]),
            Ordering::Equal => {}
        }
    }
    if let Some(old) = old
        && !History::new(repo).descends_by_first_parents(new, old)?
    {
        return Ok(vec![Fault::Rewound { old, new }]);
    }

    if after.format().min_write < before.format().min_write {
        return Ok(vec![Fault::EarlierFormat]);
    }

    let accounts = accounts(repo, old, new)?;
    let mut comparison = after.compare_with(&before)?;
    if !comparison.unreadable.is_empty() {
        // Nothing can be said of a change that was read only in part.
        comparison
            .unreadable
            .retain(|file| !accounts.vouches_for_any_id_in(&file.to_string()));
        return Ok(comparison
            .unreadable
            .into_iter()
            .map(Fault::Unreadable)
            .collect());
    }
    let draft = Draft::with(&before, comparison.changes);
    let violations = invariants::check_push(&draft, &accounts, now, Case::Sensitive)?;
    let mut faults = Vec::from_iter(violations.into_iter().map(Fault::Violation));
    let Completions { tasks, policy } = invariants::completions(&draft, &accounts)?;
    if policy == DonePolicy::Merged {
        faults.extend(
            tasks
                .iter()
                .filter_map(|task| check_landed(repo, task, pushed)),
        );
    }
    Ok(faults)
}

/// A client goes by its own copy of the target, which may be ahead of the team's. A server that
/// keeps none of the project's code cannot tell.
fn check_landed(repo: &Repo, task: &Task, pushed: &[(&str, CommitId)]) -> Option<Fault> {
    let landed = task.proof.as_ref()?.landed?;
    let tip_of = |branch: Branch| {
        let moved = pushed.iter().rfind(|(name, _)| *name == &*branch);
        let tip = moved.map(|(_, tip)| *tip).or(repo.local_branch(&branch))?;
        Some((branch, tip))
    };
    let own_target = task.target().cloned().and_then(tip_of);
    let (branch, tip) = own_target.or_else(|| tip_of(repo.main_branch()?))?;
    let is_here = repo.has_landed(landed, tip);
    (!is_here).then_some(Fault::NotMerged {
        task: task.id,
        branch,
    })
}

/// The reason to refuse a waiting ref, if there is one. What its events do is judged when they are
/// carried into the ledger.
pub fn check_waiting(repo: &Repo, commit: ObjectId) -> Result<Option<Fault>> {
    let Ok(waiting) = Waiting::read(repo, commit) else {
        return Ok(Some(Fault::NotWaitingEvents(commit)));
    };
    let present = Ledger::at(repo, repo.read_ref(BRANCH)?.or(repo.read_ref(LEDGER)?))?;
    Ok((waiting.header.epoch < present.format().epoch).then_some(Fault::EarlierEpoch))
}

fn accounts(repo: &Repo, old: Option<ObjectId>, new: ObjectId) -> Result<Accounts> {
    let mut accounts = Accounts::default();
    for commit in History::new(repo).only_in(new, old)? {
        for document in change::documents(&commit.change(repo)?) {
            limits::RECORD.check(document.len())?;
            match change::decode_event::<Event>(document) {
                Ok(event) => accounts.add(&event),
                Err(_) => accounts.add_unknown(document),
            }
        }
    }
    Ok(accounts)
}
