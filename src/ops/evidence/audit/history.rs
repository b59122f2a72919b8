//! The project's commits since the oldest task, and a linked commit among them however it was
//! rewritten.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use crate::error::Result;
use crate::git::{Files, Logged, Repo};
use crate::model::{CommitId, Link, Task, Timestamp, limits};
use crate::ops::evidence::commits::line_sum;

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
    parent: Option<CommitId>,
    pub time: Timestamp,
    authored: Timestamp,
    pub message: String,
    pub paths: Vec<String>,
    /// The main branch holds it.
    pub merged: bool,
    pub reverted_by: Option<CommitId>,
    pub is_revert: bool,
}

impl Commit {
    fn new(logged: Logged, position: usize, merged: bool) -> Self {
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
        let parent = parents.first().copied();
        Self {
            id,
            position,
            parent,
            time: committed,
            authored,
            message,
            paths,
            merged,
            reverted_by: None,
            is_revert,
        }
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// What became of a linked commit.
#[derive(Clone, Copy)]
pub enum LinkState {
    Kept,
    /// Rebased or picked, with its subject and its author's date.
    Rewritten,
    /// Its lines are in another commit.
    Squashed,
}

pub struct History<'r> {
    repo: &'r Repo,
    pub commits: Vec<Commit>,
    positions: HashMap<CommitId, usize>,
    pub main: String,
    pub main_tips: Vec<CommitId>,
    pub is_shallow: bool,
}

impl<'r> History<'r> {
    pub fn read(repo: &'r Repo, tasks: &[&Task], progress: &dyn Fn(usize)) -> Result<Self> {
        let main = repo.main_branch();
        let main_tips = match &main {
            Some(main) => repo.branch_tips(main),
            None => Vec::from_iter(repo.head()),
        };
        let main = main.as_deref().unwrap_or("HEAD").to_owned();
        let is_shallow = !repo.shallow_commits()?.is_empty();
        let mut history = Self {
            repo,
            commits: Vec::new(),
            positions: HashMap::new(),
            main,
            main_tips,
            is_shallow,
        };
        if let Some(oldest) = tasks.iter().map(|task| task.created).min() {
            history.read_log(oldest, progress)?;
            history.mark_reverts();
        }
        Ok(history)
    }

    fn read_log(&mut self, oldest: Timestamp, progress: &dyn Fn(usize)) -> Result<()> {
        // The commits of the main branch that are next to come.
        let mut on_main: HashSet<_> = self.main_tips.iter().copied().collect();
        let mut earlier = 0;
        Ok(self.repo.log(&HIDDEN_BRANCHES, |logged| {
            let merged = on_main.remove(&logged.id);
            if merged {
                on_main.extend(&logged.parents);
            }
            if logged.committed < oldest {
                earlier += 1;
            }
            self.positions.insert(logged.id, self.commits.len());
            self.commits
                .push(Commit::new(logged, self.commits.len(), merged));
            progress(self.commits.len());
            if earlier > EARLIER_COMMITS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?)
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
        let touches = |later: &&Commit| {
            later.merged && later.paths.iter().any(|path| commit.paths.contains(path))
        };
        let last = self.commits[..commit.position].iter().find(touches)?;
        let before = files_of(commit.parent);
        let after = files_of(Some(last.id));
        let is_restored = |path: &String| before.original(path).ok() == after.original(path).ok();
        let is_within = last.paths.iter().all(|path| work.contains(path));
        (commit.merged && is_within && commit.paths.iter().all(is_restored)).then_some(last)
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

    /// The commit that holds a link's work today, a merged one if there is any, and how it got
    /// there.
    pub fn find(&self, link: &Link) -> Option<(&Commit, LinkState)> {
        let own = self
            .get(link.commit)
            .map(|commit| (commit, LinkState::Kept));
        if own.is_some_and(|(commit, _)| commit.merged) {
            return own;
        }
        let mut merged = Vec::new();
        let mut unmerged = Vec::new();
        for commit in self.commits.iter().rev() {
            if commit.time < link.authored || commit.is_revert {
                continue;
            }
            if commit.merged {
                merged.push(commit);
            } else {
                unmerged.push(commit);
            }
        }
        self.find_rewritten(link, &merged)
            .or(own)
            .or_else(|| self.find_rewritten(link, &unmerged))
    }

    /// The first of `commits` that is a copy of the linked commit or, failing that, a squash of it.
    fn find_rewritten<'c>(
        &self,
        link: &Link,
        commits: &[&'c Commit],
    ) -> Option<(&'c Commit, LinkState)> {
        let is_copy =
            |commit: &Commit| commit.authored == link.authored && commit.subject() == link.subject;
        if let Some(copy) = commits.iter().find(|commit| is_copy(commit)) {
            return Some((copy, LinkState::Rewritten));
        }
        let touches = |commit: &Commit| {
            commit
                .paths
                .iter()
                .any(|path| link.lines.contains_key(path))
        };
        for commit in commits.iter().filter(|commit| touches(commit)).take(50) {
            let mut lines = commit.message.lines();
            let lists_subject =
                lines.any(|line| line.trim_start_matches(['*', '-', ' ']) == link.subject);
            if lists_subject || self.holds_lines(commit, link) {
                return Some((commit, LinkState::Squashed));
            }
        }
        None
    }

    /// Whether most of the lines that the link sampled are in the commit's files.
    fn holds_lines(&self, commit: &Commit, link: &Link) -> bool {
        let files = Files::new(self.repo, self.repo.tree_of(commit.id));
        let mut found = 0;
        let mut total = 0;
        for (path, sampled) in &link.lines {
            let content = files
                .read(path, limits::RECORD)
                .ok()
                .flatten()
                .unwrap_or_default();
            let present: HashSet<_> = String::from_utf8_lossy(&content)
                .lines()
                .filter_map(line_sum)
                .collect();
            found += sampled.iter().filter(|sum| present.contains(sum)).count();
            total += sampled.len();
        }
        found * 3 >= total * 2
    }
}
