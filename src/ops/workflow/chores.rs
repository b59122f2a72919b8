//! The git work of a workflow's steps: branches, worktrees, and telling whether work is merged.
//!
//! This only checks and plans. The engine does the work, once the write has been decided.

use std::path::Path;

use super::voiding;
use crate::engine::{Preparation, Transaction, is_on_this_machine, place_of};
use crate::error::{ChoreFault, Error, Result};
use crate::git::Repo;
use crate::model::workflow::Chore;
use crate::model::{Advance, Branch, CommitId, Flow, Task};
use crate::store::outbox;
use crate::warning::Warning;

pub struct Chores<'a, 'r> {
    tx: &'a mut Transaction<'r>,
    repo: &'r Repo,
    task: &'a Task,
    flow: &'a Flow,
    branch: Branch,
}

impl<'a, 'r> Chores<'a, 'r> {
    pub fn new(tx: &'a mut Transaction<'r>, task: &'a Task, flow: &'a Flow) -> Self {
        Self {
            repo: &tx.cx.repo,
            tx,
            task,
            flow,
            branch: task.working_branch(),
        }
    }

    /// Makes the checks of the chores, and records in the event what they are going to make.
    pub fn plan(mut self, chores: &[Chore], advance: &mut Advance) -> Result<Vec<Warning>> {
        if voiding::is_unsigned(&self.tx.ledger, self.task)? {
            return Err(self.refuse(ChoreFault::Unsigned));
        }
        let mut warnings = Vec::new();
        for chore in chores {
            match chore {
                Chore::MakeWorktree | Chore::RemoveWorktree if !self.flow.wants_worktree => {}
                Chore::MakeWorktree | Chore::RemoveWorktree if self.tx.cx.is_confined() => {
                    return Err(self.refuse(ChoreFault::Confined));
                }
                Chore::MakeBranch => self.make_branch(advance)?,
                Chore::MakeWorktree => self.make_worktree(advance)?,
                Chore::RemoveWorktree => warnings.extend(self.remove_worktree()?),
                Chore::NoCommits => self.check_no_commits()?,
                Chore::CheckMerged => self.check_merged()?,
                Chore::CheckTask | Chore::PullRequest => {}
            }
        }
        Ok(warnings)
    }

    fn refuse(&self, fault: ChoreFault) -> Error {
        Error::Chore {
            task: self.task.id,
            step: self.flow.step.clone(),
            fault,
        }
    }

    fn tip(&self, branch: &str) -> Result<CommitId> {
        self.repo
            .branch_tip(branch)
            .ok_or_else(|| Error::BranchMissing(branch.to_owned()))
    }

    fn make_branch(&mut self, advance: &mut Advance) -> Result<()> {
        let start = self
            .tip(&self.branch)
            .or_else(|_| self.tip(self.flow.base()))?;
        advance.branch = Some(self.branch.clone());
        advance.start = Some(start);
        self.tx.prepare(Preparation::MakeBranch {
            branch: self.branch.clone(),
            start,
        });
        Ok(())
    }

    fn make_worktree(&mut self, advance: &mut Advance) -> Result<()> {
        self.make_branch(advance)?;
        let topic = self.branch.rsplit('/').next().unwrap_or_default();
        let top = self.repo.place_for_worktree(topic);
        advance.worktree = Some(place_of(&top));
        if self.repo.worktree_at(&top).is_none() {
            self.tx.prepare(Preparation::AddWorktree {
                top,
                branch: self.branch.clone(),
            });
        }
        Ok(())
    }

    fn remove_worktree(&mut self) -> Result<Option<Warning>> {
        let Some(place) = &self.flow.worktree else {
            return Ok(None);
        };
        let top = Path::new(&place.worktree);
        let Some(worktree) = self.repo.worktree_at(top) else {
            let may_exist = top.exists() || !is_on_this_machine(place);
            return Ok(may_exist.then(|| Warning::ForeignWorktree(place.worktree.clone())));
        };
        let top = &*worktree.top;
        let status = worktree.status()?;
        if !status.changes.is_empty() || !outbox::files(top).is_empty() {
            return Err(self.refuse(ChoreFault::WorktreeNotClean(place.worktree.clone())));
        }
        // The path comes from the ledger, so only a worktree that is on the task's branch is
        // touched.
        if status.branch.as_ref() != Some(&self.branch) || self.repo.work_dir().ok() == Some(top) {
            return Ok(Some(Warning::WorktreeInUse(place.worktree.clone())));
        }
        self.tx.prepare(Preparation::RemoveWorktree {
            top: top.to_owned(),
        });
        Ok(None)
    }

    fn check_no_commits(&self) -> Result<()> {
        let known = [self.flow.start, self.repo.branch_tip(self.flow.base())];
        let is_old = |tip: &CommitId| {
            known
                .iter()
                .flatten()
                .any(|old| self.repo.contains(*old, *tip))
        };
        if self.repo.branch_tips(&self.branch).iter().all(is_old) {
            return Ok(());
        }
        Err(self.refuse(ChoreFault::HasCommits(self.branch.clone())))
    }

    fn check_merged(&self) -> Result<()> {
        let base = self.flow.base();
        let target = self.tip(base)?;
        let approved = self
            .flow
            .approval
            .as_ref()
            .and_then(|approval| approval.commit);
        if approved
            .is_some_and(|approved| voiding::has_outgrown(self.repo, self.task, approved, target))
        {
            return Err(self.refuse(ChoreFault::Outgrown(self.branch.clone())));
        }
        // A host deletes the branch once it is merged, and then the approved commit is all there
        // is.
        let work = self
            .tip(&self.branch)
            .or_else(|missing| approved.ok_or(missing))?;
        if self
            .repo
            .branch_tips(base)
            .into_iter()
            .any(|target| self.repo.has_landed(work, target))
        {
            return Ok(());
        }
        Err(self.refuse(ChoreFault::NotMerged {
            branch: self.branch.clone(),
            base: base.to_owned(),
        }))
    }
}
