//! The project's commits since the oldest task, and a linked commit among them however it was rewritten.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader};

use crate::error::Result;
use crate::git::{Files, Repo};
use crate::model::*;
use crate::ops::commits::line_sum;

/// This many commits from before the oldest task are read too. They show how alike unrelated work can be.
const EARLIER: usize = 1000;
/// Past these, a commit's text and paths say little more and cost much.
const MESSAGE: usize = 8000;
const PATHS: usize = 200;

pub struct Commit {
    pub id: CommitId,
    /// Its place in the log, newest first.
    pub position: usize,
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
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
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
        let main_tips =
            main.as_ref().map_or_else(|| Vec::from_iter(repo.head()), |main| repo.branch_tips(main));
        let (main, is_shallow) =
            (main.unwrap_or_else(|| "HEAD".to_owned()), !repo.shallow_commits()?.is_empty());
        let mut history =
            Self { repo, commits: Vec::new(), positions: HashMap::new(), main, main_tips, is_shallow };
        if let Some(oldest) = tasks.iter().map(|task| task.created).min() {
            history.read_log(oldest, progress)?;
            history.mark_reverts();
        }
        Ok(history)
    }

    fn read_log(&mut self, oldest: Timestamp, progress: &dyn Fn(usize)) -> Result<()> {
        // The ledger and its snapshots may be branches, and are no evidence.
        let mut log = (self.repo.git([
            "log",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-notes",
            "--no-show-signature",
        ]))
        .args(["--date-order", "--root", "--format=%x00%H %ct %at %P%x00%B", "--ignore-missing", "HEAD"])
        .args(["--exclude=handoff-ledger", "--exclude=handoff-wip/*", "--branches"])
        .args(["--exclude=*/handoff-ledger", "--exclude=*/handoff-wip/*", "--remotes", "--"]);
        let mut child = log.spawn()?;
        let stdout = BufReader::new(child.stdout.take().expect("spawn pipes stdout"));
        let mut items = stdout
            .split(0)
            .map_while(|item| item.ok())
            .map(|item| String::from_utf8_lossy(&item).into_owned());
        let (mut merged, mut earlier): (HashSet<_>, _) = (self.main_tips.iter().copied().collect(), 0);
        // An empty item opens a commit. Its header and its message follow, and then its paths.
        while let Some(item) = items.next().filter(|_| earlier <= EARLIER) {
            if let (false, Some(commit)) = (item.is_empty(), self.commits.last_mut()) {
                commit
                    .paths
                    .extend((commit.paths.len() < PATHS).then(|| item.trim_start_matches('\n').to_owned()));
                continue;
            }
            let (Some(header), Some(mut message)) = (items.next(), items.next()) else { break };
            let mut words = header.split(' ');
            let id: CommitId = words.next().unwrap_or_default().parse()?;
            let [time, authored] = [(); 2]
                .map(|()| Timestamp::from_unix(words.next().and_then(|it| it.parse().ok()).unwrap_or(0)));
            let merged = merged
                .remove(&id)
                .then(|| merged.extend(words.filter_map(|it| it.parse::<CommitId>().ok())))
                .is_some();
            if message.len() > MESSAGE {
                // Trailers stand at the end.
                message.replace_range(
                    message.floor_char_boundary(MESSAGE / 2)
                        ..message.floor_char_boundary(message.len() - MESSAGE / 2),
                    "\n",
                );
            }
            let (position, is_revert) = (
                self.commits.len(),
                message.starts_with("Revert \"") || message.contains("This reverts commit "),
            );
            self.positions.insert(id, position);
            self.commits.push(Commit {
                id,
                position,
                time,
                authored,
                message,
                paths: Vec::new(),
                merged,
                reverted_by: None,
                is_revert,
            });
            earlier += usize::from(time < oldest);
            progress(position + 1);
        }
        drop(items);
        // Stopping early closes the pipe, which git reports as a failure.
        log.finish(child)
            .map(drop)
            .or_else(|error| if earlier > EARLIER { Ok(()) } else { Err(error.into()) })
    }

    /// Newest first, so that a revert which was itself reverted undoes nothing.
    fn mark_reverts(&mut self) {
        for at in 0..self.commits.len() {
            let revert = &self.commits[at];
            if !revert.is_revert || revert.reverted_by.is_some() {
                continue;
            }
            let named = revert.message.split("This reverts commit ").skip(1);
            let named = named.filter_map(|rest| {
                self.positions.get(&rest.split(|c: char| !c.is_ascii_hexdigit()).next()?.parse().ok()?)
            });
            let mut undone: Vec<_> = named.copied().collect();
            if undone.is_empty() {
                let subject = revert
                    .subject()
                    .strip_prefix("Revert \"")
                    .and_then(|rest| Some(rest.rsplit_once('"')?.0));
                undone.extend(
                    self.commits[at..].iter().find(|it| Some(it.subject()) == subject).map(|it| it.position),
                );
            }
            let (by, merged) = (revert.id, revert.merged);
            for position in undone {
                let commit = &mut self.commits[position];
                commit.reverted_by = commit.reverted_by.or((merged || !commit.merged).then_some(by));
            }
        }
    }

    pub fn get(&self, id: CommitId) -> Option<&Commit> {
        self.positions.get(&id).map(|at| &self.commits[*at])
    }

    /// A test of whether a commit came after the task was added.
    pub fn since(&self, task: &Task) -> impl Fn(&Commit) -> bool + use<> {
        let (created, head) =
            (task.created, task.head.and_then(|head| self.get(head)).map(|head| head.position));
        move |commit| {
            commit.time > created || commit.time == created && head.is_none_or(|head| commit.position < head)
        }
    }

    /// The code as it stood when the task was added.
    pub fn start_of(&self, task: &Task) -> Option<CommitId> {
        let since = self.since(task);
        let head = task.head.filter(|head| self.get(*head).is_some());
        head.or_else(|| {
            self.commits.iter().find(|commit| commit.merged && !since(commit)).map(|commit| commit.id)
        })
    }

    /// The commit that holds a link's work today, a merged one if there is any, and how it got there.
    pub fn find(&self, link: &Link) -> Option<(&Commit, &'static str)> {
        let own = self.get(link.commit).map(|commit| (commit, ""));
        if own.is_some_and(|(commit, _)| commit.merged) {
            return own;
        }
        let later =
            || self.commits.iter().rev().filter(|commit| commit.time >= link.authored && !commit.is_revert);
        let touches = |commit: &&Commit| commit.paths.iter().any(|path| link.lines.contains_key(path));
        let is_copy = |commit: &&Commit| commit.authored == link.authored && commit.subject() == link.subject;
        let is_listed = |commit: &Commit| {
            commit.message.lines().any(|line| line.trim_start_matches(['*', '-', ' ']) == link.subject)
        };
        let holder = |merged: bool| {
            let copy =
                later().filter(|it| it.merged == merged).find(is_copy).map(|commit| (commit, "rewritten"));
            let mut touching = later().filter(|it| it.merged == merged).filter(touches).take(50);
            copy.or_else(|| {
                Some((
                    touching.find(|it| is_listed(it) || self.holds_lines(it, link))?,
                    "squashed or amended",
                ))
            })
        };
        holder(true).or(own).or_else(|| holder(false))
    }

    /// Whether most of the lines that the link sampled are in the commit's files.
    fn holds_lines(&self, commit: &Commit, link: &Link) -> bool {
        let files = Files::new(self.repo, self.repo.tree_of(commit.id));
        let (mut found, mut total) = (0, 0);
        for (path, sampled) in &link.lines {
            let content = files.read(path, limits::RECORD).ok().flatten().unwrap_or_default();
            let present: HashSet<_> =
                String::from_utf8_lossy(&content).lines().filter_map(line_sum).collect();
            (found, total) =
                (found + sampled.iter().filter(|sum| present.contains(sum)).count(), total + sampled.len());
        }
        found * 3 >= total * 2
    }
}
