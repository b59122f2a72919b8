//! What waits for an agent.

use std::time::{Duration, Instant};

use crate::engine::lookup::{self, Found};
use crate::engine::{Answer, Context, Identity, READ_PATIENCE, Reach, RecordName, Written};
use crate::error::{Noun, Result};
use crate::model::{
    Action, Actor, Brief, Handoff, HandoffState, InboxItem, Mailbox, Message, MessageId, Span,
};
use crate::ops::exchange::conflicts::ConflictDetails;
use crate::ops::exchange::joining;
use crate::ops::workflow::gate;
use crate::store::Ledger;
use crate::warning::Warning;

#[derive(Default)]
pub struct Inbox {
    /// Handoffs to answer, blocking ones first, and endings to acknowledge.
    pub handoffs: Vec<Handoff>,
    /// Requests that were accepted and are still to be completed.
    pub owed: Vec<Handoff>,
    /// Every message that waits, oldest first, and those of them that have been opened.
    pub unread: Vec<MessageId>,
    pub messages: Vec<Message>,
    pub conflicts: Vec<ConflictDetails>,
    /// For the user alone: the tasks at a gate.
    pub approvals: Vec<Brief>,
}

impl Inbox {
    /// What waits for the caller, and for whoever works in this worktree. No message is opened.
    pub(super) fn read(cx: &Context, ledger: &Ledger<'_>) -> Result<Self> {
        let me = cx.me(ledger)?;
        let mut mailboxes = Vec::from_iter(me.as_ref().map(|me| Mailbox::Of(me.id)));
        mailboxes.extend(cx.place().map(|place| Mailbox::Of(place.inbox())));
        if me.is_some() {
            // From tomorrow, in case the sender's clock is ahead.
            let tomorrow = cx.now().after(Span::days(1));
            let days = 0..=Message::BROADCAST_LIFE.0 / Span::days(1).0 + 1;
            mailboxes
                .extend(days.map(|ago| Mailbox::Everyone(tomorrow.before(Span::days(ago)).date())));
        }

        let mut inbox = Self::default();
        for mailbox in mailboxes {
            for item in ledger.inbox(mailbox)? {
                inbox.add(ledger, item, me.as_ref())?;
            }
        }
        let mut envelopes = ledger.envelopes(inbox.unread)?;
        envelopes.retain(|envelope| me.as_ref().is_some_and(|me| envelope.waits_for(me.id)));
        envelopes.sort_unstable_by_key(|envelope| (envelope.at, envelope.number, envelope.id));
        inbox.unread = envelopes.iter().map(|envelope| envelope.id).collect();
        inbox
            .handoffs
            .sort_by_key(|handoff| (handoff.urgency, handoff.sent));
        if let Identity::Human(_) = cx.identity(ledger)? {
            inbox.approvals = gate::waiting(ledger)?;
        }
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
            InboxItem::Message(id) => self.unread.push(id),
            InboxItem::Conflict(id) => self
                .conflicts
                .extend(ConflictDetails::read_all(ledger, [id])?),
        }
        Ok(())
    }

    /// Opens the `most` oldest of the messages that are wanted.
    pub(super) fn open(
        mut self,
        ledger: &Ledger<'_>,
        most: usize,
        is_wanted: impl Fn(&MessageId) -> bool,
    ) -> Result<Self> {
        let wanted = self.unread.iter().copied().filter(is_wanted);
        self.messages = ledger.find_all(wanted.take(most))?;
        Ok(self)
    }

    /// How many items have had no answer yet.
    pub fn unanswered(&self) -> usize {
        self.handoffs.len() + self.unread.len() + self.conflicts.len() + self.approvals.len()
    }
}

/// The caller's inbox, once it holds something or `wait` has passed.
pub fn inbox(cx: &Context, wait: Duration) -> Result<Answer<Inbox>> {
    const POLL: Duration = Duration::from_millis(100);
    const FETCH: Duration = Duration::from_secs(2);
    const LONGEST_FETCH: Duration = Duration::from_secs(20);
    let started = Instant::now();
    cx.fetch_first();
    let mut fetched = Instant::now();
    let mut view = cx.read()?;
    if let Identity::Anonymous = cx.identity(&view.ledger)? {
        return Err(cx.anonymous());
    }
    cx.warn_all(joining::remote_to_join(cx, &view.ledger).map(Warning::Unjoined));
    loop {
        let inbox = Inbox::read(cx, &view.ledger)?;
        let left = wait.saturating_sub(started.elapsed());
        if inbox.unanswered() > 0 || left.is_zero() {
            return Ok(view.answer(inbox.open(&view.ledger, usize::MAX, |_| true)?));
        }
        if fetched.elapsed() < FETCH {
            std::thread::sleep(POLL);
        } else {
            // Only the last fetch says how old the answer is.
            cx.drop_warnings(|warning| matches!(warning, Warning::NotFetched { .. }));
            cx.fetch_within(left.clamp(READ_PATIENCE, LONGEST_FETCH));
            fetched = Instant::now();
        }
        view = cx.peek()?;
    }
}

/// Takes messages and finished handoffs out of the caller's inbox, and returns their ids.
pub fn ack(cx: &Context, items: &[RecordName]) -> Result<Written<Vec<RecordName>>> {
    let saved = cx.write(Reach::Local, &("ack", items), |tx| {
        let mut ids = Vec::new();
        for name in items {
            let (id, action) = match lookup::anything(&tx.ledger, name)? {
                Found::Message(message) => (
                    message.id.into(),
                    Action::Ack {
                        message: message.id,
                    },
                ),
                Found::Handoff(handoff) => (
                    handoff.id.into(),
                    Action::AckHandoff {
                        handoff: handoff.id,
                    },
                ),
                Found::Task(task) => {
                    let handoffs = tx
                        .ledger
                        .find_all(task.handoffs.iter().map(|handoff| handoff.id))?;
                    let last = handoffs
                        .iter()
                        .rfind(|handoff| handoff.notify.as_ref() == Some(&tx.actor));
                    let handoff = last
                        .ok_or_else(|| Noun::FinishedHandoff.not_found(name))?
                        .id;
                    (handoff.into(), Action::AckHandoff { handoff })
                }
                Found::Conflict(_) => return Err(Noun::Message.not_found(name)),
            };
            tx.emit(action)?;
            ids.push(id);
        }
        Ok::<Vec<RecordName>, _>(ids)
    })?;
    Ok(saved.outcome(saved.value.clone()))
}
