//! How well handoffs work, from what the applied events left on each handoff, task and effort.

use std::collections::BTreeMap;

use super::spent::{self, Spent};
use super::sprint;
use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::{
    Effort, Handoff, HandoffId, HandoffState, Name, Slug, Sprint, TaskId, TaskState, Timestamp,
    Urgency, workflow,
};
use crate::store::Ledger;

#[derive(Default)]
pub struct Counts {
    pub sent: usize,
    pub accepted: usize,
    /// Rejected, or sent back by the workflow step that received it.
    pub rejected: usize,
    pub completed: usize,
    pub withdrawn: usize,
    pub unanswered: usize,
    /// The share of answered handoffs that were not rejected.
    pub first_pass_yield: Option<f64>,
}

impl Counts {
    fn of(handoffs: &[&Handoff]) -> Self {
        let count = |holds: &dyn Fn(&Handoff) -> bool| {
            handoffs.iter().filter(|handoff| holds(handoff)).count()
        };
        let rejected =
            count(&|handoff| handoff.state == HandoffState::Rejected || handoff.sent_back);
        let answered =
            count(&|handoff| handoff.state == HandoffState::Rejected || handoff.accepted.is_some());
        Self {
            sent: handoffs.len(),
            accepted: count(&|handoff| handoff.accepted.is_some()),
            rejected,
            completed: count(&|handoff| handoff.state == HandoffState::Completed),
            withdrawn: count(&|handoff| handoff.state == HandoffState::Withdrawn),
            unanswered: count(&|handoff| handoff.state == HandoffState::Sent),
            first_pass_yield: ratio(answered.saturating_sub(rejected), answered),
        }
    }
}

fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub struct Pair {
    pub from: Name,
    pub to: String,
    pub counts: Counts,
}

pub struct Cost {
    pub role: Option<Slug>,
    pub model: Option<Name>,
    pub spent: Spent,
}

pub struct Metrics {
    pub handoffs: Counts,
    pub pairs: Vec<Pair>,
    pub completed_tasks: usize,
    /// Rejections and change requests for each completed task.
    pub rework: Option<f64>,
    pub median_seconds_to_accept: Option<u64>,
    /// Summed over the blocking handoffs.
    pub seconds_blocked: u64,
    pub tokens: Vec<Cost>,
}

pub struct ReadMetrics {
    pub sprint: Option<Name>,
    pub since: Option<Timestamp>,
}

pub fn metrics(cx: &Context, request: &ReadMetrics) -> Result<Answer<Metrics>> {
    let view = cx.read()?;
    let sprint = request
        .sprint
        .as_ref()
        .map(|name| sprint::find(&view.ledger, name))
        .transpose()?;
    Ok(view.answer(of(&view.ledger, sprint.as_ref(), request.since, cx.now())?))
}

pub fn of(
    ledger: &Ledger<'_>,
    sprint: Option<&Sprint>,
    since: Option<Timestamp>,
    now: Timestamp,
) -> Result<Metrics> {
    let in_sprint = |task: Option<TaskId>| {
        sprint.is_none_or(|sprint| task.is_some_and(|task| sprint.tasks.contains(&task)))
    };
    let all = ledger.all::<HandoffId>()?;
    let tasks = ledger.all::<TaskId>()?;
    // A workflow keeps some messages for the record alone, and a rescue is not its sender's work.
    let went_out = |handoff: &&Handoff| {
        let has_receiver = handoff.to.as_ref().is_some_and(|to| *to != handoff.from);
        !handoff.rescue && (!handoff.in_flow || has_receiver)
    };
    let handoffs: Vec<_> = all
        .iter()
        .filter(went_out)
        .filter(|handoff| in_sprint(handoff.task) && Some(handoff.sent) >= since)
        .collect();
    let mut pairs: BTreeMap<_, Vec<&Handoff>> = BTreeMap::new();
    for handoff in &handoffs {
        pairs
            .entry((handoff.from.name.clone(), handoff.addressee().to_owned()))
            .or_default()
            .push(handoff);
    }

    let tasks: Vec<_> = tasks
        .iter()
        .filter(|task| in_sprint(Some(task.id)))
        .collect();
    let completed_tasks = tasks
        .iter()
        .filter(|task| task.state == TaskState::Completed && task.closed >= since)
        .count();
    let moves = tasks
        .iter()
        .flat_map(|task| &task.flow)
        .flat_map(|flow| &flow.moves);
    let denials = moves
        .filter(|made| &*made.outcome == workflow::DENIED && Some(made.at) >= since)
        .count();
    let mut waits: Vec<_> = handoffs
        .iter()
        .filter_map(|handoff| Some(handoff.accepted?.since(handoff.sent).0))
        .collect();
    waits.sort_unstable();
    let blocking = handoffs
        .iter()
        .filter(|handoff| handoff.urgency == Urgency::Blocking);
    let unblocked = |handoff: &Handoff| match handoff.accepted {
        Some(accepted) if handoff.moves => accepted,
        _ => handoff.closed.unwrap_or(now),
    };

    let efforts = spent::counted(ledger)?;
    let mut costs: BTreeMap<_, Vec<&Effort>> = BTreeMap::new();
    for effort in efforts.iter().filter(|effort| {
        Some(effort.at) >= since && sprint.is_none_or(|sprint| sprint.includes(effort))
    }) {
        costs
            .entry((effort.label.role.clone(), effort.model.clone()))
            .or_default()
            .push(effort);
    }
    let counts = Counts::of(&handoffs);
    Ok(Metrics {
        pairs: pairs
            .into_iter()
            .map(|((from, to), sent)| Pair {
                from,
                to,
                counts: Counts::of(&sent),
            })
            .collect(),
        completed_tasks,
        rework: ratio(counts.rejected + denials, completed_tasks),
        median_seconds_to_accept: waits.get(waits.len() / 2).copied(),
        seconds_blocked: blocking
            .map(|handoff| unblocked(handoff).since(handoff.sent).0)
            .sum(),
        tokens: costs
            .into_iter()
            .map(|((role, model), all)| Cost {
                role,
                model,
                spent: Spent::of(all.into_iter()),
            })
            .collect(),
        handoffs: counts,
    })
}
