//! Workflows, and a task's place in one.

use crate::front::screen::{Screen, Tone};
use crate::model::Slug;
use crate::model::text::listed;
use crate::model::workflow::Workflow;
use crate::ops::flow::Guidance;

pub fn guidance(screen: &mut Screen, guidance: &Guidance) {
    let whose = match &guidance.holder {
        _ if guidance.your_turn => Tone::Good.of("your turn"),
        Some(holder) => Tone::Name.of(format!("waits for {holder}")),
        None => Tone::Bad.of("waits for the user"),
    };
    screen.line([Tone::Strong.of(format!("Step {} ({}):", guidance.step, guidance.role)), whose]);
    if !guidance.your_turn && !guidance.your_roles.is_empty() {
        screen.say(format!("  Your role is {}.", listed(&guidance.your_roles)));
    }
    if let Some(first) = &guidance.first {
        screen.say(format!("  {}:", first.why));
        screen.line([Tone::Busy.of(format!("    {}", first.command))]);
    }
    screen.block("  ", &guidance.work);
    for way in &guidance.outcomes {
        let receiver =
            way.receiver.as_ref().map(|name| format!(", with a handoff to {name}")).unwrap_or_default();
        screen.say(format!("  {} leads to {}{receiver}:", way.outcome, way.then));
        screen.line([Tone::Busy.of(format!("    {}", way.command))]);
    }
    if let Some(command) = &guidance.pull_request {
        screen.heading("Open the pull request with this, and give its address to --url:");
        screen.block("", command);
    }
}

fn way((after, outcome, _): (Option<&Slug>, &Slug, &Slug)) -> String {
    after.map_or(outcome.to_string(), |after| format!("{outcome} after {after}"))
}

pub fn diagram(screen: &mut Screen, workflow: &Workflow) {
    screen.line([Tone::Strong.of(&workflow.name), Tone::Plain.maybe(workflow.about.as_ref())]);
    screen.gap();
    let rows = workflow.steps.iter().flat_map(|step| {
        let ways = listed(step.edges().map(|edge| format!("{} -> {}", way(edge), edge.2)));
        [
            vec![Tone::Id.of(&step.id), Tone::Name.of(&step.role), Tone::Plain.of(&step.work)],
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
        let (open, close) = if step.is_gate() { ('{', '}') } else { ('[', ']') };
        text += &format!("  {}{open}\"{}: {}\"{close}\n", node(&step.id), step.id, step.role);
        text.extend(
            step.edges().map(|edge| format!("  {} -->|{}| {}\n", node(&step.id), way(edge), node(edge.2))),
        );
    }
    text
}
