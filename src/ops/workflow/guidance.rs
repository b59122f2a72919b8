//! The answer to "what now?" for a task in a workflow.

use super::approvers::Approvers;
use super::{retrospective, voiding};
use crate::engine::{Answer, Context, RecordName, lookup};
use crate::error::Result;
use crate::model::workflow::Chore;
use crate::model::{ActiveFlow, Draft, Name, Refusal, Slug, Task, TaskId, Text};
use crate::ops::tasks::details::TaskDetails;
use crate::store::Ledger;

/// A task, and where its flow stands.
pub struct FlowPosition {
    pub task: TaskDetails,
    /// Absent if no flow is running.
    pub next: Option<Guidance>,
}

impl FlowPosition {
    pub(super) fn read(cx: &Context, ledger: &Ledger<'_>, id: TaskId) -> Result<Self> {
        let task = TaskDetails::read(ledger, id, cx.now())?;
        let next = task
            .task
            .running_flow()
            .map(|_| of(cx, ledger, &task.task))
            .transpose()?;
        Ok(Self { task, next })
    }
}

pub struct Guidance {
    pub task: TaskId,
    pub step: Slug,
    pub role: Slug,
    /// Absent when it is the user's turn.
    pub holder: Option<Name>,
    pub your_roles: Vec<Slug>,
    pub your_turn: bool,
    pub first: Option<Prerequisite>,
    /// Only a signed approval counts here.
    pub wants_signature: bool,
    pub work: Text,
    /// It needs no judgement, and so no message.
    pub is_mechanical: bool,
    pub exits: Vec<Exit>,
    /// The command that opens the pull request, at the step that wants one.
    pub pull_request: Option<String>,
}

/// What has to happen before the step.
#[derive(Clone, Copy, PartialEq)]
pub enum Prerequisite {
    Accept,
    ApproveAgain,
    /// The approval lacks the signature of a listed key.
    Sign,
}

/// A way to leave the step.
pub struct Exit {
    pub outcome: Slug,
    pub then: Slug,
    /// The agent who needs a handoff.
    pub receiver: Option<Name>,
    pub needs_effort: bool,
    pub needs_message: bool,
}

pub fn next(cx: &Context, name: &RecordName) -> Result<Answer<FlowPosition>> {
    let view = cx.read()?;
    let task = lookup::task(&view.ledger, name)?;
    if task.flow.is_none() {
        return Err(Refusal::NoFlow(task.id).into());
    }
    Ok(view.answer(FlowPosition::read(cx, &view.ledger, task.id)?))
}

pub fn of(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<Guidance> {
    let active = Draft::new(ledger).active_flow(task)?;
    let ActiveFlow { flow, step, .. } = &active;
    let me = cx.me(ledger)?;
    let holder = flow.holder();
    let your_turn = holder.is_some() && holder == me.as_ref();
    let is_offered = task.holder() != holder && task.open_handoffs().any(|handoff| handoff.moves);
    let first = if holder.is_some() && voiding::is_unsigned(ledger, task).unwrap_or(true) {
        Some(Prerequisite::Sign)
    } else if voiding::is_void(ledger, task)? {
        Some(Prerequisite::ApproveAgain)
    } else {
        (is_offered && your_turn).then_some(Prerequisite::Accept)
    };
    let exit = |(outcome, then): (&Slug, &Slug)| {
        let receiver = holder.and_then(|holder| active.receiver(then, holder));
        let needs_effort = task.needs_effort(step, outcome, cx.now());
        Exit {
            outcome: outcome.clone(),
            then: then.clone(),
            receiver: receiver.map(|next| next.name.clone()),
            needs_effort,
            needs_message: needs_effort || (receiver.is_some() && !active.is_mechanical()),
        }
    };
    let own_roles = flow
        .roles
        .iter()
        .filter(|(_, holder)| Some(*holder) == me.as_ref());
    let wants_pull_request = step.chores.contains(&Chore::PullRequest);
    Ok(Guidance {
        task: task.id,
        step: step.id.clone(),
        role: step.role.clone(),
        holder: holder.map(|holder| holder.name.clone()),
        your_roles: own_roles.map(|(role, _)| role.clone()).collect(),
        your_turn,
        first,
        wants_signature: Approvers::of(ledger.repo()).is_some(),
        work: step.work.clone(),
        is_mechanical: active.is_mechanical(),
        exits: active.outcomes().iter().map(exit).collect(),
        pull_request: wants_pull_request
            .then(|| retrospective::pull_request_of(ledger, task, flow))
            .transpose()?,
    })
}
