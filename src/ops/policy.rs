//! What happens around a push, in the client and on the server. Both share the checks of `handoff.pushPolicy`.

use super::{Context, init};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::*;
use crate::store::{LEDGER, Ledger};
use crate::sync::{BRANCH, Remote, server};

/// One ref of a push. An absent side is `None`.
pub struct Update {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

pub fn is_ledger(update: &&Update) -> bool {
    [LEDGER, BRANCH].contains(&update.name.as_str())
}

/// Syncs along with a push to the authority, and returns the reasons to refuse the push. `target` is its name
/// and URL.
pub fn pre_push(cx: &Context, target: [Option<String>; 2], updates: &[Update]) -> Result<Vec<String>> {
    let is_authority = |remote: Remote| {
        let url = cx.repo.config(&format!("remote.{}.url", remote.name));
        target.iter().flatten().any(|it| *it == remote.name || Some(it) == url.as_ref())
    };
    // If the user's push names the ledger, moving it from here would make that push fail.
    let names_ours = |it: &Update| {
        it.name.starts_with("refs/handoff/") || it.name == crate::store::notes::NOTES || is_ledger(&it)
    };
    if Remote::configured(&cx.repo).is_some_and(is_authority) && !updates.iter().any(names_ours) {
        match init::sync(cx, None) {
            Ok(synced) if synced.conflicts.is_empty() => {}
            Ok(_) => cx.warn("the sync set changes aside; see `git handoff conflicts`"),
            Err(Error::Stated { message, hint, .. }) => {
                cx.warn(format!("the handoff ledger was not synced: {message}; {hint}"))
            }
            Err(error) => cx.warn(format!("the handoff ledger was not synced: {error}")),
        }
    }
    if is_on(&cx.repo) { check(cx, &cx.peek()?.ledger, updates) } else { Ok(Vec::new()) }
}

/// The reasons for a server to refuse a push.
pub fn pre_receive(cx: &Context, updates: &[Update]) -> Result<Vec<String>> {
    let repo = &cx.repo;
    let mut faults = Vec::new();
    for update in updates.iter().filter(is_ledger) {
        faults.extend(server::check(repo, update.old, update.new)?);
    }
    if is_on(repo) && faults.is_empty() && updates.iter().any(|update| !is_ledger(&update)) {
        let pushed = updates.iter().rfind(is_ledger).and_then(|update| update.new);
        let tip = pushed.or(repo.read_ref(BRANCH)?).or(repo.read_ref(LEDGER)?);
        faults.extend(check(cx, &Ledger::at(repo, tip)?, updates)?);
    }
    Ok(faults)
}

fn is_on(repo: &Repo) -> bool {
    repo.config_flag("handoff.pushPolicy")
}

/// Every reason to refuse the updates.
fn check(cx: &Context, ledger: &Ledger<'_>, updates: &[Update]) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    let backlog = ledger.backlog()?;
    let concerned = backlog.open().filter(|task| task.awaits_answer || task.flow.is_some());
    for task in concerned.filter_map(|task| ledger.find(&task.id).ok()?) {
        for update in updates {
            let (Some(branch), Some(new)) = (update.name.strip_prefix("refs/heads/"), update.new) else {
                continue;
            };
            for handoff in
                task.open_handoffs().filter(|it| it.blocking).filter_map(|it| ledger.find(&it.id).ok()?)
            {
                if task.branch.as_deref().or(handoff.git.branch.as_deref()) == Some(branch) {
                    let id = handoff.id;
                    let to = handoff.addressee();
                    faults.push(format!(
                        "{branch} belongs to {}, whose blocking handoff {id} waits for {to}",
                        task.id
                    ));
                }
            }
            if task.running_flow().is_some_and(|flow| flow.gated && flow.base.as_deref() == Some(branch)) {
                faults.extend(
                    unapproved(&cx.repo, &task, updates, update.old.map(CommitId), CommitId(new)).map(
                        |why| {
                            format!(
                                "{branch} would take in work of {} that {why}; the user has to run `git \
                         handoff approve {0}`",
                                task.id
                            )
                        },
                    ),
                );
            }
        }
    }
    Ok(faults)
}

/// Says why, if moving the base from `old` to `new` brings in work of the task that the user has not approved.
fn unapproved(
    repo: &Repo,
    task: &Task,
    updates: &[Update],
    old: Option<CommitId>,
    new: CommitId,
) -> Option<&'static str> {
    let flow = task.flow.as_ref()?;
    let branch = task.branch.as_deref()?;
    let pushed = updates
        .iter()
        .filter(|it| it.name.strip_prefix("refs/heads/") == Some(branch))
        .filter_map(|it| it.new);
    let handed = task.commits.iter().map(|link| link.commit).filter(|commit| repo.tree_of(*commit).is_some());
    let mut tips = pushed.map(CommitId).chain(repo.branch_tips(branch)).chain(handed);
    let approved = flow.approval.as_ref().and_then(|approval| approval.commit);
    let old = old.or(flow.start)?;
    let arrives = |tip: CommitId| {
        // Either some of its commits arrive as they are, or all of them squashed.
        let as_they_are = repo.merge_base(tip, new).filter(|shared| !repo.contains(old, *shared));
        let squashed = || (repo.has_landed(tip, new) && !repo.has_landed(tip, old)).then_some(tip);
        let Some(work) = as_they_are.or_else(squashed) else { return false };
        approved.is_none_or(|approved| repo.has_new_work(approved, work, old))
    };
    let why = if approved.is_some() { "came after its approval" } else { "is not approved" };
    tips.any(arrives).then_some(why)
}
