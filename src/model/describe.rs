//! An event in a few words, for commit subjects, `log` and conflicts.

use super::text::{clip, count, listed, printable};
use super::*;

impl Action {
    /// One line, safe to print.
    pub fn describe(&self) -> String {
        printable(&clip(&self.words(), 120)).into_owned()
    }

    fn words(&self) -> String {
        use Action::*;
        match self {
            Join { place: Some(place), .. } => format!("join in {}", place.worktree),
            Join { .. } => "join".to_owned(),
            Report { availability, .. } => format!("report {availability}"),
            Add { task, title, .. } => format!("add {task}: {title}"),
            Edit { task, set, .. } => format!("update {task}: {}", changed_fields(set)),
            Note { task, text } => format!("note {task}: {text}"),
            Check { task, steps } => format!("check {} of {task}", count(steps.len(), "step")),
            Uncheck { task, steps } => format!("uncheck {} of {task}", count(steps.len(), "step")),
            DropSteps { task, steps } => format!("drop {} of {task}", count(steps.len(), "step")),
            MoveStep { task, .. } => format!("move a step of {task}"),
            Done { task, superseded: Some(reason) } => format!("supersede {task}: {reason}"),
            Done { task, .. } => format!("done {task}"),
            Defer { task, .. } => format!("defer {task}"),
            Reopen { task } => format!("reopen {task}"),
            SetState { task, state } => format!("mark {task} {state}"),
            Claim { task, lease: Some(lease) } => format!("claim {task} for {lease}"),
            Claim { task, .. } => format!("claim {task}"),
            Release { task } => format!("release {task}"),
            Assign { task, to } => format!("assign {task} to {}", to.name),
            Renew { task, lease } => format!("renew {task} for {lease}"),
            Order { order } => format!("order {}", listed(order.first.iter().chain(&order.leave))),
            Link { task, link, .. } => format!("link {task} to {}", link.commit.short()),
            LinkUrl { task, url } => format!("link {task} to {url}"),
            Verify { task, run } => {
                format!("verify {task}: {}", if run.passed { "passed" } else { "failed" })
            }
            Audit { task, finding } => format!("audit {task}: {}", finding.verdict),
            Snapshot { task, snapshot } => {
                format!("snapshot {task}: {}", count(snapshot.files.len(), "file"))
            }
            Send { handoff } => format!("send {} to {}: {}", handoff.id, handoff.addressee(), handoff.title),
            Accept { handoff, .. } => format!("accept {handoff}"),
            Reject { handoff, reason, .. } => format!("reject {handoff}: {reason}"),
            Withdraw { handoff, .. } => format!("withdraw {handoff}"),
            Complete { handoff, .. } => format!("complete {handoff}"),
            AckHandoff { handoff } => format!("ack {handoff}"),
            Tell { message } => {
                format!("tell {}: {}", message.to.as_ref().map_or("everyone", |to| &to.name), message.text)
            }
            Ack { message } => format!("ack {message}"),
            Attest { message } => format!("attest {message}"),
            AddTemplate { template } => format!("add template {}", template.name),
            AddWorkflow { workflow } => format!("add workflow {}", workflow.name),
            OpenSprint { sprint } => format!("open sprint {}", sprint.name),
            CloseSprint { sprint, .. } => format!("close sprint {sprint}"),
            StartFlow { task, flow, .. } => format!("start {task} on {}", flow.workflow),
            Advance { task, by } => format!("advance {task} from step {}: {}", by.from, by.outcome),
            Approve { task, quote: Some(_), .. } => format!("approve {task}, relaying the user"),
            Approve { task, .. } => format!("approve {task}"),
            Deny { task, reason, .. } => format!("deny {task}: {reason}"),
            RecordEffort { effort } => format!("record {} tokens as {}", effort.usage.total(), effort.id),
            LabelEffort { effort, .. } => format!("label {effort}"),
            Import { content } => format!("import {}", content.describe()),
            Restore { content } => format!("restore {}", content.describe()),
            Purge { records } => format!("purge {}", count(records.tasks.len(), "task")),
            DropConflict { conflict } => format!("drop conflict {conflict}"),
        }
    }
}

fn changed_fields(edit: &Edit) -> String {
    match serde_json::to_value(edit) {
        Ok(serde_json::Value::Object(fields)) => listed(fields.keys()),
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
            Self::Order(_) => "the order of tasks".to_owned(),
            Self::Effort(effort) => effort.id.to_string(),
            Self::Sprint(sprint) => format!("sprint {}", sprint.name),
            Self::Template(template) => format!("template {}", template.name),
            Self::Workflow(workflow) | Self::Definition(workflow) => format!("workflow {}", workflow.name),
        }
    }
}
