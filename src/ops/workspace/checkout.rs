//! Putting this worktree where a task's or a handoff's work stands.
//!
//! It is tried out while the write is decided, so that a task does not move to where its work
//! cannot follow. It is done once the write has been made: the files, then the index, then HEAD.
//! If that is cut short, doing it again finishes it.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::BString;

use super::memory;
use super::own_changes::OwnChanges;
use super::source::{Overtaken, Source, Subject};
use super::submodules::Submodules;
use crate::engine::{Context, Saved, Transaction};
use crate::error::{Error, Result};
use crate::git::{Edits, Restore, Trial, Worktree, is_lfs_pointer};
use crate::model::{Branch, CommitId, LeftOut, RecordId, Slug, Snapshot, TaskId};
use crate::warning::Warning;

/// What became of the work that goes with a task.
pub enum Arrival {
    /// No checkout was asked for, and this snapshot waits for one.
    Waits(Box<Snapshot>),
    /// A checkout was asked for, and the ledger knows of no work.
    Nothing,
    CheckedOut(CheckedOut),
}

pub struct CheckedOut {
    /// Absent if HEAD is detached.
    pub branch: Option<Branch>,
    pub commit: Option<CommitId>,
    /// How many uncommitted files there are.
    pub files: usize,
    pub snapshot: Option<Box<Snapshot>>,
    /// What the sender had and this worktree lacks, each with the word for why if that is known.
    pub left_out: BTreeMap<String, Option<Slug>>,
}

/// The checkout that goes with one write, if the caller wants one.
pub struct Checkout<'c> {
    cx: &'c Context,
    worktree: Option<Worktree>,
    /// The subject of a checkout that was cut short here.
    unfinished: Option<String>,
    /// A write may be decided several times, and the trial is worth making once.
    plan: Option<Plan>,
    /// The subject whose branches have been fetched.
    fetched: Option<RecordId>,
    /// It may move no branch but the spare one.
    only_on_spare: bool,
}

/// A checkout that has been tried out.
struct Plan {
    source: Source,
    /// The paths that `git status` will show.
    changed: BTreeSet<BString>,
    own: OwnChanges,
    branch: Option<Branch>,
}

impl<'c> Checkout<'c> {
    pub fn new(cx: &'c Context, is_wanted: bool) -> Result<Self> {
        let worktree = is_wanted.then(|| cx.repo.worktree()).transpose()?;
        let unfinished = worktree
            .as_ref()
            .and_then(|worktree| memory::unfinished_checkout(&cx.repo, worktree));
        Ok(Self {
            cx,
            worktree,
            unfinished,
            plan: None,
            fetched: None,
            only_on_spare: false,
        })
    }

    pub fn only_on_spare_branch(self) -> Self {
        Self {
            only_on_spare: true,
            ..self
        }
    }

    /// The task whose checkout was cut short in this worktree.
    pub fn unfinished_task(&self) -> Option<TaskId> {
        self.unfinished.as_ref()?.parse().ok()
    }

    /// Refuses the write unless the checkout can be done.
    pub fn prepare(&mut self, tx: &mut Transaction<'_>, subject: Subject<'_>) -> Result<()> {
        if let Some(worktree) = self.worktree.clone()
            && self.plan_for(&worktree, subject)?
        {
            tx.prepare(memory::begins_checkout(&worktree, &subject.id()));
        }
        Ok(())
    }

    /// Does the checkout or, if none is wanted, says what waits for one.
    pub fn finish<T>(
        mut self,
        saved: &Saved<'_, T>,
        subject: Subject<'_>,
    ) -> Result<Option<Arrival>> {
        let cx = self.cx;
        if saved.repeated
            && let Some(done) = self.done_before(subject)
        {
            return Ok(Some(Arrival::CheckedOut(done)));
        }
        if let Some(worktree) = self.worktree.take()
            && let Some(arrival) = saved.then(|| self.run(&worktree, subject))?
        {
            return Ok(Some(arrival));
        }
        let Some(snapshot) = subject.snapshot() else {
            return Ok(None);
        };
        cx.warn_all(Warning::of_gaps(snapshot));
        Ok(Some(Arrival::Waits(Box::new(snapshot.clone()))))
    }

    /// What an earlier command under the same key restored here, and finished.
    fn done_before(&self, subject: Subject<'_>) -> Option<CheckedOut> {
        let repo = &self.cx.repo;
        let snapshot = subject.snapshot()?;
        let is_done = memory::has_held(repo, self.worktree.as_ref()?, snapshot.commit)
            && self.unfinished.is_none()
            && subject.chosen.is_none();
        is_done.then(|| CheckedOut {
            branch: repo.current_branch(),
            commit: snapshot.base,
            files: snapshot.file_count(),
            snapshot: Some(Box::new(snapshot.clone())),
            left_out: left_out_of(snapshot),
        })
    }

    fn run(&mut self, worktree: &Worktree, subject: Subject<'_>) -> Result<Arrival> {
        let cx = self.cx;
        let unfinished = |cause| Error::CheckoutUnfinished(Box::new(cause));
        // A sync may have brought newer work, and a repeat under a key has planned nothing.
        self.plan_for(worktree, subject).map_err(unfinished)?;
        let Some(plan) = self.plan.take() else {
            cx.warn(Warning::NothingToCheckOut);
            return Ok(Arrival::Nothing);
        };
        memory::begins_checkout(worktree, &subject.id()).run(&cx.repo)?;
        let done = plan.run(cx, worktree, subject).map_err(unfinished)?;
        memory::end_checkout(cx, worktree);
        Ok(Arrival::CheckedOut(done))
    }

    /// Makes sure of the plan, and says whether there is any work to check out.
    fn plan_for(&mut self, worktree: &Worktree, subject: Subject<'_>) -> Result<bool> {
        let cx = self.cx;
        if self.fetched.replace(subject.id()) != Some(subject.id()) {
            subject.fetch_branches(cx);
        }
        let Some(mut source) = Source::find(cx, worktree, subject)? else {
            OwnChanges::read(&cx.repo, worktree, &subject.snapshots(), None)?;
            self.plan = None;
            return Ok(false);
        };
        if self.only_on_spare {
            source.branches = Vec::from_iter(subject.spare_branch());
        }
        if self.plan.as_ref().is_none_or(|plan| plan.source != source) {
            let is_resumed = self.unfinished == Some(subject.id().to_string());
            let resumed = is_resumed.then_some(&source.stash);
            let own = OwnChanges::read(&cx.repo, worktree, &subject.snapshots(), resumed)?;
            let branch = cx.repo.free_branch(&source.branches, source.stash.base)?;
            let plan = Plan {
                changed: source.stash.paths(worktree)?,
                source,
                own,
                branch,
            };
            plan.try_out(cx, worktree)?;
            self.plan = Some(plan);
        }
        Ok(true)
    }
}

fn left_out_of(snapshot: &Snapshot) -> BTreeMap<String, Option<Slug>> {
    let with_reason = |path: &String| (path.clone(), snapshot.why_left_out.get(path).cloned());
    snapshot.left_out.iter().map(with_reason).collect()
}

impl Plan {
    fn restore<'a>(&'a self, cx: &'a Context, worktree: &'a Worktree) -> Restore<'a> {
        Restore {
            repo: &cx.repo,
            worktree,
            replaced: &self.own.changes,
            from: self.own.stash.work_tree,
            to: &self.source.stash,
        }
    }

    fn submodules<'a>(&'a self, cx: &'a Context, worktree: &'a Worktree) -> Submodules<'a> {
        let snapshot = self.source.snapshot.as_ref();
        let only_pointers = snapshot.map(|sent| sent.left_out_as(LeftOut::SubmoduleLfs));
        Submodules {
            cx,
            worktree,
            stash: &self.source.stash,
            only_pointers: only_pointers.unwrap_or_default(),
        }
    }

    fn try_out(&self, cx: &Context, worktree: &Worktree) -> Result<()> {
        let stash = &self.source.stash;
        if stash.base.is_none() && self.branch.is_none() {
            return Err(Error::NoBranchForFirstCommit(self.source.branches.clone()));
        }
        let incoming = worktree.diff(self.own.stash.work_tree, stash.work_tree)?;
        let files = self.files_to_write(cx, worktree, &incoming)?;
        let trial = Trial::new(worktree, stash.work_tree)?;
        let in_lfs = trial.in_lfs(&files)?;
        if !in_lfs.is_empty()
            && let (Some(snapshot), Some(remote)) =
                (&self.source.snapshot, cx.remote_to_fetch_from())
        {
            // The filter asks the branch's remote, which may be another. The trial is the judge.
            let _ = remote.download_lfs(&cx.repo, &cx.repo.unpushed(snapshot.commit));
        }
        trial
            .write(&files)
            .map_err(|cause| Error::CannotCheckOut(cause.to_string()))?;
        for path in in_lfs.intersection(&self.changed) {
            if is_lfs_pointer(&trial.file(path.as_ref())?) {
                return Err(Error::NeedsLfs(path.to_string()));
            }
        }
        self.own.check_against(worktree, &incoming, &trial)?;
        self.restore(cx, worktree).check()?;
        self.submodules(cx, worktree).prepare()
    }

    /// The files that will be written. A sparse checkout gets those that the sender changed, and
    /// whichever others git finds to be in its cone.
    fn files_to_write(
        &self,
        cx: &Context,
        worktree: &Worktree,
        incoming: &Edits,
    ) -> Result<BTreeSet<BString>> {
        let mut files = BTreeSet::new();
        for (path, entry) in incoming {
            let is_wanted = !cx.repo.is_sparse()
                || self.changed.contains(path)
                || worktree.file(path.as_ref())?.exists();
            if entry.is_some() && is_wanted {
                files.insert(path.clone());
            }
        }
        Ok(files)
    }

    fn run(self, cx: &Context, worktree: &Worktree, subject: Subject<'_>) -> Result<CheckedOut> {
        let base = self.source.stash.base;
        let submodules = self.submodules(cx, worktree);
        submodules.clear_removed(self.own.stash.work_tree)?;
        self.restore(cx, worktree).run()?;
        let not_cloned = submodules.restore()?;
        let was_detached = cx.repo.current_branch().is_none();
        cx.repo.move_head(self.branch.as_ref(), base)?;
        if was_detached
            && let Some(old) = self.own.stash.base
            && cx.repo.is_left_behind(old)
        {
            cx.warn(Warning::CommitLeftBehind(old));
        }
        let hook = cx.repo.run_post_checkout(self.own.stash.base, base);
        cx.warn_all(hook.err().map(|error| Warning::Failed(error.into())));

        let mut left_out = BTreeMap::new();
        let word = |why: LeftOut| Some(Slug::known(why.as_str()));
        if let Some(snapshot) = &self.source.snapshot {
            memory::holds(worktree, snapshot.commit).run(&cx.repo)?;
            cx.warn_all(Warning::of_gaps(snapshot));
            left_out = left_out_of(snapshot);
        }
        if self.branch.is_none() {
            let mut branches = self.source.branches;
            branches.dedup();
            cx.warn(Warning::Detached(branches));
        }
        if let Some((branch, tip)) = self.source.ahead {
            cx.warn(Warning::BranchIsAhead { branch, tip });
        }
        for (path, cause) in not_cloned {
            let path = path.to_string();
            left_out.insert(path.clone(), word(LeftOut::SubmoduleNotCloned));
            cx.warn(Warning::SubmoduleNotCloned { path, cause });
        }
        if let Some(Overtaken {
            branch,
            snapshot,
            files,
        }) = self.source.overtaken
        {
            let overtaken = |path: &String| (path.clone(), word(LeftOut::NewerWork));
            left_out.extend(files.iter().map(overtaken));
            cx.warn(Warning::NewerWork {
                task: subject.task.map(|task| task.id),
                branch,
                snapshot,
                files,
            });
        }
        Ok(CheckedOut {
            branch: self.branch,
            commit: base,
            files: self.changed.len(),
            snapshot: self.source.snapshot.map(Box::new),
            left_out,
        })
    }
}
