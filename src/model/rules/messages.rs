//! The channel between agents.

use super::acting::Acting;
use crate::model::edit::add_new;
use crate::model::{
    Actor, ChallengeFault, Message, MessageId, MessageKind, Question, Refusal, Result, Task,
    TaskId, Text, Unknown, derived,
};

impl Acting<'_, '_> {
    pub(super) fn tell(&mut self, message: &Message) -> Result<()> {
        let to = message.to.as_ref().map(|to| self.enrol(to)).transpose()?;
        if let (MessageKind::Nudge, Some(to)) = (message.kind, &to) {
            self.draft.update(self.actor.id, |agent| {
                agent.nudged.insert(to.id, message.id);
            })?;
        }
        if let Some(asked) = message.reply_to
            && let Some(asked) = self.draft.find(&asked)?
        {
            self.reply(&asked, message)?;
        }
        if !self.draft.contains(&message.id)? {
            if let (Some(task), Some(to)) = (message.blocks, &to) {
                self.block(task, message.id, to)?;
            }
            let number = self.next_message_number()?;
            self.draft.put(
                message.id,
                Message {
                    from: self.actor.clone(),
                    to,
                    number,
                    ..message.clone()
                },
            );
        }
        Ok(())
    }

    fn block(&mut self, task: TaskId, id: MessageId, to: &Actor) -> Result<()> {
        self.change(task, |_, task| {
            task.check_not_completed()?;
            task.questions.push(Question {
                id,
                to: to.id,
                unknown: Unknown::new(),
            });
            Ok(())
        })
    }

    /// A reply shows that the message was read. One that asks back answers nothing.
    fn reply(&mut self, asked: &Message, reply: &Message) -> Result<()> {
        let may_answer = asked.to.as_ref() == Some(&self.actor) || self.is_forced();
        if reply.kind != MessageKind::Question && may_answer {
            self.answer(asked, reply)?;
        }
        if asked.waits_for(&self.actor) && self.task_blocked_by(asked)?.is_none() {
            self.ack(asked.id)?;
        }
        Ok(())
    }

    /// The task that was blocked keeps the answer, and any correction that follows.
    fn answer(&mut self, asked: &Message, reply: &Message) -> Result<()> {
        let task = asked.blocks.map(|id| self.draft.find(&id)).transpose()?;
        let Some(mut task) = task.flatten() else {
            return Ok(());
        };
        task.questions.retain(|question| question.id != asked.id);
        let text = format!(
            "{} (asked by {}: {})",
            reply.text, asked.from.name, asked.text
        );
        self.record_decision(&mut task, Text::clipped(&text));
        if let (Some(owner), Some(told)) = (task.holder(), &reply.to)
            && ![told, &self.actor].contains(&owner)
        {
            let line = format!(
                "{} has answered the question of {}",
                self.actor.name, task.id
            );
            self.notices.add(owner, task.id, line);
        }
        self.draft.put(task.id, task);
        // It waits no longer for someone in whose place it was answered.
        self.draft
            .update(asked.id, |asked| add_new(&mut asked.acked, &asked.to))
    }

    fn task_blocked_by(&self, message: &Message) -> Result<Option<Task>> {
        let Some(id) = message.blocks else {
            return Ok(None);
        };
        Ok(self
            .draft
            .find(&id)?
            .filter(|task| task.waits_for(message.id)))
    }

    fn next_message_number(&self) -> Result<u64> {
        let mut highest = derived::totals(self.draft.base())?.told;
        for id in self.draft.changed::<MessageId>() {
            highest = highest.max(self.draft.get(&id)?.map_or(0, |message| message.number));
        }
        Ok(highest.saturating_add(1))
    }

    pub(super) fn send_notices(&mut self) -> Result<()> {
        for (to, text) in std::mem::take(&mut self.notices).into_texts() {
            let id = MessageId::derived(&[self.event.id.body(), to.id.body()]);
            let from = self.actor.clone();
            self.tell(&Message::new(
                id,
                MessageKind::Notice,
                from,
                Some(to),
                self.now(),
                text,
            ))?;
        }
        Ok(())
    }

    fn message_to_me(&self, id: MessageId) -> Result<Message> {
        let message = self.draft.require(&id)?;
        match &message.to {
            Some(to) if *to != self.actor => Err(Refusal::NotAddressee {
                item: id.into(),
                to: to.name.to_string(),
            }
            .into()),
            _ => Ok(message),
        }
    }

    pub(super) fn ack(&mut self, id: MessageId) -> Result<()> {
        let mut message = self.message_to_me(id)?;
        if message.waits_for(&self.actor)
            && let Some(task) = self.task_blocked_by(&message)?
        {
            return Err(Refusal::NeedsReply {
                question: id,
                from: message.from.name,
                task: task.id,
            }
            .into());
        }
        add_new(&mut message.acked, [&self.actor]);
        self.draft.put(id, message);
        Ok(())
    }

    pub(super) fn attest(&mut self, id: MessageId) -> Result<()> {
        let mut challenge = self.message_to_me(id)?;
        let refuse = |fault| Err(Refusal::Challenge(fault).into());
        if challenge.kind != MessageKind::Challenge {
            return refuse(ChallengeFault::Missing);
        }
        if challenge.attested.is_some() {
            return refuse(ChallengeFault::Answered);
        }
        if self.now().since(challenge.at) > Message::CHALLENGE_LIFE {
            return refuse(ChallengeFault::Expired);
        }
        let line = format!("{} answered the challenge {}", self.actor.name, id.body());
        self.notices.add(&challenge.from, id, line);
        challenge.attested = Some(self.now());
        add_new(&mut challenge.acked, [&self.actor]);
        self.draft.put(id, challenge);
        Ok(())
    }
}
