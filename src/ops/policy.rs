//! What happens around a push, in the client and on the server. Both share the checks of `handoff.pushPolicy`.

use super::{Context, gate, init};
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
    if is_on(&cx.repo) { check(&cx.peek()?.ledger, updates) } else { Ok(Vec::new()) }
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
        faults.extend(check(&Ledger::at(repo, tip)?, updates)?);
    }
    Ok(faults)
}

fn is_on(repo: &Repo) -> bool {
    repo.config_flag("handoff.pushPolicy")
}

/// Every reason to refuse the updates.
fn check(ledger: &Ledger<'_>, updates: &[Update]) -> Result<Vec<String>> {
    let backlog = ledger.backlog()?;
    let concerned = backlog.open().filter(|task| task.awaits_answer || task.flow.is_some());
    let mut faults = Vec::new();
    for task in ledger.find_each(concerned.map(|task| task.id)) {
        faults.extend(blocked(ledger, &task, updates));
        faults.extend(ungated(ledger, &task, updates));
    }
    Ok(faults)
}

/// Where the updates move `branch` from, and to.
fn movement(updates: &[Update], branch: &str) -> Option<(Option<CommitId>, CommitId)> {
    let update = updates.iter().find(|it| it.name.strip_prefix("refs/heads/") == Some(branch))?;
    Some((update.old.map(CommitId), CommitId(update.new?)))
}

/// The task's blocking handoffs that stand in the way of its branch.
fn blocked(ledger: &Ledger<'_>, task: &Task, updates: &[Update]) -> Vec<String> {
    let blocking = ledger.find_each(task.open_handoffs().filter(|it| it.blocking).map(|it| it.id));
    let fault = |handoff: Handoff| {
        let branch = task.branch.as_deref().or(handoff.git.branch.as_deref())?;
        movement(updates, branch)?;
        let to = handoff.addressee();
        Some(format!("{branch} belongs to {}, whose blocking handoff {} waits for {to}", task.id, handoff.id))
    };
    blocking.filter_map(fault).collect()
}

/// Says so if the task's work would reach its base without passing the user's gate.
fn ungated(ledger: &Ledger<'_>, task: &Task, updates: &[Update]) -> Option<String> {
    let base = task.running_flow().filter(|flow| flow.gated)?.base.as_deref()?;
    let (old, new) = movement(updates, base)?;
    let pushed = movement(updates, task.branch.as_deref()?).map(|(_, tip)| tip);
    let why = gate::unapproved(ledger, task, pushed, old, new)?;
    let id = task.id;
    Some(format!(
        "{base} would take in work of {id} that {why}; the user has to run `git handoff approve {id}`"
    ))
}
