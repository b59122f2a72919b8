//! The agents' channel.

use macro_rules_attribute::apply;

use super::{Actor, MessageId, Span, Text, Timestamp, Unknown};

words! {
    MessageKind("kind of message") {
        Message = "message",
        Question = "question",
        Nudge = "nudge",
        Challenge = "challenge",
        Notice = "notice",
    }
}

#[apply(stored)]
pub struct Message {
    pub id: MessageId,
    pub kind: MessageKind,
    pub from: Actor,
    /// Absent in a message to everyone.
    pub to: Option<Actor>,
    pub at: Timestamp,
    /// Its place in the order that messages reached the ledger.
    #[serde(default)]
    pub number: u64,
    pub reply_to: Option<MessageId>,
    pub text: Text,
    pub acked: Vec<Actor>,
    /// When a challenge was answered.
    pub attested: Option<Timestamp>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Message {
    /// How long a message to everyone shows in the inbox of those who have not acknowledged it.
    pub const BROADCAST_LIFE: Span = Span::days(7);
    pub const CHALLENGE_LIFE: Span = Span::minutes(15);
    /// A second nudge within this time is the first one again.
    pub const NUDGE_PAUSE: Span = Span::minutes(10);

    pub fn new(
        id: MessageId,
        kind: MessageKind,
        from: Actor,
        to: Option<Actor>,
        at: Timestamp,
        text: Text,
    ) -> Self {
        Self {
            id,
            kind,
            from,
            to,
            at,
            number: 0,
            reply_to: None,
            text,
            acked: Vec::new(),
            attested: None,
            unknown: Unknown::new(),
        }
    }

    /// What the addressee of a challenge has to give back.
    pub fn nonce(&self) -> Option<&str> {
        (self.kind == MessageKind::Challenge).then(|| self.id.body())
    }

    pub fn is_for(&self, actor: &Actor) -> bool {
        self.to.as_ref().is_none_or(|to| to == actor)
    }

    pub fn waits_for(&self, actor: &Actor) -> bool {
        self.is_for(actor)
            && !self.acked.contains(actor)
            && (self.to.is_some() || self.from != *actor)
    }
}
