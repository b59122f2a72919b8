//! The agents' channel.

use macro_rules_attribute::apply;

use super::{Actor, AgentId, MessageId, Span, TaskId, Text, Timestamp, Unknown};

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
    /// The task that waits for the reply.
    pub blocks: Option<TaskId>,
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
            blocks: None,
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

    pub fn waits_for(&self, actor: &Actor) -> bool {
        Envelope::from(self).waits_for(actor.id)
    }
}

/// The part of a message that says whom it waits for. It is derived, and cached.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Envelope {
    pub id: MessageId,
    from: AgentId,
    to: Option<AgentId>,
    pub at: Timestamp,
    pub number: u64,
    acked: Vec<AgentId>,
}

impl From<&Message> for Envelope {
    fn from(message: &Message) -> Self {
        Self {
            id: message.id,
            from: message.from.id,
            to: message.to.as_ref().map(|to| to.id),
            at: message.at,
            number: message.number,
            acked: message.acked.iter().map(|actor| actor.id).collect(),
        }
    }
}

impl Envelope {
    pub fn waits_for(&self, agent: AgentId) -> bool {
        let is_addressed = match self.to {
            Some(to) => to == agent,
            None => self.from != agent,
        };
        is_addressed && !self.acked.contains(&agent)
    }
}
