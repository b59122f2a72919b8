//! What needs the user, in the words that the digest, the board and the page share.

use serde_json::{Value, json};

use crate::model::{Brief, RecordId, TaskId, Timestamp};
use crate::ops::agents::attention::Attention;

pub struct Item<'a> {
    pub kind: &'static str,
    /// What `show` takes.
    pub id: RecordId,
    pub task: Option<TaskId>,
    /// It reads as `what who: text`.
    pub what: &'static str,
    pub who: &'a str,
    pub text: &'a str,
    pub since: Option<Timestamp>,
}

impl<'a> Item<'a> {
    pub fn of(attention: &'a Attention) -> Self {
        match attention {
            Attention::Approval(task) => Self::of_task("approval", "approve?", task, None),
            Attention::Parked(task) => Self::of_task("parked", "parked", task, task.parked),
            Attention::Expired(task) => {
                let expired = task.lease.map(|lease| lease.expires);
                Self::of_task("expired", "lease expired", task, expired)
            }
            Attention::Question(message) => Self {
                kind: "question",
                id: message.id.into(),
                task: message.blocks,
                what: if message.blocks.is_some() {
                    "blocking question"
                } else {
                    "question"
                },
                who: &message.from.name,
                text: &message.text,
                since: Some(message.at),
            },
            Attention::Handoff(handoff) => Self {
                kind: "handoff",
                id: handoff.id.into(),
                task: handoff.task,
                what: if handoff.blocks() {
                    "blocked on"
                } else {
                    "handoff to"
                },
                who: handoff.addressee(),
                text: &handoff.title,
                since: Some(handoff.sent),
            },
            Attention::Conflict(conflict) => Self {
                kind: "conflict",
                id: conflict.event.id.into(),
                task: conflict.event.action.task(),
                what: "conflict",
                who: &conflict.event.actor.name,
                text: &conflict.reason,
                since: Some(conflict.event.at),
            },
        }
    }

    fn of_task(
        kind: &'static str,
        what: &'static str,
        task: &'a Brief,
        since: Option<Timestamp>,
    ) -> Self {
        Self {
            kind,
            id: task.id.into(),
            task: Some(task.id),
            what,
            who: task.owner.as_ref().map_or("", |owner| &owner.name),
            text: &task.title,
            since,
        }
    }

    pub fn json(&self) -> Value {
        json!({
            "kind": self.kind,
            "id": self.id.to_string(),
            "task": self.task,
            "who": (!self.who.is_empty()).then_some(self.who),
            "text": self.text,
            "since": self.since,
        })
    }
}
