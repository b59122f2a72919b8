//! The questions over which a task is parked.

use super::job::Job;
use super::outcome::Reason;
use crate::engine::Context;
use crate::error::Result;
use crate::model::{InboxItem, Mailbox, Message, MessageKind, Task, Text};
use crate::store::Ledger;

/// What a task waits to have answered: a question, or else a handoff that blocks it.
pub fn awaited_answer(ledger: &Ledger<'_>, task: &Task) -> Result<Option<Text>> {
    for question in &task.questions {
        if ledger.is_unanswered(question.id, question.to)? {
            return Ok(Some(ledger.require(&question.id)?.text));
        }
    }
    let blocking = task.open_handoffs().find(|handoff| handoff.blocking);
    Ok(blocking.map(|handoff| Text::clipped(&format!("the handoff {}", handoff.id))))
}

/// The unanswered questions that the job's agent has put to the user, outside a workflow.
pub fn questions_to_user(job: &Job<'_>, cx: &Context) -> Result<Vec<Message>> {
    // A role has the same name in all of its tasks, so there only `blocks` says which is meant.
    if job.is_in_flow() {
        return Ok(Vec::new());
    }
    let ledger = cx.read()?.ledger;
    let inbox = ledger.inbox(Mailbox::Of(cx.user(&ledger)?.id))?;
    let ids = inbox.into_iter().filter_map(|item| match item {
        InboxItem::Message(id) => Some(id),
        _ => None,
    });
    let mut messages = ledger.find_all(ids)?;
    messages.retain(|it| it.kind == MessageKind::Question && it.from.name == job.agent);
    Ok(messages)
}

pub fn check_nothing_asked(
    job: &Job<'_>,
    cx: &Context,
    task: &Task,
    asked_before: &[Message],
) -> Result<(), Reason> {
    let is_new = |it: &Message| it.blocks.is_none() && !asked_before.contains(it);
    let new = questions_to_user(job, cx)?.into_iter().find(is_new);
    let awaited = awaited_answer(&cx.read()?.ledger, task)?;
    match awaited.or(new.map(|question| question.text)) {
        Some(text) if task.state.is_open() => Err(Reason::Asked(text)),
        _ => Ok(()),
    }
}
