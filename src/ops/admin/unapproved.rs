//! Whether a push takes a task's work past its gate.

use std::collections::BTreeSet;

use super::dropped_tips;
use crate::error::Result;
use crate::git::Repo;
use crate::model::{
    Branch, CommitId, DefinitionKey, Draft, Gate, GateKey, Task, TaskId, TaskState,
};
use crate::ops::workflow::approvers::{Approvers, lacks_signature};
use crate::store::Ledger;
use crate::store::layout::Filed;

/// How many denials one push may bring. A count that could rise no further would let a signature
/// outlive the next.
const MOST_DENIALS: u32 = 100;

/// A branch that a push moves. `old` is absent if the push makes it.
pub struct BranchUpdate<'a> {
    pub name: &'a str,
    pub old: Option<CommitId>,
    pub new: CommitId,
}

/// Why work does not pass a gate.
#[derive(Clone, Copy)]
pub enum Lack {
    Approval,
    /// The approval is from before some of the work.
    NewerApproval,
    /// An approval that a listed key has signed.
    Signature,
}

/// Work of `task` that a push would bring into `base`.
pub struct Breach {
    pub task: TaskId,
    pub base: Branch,
    pub lack: Lack,
    pub wants_signature: bool,
}

/// The gates whose unapproved work the updates bring into a base.
pub fn breaches(ledger: &Ledger<'_>, updates: &[BranchUpdate<'_>]) -> Result<Vec<Breach>> {
    let wants_signature = Approvers::of(ledger.repo()).is_some();
    let gates = gates(ledger)?;
    let mut breached = Vec::new();
    for gate in gates.iter().filter(|gate| !gate.branches.is_empty()) {
        for base in &gate.bases {
            let Some(update) = updates.iter().find(|update| update.name == &**base) else {
                continue;
            };
            let Some(old) = update.old.or(gate.start) else {
                continue;
            };
            // Anyone can purge a task and add another, so that takes no signed gate away.
            if !wants_signature && is_superseded(ledger, gate, &gates)? {
                continue;
            }
            let (approved, lack) = approved_commit(ledger.repo(), gate)?;
            if brings_unapproved_work(ledger, gate, approved, updates, old, update.new)?
                || brings_earlier_work(ledger, gate, &gates, approved, old, update.new)?
            {
                breached.push(Breach {
                    task: gate.task,
                    base: base.clone(),
                    lack,
                    wants_signature,
                });
            }
        }
    }
    Ok(breached)
}

/// The commit that an approval which counts here is for, and what any other work would lack.
fn approved_commit(repo: &Repo, gate: &Gate) -> Result<(Option<CommitId>, Lack)> {
    Ok(match &gate.approval {
        None => (None, Lack::Approval),
        Some(_) if lacks_signature(repo, gate)? => (None, Lack::Signature),
        Some(approval) => (approval.commit, Lack::NewerApproval),
    })
}

/// The tasks whose gates keep less out in `after` than in `before`, whatever events say why.
pub fn lifted_gates(
    approvers: &Approvers<'_>,
    before: &Ledger<'_>,
    after: &Ledger<'_>,
) -> Result<Vec<TaskId>> {
    let task_at = |path: &String| TaskId::at(path).or(GateKey::at(path).map(|key| key.0));
    let changed = after.paths_changed_since(before)?;
    let mut lifted = Vec::new();
    for task in BTreeSet::from_iter(changed.iter().filter_map(task_at)) {
        let [old, new] = [before, after].map(|ledger| Draft::new(ledger).gate(task));
        let [old, new] = [old?, new?];
        let denials = |gate: &Option<Gate>| gate.as_ref().and_then(|gate| gate.denials);
        let new_denials = denials(&new)
            .unwrap_or(0)
            .saturating_sub(denials(&old).unwrap_or(0));
        let is_deleted = before.contains(&GateKey(task))? && !after.contains(&GateKey(task))?;
        let holds = match (old, new) {
            _ if is_deleted || new_denials > MOST_DENIALS => false,
            (None, _) => true,
            (Some(_), None) => false,
            (Some(old), Some(new)) => {
                new.guards_the_bases_of(&old)
                    && (old.start.is_none() || new.start == old.start)
                    && (new.has_the_branches_of(&old) || approvers.have_signed(&new)?)
            }
        };
        if !holds {
            lifted.push(task);
        }
    }
    Ok(lifted)
}

/// Has the server remember `tip`, which `branch` is about to lose, for each gate that guards it.
pub fn remember_dropped(ledger: &Ledger<'_>, branch: &str, tip: CommitId) -> Result<()> {
    for gate in gates(ledger)? {
        if gate.branches.iter().any(|guarded| &**guarded == branch) {
            dropped_tips::remember(ledger.repo(), gate.task, tip)?;
        }
    }
    Ok(())
}

/// Has the server remember where the gated branches stand, before a redaction that may leave the
/// ledger with other names for them.
pub fn remember_all(ledger: &Ledger<'_>) -> Result<()> {
    let repo = ledger.repo();
    for gate in gates(ledger)? {
        for tip in gate.branches.iter().flat_map(|name| repo.branch_tips(name)) {
            dropped_tips::remember(repo, gate.task, tip)?;
        }
    }
    Ok(())
}

/// Every gate: those that are stored, and those that release 0.1 left only in a task's flow. The
/// tasks are read only if some workflow has a gate, or where approvals are signed, since the
/// definitions are then not to be trusted.
fn gates(ledger: &Ledger<'_>) -> Result<Vec<Gate>> {
    let mut tasks: BTreeSet<_> = ledger
        .keys::<GateKey>()?
        .into_iter()
        .map(|key| key.0)
        .collect();
    let workflows = ledger.all::<DefinitionKey>()?;
    let mut steps = workflows.iter().flat_map(|workflow| &workflow.steps);
    if Approvers::of(ledger.repo()).is_some() || steps.any(|step| step.is_gate()) {
        let backlog = ledger.backlog()?;
        let completed = ledger.completed()?;
        tasks.extend(
            backlog
                .unfinished()
                .iter()
                .chain(&completed)
                .filter(|task| task.gated)
                .map(|task| task.id),
        );
    }
    let mut gates = Vec::new();
    for task in tasks {
        // Not `find`: a gate that cannot be read must not stand open.
        gates.extend(Draft::new(ledger).gate_from(ledger.get(&GateKey(task))?, task)?);
    }
    Ok(gates)
}

/// Whether the gate's task was purged, and a new task has its branch under a gate of its own.
fn is_superseded(ledger: &Ledger<'_>, gate: &Gate, gates: &[Gate]) -> Result<bool> {
    if ledger.contains(&gate.task)? {
        return Ok(false);
    }
    for other in gates
        .iter()
        .filter(|other| other.branches == gate.branches && other.bases == gate.bases)
    {
        if ledger.contains(&other.task)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether moving a base from `old` to `new` brings in work that the user has not approved.
fn brings_unapproved_work(
    ledger: &Ledger<'_>,
    gate: &Gate,
    approved: Option<CommitId>,
    updates: &[BranchUpdate<'_>],
    old: CommitId,
    new: CommitId,
) -> Result<bool> {
    let repo = ledger.repo();
    let task = ledger.find(&gate.task)?;
    let mut tips = BTreeSet::new();
    for branch in &gate.branches {
        tips.extend(repo.branch_tips(branch));
        tips.extend(
            updates
                .iter()
                .filter(|update| update.name == &**branch)
                .map(|update| update.new),
        );
    }

    // A gate has done its job once its task is over and what the user approved has landed.
    if let Some(approved) = approved
        && task
            .as_ref()
            .is_none_or(|task| task.state == TaskState::Completed)
    {
        let is_at_rest = tips.iter().all(|tip| *tip == approved) && !repo.contains(new, approved);
        if is_at_rest || repo.has_landed(approved, old) {
            return Ok(false);
        }
    }

    // A server's copy of a branch may be stale or absent, so the ledger's word counts too.
    if let Some(task) = &task {
        tips.extend(recorded_commits(ledger, gate, task)?);
    }
    if let Some(approved) = approved.filter(|approved| !repo.contains(old, *approved)) {
        tips.extend(repo.made_on_top_of(approved, new));
    }
    let arrives = |tip: CommitId| {
        // Either some of its commits arrive as they are, or all of them squashed.
        let as_they_are = repo
            .merge_base(tip, new)
            .filter(|shared| !repo.contains(old, *shared));
        let squashed = || (repo.has_landed(tip, new) && !repo.has_landed(tip, old)).then_some(tip);
        let Some(work) = as_they_are.or_else(squashed) else {
            return false;
        };
        approved.is_none_or(|approved| repo.has_new_work(approved, work, old))
    };
    Ok(tips.into_iter().any(arrives))
}

/// Whether it brings in commits that the task's branch once had. Those may have been amended since,
/// or have been someone else's, so only the commits themselves count, and an approval settles it.
fn brings_earlier_work(
    ledger: &Ledger<'_>,
    gate: &Gate,
    gates: &[Gate],
    approved: Option<CommitId>,
    old: CommitId,
    new: CommitId,
) -> Result<bool> {
    let repo = ledger.repo();
    let mut tips = dropped_tips::of(repo, gate.task);
    if approved.is_none() {
        tips.extend(ledger.find(&gate.task)?.and_then(|task| task.flow?.tip));
    }
    let shared = tips.into_iter().filter_map(|tip| repo.merge_base(tip, new));
    for work in shared.filter(|work| !repo.contains(old, *work)) {
        let is_new = approved.is_none_or(|approved| {
            repo.contains(work, approved) && repo.has_new_work(approved, work, old)
        });
        if is_new && !is_accepted_elsewhere(repo, gates, work)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the main branch or an approval holds a commit.
fn is_accepted_elsewhere(repo: &Repo, gates: &[Gate], work: CommitId) -> Result<bool> {
    let main = repo.main_branch().and_then(|main| repo.branch_tip(&main));
    let holds = |tip: Option<CommitId>| tip.is_some_and(|tip| repo.contains(tip, work));
    for gate in gates {
        let claimed = gate.approval.as_ref().and_then(|approval| approval.commit);
        if holds(claimed) && holds(approved_commit(repo, gate)?.0) {
            return Ok(true);
        }
    }
    Ok(holds(main))
}

/// The commits that the task links or that its handoffs were sent at, as far as they are here.
fn recorded_commits(ledger: &Ledger<'_>, gate: &Gate, task: &Task) -> Result<Vec<CommitId>> {
    let mut commits: Vec<_> = task.commits.iter().map(|link| link.commit).collect();
    for handoff in ledger.find_all(task.handoffs.iter().map(|handoff| handoff.id))? {
        if handoff
            .git
            .branch
            .is_some_and(|branch| gate.branches.contains(&branch))
        {
            commits.extend(handoff.git.commit);
        }
    }
    commits.retain(|commit| ledger.repo().tree_of(*commit).is_some());
    Ok(commits)
}
