//! Where a caller works whose calls come from a process that stands somewhere else.

use std::path::Path;

use crate::engine::{Context, RecordName, lookup, site_of};
use crate::error::Result;
use crate::git::Worktree;
use crate::model::Task;
use crate::ops::workspace::snapshot;

/// Moves to the worktree that the caller names or, failing that, to the linked one in which the
/// ledger says that they work. `task` is the one that the call is about.
pub fn enter(cx: Context, named: Option<&Path>, task: Option<&RecordName>) -> Result<Context> {
    let worktree = match named {
        Some(path) => Some(snapshot::find_worktree(&cx, path)?),
        // If the ledger cannot be read, the call itself says so.
        None => known(&cx, task).unwrap_or_default(),
    };
    match worktree {
        Some(worktree) if cx.repo.work_dir().ok() != Some(&worktree.top) => {
            cx.in_folder(&worktree.top)
        }
        _ => Ok(cx),
    }
}

fn known(cx: &Context, task: Option<&RecordName>) -> Result<Option<Worktree>> {
    let mut linked = cx.repo.worktrees();
    linked.retain(|worktree| worktree.is_linked() && worktree.top.is_dir());
    if linked.is_empty() {
        return Ok(None);
    }
    let ledger = cx.peek()?.ledger;
    let Some(me) = cx.me(&ledger)? else {
        return Ok(None);
    };
    let worktree_of = |task: &Task| {
        let site = task.site()?;
        linked
            .iter()
            .find(|worktree| site_of(worktree) == site.worktree)
    };
    if let Some(task) = task.and_then(|name| lookup::task(&ledger, name).ok())
        && task.holder() == Some(&me)
        && let Some(worktree) = worktree_of(&task)
    {
        return Ok(Some(worktree.clone()));
    }

    // Where they last wrote from counts for as long as they have a task there.
    let place = ledger.find(&me.id)?.and_then(|agent| agent.place);
    let Some(last) = place.and_then(|place| snapshot::worktree_of(&cx.repo, &place)) else {
        return Ok(None);
    };
    let held = Vec::from_iter(ledger.backlog()?.held_by(&me).map(|task| task.id));
    let tasks = ledger.find_all(held)?;
    let has_task_there = tasks
        .iter()
        .filter_map(worktree_of)
        .any(|its| its.top == last.top);
    let is_in_first = cx.repo.worktree().is_ok_and(|here| !here.is_linked());
    Ok((has_task_there && is_in_first).then_some(last))
}
