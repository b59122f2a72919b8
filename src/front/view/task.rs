//! Tasks, one at a time and in lists.

use serde::Serialize;
use serde_json::{Value, json};

use super::format::ago;
use super::snapshot;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::listed;
use crate::model::{
    Alias, Approval, Brief, Finding, Flow, Lease, Name, Priority, Progress, Step, Task, TaskId,
    TaskState, Timestamp, Title, Verification,
};
use crate::ops::tasks::details::TaskDetails;

pub fn json(TaskDetails { task, blocked, .. }: &TaskDetails) -> Value {
    let steps = task
        .steps
        .iter()
        .map(|step| json!({ "text": step.text, "done": step.done }));
    let notes = task
        .notes
        .iter()
        .map(|note| json!({ "by": note.by.name, "at": note.at, "text": note.text }));
    json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "body": task.body,
        "state": task.state,
        "owner": task.holder().map(|holder| &holder.name),
        "harness": task.owner.as_ref().map(|claim| &claim.harness),
        "summary": task.summary,
        "next_action": task.next_action,
        "steps": Value::from_iter(steps),
        "criteria": task.criteria,
        "notes": Value::from_iter(notes),
        "paths": task.paths,
        "needs": task.needs,
        "blocked": blocked,
        "priority": task.priority,
        "lease": task.lease().map(lease_json),
        "branch": task.branch,
        "commits": Vec::from_iter(task.commits.iter().map(|link| link.commit)),
        "flow": task.flow.as_ref().map(flow_json),
        "verify": task.verify,
        "parent": task.parent,
        "estimate": task.estimate,
        "urls": task.urls,
        "created": task.created,
        "closed": task.closed,
        "superseded": task.superseded,
        "handoffs": Vec::from_iter(task.open_handoffs().map(|handoff| handoff.id)),
        "verifications": Value::from_iter(task.verifications.iter().map(verification_json)),
        "audits": Value::from_iter(task.audits.iter().map(finding_json)),
        "snapshot": task.snapshots.last().map(snapshot::json),
        "snapshots": Value::from_iter(task.snapshots.iter().map(snapshot::json)),
        "problems": task.imported.as_ref().map_or(&[][..], |imported| &imported.flags),
    })
}

fn flow_json(flow: &Flow) -> Value {
    let roles = flow
        .roles
        .iter()
        .map(|(role, holder)| (role.to_string(), json!(holder.name)));
    let approval = |approval: &Approval| {
        json!({
            "by": approval.by.name,
            "at": approval.at,
            "commit": approval.commit,
            "quote": approval.quote,
        })
    };
    json!({
        "step": flow.step,
        "role": flow.role,
        "workflow": flow.workflow,
        "sprint": flow.sprint,
        "roles": Value::from_iter(roles),
        "worktree": flow.worktree.as_ref().map(|place| &place.worktree),
        "approval": flow.approval.as_ref().map(approval),
        "ended": flow.ended,
    })
}

fn verification_json(run: &Verification) -> Value {
    json!({
        "by": run.by.name,
        "at": run.at,
        "text": run.text,
        "passed": run.passed,
        "commit": run.commit,
    })
}

fn finding_json(
    Finding {
        by,
        at,
        verdict,
        judged,
        evidence,
        ..
    }: &Finding,
) -> Value {
    json!({ "by": by.name, "at": at, "verdict": verdict, "judged": judged, "evidence": evidence })
}

pub fn lease_json(lease: Lease) -> Value {
    json!({ "expires": lease.expires, "seconds": lease.duration.0 })
}

/// A task in a list.
#[derive(Serialize)]
pub struct Row<'a> {
    id: TaskId,
    alias: Option<&'a Alias>,
    title: &'a Title,
    state: TaskState,
    owner: Option<&'a Name>,
    harness: Option<&'a Name>,
    priority: Priority,
    progress: Progress,
    blocked: bool,
}

impl<'a> Row<'a> {
    pub fn new(task: &'a Brief, blocked: bool) -> Self {
        let Brief {
            id,
            ref title,
            state,
            priority,
            steps,
            ..
        } = *task;
        let alias = task.alias.as_ref();
        let owner = task.owner.as_ref().map(|owner| &owner.name);
        let harness = task.harness.as_ref();
        Self {
            id,
            alias,
            title,
            state,
            owner,
            harness,
            priority,
            progress: steps,
            blocked,
        }
    }

    pub fn cells(&self) -> Vec<Span> {
        vec![
            Tone::Id.of(self.id),
            Tone::Faint.maybe(self.alias),
            if self.blocked && self.state.is_open() {
                Tone::Bad.of("blocked")
            } else {
                state(self.state)
            },
            Tone::Faint.maybe(
                (self.priority != Priority::default()).then(|| format!("P{}", self.priority.0)),
            ),
            Tone::Name.maybe(self.owner),
            Tone::Plain.maybe((self.progress.total > 0).then_some(self.progress)),
            Tone::Plain.of(self.title),
        ]
    }
}

pub fn state(state: TaskState) -> Span {
    match state {
        TaskState::Pending => Tone::Plain,
        TaskState::InProgress | TaskState::Testing => Tone::Busy,
        TaskState::Completed => Tone::Good,
        TaskState::Deferred => Tone::Faint,
    }
    .of(state)
}

pub fn lease(lease: Lease, now: Timestamp) -> Span {
    if lease.has_expired(now) {
        Tone::Bad.of(format!("lease expired {}", ago(lease.expires, now)))
    } else {
        Tone::Faint.of(format!("lease {} left", lease.expires.since(now).rough()))
    }
}

pub fn steps(screen: &mut Screen, task: &Task) {
    let step = |(n, step): (usize, &Step)| {
        vec![
            Tone::Faint.of(n),
            if step.done {
                Tone::Good.of("[x]")
            } else {
                Tone::Plain.of("[ ]")
            },
            Tone::Plain.of(&step.text),
        ]
    };
    screen.table("  ", (1..).zip(&task.steps).map(step));
}

pub fn show(screen: &mut Screen, details: &TaskDetails, now: Timestamp) {
    let task = &details.task;
    screen.line([
        Tone::Id.of(task.id),
        Tone::Faint.maybe(task.alias.as_ref().map(|alias| format!("({alias})"))),
        Tone::Strong.of(&task.title),
    ]);
    facts(screen, details, now);
    if let Some(body) = &task.body {
        screen.gap();
        screen.block("    ", body);
    }
    if !task.steps.is_empty() {
        screen.heading("Steps");
        steps(screen, task);
    }
    let verified = task.verifications.iter().map(|run| {
        format!(
            "{}, {}: {}",
            if run.passed { "passed" } else { "failed" },
            ago(run.at, now),
            run.text
        )
    });
    let commits = task
        .commits
        .iter()
        .map(|link| format!("{} {}", link.commit.short(), link.subject));
    let audits = task.audits.iter().map(|finding| {
        format!(
            "{}, by {}, {}",
            finding.verdict,
            finding.by.name,
            ago(finding.at, now)
        )
    });
    let notes = task.notes.iter().map(|note| {
        format!(
            "{}, {}: {}",
            note.by.name,
            ago(note.at, now),
            note.text.replace('\n', "\n  ")
        )
    });
    screen.section("Status", &task.summary);
    screen.section("Next action", &task.next_action);
    screen.section("Superseded", &task.superseded);
    screen.section(
        "Criteria",
        task.criteria
            .iter()
            .map(|criterion| format!("- {criterion}")),
    );
    screen.section(
        "Verify",
        task.verify.iter().map(|command| format!("$ {command}")),
    );
    screen.section("Verified", verified);
    screen.section("Commits", commits);
    snapshot::earlier(screen, task, now);
    screen.section("Audits", audits);
    screen.section("Notes", notes);
    screen.section(
        "Imported with faults",
        task.imported.iter().flat_map(|imported| &imported.flags),
    );
}

fn facts(
    screen: &mut Screen,
    TaskDetails {
        task,
        blocked,
        related,
    }: &TaskDetails,
    now: Timestamp,
) {
    let blocked = blocked.then(|| Tone::Bad.of(format!("{}, blocked", task.state)));
    let owner = task.owner.as_ref().map(|claim| match &claim.harness {
        Some(harness) => format!("{} ({harness})", claim.by.name),
        None => claim.by.name.to_string(),
    });
    let with_state = |id: &TaskId| match related.get(id) {
        Some(state) => format!("{id} ({state})"),
        None => id.to_string(),
    };
    let flow = task
        .running_flow()
        .map(|flow| format!("{}, step {} ({})", flow.workflow, flow.step, flow.role));
    let snapshot = if task.state == TaskState::Completed {
        None
    } else {
        task.snapshots.last()
    };
    let snapshot = snapshot.map(|snapshot| {
        format!(
            "{} by {}, {}: {}",
            snapshot.commit.short(),
            snapshot.by.name,
            ago(snapshot.at, now),
            snapshot::summary(snapshot)
        )
    });
    screen.facts([
        ("State:", blocked.unwrap_or_else(|| state(task.state))),
        ("Owner:", Tone::Name.maybe(owner)),
        (
            "",
            task.lease()
                .map_or_else(|| Tone::Plain.of(""), |held| lease(held, now)),
        ),
        (
            "Priority:",
            Tone::Plain.maybe((task.priority != Priority::default()).then_some(task.priority.0)),
        ),
        ("Added:", Tone::Plain.of(task.created.date())),
        ("Flow:", Tone::Plain.maybe(flow)),
        ("Branch:", Tone::Plain.maybe(task.branch.as_ref())),
        ("Paths:", Tone::Plain.of(listed(&task.paths))),
        (
            "Needs:",
            Tone::Plain.of(listed(task.needs.iter().map(with_state))),
        ),
        (
            "Parent:",
            Tone::Plain.maybe(task.parent.as_ref().map(with_state)),
        ),
        (
            "Estimate:",
            Tone::Plain.maybe(task.estimate.map(|tokens| format!("{tokens} tokens"))),
        ),
        (
            "Handoffs:",
            Tone::Plain.of(listed(task.open_handoffs().map(|handoff| handoff.id))),
        ),
        ("Snapshot:", Tone::Plain.maybe(snapshot)),
        ("Links:", Tone::Plain.of(listed(&task.urls))),
    ]);
}
