//! Where in this clone the agent of a task has worked.

use std::path::{Path, PathBuf};

use crate::engine::{Context, is_on_this_machine, site_of};
use crate::error::Result;
use crate::evidence::Target;
use crate::git::Worktree;
use crate::harness::transcript::Session;
use crate::model::{Actor, Branch, CommitId, Handoff, Site, Task};
use crate::ops::workspace::{overlap, snapshot};
use crate::store::Ledger;

/// So many of a task's linked commits are looked for on this clone's branches.
const MOST_FOLLOWED: usize = 5;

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

/// What has become of the worktree in which a task is worked on, or last was.
pub enum Location {
    Intact(Worktree),
    /// What it holds now may be other work.
    GoneOn(PathBuf),
    OutOfReach,
}

/// `earlier` is a rescue from which nobody has gone on.
pub fn locate(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    earlier: Option<&Handoff>,
) -> Result<Location> {
    let (worktree, has_other_work) = match overlap::worktree_of(ledger, task.id)? {
        Some(worktree) => (worktree, false),
        None => match last_worktree(cx, ledger, task)? {
            Some(worktree) => {
                let has_other_work = has_other_work(cx, ledger, task, &worktree, earlier)?;
                (worktree, has_other_work)
            }
            None => return Ok(Location::OutOfReach),
        },
    };
    if has_other_work || has_left_its_commits(cx, task, &worktree) {
        return Ok(Location::GoneOn(worktree.top));
    }
    Ok(Location::Intact(worktree))
}

fn last_worktree(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<Option<Worktree>> {
    let worktree = match (site_of_task(task), agent_of(task)) {
        (Some(site), _) => {
            let mut all = cx.repo.worktrees().into_iter();
            all.find(|worktree| site_of(worktree) == site.worktree)
        }
        (None, Some(agent)) => {
            let place = ledger.find(&agent.id)?.and_then(|agent| agent.place);
            place.and_then(|place| snapshot::worktree_of(&cx.repo, &place))
        }
        // Nobody has said that they work on it, so the caller must have gone to where someone did.
        (None, None) if task.snapshots.is_empty() => cx.repo.worktree().ok(),
        (None, None) => None,
    };
    Ok(worktree.filter(|worktree| worktree.top.is_dir()))
}

/// Whether what a worktree holds may have come since the task was worked on there.
fn has_other_work(
    cx: &Context,
    ledger: &Ledger<'_>,
    task: &Task,
    worktree: &Worktree,
    earlier: Option<&Handoff>,
) -> Result<bool> {
    let branch = match (site_of_task(task), agent_of(task)) {
        (Some(site), _) => site.branch.clone(),
        (None, Some(_)) => task.former_branch.clone(),
        (None, None) => return Ok(false),
    };
    let status = worktree.status()?;
    let has_switched = status.head.is_some() && status.branch != branch.or(cx.repo.main_branch());
    if task.owner.is_some() || (has_switched && task.branch.is_some()) {
        return Ok(has_switched);
    }

    let others = ledger.at_work_in(site_of(worktree))?;
    let mut claimed = others
        .iter()
        .filter_map(|other| Some(other.worker.as_ref()?.1));
    // An agent from whom the task was taken in another clone has put nothing away.
    let is_from_afar =
        |rescue: &&Handoff| rescue.of_claim.is_some() && rescue.git.worktree.is_none();
    if let Some(rescue) = earlier.filter(is_from_afar) {
        return Ok(claimed.any(|since| has_switched || since >= rescue.sent));
    }
    // Anything may go on in the first worktree, so what was saved from that stands.
    let is_superseded = !worktree.is_linked() && !task.snapshots.is_empty();
    Ok(has_switched || is_superseded || claimed.next().is_some())
}

/// Whether a worktree has gone away from the task's newest unmerged commit that was not undone.
fn has_left_its_commits(cx: &Context, task: &Task, worktree: &Worktree) -> bool {
    let heads = worktree.heads();
    let (Some(head), None) = (heads.first(), worktree.unfinished_command()) else {
        return false;
    };
    let is_held = |commit: CommitId| cx.repo.contains(*head, commit);
    if last_commits(task).all(is_held) {
        return false;
    }
    for commit in last_commits(task).filter(|commit| is_unmerged(cx, task, *commit)) {
        if is_held(commit) {
            return false;
        }
        if branch_holding(cx, commit).is_some() {
            return heads.contains(&commit);
        }
    }
    false
}

/// Newest first.
pub fn last_commits(task: &Task) -> impl Iterator<Item = CommitId> {
    let links = task.commits.iter().rev().take(MOST_FOLLOWED);
    links.map(|link| link.commit)
}

/// Whether this clone has a commit and the task's target lacks it. That takes trial merges.
pub fn is_unmerged(cx: &Context, task: &Task, commit: CommitId) -> bool {
    let repo = &cx.repo;
    let tips =
        Target::branch_of(&cx.repo, task).map_or(Vec::new(), |target| repo.branch_tips(&target));
    repo.has_commit(commit).unwrap_or(false)
        && !tips.iter().any(|tip| repo.has_landed(commit, *tip))
}

/// A branch of this clone that has the commit.
pub fn branch_holding(cx: &Context, commit: CommitId) -> Option<Branch> {
    let mut holders = cx.repo.branches_holding(commit).into_iter();
    holders
        .find(|name| cx.repo.local_branch(name).is_some())?
        .parse()
        .ok()
}

/// The tasks that other agents work on in the same worktree.
pub fn neighbours(ledger: &Ledger<'_>, task: &Task) -> Result<Vec<Task>> {
    let Some(site) = site_of_task(task) else {
        return Ok(Vec::new());
    };
    let is_anothers = |(owner, _): &_| agent_of(task) != Some(owner);
    let mut others = ledger.at_work_in(site.worktree)?;
    others.retain(|other| other.worker.as_ref().is_some_and(is_anothers));
    ledger.find_all(others.iter().map(|other| other.id))
}

/// Where the task's agent last wrote from, if that was on this machine and is gone.
pub fn removed_worktree(ledger: &Ledger<'_>, task: &Task) -> Result<Option<PathBuf>> {
    let agents = ledger.find_all(agent_of(task).map(|agent| agent.id))?;
    let Some(place) = agents.into_iter().find_map(|agent| agent.place) else {
        return Ok(None);
    };
    let top = Path::new(&place.worktree);
    Ok((is_on_this_machine(&place) && !top.exists()).then(|| top.to_owned()))
}

/// The worktree that holds a session's last edit, if that is a linked one.
pub fn worktree_edited_in(cx: &Context, session: &Session) -> Option<Worktree> {
    let mut files = session.files.iter().rev();
    let last = files.find_map(|file| cx.repo.worktree_holding(Path::new(file)))?;
    last.is_linked().then_some(last)
}
