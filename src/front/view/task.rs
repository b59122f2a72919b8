//! One task in full.

use serde_json::{Value, json};

use super::format::ago;
use super::task_row::{self, Row, state};
use super::{snapshot, story};
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::listed;
use crate::model::{
    Approval, Finding, Flow, Lease, Priority, Step, Task, TaskState, Timestamp, Verification, Wait,
};
use crate::ops::tasks::details::{Relative, TaskDetails};

pub fn json(details: &TaskDetails) -> Value {
    let TaskDetails { task, wait, .. } = details;
    let relatives = |relatives: &[Relative]| Value::from_iter(relatives.iter().map(relative_json));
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
        "blocked": *wait == Some(Wait::Blocked),
        "waits_for_parent": *wait == Some(Wait::ForParent),
        "priority": task.priority,
        "lease": task.lease().map(lease_json),
        "branch": task.branch,
        "commits": Vec::from_iter(task.commits.iter().map(|link| link.commit)),
        "flow": task.flow.as_ref().map(flow_json),
        "verify": task.verify,
        "parent": task.parent,
        "children": relatives(&details.children),
        "child_progress": details.child_progress(),
        "prerequisites": relatives(&details.needs),
        "blocks": relatives(&details.blocks),
        "labels": task.labels,
        "until": task.wakes(),
        "estimate": task.estimate,
        "urls": task.urls,
        "created": task.created,
        "closed": task.closed,
        "superseded": task.superseded,
        "handoffs": Vec::from_iter(task.open_handoffs().map(|handoff| handoff.id)),
        "handoff_history": Value::from_iter(details.handoffs.iter().map(story::handoff_json)),
        "verifications": Value::from_iter(task.verifications.iter().map(verification_json)),
        "audits": Value::from_iter(task.audits.iter().map(finding_json)),
        "snapshot": task.snapshots.last().map(snapshot::json),
        "snapshots": Value::from_iter(task.snapshots.iter().map(snapshot::json)),
        "problems": task.imported.as_ref().map_or(&[][..], |imported| &imported.flags),
    })
}

fn relative_json(Relative { task, wait }: &Relative) -> Value {
    json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "state": task.state,
        "owner": task.owner.as_ref().map(|owner| &owner.name),
        "blocked": *wait == Some(Wait::Blocked),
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
    let children = details
        .child_progress()
        .map(|progress| format!("Children, {progress} completed"));
    relatives(
        screen,
        children.as_deref().unwrap_or("Children"),
        &details.children,
    );
    relatives(screen, "Needs", &details.needs);
    relatives(screen, "Blocks", &details.blocks);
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
    story::handoffs(screen, &details.handoffs, now);
    screen.section("Audits", audits);
    screen.section("Notes", notes);
    screen.section(
        "Imported with faults",
        task.imported.iter().flat_map(|imported| &imported.flags),
    );
}

fn relatives(screen: &mut Screen, heading: &str, relatives: &[Relative]) {
    if !relatives.is_empty() {
        screen.heading(heading);
    }
    let cells = |Relative { task, wait }: &Relative| Row::new(task, *wait).cells();
    screen.table("  ", relatives.iter().map(cells));
}

fn facts(screen: &mut Screen, details: &TaskDetails, now: Timestamp) {
    let TaskDetails { task, wait, .. } = details;
    let standing = match wait {
        Some(Wait::Blocked) => Tone::Bad.of(format!("{}, blocked", task.state)),
        Some(Wait::ForParent) => Tone::Bad.of(format!("{}, waiting for its parent", task.state)),
        None => state(task.state),
    };
    let owner = task.owner.as_ref().map(|claim| match &claim.harness {
        Some(harness) => format!("{} ({harness})", claim.by.name),
        None => claim.by.name.to_string(),
    });
    let parent = details.parent.as_ref().map(|Relative { task, wait }| {
        let standing = task_row::standing(task.state, *wait);
        format!("{} {} ({})", task.id, task.title, standing.text())
    });
    let until = task.wakes().map(|time| format!("{} UTC", time.to_minute()));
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
        ("State:", standing),
        ("Until:", Tone::Plain.maybe(until)),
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
        ("Parent:", Tone::Plain.maybe(parent)),
        ("Labels:", Tone::Plain.of(listed(&task.labels))),
        (
            "Estimate:",
            Tone::Plain.maybe(task.estimate.map(|tokens| format!("{tokens} tokens"))),
        ),
        ("Snapshot:", Tone::Plain.maybe(snapshot)),
        ("Links:", Tone::Plain.of(listed(&task.urls))),
    ]);
}
