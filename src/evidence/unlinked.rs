//! The last commit of a task's work, where nobody has linked it.

use std::collections::HashMap;

use super::history::{Commit, History};
use super::link::{self, TRAILER};
use super::mentions::{MentionKind, TaskNames};
use super::target::{Target, Targets};
use crate::error::Result;
use crate::git::{Detail, Repo};
use crate::model::{Branch, CommitId, Link, Task, TaskId};

/// Once a task is completed its branch may go on with other work, so that counts for less then.
pub(super) fn of_each(
    repo: &Repo,
    tasks: &[&Task],
    targets: &Targets<'_>,
    is_completion: bool,
) -> Result<HashMap<TaskId, Link>> {
    let mut without_links = tasks.to_vec();
    without_links.retain(|task| task.commits.is_empty());
    let named = commits_naming(repo, &without_links)?;
    let mut found = HashMap::new();
    for task in tasks {
        if let Some(link) = task
            .current_proof()
            .and_then(|proof| proof.unlinked.clone())
        {
            found.insert(task.id, link);
            continue;
        }
        let on_own = || on_its_branch(repo, task, &targets.of(task));
        let on_owners = || on_its_owners_branch(repo, task, &targets.of(task));
        let named = named.get(&task.id).copied();
        let commit = match (is_completion, task.commits.is_empty()) {
            (true, true) => on_own().or(named).or_else(on_owners),
            (true, false) => on_own(),
            (false, true) => named.or_else(on_own),
            (false, false) => None,
        };
        let is_unlinked = |id: &CommitId| task.commits.iter().all(|link| link.commit != *id);
        if let Some(commit) = commit.filter(is_unlinked) {
            found.insert(task.id, link::to(repo, commit)?);
        }
    }
    Ok(found)
}

/// For each of `tasks`, the newest commit since it was added that closes it or has its trailer, or
/// else whose subject is labelled with it.
fn commits_naming(repo: &Repo, tasks: &[&Task]) -> Result<HashMap<TaskId, CommitId>> {
    let oldest = tasks.iter().map(|task| task.created).min();
    let history = History::read_since(repo, oldest, Detail::Message)?;
    let added: HashMap<_, _> = tasks
        .iter()
        .map(|task| (task.id, history.since(task)))
        .collect();
    let names = TaskNames::of(tasks.iter().copied());
    let mut named = HashMap::new();
    let mut labelled = HashMap::new();
    let is_work = |commit: &&Commit| !commit.is_revert;
    for commit in history.commits.iter().rev().filter(is_work) {
        for (task, kind) in names.find(&commit.message) {
            if !added[&task](commit) {
                continue;
            }
            if matches!(kind, MentionKind::Closes | MentionKind::Trailer) {
                named.insert(task, commit.id);
            } else if names.is_labelled(commit.subject(), task) {
                labelled.insert(task, commit.id);
            }
        }
    }
    labelled.extend(named);
    Ok(labelled)
}

/// The last commit of the branch that the task was given.
fn on_its_branch(repo: &Repo, task: &Task, target: &Target) -> Option<CommitId> {
    let branch = task.branch.as_ref()?;
    let flow = task.flow.as_ref();
    let approved = flow.and_then(|flow| flow.approval.as_ref()?.commit);
    // A host deletes a branch once it is merged.
    let last_known = approved.filter(|commit| repo.has_commit(*commit).unwrap_or(false));
    let last = repo.last_plain_commit(repo.branch_tip(branch).or(last_known)?)?;
    let start = flow.and_then(|flow| flow.start);
    let is_old = start
        .or(task.head)
        .is_some_and(|start| repo.contains(start, last));
    let is_own = start.is_some() || has_work_of_its_own(repo, branch, last, target);
    (!is_old && is_own && !is_another_tasks(repo, last, task)).then_some(last)
}

/// The last commit of the branch that its owner works on, if that was made since the claim.
fn on_its_owners_branch(repo: &Repo, task: &Task, target: &Target) -> Option<CommitId> {
    let branch = task.site()?.branch.as_ref()?;
    let last = repo.last_plain_commit(repo.branch_tip(branch)?)?;
    let authored = repo.patch(last).ok()?.authored;
    let is_new = authored >= task.owner.as_ref()?.at
        && task.head.is_none_or(|start| !repo.contains(start, last));
    let is_own = is_new && has_work_of_its_own(repo, branch, last, target);
    (is_own && !is_another_tasks(repo, last, task)).then_some(last)
}

/// A branch with no commits ends in one of its target's, just as one that has been merged does.
fn has_work_of_its_own(repo: &Repo, branch: &Branch, last: CommitId, target: &Target) -> bool {
    repo.has_committed_on(branch) || !target.tips.iter().any(|tip| repo.contains(*tip, last))
}

fn is_another_tasks(repo: &Repo, commit: CommitId, task: &Task) -> bool {
    let message = repo
        .parse_commit(commit.0)
        .map(|commit| commit.message.to_string());
    message
        .is_ok_and(|message| message.contains(TRAILER) && !message.contains(&task.id.to_string()))
}
