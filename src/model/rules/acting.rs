//! What every rule works with.

use super::notices::Notices;
use super::{Omission, Part};
use crate::model::{Actor, Draft, Event, RecordId, Refusal, Timestamp};

/// One event at work on a draft.
pub(super) struct Acting<'a, 'ledger> {
    pub draft: &'a mut Draft<'ledger>,
    pub event: &'a Event,
    /// The event's author, under the name that they have in this ledger.
    pub actor: Actor,
    pub omissions: Vec<Omission>,
    pub notices: Notices,
}

impl<'a, 'ledger> Acting<'a, 'ledger> {
    pub fn new(draft: &'a mut Draft<'ledger>, event: &'a Event) -> Self {
        let actor = event.actor.clone();
        Self {
            draft,
            event,
            actor,
            omissions: Vec::new(),
            notices: Notices::default(),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.event.at
    }

    pub fn is_forced(&self) -> bool {
        self.event.forced.is_some()
    }

    pub fn omit(&mut self, record: impl Into<RecordId>, part: Part, cause: Refusal) {
        self.omissions.push(Omission {
            record: record.into(),
            part,
            cause,
        });
    }
}
