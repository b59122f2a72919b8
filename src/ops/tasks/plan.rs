//! Adding several tasks that refer to one another, all or none.

use super::details::TaskDetails;
use super::fields::Fields;
use super::graph;
use crate::engine::{Context, Reach, Written, fresh};
use crate::error::Result;
use crate::model::{Action, Edit, Title, limits};

#[derive(serde::Serialize)]
pub struct PlannedTask {
    pub title: Title,
    /// Its parent and what it needs may be tasks of the plan, earlier or later, by their aliases.
    pub fields: Fields,
}

pub fn add_plan(cx: &Context, plan: &[PlannedTask]) -> Result<Written<Vec<TaskDetails>>> {
    limits::PLAN.check(plan.len())?;
    let saved = cx.write(Reach::Local, &("plan", plan), |tx| {
        let mut ids = Vec::new();
        for PlannedTask { title, fields } in plan {
            let task = fresh();
            let with = Box::new(fields.resolve_without_links(tx)?);
            tx.emit(Action::Add {
                task,
                title: title.clone(),
                head: cx.repo.head(),
                with,
            })?;
            ids.push(task);
        }
        for (task, PlannedTask { fields, .. }) in ids.iter().zip(plan) {
            if fields.links_tasks() {
                tx.emit(Action::edit(*task, fields.with_links(tx, Edit::default())?))?;
            }
        }
        Ok(ids)
    })?;
    graph::warn_if_stuck(cx, &saved.ledger, &saved.value)?;
    Ok(saved.outcome(TaskDetails::read_all(
        &saved.ledger,
        &saved.value,
        cx.now(),
    )?))
}
