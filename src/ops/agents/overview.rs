//! The state of all work, for the person who runs the agents.

use std::cmp::Reverse;
use std::rc::Rc;

use super::attention::{self, Attention, Audience};
use super::presence::{self, AgentDetails};
use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::{
    Backlog, Brief, Handoff, InboxItem, InboxKey, Message, Sprint, SprintKey, TaskId, Timestamp,
    Totals,
};
use crate::ops::tasks::list::ChildProgress;
use crate::store::Ledger;

pub struct Overview {
    pub totals: Totals,
    pub backlog: Rc<Backlog>,
    pub child_progress: ChildProgress,
    pub recent: Vec<Brief>,
    pub attention: Vec<Attention>,
    pub agents: Vec<AgentDetails>,
    /// The handoffs and messages that wait for someone, newest first.
    pub handoffs: Vec<Handoff>,
    pub messages: Vec<Message>,
    /// The open sprints, each with all of its tasks.
    pub sprints: Vec<(Sprint, Vec<Brief>)>,
}

/// Reads no finished work beyond the last few tasks and those of open sprints, and never writes.
pub fn overview(cx: &Context) -> Result<Answer<Overview>> {
    let view = cx.peek()?;
    let ledger = &view.ledger;
    let now = cx.now();
    let backlog = ledger.backlog_at(now)?;
    let totals = ledger.totals_at(now)?;
    let handoffs = attention::open_handoffs(ledger)?;
    let attention = attention::needs_you(ledger, &Audience::of_caller(cx, ledger)?, now)?;

    Ok(view.answer(Overview {
        child_progress: ChildProgress::read(ledger, &backlog)?,
        recent: briefs(ledger, &totals.recent)?,
        agents: presence::all(ledger)?,
        messages: waiting_messages(ledger, now)?,
        sprints: open_sprints(ledger)?,
        totals,
        backlog,
        attention,
        handoffs,
    }))
}

fn briefs(ledger: &Ledger<'_>, ids: &[TaskId]) -> Result<Vec<Brief>> {
    Ok(ledger
        .find_all(ids.iter().copied())?
        .iter()
        .map(Brief::from)
        .collect())
}

fn waiting_messages(ledger: &Ledger<'_>, now: Timestamp) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    for key in ledger.keys::<InboxKey>()? {
        if let InboxItem::Message(id) = key.item {
            messages.extend(ledger.find(&id)?);
        }
    }
    messages
        .retain(|message| message.to.is_some() || now.since(message.at) < Message::BROADCAST_LIFE);
    messages.sort_by_key(|message| Reverse(message.number));
    Ok(messages)
}

fn open_sprints(ledger: &Ledger<'_>) -> Result<Vec<(Sprint, Vec<Brief>)>> {
    let mut sprints = Vec::new();
    for sprint in ledger
        .all::<SprintKey>()?
        .into_iter()
        .filter(|sprint| sprint.closed.is_none())
    {
        let tasks = briefs(ledger, &sprint.tasks)?;
        sprints.push((sprint, tasks));
    }
    sprints.sort_by_key(|(sprint, _)| (sprint.opened, sprint.name.clone()));
    Ok(sprints)
}
