//! What needs the user, and who has gone quiet. The digest, the board and the page all ask here.

use std::cmp::Reverse;

use super::messages;
use super::presence::{self, AgentDetails};
use crate::engine::Context;
use crate::error::Result;
use crate::model::{
    Agent, AgentId, Brief, Conflict, Handoff, HandoffId, HandoffState, InboxItem, InboxKey,
    Mailbox, Message, MessageKind, Span, TaskId, Timestamp,
};
use crate::ops::workflow::gate;
use crate::store::Ledger;

/// An owner who has written nothing for this long has gone quiet.
const QUIET_AFTER: Span = Span::hours(1);

/// Whose attention is meant.
pub enum Audience {
    /// The person whose clone it is, and whoever is calling.
    Readers(Vec<AgentId>),
    /// On a page that anyone may read: everyone who has never acted as an agent.
    People,
}

impl Audience {
    pub fn of_caller(cx: &Context, ledger: &Ledger<'_>) -> Result<Self> {
        let readers = cx.me(ledger)?.into_iter().chain([cx.user(ledger)?]);
        Ok(Self::Readers(readers.map(|reader| reader.id).collect()))
    }

    fn includes(&self, ledger: &Ledger<'_>, id: AgentId) -> Result<bool> {
        Ok(match self {
            Self::Readers(readers) => readers.contains(&id),
            Self::People => ledger
                .find(&id)?
                .is_some_and(|agent| !agent.has_acted_as_agent()),
        })
    }
}

/// Something that only the user can move along.
#[derive(Clone)]
pub enum Attention {
    Approval(Brief),
    Question(Box<Message>),
    /// One that was sent to the user, or that holds a task up.
    Handoff(Box<Handoff>),
    /// A change of the user's own. An agent's is in that agent's inbox.
    Conflict(Box<Conflict>),
    Expired(Brief),
    /// `run` has given up on it.
    Parked(Brief),
}

impl Attention {
    fn holds_up(&self) -> Option<TaskId> {
        match self {
            Self::Approval(task) | Self::Parked(task) => Some(task.id),
            Self::Question(question) => question.blocks,
            Self::Handoff(handoff) => handoff.task,
            Self::Conflict(_) | Self::Expired(_) => None,
        }
    }
}

pub struct Standing {
    pub needs_you: Vec<Attention>,
    /// Longest first, each with the tasks that are up to them.
    pub quiet: Vec<AgentDetails>,
}

/// It reads no finished work, and no clock but `now`.
pub fn standing(ledger: &Ledger<'_>, audience: &Audience, now: Timestamp) -> Result<Standing> {
    let needs_you = needs_you(ledger, audience, now)?;
    let quiet = quiet(ledger, audience, &needs_you, now)?;
    Ok(Standing { needs_you, quiet })
}

pub(super) fn needs_you(
    ledger: &Ledger<'_>,
    audience: &Audience,
    now: Timestamp,
) -> Result<Vec<Attention>> {
    let approvals = gate::waiting(ledger)?;
    let mut needs_you = Vec::from_iter(approvals.into_iter().map(Attention::Approval));
    let (questions, conflicts) = in_inboxes(ledger, audience, now)?;
    needs_you.extend(questions.into_iter().map(Box::new).map(Attention::Question));
    needs_you.extend(
        handoffs(ledger, audience)?
            .into_iter()
            .map(Box::new)
            .map(Attention::Handoff),
    );
    needs_you.extend(conflicts.into_iter().map(Box::new).map(Attention::Conflict));
    let backlog = ledger.backlog_at(now)?;
    let parked = backlog.open().filter(|task| task.parked.is_some());
    needs_you.extend(parked.cloned().map(Attention::Parked));
    let expired = backlog.open().filter(|task| task.lease_expired(now));
    needs_you.extend(expired.cloned().map(Attention::Expired));
    Ok(needs_you)
}

/// The unanswered questions, those that block a task first, and the conflicts.
fn in_inboxes(
    ledger: &Ledger<'_>,
    audience: &Audience,
    now: Timestamp,
) -> Result<(Vec<Message>, Vec<Conflict>)> {
    let mut questions = Vec::new();
    let mut conflicts = Vec::new();
    for InboxKey { mailbox, item } in ledger.keys()? {
        let is_theirs = match mailbox {
            Mailbox::Of(id) => audience.includes(ledger, id)?,
            Mailbox::Everyone(day) => {
                now.since(Timestamp::midnight(day)) <= Message::BROADCAST_LIFE
            }
        };
        match item {
            InboxItem::Message(id) if is_theirs => {
                let Some(message) = ledger.find(&id)? else {
                    continue;
                };
                let is_unanswered =
                    message.kind == MessageKind::Question && message.acked.is_empty();
                if is_unanswered
                    && (message.to.is_some() || !audience.includes(ledger, message.from.id)?)
                {
                    let blocks = messages::blocked_by(ledger, &message)?;
                    questions.push(Message { blocks, ..message });
                }
            }
            InboxItem::Conflict(id) if is_theirs => conflicts.extend(ledger.find(&id)?),
            _ => {}
        }
    }
    questions.sort_by_key(|question| (question.blocks.is_none(), question.number));
    conflicts.sort_by_key(|conflict| (conflict.event.at, conflict.event.id));
    Ok((questions, conflicts))
}

fn handoffs(ledger: &Ledger<'_>, audience: &Audience) -> Result<Vec<Handoff>> {
    let mut waiting = Vec::new();
    for handoff in open_handoffs(ledger)? {
        let is_theirs = match &handoff.to {
            Some(to) if handoff.state == HandoffState::Sent => audience.includes(ledger, to.id)?,
            _ => false,
        };
        if is_theirs || handoff.blocks() {
            waiting.push(handoff);
        }
    }
    Ok(waiting)
}

/// Newest first.
pub(super) fn open_handoffs(ledger: &Ledger<'_>) -> Result<Vec<Handoff>> {
    let mut handoffs = ledger.find_all(ledger.open_keys::<HandoffId>()?)?;
    handoffs.sort_by_key(|handoff| Reverse((handoff.sent, handoff.id)));
    Ok(handoffs)
}

/// An owner who waits for the user has reason to be quiet.
fn quiet(
    ledger: &Ledger<'_>,
    audience: &Audience,
    needs_you: &[Attention],
    now: Timestamp,
) -> Result<Vec<AgentDetails>> {
    let is_silent = |agent: &Agent| agent.seen.is_none_or(|seen| now.since(seen) > QUIET_AFTER);
    let held_up = Vec::from_iter(needs_you.iter().filter_map(Attention::holds_up));
    let mut quiet = Vec::new();
    for mut details in presence::all(ledger)? {
        details.tasks.retain(|task| !held_up.contains(&task.id));
        let is_reader =
            details.agent.seen.is_some() && audience.includes(ledger, details.agent.id)?;
        if !details.tasks.is_empty() && is_silent(&details.agent) && !is_reader {
            quiet.push(details);
        }
    }
    quiet.sort_by_key(|details| (details.agent.seen.is_none(), details.agent.seen));
    Ok(quiet)
}
