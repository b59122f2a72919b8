//! A claim of "the first of these tasks that is free", for clones that race for the next task.
//!
//! The ledger holds only plain claims. The first choice is an event like any other, and if that is
//! set aside, whoever finds it so retries it on another of the tasks.

use super::{Outcome, prepare};
use crate::model::{
    Action, Case, Conflict, ConflictState, Draft, Event, EventId, OrderKey, Receipt, Records,
    Result, State, TaskId,
};

#[macro_rules_attribute::apply(stored)]
pub struct Fallbacks {
    /// The claim of the first choice.
    pub claim: EventId,
    pub tasks: Vec<TaskId>,
}

impl Fallbacks {
    /// Enough for that many clones at once.
    pub const MOST: usize = 128;

    /// The same wherever the retry is made, so that its author can find it.
    fn retry_id(&self) -> EventId {
        EventId::derived(&["fallback", self.claim.body()])
    }

    /// If the claim has been set aside, applies its retry and returns that.
    pub fn apply(&self, state: &mut dyn State) -> Result<Option<Event>> {
        let is_lost =
            |conflict: &Conflict| conflict.state == ConflictState::Open && !conflict.label_only;
        let ledger = Draft::new(state);
        let Some(Conflict { event: lost, .. }) = ledger.find(&self.claim)?.filter(is_lost) else {
            return Ok(None);
        };
        let Action::Claim { lease, .. } = lost.action else {
            return Ok(None);
        };
        let order = ledger.find(&OrderKey)?.unwrap_or_default();
        let backlog = state.backlog()?;
        let case = Case::ignored_if(lost.ignore_case);
        let mut free = backlog.claimable(&lost.actor, &order, lost.at, case);
        let Some(task) = free.find(|task| self.tasks.contains(&task.id)) else {
            return Ok(None);
        };

        let id = self.retry_id();
        let mut retry = Event {
            id,
            action: Action::Claim {
                task: task.id,
                lease,
            },
            as_owner: false,
            overrides: None,
            retries: vec![lost.id],
            receipt: lost.receipt.clone().map(|receipt| Receipt {
                result: task.id.to_string().into(),
                events: vec![id],
                ..receipt
            }),
            ..lost.clone()
        };
        prepare(state, &mut retry)?;
        let outcomes = super::apply(state, std::slice::from_ref(&retry))?;
        Ok(matches!(outcomes[..], [Outcome::Applied(_)]).then_some(retry))
    }

    /// The task that the retry has got, and still holds.
    pub fn claimed(&self, records: &dyn Records) -> Result<Option<TaskId>> {
        let ledger = Draft::new(records);
        for id in &self.tasks {
            let owner = ledger.find(id)?.and_then(|task| task.owner);
            if owner.is_some_and(|claim| claim.id == self.retry_id()) {
                return Ok(Some(*id));
            }
        }
        Ok(None)
    }
}
