//! An action with who took it, when, and what they saw. Each event applies whole or not at all.

use macro_rules_attribute::apply;

use super::*;

#[apply(stored)]
pub struct Event {
    /// Random, so that two racers never produce the same commit and are both told that they won.
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub harness: Option<Name>,
    #[serde(flatten)]
    pub action: Action,
    /// Its author owned the task, so it applies only while they do.
    pub as_owner: bool,
    /// The claim that it sets aside. It is refused if another has replaced that one.
    pub overrides: Option<Override>,
    /// The reason given with `--force`.
    pub forced: Option<Text>,
    /// The revisions that `--expect` asked for.
    pub expects_task: Option<EventId>,
    pub expects_handoff: Option<EventId>,
    pub receipt: Option<Receipt>,
    /// The conflicts that it tries again, the original first.
    pub retries: Vec<EventId>,
    /// It came through an outbox.
    pub queued: bool,
}

#[apply(stored)]
pub struct Override {
    pub claim: EventId,
    /// In a takeover, when the lease ran out. A renewal replaces it.
    pub expired: Option<Timestamp>,
}

/// What `--key` remembers of a write.
#[apply(stored)]
pub struct Receipt {
    pub key: Digest,
    pub request: Sum,
    pub result: serde_json::Value,
}

impl Event {
    pub fn new(id: EventId, at: Timestamp, actor: Actor, action: Action) -> Self {
        Self {
            id,
            at,
            actor,
            harness: None,
            action,
            as_owner: false,
            overrides: None,
            forced: None,
            expects_task: None,
            expects_handoff: None,
            receipt: None,
            retries: Vec::new(),
            queued: false,
        }
    }

    /// Records what its author saw of `task`, which is what a replay holds the event to.
    pub fn made_against(&mut self, task: &Task) {
        if let Action::Edit { set, replaces, .. } = &mut self.action {
            *replaces = set.prose().map(|(field, _)| (field, Sum::derived(&[task.prose(field)]))).collect();
        }
        let Some(claim) = task.owner.as_ref().filter(|_| self.action.needs_ownership()) else { return };
        let expired = claim.lease.filter(|lease| lease.has_expired(self.at)).map(|lease| lease.expires);
        if claim.by == self.actor {
            self.as_owner = true;
        } else if self.forced.is_some() {
            self.overrides = Some(Override { claim: claim.id, expired: None });
        } else if expired.is_some() && matches!(self.action, Action::Claim { .. }) {
            self.overrides = Some(Override { claim: claim.id, expired });
        }
    }
}
