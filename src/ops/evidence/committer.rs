//! Which task a commit belongs to. Git takes no `--as`, so its committer may have no name.

use std::cell::LazyCell;

use crate::engine::{Caller, Context, Identity, Reach, site_of};
use crate::error::Result;
use crate::model::{Action, Actor, Task};
use crate::store::Ledger;

/// The tasks that the caller could be committing for: their own or, if they are not known by any,
/// those that are worked on here.
pub(super) fn tasks(cx: &Context, ledger: &Ledger<'_>) -> Result<Vec<Task>> {
    let identity = cx.identity(ledger)?;
    if let Identity::Agent(me) | Identity::Human(me) = &identity {
        let backlog = ledger.backlog()?;
        let held = backlog.open().filter(|task| task.is_up_to(me));
        let held = ledger.find_all(held.map(|task| task.id))?;
        if !held.is_empty() || matches!(identity, Identity::Agent(_)) {
            return Ok(held);
        }
    }

    let Ok(here) = cx.repo.worktree() else {
        return Ok(Vec::new());
    };
    let sited = ledger.at_work_in(site_of(&here))?;
    let mut tasks = ledger.find_all(sited.iter().map(|task| task.id))?;
    tasks.retain(|task| could_be_callers(cx, &identity, task));
    Ok(tasks)
}

fn could_be_callers(cx: &Context, identity: &Identity, task: &Task) -> bool {
    let (Some(claim), Some(site)) = (&task.owner, task.site()) else {
        return false;
    };
    let has_same_harness = claim.harness == cx.caller.harness;
    match identity {
        Identity::Anonymous => has_same_harness,
        // A name from the roster is that of another session.
        Identity::New(_) => has_same_harness && claim.by == Actor::named(claim.by.name.clone()),
        // A harness that leaves no mark passes for the user, who also commits in the first worktree.
        Identity::Human(_) => site.is_linked && site.branch == cx.repo.current_branch(),
        Identity::Agent(_) => false,
    }
}

/// The only one of `tasks`, or the only one by its branch, by the commit's `files`, or by the
/// branch that it is being worked on.
pub(super) fn choose<'t>(
    cx: &Context,
    tasks: &'t [Task],
    files: impl FnOnce() -> Vec<String>,
) -> Option<&'t Task> {
    let only =
        |fits: &dyn Fn(&Task) -> bool| match Vec::from_iter(tasks.iter().filter(|task| fits(task)))
            [..]
        {
            [task] => Some(task),
            _ => None,
        };
    let files = LazyCell::new(files);
    let branch = cx.repo.current_branch();
    let has_branch = |task: &Task| branch.is_some() && task.branch == branch;
    let has_files = |task: &Task| {
        let mut paths = task.paths.iter();
        paths.any(|path| files.iter().any(|file| path.covers(file, cx.repo.case())))
    };
    let has_site =
        |task: &Task| branch.is_some() && task.site().is_some_and(|site| site.branch == branch);
    only(&|_| true)
        .or_else(|| only(&has_branch))
        .or_else(|| only(&has_files))
        .or_else(|| only(&has_site))
}

/// Writes links, under the name of their task's owner if the caller has none.
pub(super) fn write_links(cx: &Context, ledger: &Ledger<'_>, links: &[Action]) -> Result<()> {
    let Some(task) = links.first().and_then(Action::task) else {
        return Ok(());
    };
    let mut side = cx.for_side_write()?;
    if cx.me(ledger)?.is_none()
        && let Some(claim) = ledger.find(&task)?.and_then(|task| task.owner)
    {
        side.caller = Caller {
            name: Some(claim.by.name),
            ..cx.caller.clone()
        };
    }
    let written = side.write(Reach::Local, &"link", |tx| {
        links.iter().try_for_each(|link| tx.emit(link.clone()))
    });
    cx.warn_all(side.take_warnings());
    written.map(drop)
}
