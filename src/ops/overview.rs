//! The state of all work, for the person who runs the agents: the board and the page to share.

use std::rc::Rc;

use super::{channel, conflicts, gate};
use crate::error::Result;
use crate::model::*;
use crate::store::Ledger;

/// Something that only the human can move along.
#[derive(Clone)]
pub enum Attention {
    Approval(Brief),
    Conflict(Box<Conflict>),
    Blocking(Box<Handoff>),
    Expired(Brief),
}

pub struct Overview {
    pub totals: Totals,
    pub backlog: Rc<Backlog>,
    pub recent: Vec<Brief>,
    pub attention: Vec<Attention>,
    pub agents: Vec<(Agent, Vec<Brief>)>,
    /// The handoffs and messages that wait for someone, newest first.
    pub handoffs: Vec<Handoff>,
    pub messages: Vec<Message>,
    /// The open sprints, each with all of its tasks.
    pub sprints: Vec<(Sprint, Vec<Brief>)>,
}

impl Overview {
    /// Reads no finished work beyond the last few tasks and those of open sprints.
    pub fn read(ledger: &Ledger<'_>, now: Timestamp) -> Result<Self> {
        let backlog = ledger.backlog()?;
        let totals = ledger.totals()?;
        let briefs = |ids: &[TaskId]| -> Result<_> {
            Ok(ledger.find_all(ids.iter().copied())?.iter().map(Brief::from).collect())
        };
        let mut handoffs = ledger.find_all(ledger.open_keys::<HandoffId>()?)?;
        handoffs.sort_by_key(|handoff| std::cmp::Reverse((handoff.sent, handoff.id)));
        let waiting = ledger.keys::<InboxKey>()?.into_iter().filter_map(|key| match key.item {
            InboxItem::Message(id) => Some(id),
            InboxItem::Handoff(_) | InboxItem::Conflict(_) => None,
        });
        let waiting = ledger.find_all(waiting)?.into_iter();
        let mut messages: Vec<_> =
            waiting.filter(|it| it.to.is_some() || now.since(it.at) < Message::BROADCAST_LIFE).collect();
        messages.sort_by_key(|message| std::cmp::Reverse(message.number));

        let mut attention: Vec<_> = gate::waiting(ledger)?.into_iter().map(Attention::Approval).collect();
        attention.extend(conflicts::open(ledger)?.into_iter().map(Box::new).map(Attention::Conflict));
        attention
            .extend(handoffs.iter().filter(|it| it.blocks()).cloned().map(Box::new).map(Attention::Blocking));
        attention
            .extend(backlog.open().filter(|task| task.lease_expired(now)).cloned().map(Attention::Expired));

        let mut sprints = ledger.all::<SprintKey>()?;
        sprints.retain(|sprint| sprint.closed.is_none());
        sprints.sort_by_key(|sprint| (sprint.opened, sprint.name.clone()));
        let sprints = sprints
            .into_iter()
            .map(|sprint| {
                let tasks = briefs(&sprint.tasks)?;
                Ok((sprint, tasks))
            })
            .collect::<Result<_>>()?;
        Ok(Self {
            recent: briefs(&totals.recent)?,
            totals,
            backlog,
            attention,
            agents: channel::agents(ledger)?,
            handoffs,
            messages,
            sprints,
        })
    }
}
