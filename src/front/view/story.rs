//! How a task came to where it is: its handoffs, and the plan that was approved.

use serde_json::{Value, json};

use super::handoff;
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, slug};
use crate::model::workflow::sends_back;
use crate::model::{Handoff, Timestamp, field};
use crate::ops::tasks::details::{Plan, TaskDetails};

/// The fields of a workflow's handoff that only say where the flow stood and what that cost.
const BOOKKEEPING: [&str; 7] = [
    "task",
    "current-step",
    "status",
    "agent-id",
    "total-tokens",
    "duration",
    "task-estimate",
];

pub fn handoff_json(handoff: &Handoff) -> Value {
    json!({
        "id": handoff.id,
        "template": handoff.template,
        "state": handoff.state,
        "from": handoff.from.name,
        "to": handoff.to.as_ref().map(|to| &to.name),
        "sent": handoff.sent,
        "closed": handoff.closed,
        "reason": handoff.reason,
        "sent_back": handoff.sent_back,
    })
}

pub fn handoffs(screen: &mut Screen, handoffs: &[Handoff], now: Timestamp) {
    if handoffs.is_empty() {
        return;
    }
    screen.heading("Handoffs");
    let mut rows = Screen::default();
    rows.table("  ", handoffs.iter().map(|sent| cells(sent, now)));
    for (row, sent) in rows.into_lines().zip(handoffs) {
        screen.append(row);
        for reason in sent.reason.as_deref().into_iter().chain(objection(sent)) {
            screen.block("    > ", reason);
        }
    }
}

/// What a reviewer in a workflow asked for, if they turned work down or sent it back.
fn objection(sent: &Handoff) -> Option<&str> {
    let (_, status) = sent.step_and_status()?;
    if sends_back(&slug(status)) {
        field(&sent.fields, "next-action")
    } else {
        None
    }
}

fn cells(sent: &Handoff, now: Timestamp) -> Vec<Span> {
    let mut cells = handoff::cells(sent, now);
    // The title of a workflow's handoff is that of its task, which says nothing here.
    if let Some((step, status)) = sent.step_and_status() {
        cells.pop();
        cells.push(Tone::Plain.of(format!("step {}: {}", clip(step, 40), clip(status, 40))));
    }
    cells
}

/// Sets `plan`, and shows it.
pub fn plan(out: &mut Report, details: &TaskDetails) {
    out.set("plan", details.plan.as_ref().map(plan_json));
    if let Some(plan) = &details.plan {
        show_plan(&mut out.screen, plan);
    }
}

pub fn show_plan(screen: &mut Screen, plan: &Plan) {
    screen.heading(format!(
        "The approved plan, by {} in {}",
        plan.handoff.from.name, plan.handoff.id
    ));
    content(screen, &plan.handoff);
    if let Some(review) = &plan.review {
        screen.heading(format!("Its review, by {}", plan.approved_by));
        content(screen, review);
    }
}

fn plan_json(plan: &Plan) -> Value {
    let review = plan.review.as_ref();
    json!({
        "handoff": plan.handoff.id,
        "by": plan.handoff.from.name,
        "intro": plan.handoff.intro,
        "fields": handoff::fields_json(&plan.handoff.fields),
        "approved_by": plan.approved_by,
        "review": review.map(|review| handoff::fields_json(&review.fields)),
    })
}

fn content(screen: &mut Screen, handoff: &Handoff) {
    screen.block("    ", handoff.intro.as_deref().unwrap_or_default());
    for field in &handoff.fields {
        if !field.text.is_empty() && !BOOKKEEPING.contains(&&*field.name) {
            screen.line([Tone::Faint.of(format!("  {}", field.label))]);
            screen.block("    ", &field.text);
        }
    }
}
