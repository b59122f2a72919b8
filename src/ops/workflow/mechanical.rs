//! What is written on leaving a step that needs no judgement, where nobody has written anything.

use crate::engine::Transaction;
use crate::error::Result;
use crate::model::text::clip;
use crate::model::{Action, ActiveFlow, Handoff, Slug, Task, Text, field};
use crate::ops::handoffs::compose::Composed;

/// Leaves room for the other fields.
const LONGEST_CONTEXT: usize = 50_000;

/// The handoff with which the flow came to its present step.
fn received(tx: &Transaction<'_>, task: &Task, active: &ActiveFlow) -> Result<Option<Handoff>> {
    let Some(arrival) = active.flow.arrival() else {
        return Ok(None);
    };
    let sent = tx.ledger.find_all(task.handoffs.iter().map(|it| it.id))?;
    Ok(sent.into_iter().rfind(|handoff| arrival.has_sent(handoff)))
}

/// Tells the next role what its step asks for, and passes on what a reviewer wrote.
pub(super) fn write_message(
    tx: &Transaction<'_>,
    task: &Task,
    active: &ActiveFlow,
    outcome: &Slug,
    message: &mut Composed,
) -> Result<()> {
    let next = active.workflow.step(active.target(outcome)?);
    let next_action = next.map_or("None", |step| &step.work);
    let mut context = format!("Step {} is done.", active.step.id);
    let mut issues = "None".to_owned();
    if active.step.is_relay()
        && let Some(review) = received(tx, task, active)?
    {
        let said = ["next-action", "context"].map(|name| field(&review.fields, name));
        let said = Vec::from_iter(said.into_iter().flatten()).join("\n\n");
        context = format!("{} wrote in {}:\n\n{said}", review.from.name, review.id);
        issues = field(&review.fields, "issues-blockers").map_or(issues, str::to_owned);
    }
    for (name, text) in [
        ("next-action", next_action),
        ("context", &clip(&context, LONGEST_CONTEXT)),
        ("issues-blockers", &issues),
    ] {
        message.draft.set(&message.template, name, text)?;
    }
    Ok(())
}

/// The decision that a relay logs.
pub(super) fn decision(active: &ActiveFlow) -> Option<Action> {
    let made = active.flow.arrival()?;
    let text = format!("Step {}: {} by {}", made.from, made.outcome, made.by.name);
    active.step.is_relay().then(|| Action::Note {
        task: active.task,
        text: Text::clipped(&text),
        decision: true,
    })
}
