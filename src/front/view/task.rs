//! One task in full.

use serde_json::{Value, json};

use super::format::ago;
use super::task_row::{self, Row, state};
use super::{channel, lease, snapshot, story};
use crate::front::screen::{Screen, Tone};
use crate::model::text::listed;
use crate::model::{
    Approval, Finding, Flow, Priority, Step, Task, TaskState, Timestamp, Verification, Wait,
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
        .map(|note| json!({ "by": note.by.name, "at": note.at, "text": note.text, "decision": note.decision }));
    let mut keys = json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "body": task.body,
        "state": task.state,
        "owner": task.holder().map(|holder| &holder.name),
        "harness": task.owner.as_ref().map(|claim| &claim.harness),
        "summary": task.summary,
        "summary_outdated": task.summary.as_ref() != task.current_summary(),
        "next_action": task.current_next_action(),
        "steps": Value::from_iter(steps),
        "criteria": task.criteria,
        "notes": Value::from_iter(notes),
        "paths": task.paths,
        "needs": task.needs,
        "blocked": *wait == Some(Wait::Blocked),
        "questions": Value::from_iter(details.questions.iter().map(channel::message_json)),
        "waits_for_parent": *wait == Some(Wait::ForParent),
        "priority": task.priority,
        "lease": task.lease().map(lease::json),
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
        "target": task.target(),
        "parked": task.parked_at(),
    });
    for (key, value) in history_json(details) {
        keys[key] = value;
    }
    keys
}

/// The keys for what has happened to the task.
fn history_json(details: &TaskDetails) -> [(&'static str, Value); 7] {
    let task = &details.task;
    let flags = task.imported.iter().flat_map(|imported| &imported.flags);
    [
        (
            "handoffs",
            task.open_handoffs()
                .map(|handoff| json!(handoff.id))
                .collect(),
        ),
        (
            "handoff_history",
            details.handoffs.iter().map(story::handoff_json).collect(),
        ),
        (
            "verifications",
            task.verifications.iter().map(verification_json).collect(),
        ),
        ("audits", task.audits.iter().map(finding_json).collect()),
        ("snapshot", json!(task.snapshots.last().map(snapshot::json))),
        (
            "snapshots",
            task.snapshots.iter().map(snapshot::json).collect(),
        ),
        ("problems", flags.map(|flag| json!(flag)).collect()),
    ]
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
        let result = match (run.is_a_run(&task.verify), run.passed) {
            (false, _) => format!("{}'s word", run.by.name),
            (true, true) => "passed".to_owned(),
            (true, false) => "failed".to_owned(),
        };
        format!("{result}, {}: {}", ago(run.at, now), run.text)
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
    let notes = |are_decisions: bool| {
        let wanted = task
            .notes
            .iter()
            .filter(move |note| note.decision == are_decisions);
        wanted.map(|note| {
            let text = note.text.replace('\n', "\n  ");
            format!("{}, {}: {text}", note.by.name, ago(note.at, now))
        })
    };
    if !details.questions.is_empty() {
        screen.heading("Waits for the answer to");
    }
    for question in &details.questions {
        channel::message(screen, question, now);
    }
    match task.current_summary() {
        Some(summary) => screen.section("Status", [summary]),
        None => screen.section("Before it was completed", &task.summary),
    }
    screen.section("Next action", task.current_next_action());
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
    screen.section("Decisions", notes(true));
    screen.section("Notes", notes(false));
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
        None if task.parked_at().is_some() => Tone::Bad.of(format!("{}, parked", task.state)),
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
                .map_or_else(|| Tone::Plain.of(""), |held| lease::cell(held, now)),
        ),
        (
            "Priority:",
            Tone::Plain.maybe((task.priority != Priority::default()).then_some(task.priority.0)),
        ),
        ("Added:", Tone::Plain.of(task.created.date())),
        ("Flow:", Tone::Plain.maybe(flow)),
        ("Branch:", Tone::Plain.maybe(task.branch.as_ref())),
        (
            "Run into:",
            Tone::Plain.maybe(task.run_hold().map(|hold| &hold.into)),
        ),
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
