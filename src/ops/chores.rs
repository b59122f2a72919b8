//! The git work of a workflow's steps: branches, worktrees, and telling whether work has been merged.

use std::path::{Path, PathBuf};

use super::Context;
use super::context::place_of;
use crate::error::{Code, Error, Result};
use crate::git::{Git, Repo};
use crate::model::workflow::{Advance, Chore, Flow};
use crate::model::*;
use crate::store::outbox;

pub fn branch_of(task: &Task) -> String {
    let named = task.alias.as_ref().map(|alias| format!("feature/{alias}"));
    let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c));
    let names = task.branch.as_deref().map(str::to_owned).into_iter().chain(named.filter(is_plain));
    names
        .into_iter()
        .find(|name| Repo::is_branch_name(name))
        .unwrap_or_else(|| format!("feature/{}", task.id))
}

pub struct Chores<'a> {
    cx: &'a Context,
    task: &'a Task,
    flow: &'a Flow,
    branch: String,
}

impl<'a> Chores<'a> {
    pub fn new(cx: &'a Context, task: &'a Task, flow: &'a Flow) -> Self {
        Self { cx, task, flow, branch: branch_of(task) }
    }

    fn refuse(&self, expected: String) -> Error {
        self.flow.wrong_move(self.task.id, expected).into()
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

    fn base(&self) -> &str {
        self.flow.base.as_deref().unwrap_or("main")
    }

    /// Makes the checks of a chore, and records in the event what it is going to make.
    pub fn plan(&self, chore: Chore, advance: &mut Advance) -> Result<()> {
        let (repo, branch, base) = (&self.cx.repo, &self.branch, self.base());
        match chore {
            Chore::MakeWorktree | Chore::RemoveWorktree if !self.flow.wants_worktree => {}
            Chore::MakeWorktree | Chore::RemoveWorktree if self.cx.options.confined => {
                return Err(self.refuse("changes a work tree, so it has to be run from a shell".to_owned()));
            }
            Chore::MakeWorktree | Chore::MakeBranch => {
                advance.branch = Some(branch.parse()?);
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
        let (repo, branch, base) = (&self.cx.repo, &self.branch, self.base());
        let approved = self.flow.approval.as_ref().and_then(|approval| approval.commit);
        let target = self.tip(base)?;
        // A host deletes the branch once it is merged, and then the approved commit is all there is.
        let tips = repo.branch_tips(branch);
        if approved.is_some_and(|approved| tips.iter().any(|tip| has_new_work(repo, approved, *tip, target)))
        {
            let expected = format!(
                "is void of approval: {branch} has new work, so the user has to run `git handoff approve` again"
            );
            return Err(self.refuse(expected));
        }
        let work = repo.branch_tip(branch).or(approved).map_or_else(|| self.tip(branch), Ok)?;
        if repo.branch_tips(base).into_iter().any(|target| has_landed(repo, work, target)) {
            return Ok(());
        }
        Err(self.refuse(format!(
            "needs {branch} merged into {base}; merge it, or run `git fetch` if the host has"
        )))
    }

    fn worktree_path(&self) -> PathBuf {
        let common = self.cx.repo.common_dir();
        let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common);
        let project = main.file_stem().unwrap_or_default().to_string_lossy();
        main.with_file_name(format!("{project}-{}", self.branch.rsplit('/').next().unwrap_or_default()))
    }

    pub fn run(&self, chore: Chore, advance: &Advance) -> Result<()> {
        let (repo, branch) = (&self.cx.repo, self.branch.as_str());
        let is_ours = |path: &Path| path.exists() && repo.work_dirs().iter().any(|top| top == path);
        if let Some(start) = advance.start.filter(|_| repo.local_branch(branch).is_none()) {
            repo.git(["branch", "--no-track", branch, &start.to_string()]).run()?;
        }
        match (chore, &advance.worktree, &self.flow.worktree) {
            (Chore::MakeWorktree, Some(place), _) if !is_ours(place.worktree.as_ref()) => {
                repo.git(["worktree", "add", "--quiet", "--", &place.worktree, branch]).run()?;
            }
            (Chore::RemoveWorktree, _, Some(place)) if is_ours(place.worktree.as_ref()) => {
                let top = Path::new(&place.worktree);
                // The path comes from the ledger, so only a worktree that is on the task's branch is touched.
                let head = Git::elsewhere(top, ["symbolic-ref", "--quiet", "--short", "HEAD"]).text();
                let has_changes = !Git::elsewhere(top, ["status", "--porcelain", "-uall"]).run()?.is_empty();
                if has_changes || !outbox::files(top).is_empty() {
                    return Err(self.refuse(format!(
                        "removes {}, which holds changes or an outbox; save or discard them",
                        top.display()
                    )));
                }
                match head.is_ok_and(|head| head == branch) && repo.work_dir().ok() != Some(top) {
                    true => drop(repo.git(["worktree", "remove", "--", &place.worktree]).run()?),
                    false => self.cx.warn(format!(
                        "{} is in use, so it stays; remove it with `git worktree remove`",
                        top.display()
                    )),
                }
            }
            (Chore::RemoveWorktree, _, Some(place))
                if Path::new(&place.worktree).exists()
                    || place.machine != place_of(Path::new("")).machine =>
            {
                self.cx.warn(format!("the worktree {} is another clone's; remove it there", place.worktree));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether `target` holds the work of `tip`, as it is or squashed.
pub fn has_landed(repo: &Repo, tip: CommitId, target: CommitId) -> bool {
    if repo.contains(target, tip) {
        return true;
    }
    // Later commits may have changed the same lines again, so each recent state of the target is tried.
    let states = repo
        .git(["rev-list", "--first-parent", "-30", &format!("{tip}..{target}")])
        .text()
        .unwrap_or_default();
    states
        .lines()
        .filter_map(|id| id.parse().ok())
        .any(|state| repo.merged_tree(state, tip) == repo.tree_of(state))
}

/// Whether `tip` has work of its own since `approved`. Merging `target` in is no such work.
pub fn has_new_work(repo: &Repo, approved: CommitId, tip: CommitId, target: CommitId) -> bool {
    if repo.contains(approved, tip) {
        return false;
    }
    let own = repo.git(["rev-list", "--first-parent", "--parents", &format!("{approved}..{tip}")]).text();
    let is_merge_of_target =
        |line: &str| match line.split(' ').filter_map(|id| id.parse().ok()).collect::<Vec<CommitId>>()[..] {
            // A merge that did not conflict must add nothing of its own.
            [merge, ours, theirs] => {
                repo.contains(target, theirs)
                    && repo.merged_tree(ours, theirs).is_none_or(|tree| Some(tree) == repo.tree_of(merge))
            }
            _ => false,
        };
    !repo.contains(tip, approved) || !own.is_ok_and(|own| own.lines().all(is_merge_of_target))
}
