//! Linking the commits that were made in a shell where git runs no hooks, as in Gemini CLI's.
//!
//! This runs after the fact: in a harness's hook, or before the next command of ours in that shell.

use super::commits::describe;
use super::committer;
use crate::engine::{Context, lookup, site_of};
use crate::error::Result;
use crate::evidence::link::TRAILER;
use crate::model::{Action, CommitId, Link, Task};
use crate::store::Ledger;
use crate::warning::Warning;

/// How many of a branch's last commits are looked at, and how many that were seen are remembered.
const MOST: usize = 50;

fn seen_file(cx: &Context) -> Option<String> {
    Some(format!(
        "seen-commits/{}",
        site_of(&cx.repo.worktree().ok()?)
    ))
}

fn seen(cx: &Context) -> Vec<CommitId> {
    let read = |file: String| std::fs::read_to_string(cx.repo.local_path(&file)).ok();
    let ids = seen_file(cx).and_then(read).unwrap_or_default();
    ids.lines().filter_map(|id| id.parse().ok()).collect()
}

/// Notes commits that have been dealt with. One that a hook saw was made in another shell.
pub(super) fn note_seen(cx: &Context, commits: &[CommitId]) {
    let all = [&seen(cx), commits].concat();
    let last = &all[all.len().saturating_sub(MOST)..];
    let lines: String = last.iter().map(|id| format!("{id}\n")).collect();
    if let Some(file) = seen_file(cx) {
        // If this fails, they are looked at again.
        let _ = cx.repo.write_local(&file, lines.as_bytes());
    }
}

/// Does what the hooks would have done before this command, if this shell runs none.
pub fn catch_up(cx: &Context) {
    if cx.repo.runs_no_hooks() && !cx.is_dry_run() && !cx.reads_the_past() {
        cx.warn_all(link_new_commits(cx).err().map(Warning::Failed));
    }
}

/// Links the commits that were made in this worktree since the caller took up their task.
pub fn link_new_commits(cx: &Context) -> Result<()> {
    let Some(head) = cx.repo.head() else {
        return Ok(());
    };
    let ledger = cx.peek()?.ledger;
    let tasks = committer::tasks(cx, &ledger)?;
    if tasks.is_empty() || cx.repo.is_rebasing() || ledger.format().check_writable().is_err() {
        return Ok(());
    }
    let seen = seen(cx);
    let made_here = cx.repo.made_here();
    let mut commits = cx.repo.last_commits(MOST)?;
    commits.retain(|commit| made_here.contains(commit) && !seen.contains(commit));

    let mut links = Vec::new();
    for commit in &commits {
        if ledger.tasks_linked_to(*commit)?.is_empty() {
            links.extend(link_of(cx, &ledger, &tasks, *commit, head)?);
        }
    }
    committer::write_links(cx, &ledger, &links)?;
    if !commits.is_empty() {
        note_seen(cx, &commits);
    }
    Ok(())
}

fn link_of(
    cx: &Context,
    ledger: &Ledger<'_>,
    tasks: &[Task],
    commit: CommitId,
    head: CommitId,
) -> Result<Option<Action>> {
    let link = describe(cx, &commit.to_string())?;
    let files = || link.files().cloned().collect();
    let task = match cx.repo.trailers(commit, TRAILER)?.pop() {
        Some(name) => lookup::task(ledger, &name.into()).ok(),
        None => committer::choose(cx, tasks, files).cloned(),
    };
    let Some(task) = task else { return Ok(None) };
    // An amend and a rebase keep the author's date.
    let is_rewritten =
        |old: &&Link| old.authored == link.authored && !cx.repo.contains(head, old.commit);
    let replaces = Vec::from_iter(
        task.commits
            .iter()
            .filter(is_rewritten)
            .map(|old| old.commit),
    );
    let is_since_claim = task
        .owner
        .as_ref()
        .is_some_and(|claim| link.authored >= claim.at)
        && task
            .head
            .is_none_or(|start| !cx.repo.contains(start, commit));
    Ok(
        (is_since_claim || !replaces.is_empty()).then_some(Action::Link {
            task: task.id,
            link,
            replaces,
        }),
    )
}
