//! The git work of a workflow's steps: branches, worktrees, and telling whether work has been merged.

use std::path::{Path, PathBuf};

use super::context::place_of;
use super::{Context, gate};
use crate::error::{Code, Error, Result};
use crate::git::Worktree;
use crate::model::workflow::Chore;
use crate::model::*;
use crate::store::outbox;

pub struct Chores<'a> {
    cx: &'a Context,
    task: &'a Task,
    flow: &'a Flow,
    branch: Branch,
}

impl<'a> Chores<'a> {
    pub fn new(cx: &'a Context, task: &'a Task, flow: &'a Flow) -> Self {
        Self { cx, task, flow, branch: task.working_branch() }
    }

    fn refuse(&self, expected: String) -> Error {
        Code::Refused.error(
            format!("step {} of {} {expected}", self.flow.step, self.task.id),
            format!("see `git handoff flow next {}`", self.task.id),
        )
    }

    fn tip(&self, branch: &str) -> Result<CommitId> {
        let missing = || {
            Code::Failed.error(
                format!("the branch {branch} is not in this clone"),
                "push it where it is, then run `git fetch` here",
            )
        };
        self.cx.repo.branch_tip(branch).ok_or_else(missing)
    }

    /// Makes the checks of a chore, and records in the event what it is going to make.
    pub fn plan(&self, chore: Chore, advance: &mut Advance) -> Result<()> {
        let repo = &self.cx.repo;
        let branch = &self.branch;
        let base = self.flow.base();
        match chore {
            Chore::MakeWorktree | Chore::RemoveWorktree if !self.flow.wants_worktree => {}
            Chore::MakeWorktree | Chore::RemoveWorktree if self.cx.options.confined => {
                return Err(self.refuse("changes a work tree, so it has to be run from a shell".to_owned()));
            }
            Chore::MakeWorktree | Chore::MakeBranch => {
                advance.branch = Some(branch.clone());
                advance.start = Some(repo.branch_tip(branch).map_or_else(|| self.tip(base), Ok)?);
                advance.worktree = (chore == Chore::MakeWorktree).then(|| place_of(&self.worktree_path()));
            }
            Chore::NoCommits => {
                let known = [self.flow.start, repo.branch_tip(base)];
                let is_old = |tip: &CommitId| known.iter().flatten().any(|old| repo.contains(*old, *tip));
                if !repo.branch_tips(branch).iter().all(is_old) {
                    return Err(self.refuse(format!(
                        "is for planning only, but {branch} has new commits; move them off it"
                    )));
                }
            }
            Chore::CheckMerged => self.check_merged()?,
            Chore::CheckTask | Chore::PullRequest | Chore::RemoveWorktree => {}
        }
        Ok(())
    }

    fn check_merged(&self) -> Result<()> {
        let repo = &self.cx.repo;
        let branch = &self.branch;
        let base = self.flow.base();
        let approved = self.flow.approval.as_ref().and_then(|approval| approval.commit);
        let target = self.tip(base)?;
        if approved.is_some_and(|approved| gate::has_outgrown(repo, self.task, approved, target)) {
            let expected = format!(
                "is void of approval: {branch} has new work, so the user has to run `git handoff approve` again"
            );
            return Err(self.refuse(expected));
        }
        // A host deletes the branch once it is merged, and then the approved commit is all there is.
        let work = repo.branch_tip(branch).or(approved).map_or_else(|| self.tip(branch), Ok)?;
        if repo.branch_tips(base).into_iter().any(|target| repo.has_landed(work, target)) {
            return Ok(());
        }
        Err(self.refuse(format!(
            "needs {branch} merged into {base}; merge it, or run `git fetch` if the host has"
        )))
    }

    fn worktree_path(&self) -> PathBuf {
        let main = self.cx.repo.main_work_dir().unwrap_or(self.cx.repo.common_dir());
        let project = main.file_stem().unwrap_or_default().to_string_lossy();
        main.with_file_name(format!("{project}-{}", self.branch.rsplit('/').next().unwrap_or_default()))
    }

    /// Does what [`Self::plan`] recorded. What is already done is not done again.
    pub fn run(&self, chore: Chore, advance: &Advance) -> Result<()> {
        if let Some(start) = advance.start {
            self.cx.repo.ensure_branch(&self.branch, start)?;
        }
        match (chore, &advance.worktree, &self.flow.worktree) {
            (Chore::MakeWorktree, Some(place), _) if !self.is_ours(place) => {
                Ok(self.cx.repo.add_worktree(place.worktree.as_ref(), &self.branch)?)
            }
            (Chore::RemoveWorktree, _, Some(place)) => self.remove_worktree(place),
            _ => Ok(()),
        }
    }

    fn is_ours(&self, place: &Place) -> bool {
        let top = Path::new(&place.worktree);
        top.exists() && self.cx.repo.work_dirs().iter().any(|ours| ours == top)
    }

    fn remove_worktree(&self, place: &Place) -> Result<()> {
        let top = Path::new(&place.worktree);
        if !self.is_ours(place) {
            if top.exists() || *place != place_of(top) {
                self.cx.warn(format!("the worktree {} is another clone's; remove it there", place.worktree));
            }
            return Ok(());
        }
        let status = Worktree(top).status()?;
        if !status.changes.is_empty() || !outbox::files(top).is_empty() {
            let expected =
                format!("removes {}, which holds changes or an outbox; save or discard them", place.worktree);
            return Err(self.refuse(expected));
        }
        // The path comes from the ledger, so only a worktree that is on the task's branch is touched.
        if status.branch.as_ref() != Some(&self.branch) || self.cx.repo.work_dir().ok() == Some(top) {
            self.cx.warn(format!(
                "{} is in use, so it stays; remove it with `git worktree remove`",
                place.worktree
            ));
            return Ok(());
        }
        Ok(self.cx.repo.remove_worktree(top)?)
    }
}
