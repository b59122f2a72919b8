//! Agents, their names, and the signs that they are there.

use super::Part;
use super::acting::Acting;
use crate::model::{
    Actor, Agent, AgentId, Availability, AvailabilityReport, Digest, Draft, Name, NameKey, Place,
    Records, Refusal, Result, SessionKey, Text, Unknown, roster,
};

/// The actor whom `name` stands for: the agent that holds it, or else the one that it will make.
pub fn find_actor(records: &dyn Records, name: &Name) -> Result<Actor> {
    let ledger = Draft::new(records);
    let chosen = Actor::named(name.clone());
    let id = ledger.find(&NameKey::of(name))?.unwrap_or(chosen.id);
    Ok(ledger.find(&id)?.map_or(chosen, |agent| agent.actor()))
}

/// The first roster name that nobody in the ledger holds.
pub fn free_name(records: &dyn Records, agent: AgentId) -> Result<Name> {
    first_free_name(&Draft::new(records), agent)
}

fn first_free_name(draft: &Draft<'_>, agent: AgentId) -> Result<Name> {
    for name in roster::names(agent) {
        if !draft.contains(&NameKey::of(&name))? {
            return Ok(name);
        }
    }
    unreachable!("the roster never ends")
}

impl Acting<'_, '_> {
    /// Gives an actor a record if it has none, and returns it under the name that it has here.
    pub(super) fn enrol(&mut self, actor: &Actor) -> Result<Actor> {
        if let Some(agent) = self.draft.find(&actor.id)? {
            return Ok(agent.actor());
        }
        // A damaged record is left for `doctor`, and must not keep its agent from writing.
        if self.draft.contains(&actor.id)? {
            return Ok(actor.clone());
        }
        let mut agent = Agent::new(actor.clone());
        if self
            .draft
            .find(&NameKey::of(&actor.name))?
            .is_some_and(|holder| holder != actor.id)
        {
            agent.name = first_free_name(self.draft, actor.id)?;
            let cause = Refusal::NameTaken {
                name: actor.name.clone(),
                now: agent.name.clone(),
            };
            self.omit(actor.id, Part::Label, cause);
        }
        // It is derived in the end, but the next agent in this same change has to find it taken.
        self.draft.put(NameKey::of(&agent.name), agent.id);
        self.draft.put(agent.id, agent.clone());
        Ok(agent.actor())
    }

    /// Every write shows that its author is there.
    pub(super) fn note_presence(&mut self) -> Result<()> {
        let event = self.event;
        self.draft.update(event.actor.id, |agent| {
            if agent
                .seen
                .is_none_or(|seen| event.at.since(seen) > Agent::SEEN_GRAIN)
            {
                agent.seen = Some(event.at);
            }
            agent.harness = event.harness.clone().or(agent.harness.take());
        })?;
        self.renew_leases()
    }

    pub(super) fn join(&mut self, session: Option<Digest>, place: Option<&Place>) -> Result<()> {
        if let Some(session) = session {
            self.draft.put(SessionKey(session), self.actor.id);
        }
        self.draft.update(self.actor.id, |agent| {
            agent.place = place.cloned();
            agent
                .report
                .take_if(|report| report.availability == Availability::Unavailable);
        })
    }

    pub(super) fn report(&mut self, availability: Availability, note: Option<&Text>) -> Result<()> {
        let mut agent = self.draft.require(&self.actor.id)?;
        let note = note.cloned();
        agent.report = Some(AvailabilityReport {
            availability,
            at: self.now(),
            note,
            unknown: Unknown::new(),
        });
        self.draft.put(agent.id, agent);
        Ok(())
    }
}
