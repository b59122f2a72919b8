//! Committing for a runner that could not, as one in a sandbox cannot.
//!
//! A runner that has made commits has also chosen what to leave out, and that stays in its
//! worktree.

use gix::bstr::ByteSlice;

use super::job::Job;
use super::outcome::{Reason, Setback};
use crate::evidence::link::TRAILER;
use crate::git::{Change, Staged, Unstaged, Worktree};
use crate::model::CommitId;
use crate::model::text::printable;
use crate::ops::workspace::capture::changes_fit_to_share;

pub enum Committed {
    /// The worktree's HEAD, as the runner has left it.
    ByRunner(CommitId),
    ForRunner(CommitId),
    Not(Setback),
}

/// `before` is where HEAD stood when the last runner began.
pub fn finish(job: &Job<'_>, worktree: &Worktree, before: CommitId) -> Result<Committed, Reason> {
    let head = job.head()?;
    let is_merging = match worktree.unfinished_command() {
        Some("git merge") => true,
        Some(command) => return Ok(Committed::Not(Setback::Unfinished(command))),
        None if head != before => return Ok(Committed::ByRunner(head)),
        None => false,
    };
    let all = worktree.status()?.changes;
    let marked = all.iter().filter(|change| has_markers(worktree, change));
    let marked = Vec::from_iter(marked.map(|change| change.path.clone()));
    if !marked.is_empty() {
        return Ok(Committed::Not(Setback::Markers(marked)));
    }
    let mut changes = job.act(|cx| changes_fit_to_share(cx, worktree, all))?;
    if changes.is_empty() && !is_merging {
        return Ok(Committed::ByRunner(head));
    }
    changes.retain(|change| change.unstaged != Unstaged::Unchanged);
    let paths = Vec::from_iter(changes.into_iter().map(|change| change.raw));
    let task = &job.chosen.task;
    let message = format!("{}\n\n{TRAILER}: {}\n", printable(&task.title), task.id);
    worktree.stage(&paths)?;
    let failure = job.execute("commit", worktree.commit_command(&message))?;
    Ok(match failure {
        None => Committed::ForRunner(job.head()?),
        Some((_, output)) => Committed::Not(Setback::CommitRefused { output }),
    })
}

fn has_markers(worktree: &Worktree, change: &Change) -> bool {
    let content = || std::fs::read(worktree.file(change.raw.as_ref()).ok()?).ok();
    let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ");
    matches!(change.staged, Staged::Conflict(_))
        && content().is_some_and(|content| content.lines().any(is_marker))
}
