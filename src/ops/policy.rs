//! What happens around a push, in the client and on the server. Both share the checks of `handoff.pushPolicy`.

use super::{Context, init};
use std::collections::BTreeSet;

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
        it.name.starts_with("refs/handoff/") || it.name == crate::store::NOTES || is_ledger(&it)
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
        faults.extend(server::check(repo, update.old, update.new, cx.now())?.iter().map(ToString::to_string));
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

/// Every reason to refuse the updates. A record that cannot be read is an error, not a pass.
fn check(ledger: &Ledger<'_>, updates: &[Update]) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for task in ledger.backlog()?.open() {
        for handoff in &task.blockers {
            faults.extend(blocked(&ledger.require(&task.id)?, &ledger.require(handoff)?, updates));
        }
    }
    let gates = gates(ledger)?;
    for gate in &gates {
        for base in &gate.bases {
            let Some((old, new)) = movement(updates, base) else { continue };
            let Some(old) = old.or(gate.start) else { continue };
            if !is_superseded(ledger, gate, &gates)?
                && brings_unapproved_work(ledger, gate, updates, old, new)?
            {
                let why = if gate.approval.is_some() { "came after its approval" } else { "is not approved" };
                let id = gate.task;
                faults.push(format!(
                    "{base} would take in work of {id} that {why}; the user has to run `git handoff approve {id}`"
                ));
            }
        }
    }
    Ok(faults)
}

/// Where the updates move `branch` from, and to.
fn movement(updates: &[Update], branch: &str) -> Option<(Option<CommitId>, CommitId)> {
    let update = updates.iter().find(|update| update.name.strip_prefix("refs/heads/") == Some(branch))?;
    Some((update.old.map(CommitId), CommitId(update.new?)))
}

/// Says so if a blocking handoff stands in the way of its task's branch.
fn blocked(task: &Task, handoff: &Handoff, updates: &[Update]) -> Option<String> {
    let branch = task.branch.as_deref().or(handoff.git.branch.as_deref())?;
    movement(updates, branch)?;
    let to = handoff.addressee();
    Some(format!("{branch} belongs to {}, whose blocking handoff {} waits for {to}", task.id, handoff.id))
}

/// Every gate: those that are stored, and those that release 0.1 left only in a task's flow.
fn gates(ledger: &Ledger<'_>) -> Result<Vec<Gate>> {
    let mut tasks: BTreeSet<_> = ledger.keys::<GateKey>()?.into_iter().map(|key| key.0).collect();
    let workflows = ledger.all::<DefinitionKey>()?;
    if workflows.iter().flat_map(|workflow| &workflow.steps).any(|step| step.is_gate()) {
        let backlog = ledger.backlog()?;
        let completed = ledger.completed()?;
        tasks.extend(
            backlog.unfinished().iter().chain(&completed).filter(|task| task.gated).map(|task| task.id),
        );
    }
    let mut gates = Vec::new();
    for task in tasks {
        // A gate that cannot be read must not stand open.
        ledger.get(&GateKey(task))?;
        gates.extend(Draft::new(ledger).gate(task)?);
    }
    Ok(gates)
}

/// Whether the gate's task was purged, and a new task has its branch under a gate of its own.
fn is_superseded(ledger: &Ledger<'_>, gate: &Gate, gates: &[Gate]) -> Result<bool> {
    if ledger.contains(&gate.task)? {
        return Ok(false);
    }
    for other in gates.iter().filter(|other| other.branches == gate.branches && other.bases == gate.bases) {
        if ledger.contains(&other.task)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether moving a base from `old` to `new` brings in work of the gate's task that the user has
/// not approved.
fn brings_unapproved_work(
    ledger: &Ledger<'_>,
    gate: &Gate,
    updates: &[Update],
    old: CommitId,
    new: CommitId,
) -> Result<bool> {
    let repo = ledger.repo();
    let task = ledger.find(&gate.task)?;
    let approved = gate.approved_commit();
    let mut tips = BTreeSet::new();
    for branch in &gate.branches {
        tips.extend(repo.branch_tips(branch));
        tips.extend(movement(updates, branch).map(|(_, tip)| tip));
    }
    if gate.branches.is_empty() {
        return Ok(false);
    }

    // A gate has done its job once its task is over and what the user approved has landed.
    if let Some(approved) = approved
        && task.as_ref().is_none_or(|task| task.state == TaskState::Completed)
    {
        let is_at_rest = tips.iter().all(|tip| *tip == approved) && !repo.contains(new, approved);
        if is_at_rest || repo.has_landed(approved, old) {
            return Ok(false);
        }
    }

    // A server's copy of a branch may be stale or absent, so the ledger's word counts too.
    if let Some(task) = &task {
        let mut recorded: Vec<_> = task.commits.iter().map(|link| link.commit).collect();
        for handoff in ledger.find_all(task.handoffs.iter().map(|handoff| handoff.id))? {
            if handoff.git.branch.is_some_and(|branch| gate.branches.contains(&branch)) {
                recorded.extend(handoff.git.commit);
            }
        }
        tips.extend(recorded.into_iter().filter(|commit| repo.tree_of(*commit).is_some()));
    }
    if let Some(approved) = approved.filter(|approved| !repo.contains(old, *approved)) {
        tips.extend(repo.made_on_top_of(approved, new));
    }

    let arrives = |tip: CommitId| {
        // Either some of its commits arrive as they are, or all of them squashed.
        let as_they_are = repo.merge_base(tip, new).filter(|shared| !repo.contains(old, *shared));
        let squashed = || (repo.has_landed(tip, new) && !repo.has_landed(tip, old)).then_some(tip);
        let Some(work) = as_they_are.or_else(squashed) else { return false };
        approved.is_none_or(|approved| repo.has_new_work(approved, work, old))
    };
    Ok(tips.into_iter().any(arrives))
}
