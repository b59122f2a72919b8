//! The user's gate in a workflow: what waits there, the ruling, and whether git's state honours it.

use std::collections::BTreeSet;

use super::tasks::{act, filled};
use super::{Context, Reach, Written};
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::model::*;
use crate::store::Ledger;

/// The tasks that wait for the user's approval, for the first time or again.
pub fn waiting(ledger: &Ledger<'_>) -> Result<Vec<Brief>> {
    // Most ledgers run no workflow, and a status line has no time to read the backlog for nothing.
    if !ledger.has_any::<DefinitionKey>()? {
        return Ok(Vec::new());
    }
    let is_void = |id| ledger.find(id).ok().flatten().is_some_and(|task| is_void(ledger.repo(), &task));
    let backlog = ledger.backlog()?;
    let waiting = backlog.open().filter(|task| {
        task.flow.as_ref().is_some_and(|turn| turn.holder.is_none() || turn.approved && is_void(&task.id))
    });
    Ok(waiting.cloned().collect())
}

/// Whether the user has just approved the task, and has to again.
pub fn is_void(repo: &Repo, task: &Task) -> bool {
    let check = |flow: &workflow::Flow| {
        Some(has_outgrown(repo, task, flow.fresh_approval()?.commit?, repo.branch_tip(flow.base())?))
    };
    task.running_flow().and_then(check).unwrap_or(false)
}

/// Whether the task's branch has gained work of its own since `approved`, on its way into `target`.
pub fn has_outgrown(repo: &Repo, task: &Task, approved: CommitId, target: CommitId) -> bool {
    repo.branch_tips(&task.working_branch()).into_iter().any(|tip| repo.has_new_work(approved, tip, target))
}

/// The user's ruling at a gate: approval of the branch's present commit or, with a reason, denial.
pub fn rule<'r>(
    cx: &'r Context,
    name: &str,
    denial: Option<&Text>,
    quote: Option<&Text>,
) -> Result<Written<'r, TaskId>> {
    let quote = quote.map(|quote| filled("quote", quote)).transpose()?;
    if cx.caller.session.is_some() && quote.is_none() {
        let hint = "ask the user to run `git handoff approve` in their own terminal";
        return Err(
            Code::Refused.error("only the user can approve or deny, and this is an agent's session", hint)
        );
    }
    act(cx, Reach::Shared, name, &("approve", denial, &quote), |_, task| {
        let quote = quote.clone();
        if let Some(reason) = denial {
            return Ok(Action::Deny { task: task.id, reason: filled("reason", reason)?, quote });
        }
        let commit = task.branch.as_deref().filter(|_| task.running_flow().is_some()).map(|branch| {
            let missing =
                format!("the branch {branch} is not in this clone, so there is no commit to approve");
            cx.repo.branch_tip(branch).ok_or_else(|| Code::Refused.error(missing, "run `git fetch`"))
        });
        Ok(Action::Approve { task: task.id, commit: commit.transpose()?, quote })
    })
}

/// Says why, if moving the base from `old` to `new` brings in work of the task that the user has not approved.
///
/// `pushed` is where the same push moves the task's own branch.
pub fn unapproved(
    ledger: &Ledger<'_>,
    task: &Task,
    pushed: Option<CommitId>,
    old: Option<CommitId>,
    new: CommitId,
) -> Option<&'static str> {
    let repo = ledger.repo();
    let flow = task.flow.as_ref()?;
    let old = old.or(flow.start)?;
    let approved = flow.approval.as_ref().and_then(|approval| approval.commit);

    // A server's copy of the branch may be stale or absent, so the ledger's word on its commits counts too.
    let handoffs = ledger.find_each(task.handoffs.iter().map(|handoff| handoff.id));
    let handed = handoffs.filter(|it| it.git.branch == task.branch).filter_map(|it| it.git.commit);
    let recorded = task.commits.iter().map(|link| link.commit).chain(handed);
    let mut tips: BTreeSet<_> = recorded.filter(|commit| repo.tree_of(*commit).is_some()).collect();
    tips.extend(repo.branch_tips(task.branch.as_deref()?).into_iter().chain(pushed));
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
    let why = if approved.is_some() { "came after its approval" } else { "is not approved" };
    tips.into_iter().any(arrives).then_some(why)
}
