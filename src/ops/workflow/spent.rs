//! Adding effort up, with each token counted once.

use std::collections::{BTreeSet, HashSet};

use crate::error::Result;
use crate::model::{Effort, EffortId, Name, Tokens, Usage};
use crate::store::Ledger;

/// All effort, less the figures stated in handoffs where a transcript gives the real ones.
pub fn counted(ledger: &Ledger<'_>) -> Result<Vec<Effort>> {
    let mut efforts = ledger.all::<EffortId>()?;
    let measured = efforts
        .iter()
        .filter(|effort| effort.responses.is_some())
        .filter_map(|effort| Some((effort.agent.clone()?, effort.label.task)));
    let measured: HashSet<_> = measured.collect();
    efforts.retain(|effort| {
        !(effort.stated
            && effort
                .agent
                .clone()
                .is_some_and(|agent| measured.contains(&(agent, effort.label.task))))
    });
    efforts.sort_by_key(|effort| (effort.at, effort.id));
    Ok(efforts)
}

/// A sum of efforts.
#[derive(Clone, Default)]
pub struct Spent {
    pub total_tokens: Tokens,
    pub billable_tokens: Tokens,
    pub duration_seconds: u64,
    pub agents: BTreeSet<Name>,
}

impl Spent {
    pub fn of<'e>(efforts: impl Iterator<Item = &'e Effort> + Clone) -> Self {
        let usage: Usage = efforts.clone().map(|effort| effort.usage.known).sum();
        Self {
            total_tokens: usage.total(),
            billable_tokens: usage.billable(),
            duration_seconds: efforts
                .clone()
                .filter_map(|effort| effort.duration)
                .fold(0, |sum, span| sum.saturating_add(span.0)),
            agents: efforts.filter_map(|effort| effort.agent.clone()).collect(),
        }
    }
}
