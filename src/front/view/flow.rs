//! Workflows, and a task's place in one.

use serde_json::{Value, json};

use super::{story, task, task_outcomes};
use crate::engine::Answer;
use crate::front::advice::{Adviser, Suggestion};
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::Slug;
use crate::model::text::listed;
use crate::model::workflow::{APPROVED, Workflow};
use crate::ops::workflow::guidance::{Exit, FlowPosition, Guidance, Prerequisite};

pub fn next(out: &mut Report, answer: Answer<FlowPosition>) {
    let position = out.answered(answer);
    out.set("task", task::json(&position.task));
    guide(out, &position);
    story::plan(out, &position.task);
}

/// Reports a write that moved a flow.
pub fn moved(out: &mut Report, position: &FlowPosition, verb: &str) {
    task_outcomes::headline(out, &position.task, verb);
    guide(out, position);
}

fn guide(
    out: &mut Report,
    FlowPosition {
        task: details,
        next,
    }: &FlowPosition,
) {
    out.set(
        "next",
        next.as_ref().map(|guidance| json(guidance, out.adviser)),
    );
    match next {
        Some(guidance) => show(&mut out.screen, guidance, out.adviser),
        None => out.screen.say(format!(
            "Its workflow has ended, and it is {}.",
            details.task.state
        )),
    }
}

fn why(first: Prerequisite) -> &'static str {
    match first {
        Prerequisite::Accept => "Read the handoff and take the task",
        Prerequisite::Sign => "No listed key has signed the approval, so the user has to sign one",
        Prerequisite::ApproveAgain => {
            "New work has voided the approval, so the user has to approve again"
        }
    }
}

fn command(guidance: &Guidance, exit: &Exit, adviser: &dyn Adviser) -> String {
    adviser.suggest(match guidance.holder {
        Some(_) => Suggestion::LeaveStep(guidance.task, exit),
        None if guidance.wants_signature && &*exit.outcome == APPROVED => {
            Suggestion::First(guidance.task, Prerequisite::Sign)
        }
        None => Suggestion::LeaveGate(guidance.task, exit),
    })
}

fn first_command(guidance: &Guidance, first: Prerequisite, adviser: &dyn Adviser) -> String {
    let first = match first {
        Prerequisite::ApproveAgain if guidance.wants_signature => Prerequisite::Sign,
        first => first,
    };
    adviser.suggest(Suggestion::First(guidance.task, first))
}

fn json(guidance: &Guidance, adviser: &dyn Adviser) -> Value {
    let first = |first| {
        let command = first_command(guidance, first, adviser);
        json!({ "why": why(first), "command": command })
    };
    let outcome = |exit: &Exit| {
        json!({
            "outcome": exit.outcome,
            "then": exit.then,
            "receiver": exit.receiver,
            "needs_effort": exit.needs_effort,
            "command": command(guidance, exit, adviser),
        })
    };
    json!({
        "step": guidance.step,
        "role": guidance.role,
        "holder": guidance.holder,
        "your_roles": guidance.your_roles,
        "your_turn": guidance.your_turn,
        "first": guidance.first.map(first),
        "work": guidance.work,
        "mechanical": guidance.is_mechanical,
        "outcomes": Value::from_iter(guidance.exits.iter().map(outcome)),
        "pull_request": guidance.pull_request,
    })
}

pub fn show(screen: &mut Screen, guidance: &Guidance, adviser: &dyn Adviser) {
    let whose = match &guidance.holder {
        _ if guidance.your_turn => Tone::Good.of("your turn"),
        Some(holder) => Tone::Name.of(format!("waits for {holder}")),
        None => Tone::Bad.of("waits for the user"),
    };
    screen.line([
        Tone::Strong.of(format!("Step {} ({}):", guidance.step, guidance.role)),
        whose,
    ]);
    if !guidance.your_turn && !guidance.your_roles.is_empty() {
        screen.say(format!("  Your role is {}.", listed(&guidance.your_roles)));
    }
    if let Some(first) = guidance.first {
        screen.say(format!("  {}:", why(first)));
        screen.line([Tone::Busy.of(format!("    {}", first_command(guidance, first, adviser)))]);
    }
    screen.block("  ", &guidance.work);
    for exit in &guidance.exits {
        let receiver = exit
            .receiver
            .as_ref()
            .map(|name| format!(", with a handoff to {name}"))
            .unwrap_or_default();
        screen.say(format!(
            "  {} leads to {}{receiver}:",
            exit.outcome, exit.then
        ));
        screen.line([Tone::Busy.of(format!("    {}", command(guidance, exit, adviser)))]);
    }
    if let Some(command) = &guidance.pull_request {
        let argument = adviser.suggest(Suggestion::UrlArgument);
        screen.heading(format!(
            "Open the pull request with this, and give its address to {argument}:"
        ));
        screen.block("", command);
    }
}

fn way((after, outcome, _): (Option<&Slug>, &Slug, &Slug)) -> String {
    after.map_or(outcome.to_string(), |after| {
        format!("{outcome} after {after}")
    })
}

pub fn diagram(screen: &mut Screen, workflow: &Workflow) {
    screen.line([
        Tone::Strong.of(&workflow.name),
        Tone::Plain.maybe(workflow.about.as_ref()),
    ]);
    screen.gap();
    let rows = workflow.steps.iter().flat_map(|step| {
        let ways = listed(
            step.edges()
                .map(|edge| format!("{} -> {}", way(edge), edge.2)),
        );
        [
            vec![
                Tone::Id.of(&step.id),
                Tone::Name.of(&step.role),
                Tone::Plain.of(&step.work),
            ],
            vec![Tone::Plain.of(""), Tone::Plain.of(""), Tone::Faint.of(ways)],
        ]
    });
    screen.table("", rows);
}

/// Only slugs reach the diagram, so nothing in a definition can be read as Mermaid.
pub fn mermaid(workflow: &Workflow) -> String {
    let node = |id: &Slug| {
        workflow
            .steps
            .iter()
            .position(|step| step.id == *id)
            .map_or(format!("{id}([{id}])"), |at| format!("s{at}"))
    };
    let mut text = "flowchart TD\n".to_owned();
    for step in &workflow.steps {
        let (open, close) = if step.is_gate() {
            ('{', '}')
        } else {
            ('[', ']')
        };
        text += &format!(
            "  {}{open}\"{}: {}\"{close}\n",
            node(&step.id),
            step.id,
            step.role
        );
        text.extend(
            step.edges()
                .map(|edge| format!("  {} -->|{}| {}\n", node(&step.id), way(edge), node(edge.2))),
        );
    }
    text
}
