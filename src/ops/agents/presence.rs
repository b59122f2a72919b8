//! Who is there, and what each is working on.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::engine::{Answer, Context, Reach, Written};
use crate::error::Result;
use crate::model::{Action, Agent, AgentId, Availability, Brief, Name, Refusal, Text, rules};
use crate::store::Ledger;

pub struct AgentDetails {
    pub agent: Agent,
    /// The open tasks that it holds.
    pub tasks: Vec<Brief>,
}

/// Every agent: those with tasks first, then the most recently seen.
pub(super) fn all(ledger: &Ledger<'_>) -> Result<Vec<AgentDetails>> {
    let mut held = HashMap::<AgentId, Vec<Brief>>::new();
    for task in ledger.backlog()?.open() {
        if let Some(owner) = &task.owner {
            held.entry(owner.id).or_default().push(task.clone());
        }
    }
    let with_tasks = |mut agent: Agent| {
        let tasks = held.remove(&agent.id).unwrap_or_default();
        // An owner who came with an import has never written, so only its tasks know its harness.
        let of_tasks = || tasks.iter().find_map(|task| task.harness.clone());
        agent.harness = agent.harness.or_else(of_tasks);
        AgentDetails { agent, tasks }
    };
    let mut agents: Vec<_> = ledger
        .all::<AgentId>()?
        .into_iter()
        .map(with_tasks)
        .collect();
    agents.sort_by_cached_key(|AgentDetails { agent, tasks }| {
        (tasks.is_empty(), Reverse(agent.seen), agent.name.folded())
    });
    Ok(agents)
}

pub fn list(cx: &Context) -> Result<Answer<Vec<AgentDetails>>> {
    let view = cx.read()?;
    Ok(view.answer(all(&view.ledger)?))
}

pub fn show(cx: &Context, name: &Name) -> Result<Answer<Agent>> {
    let view = cx.read()?;
    let id = rules::find_actor(&view.ledger, name)?.id;
    let found = all(&view.ledger)?
        .into_iter()
        .find(|details| details.agent.id == id);
    Ok(view.answer(found.ok_or(Refusal::Gone(id.into()))?.agent))
}

pub struct ReportAvailability {
    pub availability: Availability,
    pub note: Option<Text>,
}

pub fn report(
    cx: &Context,
    ReportAvailability { availability, note }: &ReportAvailability,
) -> Result<Written<Availability>> {
    let saved = cx.write(Reach::Shared, &("report", availability, note), |tx| {
        tx.emit(Action::Report {
            availability: *availability,
            note: note.clone(),
        })
    })?;
    Ok(saved.outcome(*availability))
}
