//! Adding several tasks that refer to one another, all or none.

use std::collections::BTreeSet;

use super::add::emit_add;
use super::details::{TaskDetails, all_changed};
use super::fields::Fields;
use super::graph;
use crate::engine::{Context, Reach, Written};
use crate::error::{Error, Result};
use crate::model::{Action, AliasKey, Edit, Refusal, TaskId, Title, limits};
use crate::store::Ledger;

#[derive(serde::Serialize)]
pub struct PlannedTask {
    pub title: Title,
    /// Its parent and what it needs may be tasks of the plan, earlier or later, by their aliases.
    pub fields: Fields,
}

pub fn add_plan(cx: &Context, plan: &[PlannedTask]) -> Result<Written<Vec<TaskDetails>>> {
    limits::PLAN.check(plan.len())?;
    check_aliases(plan)?;
    let saved = cx.write(Reach::Local, &("plan", plan), |tx| {
        let mut ids = Vec::new();
        for PlannedTask { title, fields } in plan {
            let with = fields.resolve_without_links(tx)?;
            ids.push(emit_add(tx, title, with)?);
        }
        for (task, PlannedTask { fields, .. }) in ids.iter().zip(plan) {
            if fields.links_tasks() {
                let linked = tx.emit(Action::edit(*task, fields.with_links(tx, Edit::default())?));
                if let Err(Error::Refused(Refusal::Cycle { tasks, .. })) = &linked {
                    return Err(cycle_in_plan(&tx.ledger, tasks)?.into());
                }
                linked?;
            }
        }
        Ok(ids)
    })?;
    graph::check_links(cx, &saved.ledger, &saved.value)?;
    all_changed(&saved)
}

fn check_aliases(plan: &[PlannedTask]) -> Result<(), Refusal> {
    let mut seen = BTreeSet::new();
    let aliases = plan
        .iter()
        .filter_map(|task| task.fields.edit.alias.as_ref());
    let repeated = aliases.filter(|alias| !seen.insert(AliasKey::of(alias)));
    let faults = repeated.map(|alias| format!("two tasks have the alias {alias}"));
    Refusal::unless_sound("the plan", faults.collect())
}

/// The caller has never seen the ids of the new tasks, so it is told their aliases.
fn cycle_in_plan(ledger: &Ledger<'_>, cycle: &[TaskId]) -> Result<Refusal> {
    let tasks = ledger.find_all(cycle.iter().copied())?;
    let aliases: Vec<_> = tasks
        .iter()
        .filter_map(|task| task.alias.as_deref())
        .collect();
    Ok(Refusal::invalid(
        "the plan",
        format!("it has a cycle: {}", aliases.join(" -> ")),
    ))
}
