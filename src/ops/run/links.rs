//! Tying a runner's commits to its task, which no git hook may have been there to do.

use super::other_work;
use crate::engine::Context;
use crate::error::Result;
use crate::evidence::link;
use crate::model::{Action, CommitId, Link, TaskId};

/// So many of a task's commits are linked to it, the newest.
const MOST_LINKED: usize = 20;

/// Links what `work` has beyond `old_tip`, in the place of the commits that were thrown away.
pub fn of(cx: &Context, task: TaskId, [old_tip, work]: [CommitId; 2]) -> Result<Vec<Action>> {
    let repo = &cx.repo;
    let task = cx.read()?.ledger.require(&task)?;
    let commits = repo.plain_commits_beyond(old_tip, work)?;
    let linked = Vec::from_iter(task.commits.iter().map(|link| link.commit));
    let mut discarded = linked.clone();
    discarded.retain(|commit| {
        !commits.contains(commit)
            && repo.has_commit(*commit).unwrap_or(false)
            && !other_work::is_kept(repo, *commit)
    });

    let mut links: Vec<Link> = Vec::new();
    for commit in &commits[commits.len().saturating_sub(MOST_LINKED)..] {
        if !linked.contains(commit) || !discarded.is_empty() {
            links.push(link::to(repo, *commit)?);
        }
    }
    links.retain(|link| cx.check_secrets(link).is_ok());
    let action = |link| Action::Link {
        task: task.id,
        link,
        replaces: discarded.clone(),
    };
    Ok(links.into_iter().map(action).collect())
}
