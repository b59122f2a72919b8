//! `git log`, read as a stream.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;

use super::ancestry::ids;
use super::{Repo, Result};
use crate::model::{Branch, CommitId, Timestamp};

pub struct Logged {
    pub id: CommitId,
    pub committed: Timestamp,
    pub authored: Timestamp,
    pub parents: Vec<CommitId>,
    pub message: String,
    pub paths: Vec<String>,
}

/// How much is read of each commit. Its paths cost several times as much as its message.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Message,
    Paths,
}

impl Logged {
    fn parse(header: &str, message: String, paths: Vec<String>) -> Option<Self> {
        let mut words = header.split(' ');
        Some(Self {
            id: words.next()?.parse().ok()?,
            committed: Timestamp::from_unix(words.next()?.parse().unwrap_or(0)),
            authored: Timestamp::from_unix(words.next()?.parse().unwrap_or(0)),
            parents: words.filter_map(|id| id.parse().ok()).collect(),
            message,
            paths,
        })
    }
}

impl Repo {
    /// Visits the commits of HEAD and of every branch but the `hidden` ones, each after all of its
    /// children. With `since`, git does not look at older ones.
    pub fn log(
        &self,
        hidden: &[&str],
        since: Option<Timestamp>,
        detail: Detail,
        mut visit: impl FnMut(Logged) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut log = self
            .git([
                "log",
                "-z",
                "--no-renames",
                "--no-notes",
                "--no-show-signature",
            ])
            .args((detail == Detail::Paths).then_some("--name-only"))
            .args([
                "--date-order",
                "--root",
                "--format=%x00%H %ct %at %P%x00%B",
                "--ignore-missing",
                "HEAD",
            ])
            .args(since.map(|time| format!("--max-age={}", time.unix())))
            .args(hidden.iter().map(|glob| format!("--exclude={glob}")))
            .args(["--branches"])
            .args(hidden.iter().map(|glob| format!("--exclude=*/{glob}")))
            .args(["--remotes", "--"]);
        let mut child = log.spawn()?;
        let stdout = BufReader::new(child.stdout.take().expect("spawn pipes stdout"));
        let items = stdout.split(0).map_while(std::io::Result::ok);
        // Each commit is an empty item, its header, its message, and then its paths.
        let mut items = items
            .map(|item| String::from_utf8_lossy(&item).into_owned())
            .skip(1);
        while let (Some(header), Some(message)) = (items.next(), items.next()) {
            let paths = items.by_ref().take_while(|item| !item.is_empty());
            let paths = paths
                .map(|path| path.trim_start_matches('\n').to_owned())
                .collect();
            let Some(commit) = Logged::parse(&header, message, paths) else {
                continue;
            };
            if visit(commit).is_break() {
                // Git reports the closed pipe as a failure.
                drop(items);
                let _ = log.finish(child);
                return Ok(());
            }
        }
        log.finish(child).map(drop)
    }

    /// The commits that were made in this worktree, as far as its reflog goes back.
    pub fn made_here(&self) -> HashSet<CommitId> {
        let reflog = self.git(["log", "-g", "-z", "--no-show-signature", "--format=%H %gs"]);
        // Git fails where HEAD has no commit yet.
        let lines = reflog.items().unwrap_or_default();
        let entries = lines.iter().filter_map(|line| line.split_once(' '));
        entries
            .filter(|(_, why)| is_new_commit(why))
            .filter_map(|(id, _)| id.parse().ok())
            .collect()
    }

    /// The last `most` commits on HEAD's first parents that are no merges, oldest first.
    pub fn last_commits(&self, most: usize) -> Result<Vec<CommitId>> {
        let list = self.git(["rev-list", "--first-parent", "--no-merges", "--reverse"]);
        let list = list.args([&format!("-{most}"), "HEAD", "--"]);
        Ok(ids(&list.text()?))
    }

    /// Whether a commit was ever made on a branch in this clone, as far as its reflog goes back.
    pub fn has_committed_on(&self, branch: &Branch) -> bool {
        let entries = self.reflog_messages(&format!("refs/heads/{branch}"));
        entries.is_ok_and(|entries| entries.iter().any(|why| is_new_commit(why)))
    }

    /// The files that some of `commits` changed. A merge changes none of its own.
    pub fn files_changed_by(&self, commits: &[CommitId]) -> Result<HashSet<String>> {
        let lines: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let names = self
            .git(["diff-tree", "--stdin", "-r", "-z", "--root"])
            .args(["--no-commit-id", "--name-only"])
            .stdin(lines);
        Ok(names.items()?.into_iter().collect())
    }

    /// The last `most` commits that `tip` has and `old` lacks, with their subjects.
    pub fn subjects(
        &self,
        old: CommitId,
        tip: CommitId,
        most: usize,
    ) -> Result<Vec<(CommitId, String)>> {
        let log = self.git(["log", "-z", "--no-show-signature", "--format=%H %s"]);
        let lines = log
            .args([format!("-{most}"), format!("{old}..{tip}")])
            .items()?;
        let pairs = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(pairs
            .filter_map(|(id, subject)| Some((id.parse().ok()?, subject.to_owned())))
            .collect())
    }
}

/// Whether a line of HEAD's reflog tells of a commit that was made, not of one that was moved to.
fn is_new_commit(why: &str) -> bool {
    let (action, detail) = why.split_once(": ").unwrap_or((why, ""));
    let is_rebased = ["pick", "reword", "edit", "squash", "fixup", "continue"]
        .iter()
        .any(|step| action.ends_with(&format!("({step})")));
    let is_made = matches!(
        action.split(' ').next(),
        Some("commit" | "cherry-pick" | "revert" | "am")
    );
    is_made || is_rebased || detail.starts_with("Merge made by")
}
