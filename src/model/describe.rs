//! An event in a few words, for commit subjects, `log` and conflicts.

use super::text::{clip, count, listed, printable};
use super::{Action, Edit, Record};

impl Action {
    /// One line, safe to print.
    pub fn describe(&self) -> String {
        printable(&clip(&self.words(), 120)).into_owned()
    }

    /// The same without what anyone wrote in a note, a message or a reason. Hosts show and mail
    /// the subjects of commits.
    pub fn subject(&self) -> String {
        printable(&clip(&self.without_text(), 120)).into_owned()
    }

    fn words(&self) -> String {
        let done = self.without_text();
        match self {
            Self::Note { text, .. }
            | Self::Done {
                superseded: Some(text),
                ..
            }
            | Self::Reject { reason: text, .. }
            | Self::Deny { reason: text, .. } => format!("{done}: {text}"),
            Self::Tell { message } => format!("{done}: {}", message.text),
            Self::Send { handoff } => format!("{done}: {}", handoff.title),
            Self::LinkUrl { task, url } => format!("link {task} to {url}"),
            _ => done,
        }
    }

    fn without_text(&self) -> String {
        match self {
            Self::Join {
                place: Some(place), ..
            } => format!("join in {}", place.worktree),
            Self::Join { .. } => "join".to_owned(),
            Self::Report { availability, .. } => format!("report {availability}"),
            Self::Add { task, title, .. } => format!("add {task}: {title}"),
            Self::Edit { task, set, .. } => format!("update {task}: {}", changed_fields(set)),
            Self::Note {
                task,
                decision: true,
                ..
            } => format!("decide on {task}"),
            Self::Note { task, .. } => format!("note {task}"),
            Self::Check { task, steps } => {
                format!("check {} of {task}", count(steps.len(), "step"))
            }
            Self::Uncheck { task, steps } => {
                format!("uncheck {} of {task}", count(steps.len(), "step"))
            }
            Self::DropSteps { task, steps } => {
                format!("drop {} of {task}", count(steps.len(), "step"))
            }
            Self::MoveStep { task, .. } => format!("move a step of {task}"),
            Self::Done {
                task,
                superseded: Some(_),
            } => format!("supersede {task}"),
            Self::Done { task, .. } => format!("done {task}"),
            Self::Defer {
                task,
                until: Some(until),
                ..
            } => format!("defer {task} until {until}"),
            Self::Defer { task, .. } => format!("defer {task}"),
            Self::Reopen { task } => format!("reopen {task}"),
            Self::SetState { task, state } => format!("mark {task} {state}"),
            Self::Claim {
                task,
                lease: Some(lease),
            } => format!("claim {task} for {lease}"),
            Self::Claim { task, .. } => format!("claim {task}"),
            Self::Release { task } => format!("release {task}"),
            Self::Assign { task, to } => format!("assign {task} to {}", to.name),
            Self::Renew { task, lease } => format!("renew {task} for {lease}"),
            Self::Order { order } => {
                format!("order {}", listed(order.first.iter().chain(&order.leave)))
            }
            Self::Link { task, link, .. } => format!("link {task} to {}", link.commit.short()),
            Self::LinkUrl { task, .. } => format!("link {task} to a URL"),
            Self::Verify { task, run } => {
                format!(
                    "verify {task}: {}",
                    if run.passed { "passed" } else { "failed" }
                )
            }
            Self::Audit { task, finding } => format!("audit {task}: {}", finding.verdict),
            Self::Snapshot { task, snapshot } => {
                format!("snapshot {task}: {}", count(snapshot.file_count(), "file"))
            }
            Self::Send { handoff } => format!("send {} to {}", handoff.id, handoff.addressee()),
            Self::Accept { handoff, .. } => format!("accept {handoff}"),
            Self::Reject { handoff, .. } => format!("reject {handoff}"),
            Self::Withdraw { handoff, .. } => format!("withdraw {handoff}"),
            Self::Complete { handoff, .. } => format!("complete {handoff}"),
            Self::AckHandoff { handoff } => format!("ack {handoff}"),
            Self::Tell { message } => {
                let to = message.to.as_ref().map_or("everyone", |to| &to.name);
                match message.blocks {
                    Some(task) => format!("ask {to}, which blocks {task}"),
                    None => format!("tell {to}"),
                }
            }
            Self::Ack { message } => format!("ack {message}"),
            Self::Attest { message } => format!("attest {message}"),
            Self::AddTemplate { template, .. } => format!("add template {}", template.name),
            Self::AddWorkflow { workflow, .. } => format!("add workflow {}", workflow.name),
            Self::SetPolicy { done, .. } => format!("set the policy for done to {done}"),
            Self::OpenSprint { sprint } => format!("open sprint {}", sprint.name),
            Self::CloseSprint { sprint, .. } => format!("close sprint {sprint}"),
            Self::StartFlow { task, flow, .. } => format!("start {task} on {}", flow.workflow),
            Self::Advance { task, by } => {
                format!("advance {task} from step {}: {}", by.from, by.outcome)
            }
            Self::Approve {
                task,
                quote: Some(_),
                ..
            } => format!("approve {task}, relaying the user"),
            Self::Approve {
                task,
                signature: Some(_),
                ..
            } => format!("approve {task}, with a signature"),
            Self::Approve { task, .. } => format!("approve {task}"),
            Self::Deny { task, .. } => format!("deny {task}"),
            Self::RecordEffort { effort } => {
                format!("record {} tokens as {}", effort.usage.total(), effort.id)
            }
            Self::LabelEffort { effort, .. } => format!("label {effort}"),
            Self::Import { content } => format!("import {}", content.describe()),
            Self::Restore { content } => format!("restore {}", content.describe()),
            Self::Purge { records } => format!("purge {}", count(records.tasks.len(), "task")),
            Self::DropConflict { conflict } => format!("drop conflict {conflict}"),
            Self::Redact { records, events } => format!(
                "redact {} and {}",
                count(records.len(), "record"),
                count(events.len(), "event")
            ),
        }
    }
}

fn changed_fields(edit: &Edit) -> String {
    match serde_json::to_value(edit) {
        Ok(serde_json::Value::Object(fields)) => {
            listed(fields.keys().filter(|key| *key != "path_kinds"))
        }
        _ => String::new(),
    }
}

impl Record {
    fn describe(&self) -> String {
        match self {
            Self::Task(task) => format!("{}: {}", task.id, task.title),
            Self::Handoff(handoff) => format!("{}: {}", handoff.id, handoff.title),
            Self::Message(message) => message.id.to_string(),
            Self::Agent(agent) => format!("agent {}", agent.name),
            Self::Conflict(conflict) => format!("conflict {}", conflict.event.id),
            Self::Gate(gate) => format!("the gate of {}", gate.task),
            Self::Order(_) => "the order of tasks".to_owned(),
            Self::Policy(_) => "the policy".to_owned(),
            Self::Effort(effort) => effort.id.to_string(),
            Self::Sprint(sprint) => format!("sprint {}", sprint.name),
            Self::Template(template) => format!("template {}", template.name),
            Self::Workflow(workflow) | Self::Definition(workflow) => {
                format!("workflow {}", workflow.name)
            }
        }
    }
}
