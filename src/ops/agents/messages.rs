//! Messages, nudges and challenges.

use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, fresh, lookup};
use crate::error::{Noun, Result};
use crate::model::{Action, Message, MessageId, MessageKind, Name, Text};
use crate::warning::Warning;

fn post(tx: &mut Transaction<'_>, message: Message) -> Result<MessageId> {
    let id = message.id;
    tx.emit(Action::Tell {
        message: Box::new(message),
    })?;
    Ok(id)
}

fn told(saved: &Saved<'_, MessageId>) -> Result<Written<Message>> {
    Ok(saved.outcome(saved.ledger.require(&saved.value)?))
}

pub struct Tell {
    /// With none, everyone.
    pub to: Option<Name>,
    pub text: Text,
    /// It wants an answer.
    pub question: bool,
    pub reply_to: Option<RecordName>,
}

pub fn tell(
    cx: &Context,
    Tell {
        to,
        text,
        question,
        reply_to,
    }: &Tell,
) -> Result<Written<Message>> {
    text.check_filled("message")?;
    let kind = if *question {
        MessageKind::Question
    } else {
        MessageKind::Message
    };
    told(&cx.write(
        Reach::Shared,
        &("tell", to, text, question, reply_to),
        |tx| {
            let to = to.as_ref().map(|name| tx.actor_named(name)).transpose()?;
            let asked = reply_to
                .as_ref()
                .map(|name| lookup::message(&tx.ledger, name))
                .transpose()?;
            let message = Message::new(fresh(), kind, tx.actor.clone(), to, tx.now, text.clone());
            post(
                tx,
                Message {
                    reply_to: asked.map(|asked| asked.id),
                    ..message
                },
            )
        },
    )?)
}

/// Asks an agent to report, unless the caller has only just done so.
pub fn nudge(cx: &Context, name: &Name) -> Result<Written<Message>> {
    let mut again = None;
    let saved = cx.write(Reach::Shared, &("nudge", name), |tx| {
        let to = tx.actor_named(name)?;
        let last = tx
            .ledger
            .find(&tx.actor.id)?
            .and_then(|me| me.nudged.get(&to.id).copied());
        let last = tx
            .ledger
            .find_all(last)?
            .pop()
            .filter(|last| tx.now.since(last.at) < Message::NUDGE_PAUSE);
        again = last.as_ref().map(|last| Warning::AlreadyNudged {
            name: to.name.clone(),
            ago: tx.now.since(last.at),
        });
        if let Some(last) = last {
            return Ok(last.id);
        }
        let text =
            Text::clipped("Are you still at work? Say so with `git handoff agent report working`.");
        post(
            tx,
            Message::new(
                fresh(),
                MessageKind::Nudge,
                tx.actor.clone(),
                Some(to),
                tx.now,
                text,
            ),
        )
    })?;
    cx.warn_all(again);
    told(&saved)
}

/// Asks an agent to show that it responds. The nonce is the body of the message's id.
pub fn challenge(cx: &Context, name: &Name) -> Result<Written<Message>> {
    told(&cx.write(Reach::Shared, &("challenge", name), |tx| {
        let id: MessageId = fresh();
        let to = tx.actor_named(name)?;
        let text = Text::clipped(&format!(
            "Within 15 minutes, run `git handoff agent attest {}`.",
            id.body()
        ));
        post(
            tx,
            Message::new(
                id,
                MessageKind::Challenge,
                tx.actor.clone(),
                Some(to),
                tx.now,
                text,
            ),
        )
    })?)
}

pub fn attest(cx: &Context, nonce: &str) -> Result<Written<Message>> {
    told(&cx.write(Reach::Shared, &("attest", nonce), |tx| {
        let known = tx
            .ledger
            .find_all(MessageId::from_body(nonce.trim_start_matches("m-")))?
            .pop();
        let message = known.ok_or_else(|| Noun::Challenge.not_found(nonce))?.id;
        tx.emit(Action::Attest { message })?;
        Ok(message)
    })?)
}
