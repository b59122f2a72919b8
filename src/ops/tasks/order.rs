//! Asking the user which work comes first, and recording the answer.

use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::{Error, Result};
use crate::model::{Action, Actor, Brief, Draft, Order, OrderKey, TaskId, Timestamp, Unknown};
use crate::store::Ledger;

pub struct SetOrder {
    pub first: Vec<RecordName>,
    /// To be left with their owners.
    pub leave: Vec<RecordName>,
}

pub fn set_order(cx: &Context, request: &SetOrder) -> Result<Written<Order>> {
    let saved = cx.write(
        Reach::Local,
        &("order", &request.first, &request.leave),
        |tx| {
            let first = tx.task_ids(&request.first)?;
            let leave = tx.task_ids(&request.leave)?;
            if let Some(both) = first.iter().find(|task| leave.contains(task)) {
                return Err(Error::OrderedTwice(*both));
            }
            let asked = undecided(&tx.ledger, &tx.actor, None, tx.now)?
                .into_iter()
                .map(|task| task.id);
            let settled = asked
                .filter(|task| !first.contains(task) && !leave.contains(task))
                .collect();
            let order = Order {
                first,
                leave,
                settled,
                unknown: Unknown::new(),
            };
            tx.emit(Action::Order {
                order: order.clone(),
            })?;
            Ok(order)
        },
    )?;
    Ok(saved.outcome(saved.value.clone()))
}

/// The unfinished work that `actor` should ask the user about, before `starting` or anything else.
pub fn undecided(
    ledger: &Ledger<'_>,
    actor: &Actor,
    starting: Option<TaskId>,
    now: Timestamp,
) -> Result<Vec<Brief>> {
    let order = ledger.find(&OrderKey)?.unwrap_or_default();
    if starting.is_some_and(|task| order.first.contains(&task)) {
        return Ok(Vec::new());
    }
    let backlog = ledger.begun()?;
    let mut tasks = Vec::new();
    for task in backlog.undecided(actor, &order, now) {
        if Some(task.id) != starting && Draft::new(ledger).open_children(task.id, now)?.is_empty() {
            tasks.push(task.clone());
        }
    }
    Ok(tasks)
}
