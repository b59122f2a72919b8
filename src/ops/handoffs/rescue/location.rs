//! Where in this clone the agent of a task has worked.

use std::path::{Path, PathBuf};

use crate::engine::{Context, place_of, site_of};
use crate::error::Result;
use crate::git::Worktree;
use crate::harness::transcript::Session;
use crate::model::{Actor, Site, Task};
use crate::ops::workspace::{overlap, snapshot};
use crate::store::Ledger;

/// Who works on the task, or last did.
pub fn agent_of(task: &Task) -> Option<&Actor> {
    task.holder().or(task.former.as_ref())
}

pub fn site_of_task(task: &Task) -> Option<&Site> {
    match task.owner {
        Some(_) => task.site(),
        None => task.former_site.as_ref(),
    }
}

/// The worktree in which the task is worked on or last was, by what the ledger says.
pub fn worktree_of(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<Option<Worktree>> {
    if let Some(found) = overlap::worktree_of(ledger, task.id)? {
        return Ok(Some(found));
    }
    let (worktree, branch) = match (site_of_task(task), agent_of(task)) {
        (Some(site), _) => {
            let mut all = cx.repo.worktrees().into_iter();
            let found = all.find(|worktree| site_of(worktree) == site.worktree);
            (found, site.branch.as_ref())
        }
        (None, Some(agent)) => {
            let place = ledger.find(&agent.id)?.and_then(|agent| agent.place);
            let found = place.and_then(|place| snapshot::worktree_of(&cx.repo, &place));
            (found, task.former_branch.as_ref())
        }
        // Nobody has said that they work on it, so the caller must have gone to where someone did.
        (None, None) if task.snapshots.is_empty() => return Ok(cx.repo.worktree().ok()),
        (None, None) => return Ok(None),
    };
    let Some(worktree) = worktree.filter(|worktree| worktree.top.is_dir()) else {
        return Ok(None);
    };
    let status = worktree.status()?;
    let branch = branch.cloned().or(cx.repo.main_branch());
    let is_on_its_branch = status.head.is_none() || status.branch == branch;
    let has_moved_on = task.owner.is_none() && has_other_work(ledger, task, &worktree)?;
    Ok((is_on_its_branch && !has_moved_on).then_some(worktree))
}

/// Whether what a worktree holds may have come since a task was given up there. Anything may go on
/// in the first one, so what was saved from that stands.
fn has_other_work(ledger: &Ledger<'_>, task: &Task, worktree: &Worktree) -> Result<bool> {
    let site = Some(site_of(worktree));
    let mut others = ledger.whereabouts()?.into_iter();
    let has_another_task =
        others.any(|other| other.worker.is_some() && other.owners_worktree == site);
    Ok(has_another_task || (!worktree.is_linked() && !task.snapshots.is_empty()))
}

/// Where the task's agent last wrote from, if that was on this machine and is gone.
pub fn removed_worktree(ledger: &Ledger<'_>, task: &Task) -> Result<Option<PathBuf>> {
    let agents = ledger.find_all(agent_of(task).map(|agent| agent.id))?;
    let Some(place) = agents.into_iter().find_map(|agent| agent.place) else {
        return Ok(None);
    };
    let top = Path::new(&place.worktree);
    Ok((place == place_of(top) && !top.exists()).then(|| top.to_owned()))
}

/// The worktree that holds a session's last edit, if that is a linked one.
pub fn worktree_edited_in(cx: &Context, session: &Session) -> Option<Worktree> {
    let mut files = session.files.iter().rev();
    let last = files.find_map(|file| cx.repo.worktree_holding(Path::new(file)))?;
    last.is_linked().then_some(last)
}
