//! Agents, their names, and the channel between them.

use super::*;

/// The actor whom `name` stands for: the agent that holds it, or else the one that it will make.
pub fn find_actor<S: State>(state: &S, name: &Name) -> Outcome<S, Actor> {
    let chosen = Actor::named(name.clone());
    let id = state.get(name)?.unwrap_or(chosen.id);
    Ok(state.get(&id)?.map_or(chosen, |agent| agent.actor()))
}

/// The first roster name that nobody in the ledger holds.
pub fn free_name<S: State>(state: &S, agent: AgentId) -> Outcome<S, Name> {
    let mut free = roster::names(agent).filter_map(|name| match state.get(&name) {
        Ok(Some(_)) => None,
        Ok(None) => Some(Ok(name)),
        Err(error) => Some(Err(error)),
    });
    free.next().expect("the roster never ends")
}

impl<S: State> Rules<'_, S> {
    /// Gives an actor a record if it has none, and returns it under the name that it has here.
    pub(super) fn enrol(&mut self, actor: &Actor) -> Outcome<S, Actor> {
        if let Some(agent) = self.state.get(&actor.id)? {
            return Ok(agent.actor());
        }
        let mut agent = Agent::new(actor.clone());
        if self.state.get(&actor.name)?.is_some() {
            agent.name = free_name(self.state, actor.id)?;
            self.taken.push(Refusal::NameTaken { name: actor.name.clone(), now: agent.name.clone() });
        }
        self.state.put(&agent.name, &agent.id)?;
        self.state.put(&agent.id, &agent)?;
        Ok(agent.actor())
    }

    fn change_agent(&mut self, change: impl FnOnce(&mut Self, &mut Agent) -> Outcome<S>) -> Outcome<S> {
        let old = self.state.require(&self.actor.id)?;
        let mut agent = old.clone();
        change(self, &mut agent)?;
        if agent == old { Ok(()) } else { self.state.put(&agent.id, &agent) }
    }

    /// Every write shows that its author is there.
    pub(super) fn note_presence(&mut self) -> Outcome<S> {
        let Event { at, harness, .. } = self.event;
        self.change_agent(|rules, agent| {
            if agent.seen.is_none_or(|seen| at.since(seen) > Agent::SEEN_GRAIN) {
                agent.seen = Some(*at);
            }
            agent.harness = harness.clone().or(agent.harness.take());
            rules.renew_leases(agent)
        })
    }

    pub(super) fn join(&mut self, session: Option<Digest>, place: Option<&Place>) -> Outcome<S> {
        if let Some(session) = session {
            self.state.put(&SessionKey(session), &self.actor.id)?;
        }
        self.change_agent(|_, agent| {
            agent.place = place.cloned();
            agent.report.take_if(|report| report.availability == Availability::Unavailable);
            Ok(())
        })
    }

    pub(super) fn report(&mut self, availability: Availability, note: Option<Text>) -> Outcome<S> {
        self.change_agent(|rules, agent| {
            agent.report = Some(Report { availability, at: rules.event.at, note });
            Ok(())
        })
    }

    pub(super) fn tell(&mut self, message: &Message) -> Outcome<S> {
        let to = message.to.as_ref().map(|to| self.enrol(to)).transpose()?;
        if let (MessageKind::Nudge, Some(to)) = (message.kind, &to) {
            self.change_agent(|_, agent| {
                agent.nudged.insert(to.id, message.id);
                Ok(())
            })?;
        }
        // A reply shows that the message was read.
        if let Some(asked) = message.reply_to
            && self.state.get(&asked)?.is_some_and(|asked| asked.waits_for(&self.actor))
        {
            self.ack(asked)?;
        }
        if self.state.get(&message.id)?.is_some() {
            return Ok(());
        }
        let mut totals = self.state.get(&TOTALS)?.unwrap_or_default();
        totals.told = totals.told.saturating_add(1);
        self.state.put(&TOTALS, &totals)?;
        self.state.put(
            &message.id,
            &Message { from: self.actor.clone(), to, number: totals.told, ..message.clone() },
        )
    }

    /// Tells `to` what this event did to them.
    pub(super) fn notify(&mut self, to: &Actor, text: &str) -> Outcome<S> {
        let id = MessageId::derived(&[self.event.id.body(), to.id.body()]);
        let from = self.actor.clone();
        let to = Some(to.clone());
        self.tell(&Message::new(id, MessageKind::Notice, from, to, self.event.at, Text::clipped(text)))
    }

    fn message_to_me(&self, id: MessageId) -> Outcome<S, Message> {
        let message = self.state.require(&id)?;
        match &message.to {
            Some(to) if *to != self.actor => {
                Err(Refusal::NotAddressee { item: id.to_string(), to: to.name.to_string() }.into())
            }
            _ => Ok(message),
        }
    }

    pub(super) fn ack(&mut self, id: MessageId) -> Outcome<S> {
        let mut message = self.message_to_me(id)?;
        tasks::add_new(&mut message.acked, [&self.actor]);
        self.state.put(&id, &message)
    }

    pub(super) fn attest(&mut self, id: MessageId) -> Outcome<S> {
        let mut challenge = self.message_to_me(id)?;
        let fault = match challenge.kind {
            MessageKind::Challenge if challenge.attested.is_some() => Some("has already been answered"),
            MessageKind::Challenge if self.event.at.since(challenge.at) > Message::CHALLENGE_LIFE => {
                Some("is more than 15 minutes old")
            }
            MessageKind::Challenge => None,
            _ => Some("does not exist"),
        };
        if let Some(fault) = fault {
            return Err(Refusal::Challenge(fault).into());
        }
        challenge.attested = Some(self.event.at);
        tasks::add_new(&mut challenge.acked, [&self.actor]);
        self.state.put(&id, &challenge)?;
        self.notify(&challenge.from, &format!("{} answered the challenge {}", self.actor.name, id.body()))
    }
}
