//! The project's commits since the oldest task: which are merged, and which reverted.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::target::Target;
use crate::error::Result;
use crate::git::{Detail, Files, Logged, ObjectId, Repo};
use crate::model::{CommitId, Task, Timestamp};

/// This many commits from before the oldest task are read too. They show how alike unrelated work
/// can be.
const EARLIER_COMMITS: usize = 1000;
/// Past these, a commit's text and paths say little more and cost much.
const MAX_MESSAGE_BYTES: usize = 8000;
const MAX_PATHS: usize = 200;
/// The ledger and its snapshots may be branches, and are no evidence.
const HIDDEN_BRANCHES: [&str; 2] = ["handoff-ledger", "handoff-wip/*"];
const REVERTS: &str = "This reverts commit ";

pub struct Commit {
    pub id: CommitId,
    /// Its place in the log, newest first.
    pub position: usize,
    parents: Vec<CommitId>,
    pub time: Timestamp,
    pub(super) authored: Timestamp,
    pub message: String,
    pub paths: Vec<String>,
    /// The history's target holds it.
    pub merged: bool,
    pub reverted_by: Option<CommitId>,
    pub is_revert: bool,
}

impl Commit {
    fn new(logged: Logged, position: usize) -> Self {
        let Logged {
            id,
            committed,
            authored,
            parents,
            mut message,
            mut paths,
        } = logged;
        if message.len() > MAX_MESSAGE_BYTES {
            // The middle goes, since trailers stand at the end.
            let [start, end] = [MAX_MESSAGE_BYTES / 2, message.len() - MAX_MESSAGE_BYTES / 2]
                .map(|at| message.floor_char_boundary(at));
            message.replace_range(start..end, "\n");
            message.shrink_to_fit();
        }
        paths.truncate(MAX_PATHS);
        let is_revert = message.starts_with("Revert \"") || message.contains(REVERTS);
        Self {
            id,
            position,
            parents,
            time: committed,
            authored,
            message,
            paths,
            merged: false,
            reverted_by: None,
            is_revert,
        }
    }

    pub(super) fn parent(&self) -> Option<CommitId> {
        self.parents.first().copied()
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

pub struct History<'r> {
    pub(super) repo: &'r Repo,
    pub commits: Vec<Commit>,
    positions: HashMap<CommitId, usize>,
    /// The positions of the commits that change a path, and of those of an author's time.
    pub(super) by_path: HashMap<String, Vec<usize>>,
    pub(super) by_authored: HashMap<Timestamp, Vec<usize>>,
    pub target: Target,
    /// The commits at which a shallow clone's history ends.
    cut_at: Vec<ObjectId>,
}

impl<'r> History<'r> {
    /// The commits since the oldest of `tasks`, and some before, with the main branch as target.
    pub fn read(repo: &'r Repo, tasks: &[&Task], progress: &dyn Fn(usize)) -> Result<Self> {
        let mut history = Self::empty(repo)?;
        if let Some(oldest) = tasks.iter().map(|task| task.created).min() {
            let mut earlier = 0;
            repo.log(&HIDDEN_BRANCHES, None, Detail::Paths, |logged| {
                earlier += usize::from(logged.committed < oldest);
                history.push(logged);
                progress(history.commits.len());
                if earlier > EARLIER_COMMITS {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
        }
        history.aim_at(&Target::main(repo));
        Ok(history)
    }

    /// Only the commits since `time`, which takes no longer in an old project than in a new one.
    pub(super) fn read_since(
        repo: &'r Repo,
        time: Option<Timestamp>,
        detail: Detail,
    ) -> Result<Self> {
        let mut history = Self::empty(repo)?;
        if time.is_some() {
            repo.log(&HIDDEN_BRANCHES, time, detail, |logged| {
                history.push(logged);
                ControlFlow::Continue(())
            })?;
        }
        Ok(history)
    }

    fn empty(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            repo,
            commits: Vec::new(),
            positions: HashMap::new(),
            by_path: HashMap::new(),
            by_authored: HashMap::new(),
            target: Target::default(),
            cut_at: repo.shallow_commits()?,
        })
    }

    pub fn is_shallow(&self) -> bool {
        !self.cut_at.is_empty()
    }

    /// Whether what happened at `time` may lie beyond the end of a shallow history.
    pub(super) fn is_cut_after(&self, time: Timestamp) -> bool {
        let mut ends = self.cut_at.iter().filter_map(|id| self.get(CommitId(*id)));
        ends.any(|end| end.time >= time)
    }

    fn push(&mut self, logged: Logged) {
        let position = self.commits.len();
        let commit = Commit::new(logged, position);
        self.positions.insert(commit.id, position);
        for path in &commit.paths {
            self.by_path.entry(path.clone()).or_default().push(position);
        }
        self.by_authored
            .entry(commit.authored)
            .or_default()
            .push(position);
        self.commits.push(commit);
    }

    /// Works out anew which commits are merged, and which reverted.
    pub(super) fn aim_at(&mut self, target: &Target) {
        if self.target == *target {
            return;
        }
        let held = self.reached_from(&target.tips);
        for commit in &mut self.commits {
            commit.merged = held.contains(&commit.position);
            commit.reverted_by = None;
        }
        self.target = target.clone();
        self.mark_reverts();
    }

    /// The positions of `tips` and of their ancestors.
    fn reached_from(&self, tips: &[CommitId]) -> HashSet<usize> {
        let mut reached = HashSet::new();
        let mut pending = tips.to_vec();
        while let Some(id) = pending.pop() {
            if let Some(commit) = self.get(id)
                && reached.insert(commit.position)
            {
                pending.extend(&commit.parents);
            }
        }
        reached
    }

    /// Newest first, so that a revert which was itself reverted undoes nothing.
    fn mark_reverts(&mut self) {
        for at in 0..self.commits.len() {
            let revert = &self.commits[at];
            if !revert.is_revert || revert.reverted_by.is_some() {
                continue;
            }
            let Commit { id, merged, .. } = *revert;
            for position in self.undone_by(revert) {
                let commit = &mut self.commits[position];
                // A revert that is only on a branch leaves the main branch as it was.
                if commit.reverted_by.is_none() && (merged || !commit.merged) {
                    commit.reverted_by = Some(id);
                }
            }
        }
    }

    /// The positions of the commits that a revert names by their ids or, failing that, by a
    /// subject.
    fn undone_by(&self, revert: &Commit) -> Vec<usize> {
        let mut undone = Vec::new();
        for rest in revert.message.split(REVERTS).skip(1) {
            let hex = rest
                .split(|c: char| !c.is_ascii_hexdigit())
                .next()
                .unwrap_or_default();
            if let Ok(id) = hex.parse()
                && let Some(commit) = self.get(id)
            {
                undone.push(commit.position);
                // Reverting a merge takes out all that it brought.
                if let [ours, theirs] = commit.parents[..] {
                    let [kept, brought] = [ours, theirs].map(|side| self.reached_from(&[side]));
                    undone.extend(brought.difference(&kept));
                }
            }
        }
        if undone.is_empty()
            && let Some(quoted) = revert.subject().strip_prefix("Revert \"")
            && let Some((subject, _)) = quoted.rsplit_once('"')
            && let Some(commit) = self.commits[revert.position..]
                .iter()
                .find(|commit| commit.subject() == subject)
        {
            undone.push(commit.position);
        }
        undone
    }

    /// The commit that backed out `commit` without saying so: it put its files back as they were.
    ///
    /// One that touches more than the `work` of the task has probably moved the code, not removed
    /// it.
    pub fn backed_out_by(&self, commit: &Commit, work: &HashSet<&String>) -> Option<&Commit> {
        let files_of = |commit: Option<CommitId>| {
            Files::new(self.repo, commit.and_then(|id| self.repo.tree_of(id)))
        };
        let last = self.last_to_change(&commit.paths)?;
        if last.position >= commit.position {
            return None;
        }
        let before = files_of(commit.parent());
        let after = files_of(Some(last.id));
        let is_restored = |path: &String| before.original(path).ok() == after.original(path).ok();
        let is_within = last.paths.iter().all(|path| work.contains(path));
        (commit.merged && is_within && commit.paths.iter().all(is_restored)).then_some(last)
    }

    /// The newest merged commit that changes one of `paths`.
    pub(super) fn last_to_change<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
    ) -> Option<&Commit> {
        let last_of = |path| {
            let positions = self.by_path.get(path)?.iter();
            positions.copied().find(|at| self.commits[*at].merged)
        };
        Some(&self.commits[paths.into_iter().filter_map(last_of).min()?])
    }

    pub fn get(&self, id: CommitId) -> Option<&Commit> {
        self.positions.get(&id).map(|at| &self.commits[*at])
    }

    /// A test of whether a commit came after the task was added.
    pub fn since(&self, task: &Task) -> impl Fn(&Commit) -> bool + use<> {
        let created = task.created;
        let head = task
            .head
            .and_then(|head| self.get(head))
            .map(|head| head.position);
        move |commit| {
            commit.time > created
                || commit.time == created && head.is_none_or(|head| commit.position < head)
        }
    }

    /// The code as it stood when the task was added.
    pub fn start_of(&self, task: &Task) -> Option<CommitId> {
        let since = self.since(task);
        let head = task.head.filter(|head| self.get(*head).is_some());
        head.or_else(|| {
            self.commits
                .iter()
                .find(|commit| commit.merged && !since(commit))
                .map(|commit| commit.id)
        })
    }
}
