//! Messages, nudges and challenges.

use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written, fresh, lookup};
use crate::error::{Error, Noun, Result};
use crate::model::workflow::USER;
use crate::model::{Action, Actor, Message, MessageId, MessageKind, Name, TaskId, Text};
use crate::store::Ledger;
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

pub enum Receiver {
    Named(Name),
    Everyone,
    /// Whoever sent the message that this one answers.
    Asker,
}

pub struct Tell {
    pub to: Receiver,
    pub text: Text,
    /// It wants an answer.
    pub question: bool,
    /// The task that is blocked until that answer. It makes the message a question.
    pub blocks: Option<RecordName>,
    pub reply_to: Option<RecordName>,
}

pub fn tell(cx: &Context, request: &Tell) -> Result<Written<Message>> {
    let Tell {
        to,
        text,
        question,
        blocks,
        reply_to,
    } = request;
    text.check_filled("message")?;
    let name = match to {
        Receiver::Named(name) => Some(name),
        Receiver::Everyone | Receiver::Asker => None,
    };
    if blocks.is_some() && matches!(to, Receiver::Everyone) {
        return Err(Error::BlocksOnEveryone);
    }
    let kind = if *question || blocks.is_some() {
        MessageKind::Question
    } else {
        MessageKind::Message
    };
    // Release 0.1.0 had nothing to block, and its keys still have to be recognised.
    let verb = match blocks {
        Some(task) => format!("tell, blocking {}", &**task),
        None => "tell".to_owned(),
    };
    let saved = cx.write(
        Reach::Shared,
        &(verb, name, text, question, reply_to),
        |tx| {
            let mut message =
                Message::new(fresh(), kind, tx.actor.clone(), None, tx.now, text.clone());
            let asked = reply_to
                .as_ref()
                .map(|id| lookup::message(&tx.ledger, id))
                .transpose()?;
            message.reply_to = asked.as_ref().map(|asked| asked.id);
            message.to = match to {
                Receiver::Named(name) => Some(addressee(tx, name)?),
                Receiver::Everyone => None,
                Receiver::Asker => asked.map(|asked| asked.from),
            };
            if let Some(name) = blocks {
                message.blocks = Some(tx.task(name)?.id);
            }
            post(tx, message)
        },
    )?;
    let told = told(&saved)?;
    cx.warn_all(why_blocked(cx, &saved.ledger, &told.value)?);
    Ok(told)
}

/// What keeps a task blocked, where the author of `message` may think otherwise.
fn why_blocked(cx: &Context, ledger: &Ledger<'_>, message: &Message) -> Result<Option<Warning>> {
    if let (Some(_), Some(to)) = (message.blocks, &message.to) {
        let is_known = has_written(ledger, to)? || *to == cx.user(ledger)?;
        return Ok((!is_known).then(|| Warning::AskedNobody(to.name.clone())));
    }
    let Some(asked) = ledger.find_all(message.reply_to)?.pop() else {
        return Ok(None);
    };
    let is_answer = message.from != asked.from && message.kind != MessageKind::Question;
    Ok(match (blocked_by(ledger, &asked)?, asked.to) {
        (Some(task), Some(to)) if is_answer => Some(Warning::StillBlocked { task, by: to.name }),
        _ => None,
    })
}

/// The task that still waits for a reply to `question`.
pub(super) fn blocked_by(ledger: &Ledger<'_>, question: &Message) -> Result<Option<TaskId>> {
    let (Some(task), Some(to)) = (ledger.find_all(question.blocks)?.pop(), &question.to) else {
        return Ok(None);
    };
    let waits = task.waits_for(question.id) && ledger.is_unanswered(question.id, to.id)?;
    Ok(waits.then_some(task.id))
}

fn has_written(ledger: &Ledger<'_>, actor: &Actor) -> Result<bool> {
    Ok(ledger
        .find(&actor.id)?
        .is_some_and(|agent| agent.seen.is_some()))
}

/// An agent need not know what its user is called, so `user` stands for them unless someone has
/// written under that very name.
fn addressee(tx: &Transaction<'_>, name: &Name) -> Result<Actor> {
    let named = tx.actor_named(name)?;
    if name.eq_ignore_ascii_case(USER) && !has_written(&tx.ledger, &named)? {
        tx.cx.user(&tx.ledger)
    } else {
        Ok(named)
    }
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
