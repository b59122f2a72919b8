//! Putting a task at the first step of a workflow.

use serde::Serialize;

use super::guidance::FlowPosition;
use super::{definitions, sprint};
use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::Result;
use crate::model::{Action, Flow, Name, Slug};
use crate::ops::tasks::details::write_one;

#[derive(Serialize)]
pub struct StartFlow {
    #[serde(skip)]
    pub task: RecordName,
    pub workflow: Slug,
    pub sprint: Option<Name>,
    pub roles: Vec<(Slug, Name)>,
    /// Give the task a worktree of its own.
    pub worktree: bool,
}

pub fn start(cx: &Context, request: &StartFlow) -> Result<Written<FlowPosition>> {
    let saved = write_one(
        cx,
        Reach::Shared,
        &request.task,
        &("flow start", request),
        |tx, task| {
            let workflow = definitions::find(&tx.ledger, &request.workflow)?;
            let sprint = request
                .sprint
                .as_ref()
                .map(|name| sprint::find(&tx.ledger, name))
                .transpose()?;
            let roles = request
                .roles
                .iter()
                .map(|(role, name)| Ok((role.clone(), tx.actor_named(name)?)));
            let flow = Flow {
                base: sprint
                    .as_ref()
                    .map(|sprint| sprint.branch.clone())
                    .or_else(|| cx.repo.main_branch()),
                sprint: sprint.map(|sprint| sprint.name),
                wants_worktree: request.worktree,
                ..Flow::new(&workflow, roles.collect::<Result<_>>()?, tx.now)
            };
            Ok(Action::StartFlow {
                task: task.id,
                flow: Box::new(flow),
                workflow: Box::new(workflow),
            })
        },
    )?;
    Ok(saved.outcome(FlowPosition::read(cx, &saved.ledger, saved.value)?))
}
