//! Finding and storing the code of an agent that has stopped.

use std::path::Path;

use crate::engine::{Context, place_of, site_of};
use crate::error::Result;
use crate::git::Worktree;
use crate::harness::transcript::Session;
use crate::model::{Actor, Branch, CommitId, GitState, Handoff, Task};
use crate::ops::handoffs::compose::git_state;
use crate::ops::workspace::capture::{Work, capture_branch, capture_changes};
use crate::ops::workspace::{overlap, snapshot};
use crate::store::Ledger;

const MOST_COMMITS: usize = 30;

pub struct Code {
    /// Absent if this clone does not have the agent's work.
    pub work: Option<Work>,
    pub git: GitState,
    /// The commits that were made for the task, newest first, with their subjects.
    pub commits: Vec<(CommitId, String)>,
}

impl Code {
    pub fn is_saved_in(&self, cx: &Context, rescue: &Handoff) -> bool {
        match (&self.work, &rescue.snapshot) {
            (Some(work), Some(snapshot)) => work.is_the_same_as(&cx.repo, snapshot),
            (work, _) => work.is_none(),
        }
    }
}

/// Who works on the task, or last did.
pub fn agent_of(task: &Task) -> Option<&Actor> {
    task.holder().or(task.former.as_ref())
}

/// The worktree of this clone in which the task is worked on, by what the ledger says.
pub fn worktree_of(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<Option<Worktree>> {
    // A task that has been given up goes on from what was saved of it.
    if task.owner.is_none() && !task.snapshots.is_empty() {
        return Ok(None);
    }
    let Some(agent) = agent_of(task) else {
        // Nobody has said that they work on it, so the caller must have gone to where someone did.
        return Ok(cx.repo.worktree().ok());
    };
    if let Some(found) = overlap::worktree_of(ledger, task.id)? {
        return Ok(Some(found));
    }
    let (worktree, branch) = match task.site() {
        Some(site) => {
            let mut all = cx.repo.worktrees().into_iter();
            let found = all.find(|worktree| site_of(worktree) == site.worktree);
            (found, site.branch.as_ref())
        }
        None => {
            let place = ledger.find(&agent.id)?.and_then(|agent| agent.place);
            let found = place.and_then(|place| snapshot::worktree_of(&cx.repo, &place));
            (found, task.former_branch.as_ref())
        }
    };
    // It may since have gone over to other work.
    let Some(worktree) = worktree.filter(|worktree| worktree.top.is_dir()) else {
        return Ok(None);
    };
    let status = worktree.status()?;
    let is_on_it =
        status.head.is_none() || status.branch == branch.cloned().or(cx.repo.main_branch());
    let site = Some(site_of(&worktree));
    let is_anothers = task.owner.is_none()
        && (ledger.whereabouts()?.iter())
            .any(|other| other.worker.is_some() && other.owners_worktree == site);
    Ok((is_on_it && !is_anothers).then_some(worktree))
}

/// The worktree that holds a session's last edit, if that is a linked one.
pub fn worktree_edited_in(cx: &Context, session: &Session) -> Option<Worktree> {
    let mut files = session.files.iter().rev();
    let last = files.find_map(|file| cx.repo.worktree_holding(Path::new(file)))?;
    last.is_linked().then_some(last)
}

/// A `transcript` that lies in the worktree stays behind.
pub fn save(
    cx: &Context,
    task: &Task,
    worktree: Option<Worktree>,
    transcript: Option<&Path>,
) -> Result<Code> {
    let (work, git) = match (worktree, branch_left_here(cx, task)) {
        (Some(worktree), _) => {
            let mut status = worktree.status()?;
            if let Some(file) = transcript.and_then(|path| path.canonicalize().ok()) {
                let of_subagents = file.with_extension("").join("subagents");
                status.changes.retain(|change| {
                    let changed = worktree.top.join(&change.path);
                    changed != file && !changed.starts_with(&of_subagents)
                });
            }
            let git = git_state(cx, Some(place_of(&worktree.top)), &status);
            (Some(capture_changes(cx, worktree, status, None)?), git)
        }
        (None, Some((branch, tip))) => {
            let git = GitState {
                branch: Some(branch.clone()),
                commit: Some(tip),
                clone: Some(cx.clone_place().sum()),
                ..GitState::default()
            };
            (Some(capture_branch(cx, branch, tip)?), git)
        }
        (None, None) => (None, last_known(cx, task)),
    };
    Ok(Code {
        commits: commits(cx, task, &git)?,
        work,
        git,
    })
}

/// The task's branch, if it was worked on in this clone and its worktree has gone.
fn branch_left_here(cx: &Context, task: &Task) -> Option<(Branch, CommitId)> {
    let branch = branch_of(task)?;
    let tip = cx.repo.local_branch(&branch)?;
    let is_saved = task
        .snapshots
        .last()
        .is_some_and(|last| last.base == Some(tip));
    let is_here = cx.repo.work_dir().is_ok() && cx.repo.has_committed_on(&branch);
    (is_here && !is_saved).then_some((branch, tip))
}

fn branch_of(task: &Task) -> Option<Branch> {
    let seen = task.site().and_then(|site| site.branch.as_ref());
    let known = task.branch.as_ref().or(seen);
    known.or(task.former_branch.as_ref()).cloned()
}

/// Where the work stood when another clone last shared it.
fn last_known(cx: &Context, task: &Task) -> GitState {
    let (branch, commit) = match (task.snapshots.last(), branch_of(task)) {
        (Some(snapshot), _) => (snapshot.branch.clone(), snapshot.base),
        (None, Some(branch)) => {
            let pushed = cx.repo.furthest(cx.repo.remote_branches(&branch));
            (Some(branch), pushed)
        }
        (None, None) => (None, None),
    };
    GitState {
        branch,
        commit,
        clone: task.owner.as_ref().and_then(|claim| claim.clone),
        ..GitState::default()
    }
}

/// Those that its branch has and the main one lacks, or on the main one those that are not pushed,
/// and those that are linked.
fn commits(cx: &Context, task: &Task, git: &GitState) -> Result<Vec<(CommitId, String)>> {
    let repo = &cx.repo;
    let is_here = |commit: &CommitId| repo.has_commit(*commit).unwrap_or(false);
    let target = task.target().cloned().or(repo.main_branch());
    let start = match &target {
        Some(target) if git.branch.as_ref() != Some(target) => repo.branch_tip(target),
        Some(target) => repo.furthest(repo.remote_branches(target)),
        None => None,
    };
    let mut commits = Vec::new();
    if let Some(start) = start.or(task.head).filter(is_here)
        && let Some(tip) = git.commit.filter(is_here)
    {
        commits = repo.subjects(start, tip, MOST_COMMITS)?;
    }
    for link in task.commits.iter().rev().take(MOST_COMMITS) {
        if commits.iter().all(|(commit, _)| *commit != link.commit) {
            commits.push((link.commit, link.subject.clone()));
        }
    }
    Ok(commits)
}
