//! Only the user passes a gate, and nothing takes one away.

use super::{Accounts, Violation};
use crate::model::workflow::FlowStep;
use crate::model::{DefinitionKey, Draft, Gate, GateKey, RecordId, Result, TaskId};

pub(super) fn check(draft: &Draft<'_>, accounts: &Accounts) -> Result<Vec<Violation>> {
    let before = draft.before();
    let mut tasks = draft.changed::<TaskId>();
    tasks.extend(draft.changed::<GateKey>().into_iter().map(|gate| gate.0));

    let mut violations = Vec::new();
    // A definition says where the gates are, and whether an agent may relay.
    for definition in draft.differences::<DefinitionKey>()? {
        if definition
            .old
            .zip(definition.new)
            .is_some_and(|(old, new)| *old != *new)
        {
            violations.push(Violation::Redefined(RecordId::Definition(definition.key.0)));
        }
    }
    for task in tasks {
        let old = before.gate(task)?;
        let new = draft.gate(task)?;
        let is_ungated = old.is_none() && new.is_none();
        if is_ungated || accounts.vouches_for(&task.into()) || before.is_unreadable(&task)? {
            continue;
        }
        let has_ruling = !accounts.rulings_on(task).is_empty();
        let is_replaced = accounts.has_replaced_flow_of(task);

        if let Some(new) = &new
            && gains_approval_unasked(old.as_ref(), new, accounts)
        {
            if !is_replaced {
                violations.push(Violation::GatePassed(task));
            } else if old.is_some() {
                violations.push(Violation::ApprovalRevived(task));
            }
        } else if !has_ruling && !is_replaced && has_left_a_gate(draft, task)? {
            violations.push(Violation::GatePassed(task));
        }
        if let Some(old) = &old
            && !new.is_some_and(|new| {
                new.guards_the_bases_of(old) && (has_ruling || new.has_the_branches_of(old))
            })
        {
            violations.push(Violation::GateLifted(task));
        }
    }
    Ok(violations)
}

fn gains_approval_unasked(old: Option<&Gate>, new: &Gate, accounts: &Accounts) -> bool {
    let Some(approval) = &new.approval else {
        return false;
    };
    if old.is_some_and(|old| old.approval == new.approval) {
        return false;
    }
    let mut rulings = accounts.rulings_on(new.task).iter();
    !rulings.any(|ruling| ruling.by == approval.by && ruling.may_be_the_users(new.relay))
}

/// Whether the task's flow has gone on from a step that is the user's.
fn has_left_a_gate(draft: &Draft<'_>, task: TaskId) -> Result<bool> {
    let Some(new) = draft.find(&task)?.and_then(|task| task.flow) else {
        return Ok(false);
    };
    let Some(workflow) = draft.find(&DefinitionKey(new.definition))? else {
        return Ok(false);
    };
    let is_gate = |step| workflow.step(step).is_some_and(FlowStep::is_gate);
    let Some(old) = draft.before().find(&task)?.and_then(|task| task.flow) else {
        return Ok(new.moves.iter().any(|made| is_gate(&made.from)));
    };
    let has_moved_on = is_gate(&old.step) && new.step != old.step;
    Ok(has_moved_on
        || new
            .moves
            .iter()
            .skip(old.moves.len())
            .any(|made| is_gate(&made.from)))
}
