//! Where a task's or a handoff's work stands, by the ledger and by the branches that are here.

use super::memory;
use crate::engine::Context;
use crate::error::{Error, Noun, Result};
use crate::git::{Repo, Stash, Worktree};
use crate::model::{Branch, CommitId, Handoff, RecordId, Snapshot, Task, TaskId};
use crate::sync::as_it_is_now;

/// The folder of the branches that a checkout takes where the work's own is not free.
pub(super) const SPARE: &str = "handoff";
/// The same, as the start of their refs' names.
pub const SPARE_BRANCHES: &str = "refs/heads/handoff/";

pub fn spare_branch(task: TaskId) -> Branch {
    Branch::for_id(SPARE, task)
}

/// What a checkout is of: a task, a handoff, or both.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub task: Option<&'a Task>,
    pub handoff: Option<&'a Handoff>,
    /// The beginning of the commit of a snapshot that is wanted whatever has happened since.
    pub chosen: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn task(task: &'a Task, chosen: Option<&'a str>) -> Self {
        Self {
            task: Some(task),
            handoff: None,
            chosen,
        }
    }

    pub fn handoff(handoff: &'a Handoff, task: Option<&'a Task>) -> Self {
        Self {
            task,
            handoff: Some(handoff),
            chosen: None,
        }
    }

    pub(super) fn id(self) -> RecordId {
        match (self.task, self.handoff) {
            (Some(task), _) => task.id.into(),
            (None, Some(handoff)) => handoff.id.into(),
            (None, None) => unreachable!("each constructor takes one of them"),
        }
    }

    /// All of its snapshots, oldest first.
    pub(super) fn snapshots(self) -> Vec<&'a Snapshot> {
        let known = self.task.map_or(&[][..], |task| &task.snapshots);
        let sent = self.handoff.and_then(|handoff| handoff.new_snapshot(known));
        known.iter().chain(sent).collect()
    }

    /// The snapshot that is still current. One from before a handoff has been overtaken by whatever
    /// the sender committed since.
    pub fn snapshot(self) -> Option<&'a Snapshot> {
        let last = self.snapshots().pop()?;
        let is_current = self.handoff.is_none_or(|handoff| {
            handoff.snapshot.is_some() || last.at > handoff.sent || handoff.git.commit == last.base
        });
        is_current.then_some(last)
    }

    fn chosen_snapshot(self, typed: &str) -> Result<&'a Snapshot> {
        let beginning = typed.to_lowercase();
        let mut found = self.snapshots();
        found.retain(|snapshot| snapshot.commit.to_string().starts_with(&beginning));
        found.dedup_by_key(|snapshot| snapshot.commit);
        match found[..] {
            [] => Err(Noun::Snapshot.not_found(typed)),
            [only] => Ok(only),
            _ => Err(Error::Ambiguous {
                noun: Noun::Snapshot,
                typed: typed.to_owned(),
                candidates: found.iter().map(|one| one.commit.to_string()).collect(),
                total: found.len(),
            }),
        }
    }

    /// Fetches the branches on which the work may have gone on. The main one is everyone's, so it
    /// is fetched only for a commit that this clone lacks.
    pub(super) fn fetch_branches(self, cx: &Context) {
        let Some(remote) = cx.remote_to_fetch_from() else {
            return;
        };
        let (branch, base) = self.position(&cx.repo, self.snapshot());
        let has_base = base.is_some_and(|base| cx.repo.has_commit(base).unwrap_or(false));
        let own = branch.filter(|name| !has_base || Some(name) != cx.repo.main_branch().as_ref());
        for branch in own.into_iter().chain(self.spare_branch()) {
            // It may never have been pushed.
            let _ = remote.fetch_branch(&cx.repo, &branch);
        }
    }

    /// The branch and the commit that the work is on, by `snapshot` or else by the records.
    fn position(
        self,
        repo: &Repo,
        snapshot: Option<&Snapshot>,
    ) -> (Option<Branch>, Option<CommitId>) {
        match (snapshot, self.handoff) {
            (Some(snapshot), _) => (snapshot.branch.clone(), snapshot.base),
            (None, Some(handoff)) => (handoff.git.branch.clone(), handoff.git.commit),
            (None, None) => {
                let named = self.task.and_then(|task| task.branch.clone());
                let tip = named.as_ref().and_then(|branch| repo.branch_tip(branch));
                (named, tip)
            }
        }
    }

    /// The branch to use where the work's own is taken.
    pub(super) fn spare_branch(self) -> Option<Branch> {
        let of_task = self.task.map(|task| spare_branch(task.id));
        of_task.or(self
            .handoff
            .map(|handoff| Branch::for_id(SPARE, handoff.id)))
    }
}

/// What a worktree is to become.
#[derive(PartialEq)]
pub(super) struct Source {
    /// The branches that HEAD may name, the best first.
    pub branches: Vec<Branch>,
    pub stash: Stash,
    /// The snapshot that `stash` is, unless it is a plain commit.
    pub snapshot: Option<Snapshot>,
    pub overtaken: Option<Overtaken>,
    /// The branch and its tip, if that has commits to other files, or ones that the sender knew of.
    pub ahead: Option<(Branch, CommitId)>,
}

/// A snapshot that is not applied, because its files have been committed to since.
#[derive(PartialEq)]
pub(super) struct Overtaken {
    pub branch: Branch,
    pub snapshot: CommitId,
    /// Those that the branch does not have as the snapshot has them.
    pub files: Vec<String>,
}

impl Source {
    /// Nothing, if the ledger knows of no work.
    pub fn find(cx: &Context, worktree: &Worktree, subject: Subject<'_>) -> Result<Option<Self>> {
        let repo = &cx.repo;
        let snapshot = match subject.chosen {
            Some(typed) => Some(subject.chosen_snapshot(typed)?),
            None => subject.snapshot(),
        };
        let (branch, base) = subject.position(repo, snapshot);
        let stash = match (snapshot, base) {
            (Some(snapshot), _) => read_snapshot(cx, worktree, snapshot)?,
            (None, Some(commit)) => {
                fetch_if_missing(cx, commit, Error::CommitMissing)?;
                Stash::clean(repo, base)?
            }
            (None, None) => return Ok(None),
        };
        let spare = subject.spare_branch();
        let mut source = Self {
            branches: branch.iter().chain(&spare).cloned().collect(),
            stash,
            snapshot: snapshot.cloned(),
            overtaken: None,
            ahead: None,
        };
        if subject.chosen.is_none() {
            source.follow_newer_commits(repo, worktree, branch, spare)?;
        }
        Ok(Some(source))
    }

    /// Work that has been committed since is never hidden behind an older state of the same files.
    fn follow_newer_commits(
        &mut self,
        repo: &Repo,
        worktree: &Worktree,
        own: Option<Branch>,
        spare: Option<Branch>,
    ) -> Result<()> {
        let Some(base) = self.stash.base else {
            return Ok(());
        };
        // The sender had these commits, and undid them or left them aside.
        let known = self
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.known_tip);
        // Only a checkout of this work makes the spare branch, so all that is on it follows on.
        if let Some(spare) = spare
            && let Some(tip) = repo.furthest_beyond(base, repo.branch_tips(&spare))
            && known.is_none_or(|known| !repo.contains(known, tip))
        {
            return self.move_on(repo, worktree, spare, tip);
        }
        let Some(own) = own else {
            return Ok(());
        };
        // In a clone that never had the snapshot, a local branch of that name is someone's own.
        let tips = match &self.snapshot {
            Some(snapshot) if !memory::clone_has_held(repo, snapshot.commit) => {
                repo.remote_branches(&own)
            }
            _ => repo.branch_tips(&own),
        };
        let Some(tip) = repo.furthest_beyond(base, tips) else {
            return Ok(());
        };
        let paths = self.stash.paths(worktree)?;
        let since = known
            .filter(|known| repo.contains(*known, base))
            .and_then(|known| repo.merge_base(known, tip));
        let committed = worktree.diff(since.unwrap_or(base).0, tip.0)?;
        if (paths.is_empty() && since != Some(tip))
            || committed.keys().any(|path| paths.contains(path))
        {
            return self.move_on(repo, worktree, own, tip);
        }
        self.ahead = Some((own, tip));
        Ok(())
    }

    fn move_on(
        &mut self,
        repo: &Repo,
        worktree: &Worktree,
        branch: Branch,
        tip: CommitId,
    ) -> Result<()> {
        let paths = self.stash.paths(worktree)?;
        let differing = worktree.diff(self.stash.work_tree, tip.0)?;
        if let Some(snapshot) = self.snapshot.take()
            && !paths.is_empty()
        {
            let lacking = paths.iter().filter(|path| differing.contains_key(*path));
            self.overtaken = Some(Overtaken {
                branch: branch.clone(),
                snapshot: snapshot.commit,
                files: lacking.map(ToString::to_string).collect(),
            });
        }
        self.stash = Stash::clean(repo, Some(tip))?;
        self.branches.insert(0, branch);
        Ok(())
    }
}

fn read_snapshot(cx: &Context, worktree: &Worktree, snapshot: &Snapshot) -> Result<Stash> {
    let repo = &cx.repo;
    let known = as_it_is_now(repo, snapshot)?.commit;
    let fetched = fetch_if_missing(cx, known, Error::SnapshotMissing);
    let Snapshot { commit, base, .. } = as_it_is_now(repo, snapshot)?;
    if commit == known {
        fetched?;
    }
    if Some(commit) == base {
        return Ok(Stash::clean(repo, base)?);
    }
    Ok(Stash::read(repo, worktree, base, commit)?)
}

fn fetch_if_missing(cx: &Context, commit: CommitId, missing: fn(CommitId) -> Error) -> Result<()> {
    if !cx.repo.has_commit(commit)?
        && let Some(remote) = cx.remote_to_fetch_from()
    {
        remote.fetch(&cx.repo)?;
    }
    if cx.repo.has_commit(commit)? {
        Ok(())
    } else {
        Err(missing(commit))
    }
}
