//! Storing the code of an agent that has stopped.

use std::path::Path;

use super::location::{branch_holding, is_unmerged, last_commits, neighbours, site_of_task};
use crate::engine::{Context, place_of};
use crate::error::Result;
use crate::evidence::Target;
use crate::git::{Change, Status, Worktree};
use crate::harness::transcript::folder_of_subagents;
use crate::model::{Branch, CommitId, GitState, Handoff, Task};
use crate::ops::handoffs::compose::git_state;
use crate::ops::workspace::capture::{Work, capture_changes, capture_commit};
use crate::os;
use crate::store::Ledger;
use crate::warning::Warning;

const MOST_COMMITS: usize = 30;

pub struct Code {
    pub found: Found,
    pub git: GitState,
    /// Whether the remote's copy of the branch has all of it, where there is a remote.
    pub is_pushed: Option<bool>,
    /// The commits that were made for the task, newest first.
    pub commits: Vec<Commit>,
    /// `git stash` has entries that were made on its branch, and those stay in this clone.
    pub has_stash: bool,
}

/// How much of the agent's work this clone has.
pub enum Found {
    Worktree {
        work: Work,
        /// The git command that had stopped halfway there.
        unfinished: Option<&'static str>,
    },
    /// The worktree is gone, or has gone on to other work.
    Commits(Work),
    Nothing,
}

pub struct Commit {
    pub id: CommitId,
    pub subject: String,
    /// The code that goes with the rescue has it. One that is only linked may be elsewhere.
    pub is_included: bool,
}

impl Code {
    pub fn work(&self) -> Option<&Work> {
        match &self.found {
            Found::Worktree { work, .. } | Found::Commits(work) => Some(work),
            Found::Nothing => None,
        }
    }

    pub fn is_saved_in(&self, cx: &Context, rescue: &Handoff) -> bool {
        match (self.work(), &rescue.snapshot) {
            (Some(work), Some(snapshot)) => work.is_the_same_as(&cx.repo, snapshot),
            (work, _) => work.is_none(),
        }
    }
}

pub fn save(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    worktree: Option<Worktree>,
    transcript: Option<&Path>,
) -> Result<Code> {
    let (found, git) = match worktree {
        Some(worktree) => {
            let mut status = worktree.status()?;
            leave_transcript(&mut status, &worktree, transcript);
            leave_others_paths(cx, ledger, task, &mut status)?;
            let git = git_state(cx, Some(place_of(&worktree.top)), &status);
            let unfinished = worktree.unfinished_command();
            let work = capture_changes(cx, worktree, status, None)?;
            (Found::Worktree { work, unfinished }, git)
        }
        None => without_worktree(cx, task)?,
    };
    let stashed_on = git.branch.as_ref();
    let stashed_on = stashed_on
        .filter(|branch| !matches!(found, Found::Nothing) && cx.repo.has_stash_on(branch));
    cx.warn_all(stashed_on.cloned().map(Warning::StashStays));
    cx.warn_all(branch_left_behind(cx, task, &git).map(Warning::BranchStays));
    Ok(Code {
        has_stash: stashed_on.is_some(),
        commits: commits(cx, task, &git)?,
        is_pushed: is_pushed(cx, &git),
        found,
        git,
    })
}

fn without_worktree(cx: &Context, task: &Task) -> Result<(Found, GitState)> {
    let Some((branch, tip)) = commit_left_here(cx, task) else {
        return Ok((Found::Nothing, last_known(cx, task)));
    };
    let git = GitState {
        branch: branch.clone(),
        commit: Some(tip),
        clone: Some(cx.clone_place().sum()),
        ..GitState::default()
    };
    Ok((Found::Commits(capture_commit(cx, branch, tip)?), git))
}

/// A branch with commits of the task that the code lacks, and that no other clone can fetch.
fn branch_left_behind(cx: &Context, task: &Task, git: &GitState) -> Option<Branch> {
    let tip = git.commit?;
    last_commits(task)
        .filter(|commit| !cx.repo.contains(tip, *commit))
        .filter(|commit| is_unmerged(cx, task, *commit) && !cx.repo.unpushed(*commit).is_empty())
        .find_map(|commit| branch_holding(cx, commit))
}

/// A transcript from another machine may have been copied into the worktree.
fn leave_transcript(status: &mut Status, worktree: &Worktree, transcript: Option<&Path>) {
    let Some(file) = transcript.and_then(os::real_path_if_exists) else {
        return;
    };
    let of_subagents = folder_of_subagents(&file);
    status.changes.retain(|change| {
        let changed = worktree.top.join(&change.path);
        changed != file && !changed.starts_with(&of_subagents)
    });
}

/// In a worktree that agents share, what another has reserved is that agent's work.
fn leave_others_paths(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    status: &mut Status,
) -> Result<()> {
    for other in neighbours(ledger, task)? {
        let is_reserved = |change: &mut Change| other.covers(&change.path, cx.repo.case());
        let left = status.changes.extract_if(.., is_reserved);
        let paths = Vec::from_iter(left.map(|change| change.path));
        if !paths.is_empty() {
            cx.warn(Warning::LeftToNeighbour {
                task: other.id,
                paths,
            });
        }
    }
    Ok(())
}

/// The tip of the task's branch or else its last linked commit, if it was worked on in this clone
/// and no snapshot stands there.
fn commit_left_here(cx: &Context, task: &Task) -> Option<(Option<Branch>, CommitId)> {
    cx.repo.work_dir().ok()?;
    let (branch, tip) = match branch_of(task) {
        Some(branch) if cx.repo.has_committed_on(&branch) => {
            (Some(branch.clone()), cx.repo.local_branch(&branch)?)
        }
        _ => {
            let mut unmerged = Vec::from_iter(last_commits(task));
            unmerged.retain(|commit| is_unmerged(cx, task, *commit));
            // One that no branch has may have been undone.
            let kept = unmerged
                .iter()
                .find(|commit| branch_holding(cx, **commit).is_some());
            let last = *kept.or(unmerged.first())?;
            let is_only_here = !cx.repo.unpushed(last).is_empty();
            (None, is_only_here.then_some(last)?)
        }
    };
    let mut bases = task.snapshots.iter().filter_map(|saved| saved.base);
    let is_saved = bases.any(|base| cx.repo.contains(base, tip));
    (!is_saved).then_some((branch, tip))
}

fn branch_of(task: &Task) -> Option<Branch> {
    let seen = site_of_task(task).and_then(|site| site.branch.as_ref());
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

fn is_pushed(cx: &Context, git: &GitState) -> Option<bool> {
    let mut tips = cx.repo.remote_branches(git.branch.as_ref()?).into_iter();
    let commit = git.commit?;
    (!cx.repo.remotes().is_empty()).then(|| tips.any(|tip| cx.repo.contains(tip, commit)))
}

/// Those that its branch has and the main one lacks, or on the main one those that are not pushed,
/// and those that are linked.
fn commits(cx: &Context, task: &Task, git: &GitState) -> Result<Vec<Commit>> {
    let repo = &cx.repo;
    let is_here = |commit: &CommitId| repo.has_commit(*commit).unwrap_or(false);
    let tip = git.commit.filter(is_here);
    let target = Target::branch_of(&cx.repo, task);
    let start = match &target {
        Some(target) if git.branch.as_ref() != Some(target) => repo.branch_tip(target),
        Some(target) => repo.furthest(repo.remote_branches(target)),
        None => None,
    };
    let mut commits = Vec::new();
    if let (Some(start), Some(tip)) = (start.or(task.head).filter(is_here), tip) {
        let on_branch = repo.subjects(start, tip, MOST_COMMITS)?.into_iter();
        commits.extend(on_branch.map(|(id, subject)| Commit {
            id,
            subject,
            is_included: true,
        }));
    }
    for link in task.commits.iter().rev().take(MOST_COMMITS) {
        if commits.iter().all(|known| known.id != link.commit) {
            commits.push(Commit {
                id: link.commit,
                subject: link.subject.clone(),
                is_included: tip.is_some_and(|tip| repo.contains(tip, link.commit)),
            });
        }
    }
    Ok(commits)
}
