//! Inboxes, messages, and who is there to receive them.

use std::time::{Duration, Instant};

use super::names::{self, Found};
use super::tasks::filled;
use super::{Context, Reach, Standing, Tx, View, Written, fresh, gate};
use crate::error::Result;
use crate::model::*;
use crate::store::Ledger;

#[derive(Default)]
pub struct Inbox {
    /// Handoffs to answer, blocking ones first, and endings to acknowledge.
    pub handoffs: Vec<Handoff>,
    /// Requests that were accepted and are still to be completed.
    pub owed: Vec<Handoff>,
    pub messages: Vec<Message>,
    pub conflicts: Vec<Conflict>,
    /// For the user alone: the tasks at a gate.
    pub approvals: Vec<Brief>,
}

impl Inbox {
    /// What waits for `me`, and for whoever works in this worktree.
    pub fn read(cx: &Context, ledger: &Ledger<'_>, me: Option<&Actor>) -> Result<Self> {
        let mut inbox = Self::default();
        let now = cx.now();
        // From tomorrow, in case the sender's clock is ahead.
        let days = (0..=Message::BROADCAST_LIFE.0 / Span::days(1).0 + 1)
            .map(|ago| now.after(Span::days(1)).before(Span::days(ago)).date());
        let mut mailboxes = Vec::from_iter(cx.place().map(|place| Mailbox::Of(place.inbox())));
        if let Some(me) = me {
            mailboxes.insert(0, Mailbox::Of(me.id));
            mailboxes.extend(days.map(Mailbox::Everyone));
        }
        for mailbox in mailboxes {
            for item in ledger.inbox(mailbox)? {
                inbox.add(ledger, item, me)?;
            }
        }
        inbox.handoffs.sort_by_key(|handoff| (handoff.urgency, handoff.sent));
        if let Standing::Human(_) = cx.standing(ledger)? {
            inbox.approvals = gate::waiting(ledger)?;
        }
        inbox.messages.sort_by_key(|message| (message.at, message.number));
        Ok(inbox)
    }

    fn add(&mut self, ledger: &Ledger<'_>, item: InboxItem, me: Option<&Actor>) -> Result<()> {
        match item {
            InboxItem::Handoff(id) => match ledger.find(&id)? {
                // What one has left in a worktree is for the next agent there.
                Some(handoff) if handoff.to.is_none() && Some(&handoff.from) == me => {}
                Some(handoff) if handoff.state == HandoffState::Accepted => self.owed.push(handoff),
                handoff => self.handoffs.extend(handoff),
            },
            InboxItem::Message(id) => {
                let waits = |message: &Message| me.is_some_and(|me| message.waits_for(me));
                self.messages.extend(ledger.find(&id)?.filter(waits));
            }
            InboxItem::Conflict(id) => self.conflicts.extend(ledger.find(&id)?),
        }
        Ok(())
    }

    /// How many items have had no answer yet.
    pub fn unanswered(&self) -> usize {
        self.handoffs.len() + self.messages.len() + self.conflicts.len() + self.approvals.len()
    }
}

/// The caller's inbox, once it holds something or `wait` has passed.
pub fn inbox(cx: &Context, wait: Duration) -> Result<(View<'_>, Inbox)> {
    const POLL: Duration = Duration::from_millis(100);
    const FETCH: Duration = Duration::from_secs(2);
    let syncs = cx.options.sync.unwrap_or(cx.auto_sync()?.is_some());
    let started = Instant::now();
    let mut fetched = None::<Instant>;
    let mut view = cx.read()?;
    loop {
        if matches!(cx.standing(&view.ledger)?, Standing::Anonymous) {
            return Err(cx.ask_for_name());
        }
        let inbox = Inbox::read(cx, &view.ledger, cx.me(&view.ledger)?.as_ref())?;
        if inbox.unanswered() > 0 || started.elapsed() >= wait {
            return Ok((view, inbox));
        }
        if syncs && fetched.is_none_or(|at| at.elapsed() >= FETCH) {
            cx.warn_all(cx.pull().err().map(|error| error.to_string()));
            fetched = Some(Instant::now());
        } else {
            std::thread::sleep(POLL);
        }
        view = cx.peek()?;
    }
}

fn post(tx: &mut Tx<'_>, message: Message) -> Result<MessageId> {
    let id = message.id;
    tx.emit(Action::Tell { message: Box::new(message) }).map(|()| id)
}

/// Sends a message to one agent or, with no name, to all.
pub fn tell<'r>(
    cx: &'r Context,
    to: Option<&Name>,
    text: &Text,
    question: bool,
    reply_to: Option<&str>,
) -> Result<Written<'r, MessageId>> {
    let text = filled("message", text)?;
    let kind = if question { MessageKind::Question } else { MessageKind::Message };
    cx.write(Reach::Shared, &("tell", to, &text, question, reply_to), |tx| {
        let to = to.map(|name| tx.actor_named(name)).transpose()?;
        let reply_to = reply_to.map(|id| names::message(&tx.ledger, id)).transpose()?.map(|it| it.id);
        post(
            tx,
            Message { reply_to, ..Message::new(fresh(), kind, tx.actor.clone(), to, tx.now, text.clone()) },
        )
    })
}

/// Takes messages and finished handoffs out of the caller's inbox, and returns their ids.
pub fn ack<'r>(cx: &'r Context, items: &[String]) -> Result<Written<'r, Vec<String>>> {
    cx.write(Reach::Local, &("ack", items), |tx| {
        let mut ids = Vec::new();
        for item in items {
            let found = match names::anything(&tx.ledger, item)? {
                Found::Task(task) => {
                    let mut waiting =
                        tx.ledger.find_all(task.handoffs.iter().rev().map(|it| it.id))?.into_iter();
                    let last = waiting.find(|handoff| handoff.notify.as_ref() == Some(&tx.actor));
                    Found::Handoff(Box::new(last.ok_or_else(|| names::FINISHED_HANDOFF.not_found(item))?))
                }
                found => found,
            };
            tx.emit(match &found {
                Found::Handoff(handoff) => Action::AckHandoff { handoff: handoff.id },
                Found::Message(message) => Action::Ack { message: message.id },
                Found::Task(_) | Found::Conflict(_) => return Err(names::MESSAGE.not_found(item)),
            })?;
            ids.push(found.id());
        }
        Ok(ids)
    })
}

pub fn report<'r>(
    cx: &'r Context,
    availability: Availability,
    note: Option<&Text>,
) -> Result<Written<'r, ()>> {
    cx.write(Reach::Shared, &("report", availability, note), |tx| {
        tx.emit(Action::Report { availability, note: note.cloned() })
    })
}

pub fn nudge<'r>(cx: &'r Context, name: &Name) -> Result<Written<'r, MessageId>> {
    cx.write(Reach::Shared, &("nudge", name), |tx| {
        let to = tx.actor_named(name)?;
        let last = tx.ledger.get(&tx.actor.id)?.and_then(|me| tx.ledger.find(me.nudged.get(&to.id)?).ok()?);
        if let Some(last) = last.filter(|last| tx.now.since(last.at) < Message::NUDGE_PAUSE) {
            cx.warn(format!(
                "{} was nudged {} ago; this is that nudge",
                to.name,
                tx.now.since(last.at).rough()
            ));
            return Ok(last.id);
        }
        let text = Text::clipped("Are you still at work? Say so with `git handoff agent report working`.");
        post(tx, Message::new(fresh(), MessageKind::Nudge, tx.actor.clone(), Some(to), tx.now, text))
    })
}

/// Asks an agent to show that it responds. The nonce is the body of the message's id.
pub fn challenge<'r>(cx: &'r Context, name: &Name) -> Result<Written<'r, MessageId>> {
    cx.write(Reach::Shared, &("challenge", name), |tx| {
        let (id, to): (MessageId, _) = (fresh(), tx.actor_named(name)?);
        let text =
            Text::clipped(&format!("Within 15 minutes, run `git handoff agent attest {}`.", id.body()));
        post(tx, Message::new(id, MessageKind::Challenge, tx.actor.clone(), Some(to), tx.now, text))
    })
}

pub fn attest<'r>(cx: &'r Context, nonce: &str) -> Result<Written<'r, MessageId>> {
    cx.write(Reach::Shared, &("attest", nonce), |tx| {
        let known =
            MessageId::from_body(nonce.trim_start_matches("m-")).and_then(|id| tx.ledger.find(&id).ok()?);
        let message = known.ok_or_else(|| names::CHALLENGE.not_found(nonce))?.id;
        tx.emit(Action::Attest { message }).map(|()| message)
    })
}

/// Every agent with its open tasks: those with tasks first, then the most recently seen.
pub fn agents(ledger: &Ledger<'_>) -> Result<Vec<(Agent, Vec<Brief>)>> {
    let mut held = std::collections::HashMap::<AgentId, Vec<Brief>>::new();
    for task in ledger.backlog()?.open() {
        if let Some(owner) = &task.owner {
            held.entry(owner.id).or_default().push(task.clone());
        }
    }
    let with_tasks = |agent: Agent| (held.remove(&agent.id).unwrap_or_default(), agent);
    let mut agents: Vec<_> =
        ledger.all::<AgentId>()?.into_iter().map(with_tasks).map(|(tasks, agent)| (agent, tasks)).collect();
    agents.sort_by_cached_key(|(agent, tasks)| {
        (tasks.is_empty(), std::cmp::Reverse(agent.seen), agent.name.folded())
    });
    Ok(agents)
}
