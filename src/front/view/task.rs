//! Tasks, one at a time and in lists.

use serde::Serialize;
use serde_json::{Value, json};

use super::ago;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count, listed};
use crate::model::{
    Alias, Brief, Lease, Name, Priority, Progress, Snapshot, Task, TaskId, TaskState, Timestamp, Title,
};
use crate::model::{Table as _, Verdict};
use crate::ops::audit::Audit;
use crate::ops::{Written, ownership, tasks};
use crate::store::Ledger;

pub fn json(ledger: &Ledger<'_>, task: &Task) -> Value {
    let flow = task.flow.as_ref().map(|flow| {
        let approval = flow.approval.as_ref().map(|it| json!({ "by": it.by.name, "at": it.at, "commit": it.commit, "quote": it.quote }));
        let roles: serde_json::Map<_, _> = flow.roles.iter().map(|(role, it)| (role.to_string(), json!(it.name))).collect();
        json!({
            "step": flow.step, "role": flow.role, "workflow": flow.workflow, "sprint": flow.sprint, "roles": roles,
            "worktree": flow.worktree.as_ref().map(|place| &place.worktree), "approval": approval, "ended": flow.ended,
        })
    });
    let each = |values: &mut dyn Iterator<Item = Value>| values.collect::<Value>();
    json!({
        "id": task.id, "alias": task.alias, "title": task.title, "body": task.body, "state": task.state,
        "owner": task.holder().map(|holder| &holder.name), "harness": task.owner.as_ref().map(|claim| &claim.harness),
        "summary": task.summary, "next_action": task.next_action,
        "steps": each(&mut task.steps.iter().map(|step| json!({ "text": step.text, "done": step.done }))),
        "criteria": task.criteria,
        "notes": each(&mut task.notes.iter().map(|note| json!({ "by": note.by.name, "at": note.at, "text": note.text }))),
        "paths": task.paths, "needs": task.needs, "blocked": tasks::is_blocked(ledger, task), "priority": task.priority,
        "lease": task.lease().map(lease_json), "branch": task.branch,
        "commits": each(&mut task.commits.iter().map(|link| json!(link.commit))),
        "flow": flow, "verify": task.verify, "parent": task.parent, "estimate": task.estimate, "urls": task.urls,
        "created": task.created, "closed": task.closed, "superseded": task.superseded,
        "handoffs": each(&mut task.open_handoffs().map(|handoff| json!(handoff.id))),
        "verifications": each(&mut task.verifications.iter().map(|run| {
            json!({ "by": run.by.name, "at": run.at, "text": run.text, "passed": run.passed, "commit": run.commit })
        })),
        "audits": each(&mut task.audits.iter().map(|it| {
            json!({ "by": it.by.name, "at": it.at, "verdict": it.verdict, "judged": it.judged, "evidence": it.evidence })
        })),
        "snapshot": task.snapshots.last().map(snapshot_json),
        "problems": task.imported.as_ref().map_or(&[][..], |imported| &imported.flags),
    })
}

pub fn lease_json(lease: Lease) -> Value {
    json!({ "expires": lease.expires, "seconds": lease.duration.0 })
}

pub fn snapshot_json(snapshot: &Snapshot) -> Value {
    json!({ "commit": snapshot.commit, "base": snapshot.base, "branch": snapshot.branch, "at": snapshot.at, "files": snapshot.files, "left_out": snapshot.left_out })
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
        let Brief { id, ref title, state, priority, steps, .. } = *task;
        let (alias, owner, harness) =
            (task.alias.as_ref(), task.owner.as_ref().map(|it| &it.name), task.harness.as_ref());
        Self { id, alias, title, state, owner, harness, priority, progress: steps, blocked }
    }

    pub fn cells(&self) -> Vec<Span> {
        vec![
            Tone::Id.of(self.id),
            Tone::Faint.maybe(self.alias),
            if self.blocked && self.state.is_open() { Tone::Bad.of("blocked") } else { state(self.state) },
            Tone::Faint
                .maybe((self.priority != Priority::default()).then(|| format!("P{}", self.priority.0))),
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
    match lease.has_expired(now) {
        true => Tone::Bad.of(format!("lease expired {}", ago(lease.expires, now))),
        false => Tone::Faint.of(format!("lease {} left", lease.expires.since(now).rough())),
    }
}

pub fn steps(screen: &mut Screen, task: &Task) {
    let step = |(n, step): (usize, &crate::model::Step)| {
        vec![
            Tone::Faint.of(n),
            if step.done { Tone::Good.of("[x]") } else { Tone::Plain.of("[ ]") },
            Tone::Plain.of(&step.text),
        ]
    };
    screen.table("  ", (1..).zip(&task.steps).map(step));
}

pub fn show(screen: &mut Screen, ledger: &Ledger<'_>, task: &Task, now: Timestamp) {
    screen.line([
        Tone::Id.of(task.id),
        Tone::Faint.maybe(task.alias.as_ref().map(|it| format!("({it})"))),
        Tone::Strong.of(&task.title),
    ]);
    let blocked = tasks::is_blocked(ledger, task).then(|| Tone::Bad.of(format!("{}, blocked", task.state)));
    let mut rows = vec![vec![Tone::Faint.of("State:"), blocked.unwrap_or_else(|| state(task.state))]];
    if let Some(claim) = &task.owner {
        let harness = claim.harness.as_ref().map(|harness| format!(" ({harness})")).unwrap_or_default();
        rows.push(vec![Tone::Faint.of("Owner:"), Tone::Name.of(format!("{}{harness}", claim.by.name))]);
        rows.extend(claim.lease.map(|it| vec![Tone::Plain.of(""), lease(it, now)]));
    }
    let named = |id: &TaskId| {
        ledger.find(id).ok().flatten().map_or(id.to_string(), |it| format!("{id} ({})", it.state))
    };
    let snapshot = task.snapshots.last().filter(|_| task.state != TaskState::Completed);
    let facts = [
        (
            "Priority:",
            Some(task.priority)
                .filter(|it| *it != Priority::default())
                .map(|it| it.0.to_string())
                .unwrap_or_default(),
        ),
        ("Added:", task.created.date().to_string()),
        (
            "Flow:",
            listed(
                task.running_flow()
                    .map(|flow| format!("{}, step {} ({})", flow.workflow, flow.step, flow.role)),
            ),
        ),
        ("Branch:", listed(&task.branch)),
        ("Paths:", listed(&task.paths)),
        ("Needs:", listed(task.needs.iter().map(named))),
        ("Parent:", listed(task.parent.iter().map(named))),
        ("Estimate:", listed(task.estimate.map(|tokens| format!("{tokens} tokens")))),
        ("Handoffs:", listed(task.open_handoffs().map(|handoff| handoff.id))),
        (
            "Snapshot:",
            listed(snapshot.map(|it| {
                format!("{} by {}, {}", count(it.files.len(), "file"), it.by.name, ago(it.at, now))
            })),
        ),
        ("Links:", listed(&task.urls)),
    ];
    screen.table(
        "",
        rows.into_iter().chain(
            facts
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(label, text)| vec![Tone::Faint.of(label), Tone::Plain.of(text)]),
        ),
    );

    if let Some(body) = &task.body {
        screen.gap();
        screen.block("    ", body);
    }
    if !task.steps.is_empty() {
        screen.heading("Steps");
        steps(screen, task);
    }
    let mut section = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            screen.heading(heading);
            items.iter().for_each(|item| screen.block("  ", item));
        }
    };
    let texts = |text: &Option<crate::model::Text>| text.iter().map(ToString::to_string).collect();
    section("Status", texts(&task.summary));
    section("Next action", texts(&task.next_action));
    section("Superseded", texts(&task.superseded));
    section("Criteria", task.criteria.iter().map(|it| format!("- {it}")).collect());
    section("Verify", task.verify.iter().map(|it| format!("$ {it}")).collect());
    let result = |passed| if passed { "passed" } else { "failed" };
    section(
        "Verified",
        task.verifications
            .iter()
            .map(|it| format!("{}, {}: {}", result(it.passed), ago(it.at, now), it.text))
            .collect(),
    );
    section(
        "Commits",
        task.commits.iter().map(|link| format!("{} {}", link.commit.short(), link.subject)).collect(),
    );
    section(
        "Audits",
        task.audits
            .iter()
            .map(|it| format!("{}, by {}, {}", it.verdict, it.by.name, ago(it.at, now)))
            .collect(),
    );
    section(
        "Notes",
        task.notes
            .iter()
            .map(|it| format!("{}, {}: {}", it.by.name, ago(it.at, now), it.text.replace('\n', "\n  ")))
            .collect(),
    );
    section(
        "Imported with faults",
        task.imported.iter().flat_map(|it| &it.flags).map(ToString::to_string).collect(),
    );
}

/// Reports a write to one task: `Claimed t-… Title`.
pub fn changed(out: &mut Report, written: &Written<'_, TaskId>, verb: &str) -> Result<Task> {
    let task = written.ledger.require(&written.value)?;
    out.written(written);
    if out.wants_json() {
        out.set("task", json(&written.ledger, &task));
    }
    out.screen.line([Tone::Plain.of(verb), Tone::Id.of(task.id), Tone::Plain.of(&task.title)]);
    Ok(task)
}

/// Reports a write to several tasks.
pub fn all_changed(out: &mut Report, written: &Written<'_, Vec<TaskId>>, verb: &str) -> Result<()> {
    let tasks = written.value.iter().map(|id| written.ledger.require(id)).collect::<Result<Vec<_>>>()?;
    let all: Vec<_> = tasks.iter().map(|task| json(&written.ledger, task)).collect();
    out.written(written);
    out.set("task", all.first());
    out.set("tasks", &all);
    tasks.iter().for_each(|task| {
        out.screen.line([Tone::Plain.of(verb), Tone::Id.of(task.id), Tone::Plain.of(&task.title)])
    });
    if tasks.is_empty() {
        out.screen.say(format!("{} holds no tasks", written.actor.name));
    }
    Ok(())
}

/// The question for the user about unfinished work, if there is any.
pub struct Ask<'a>(pub &'a [Brief]);

impl Ask<'_> {
    const SHOWN: usize = 3;
    const QUESTION: &'static str = "Finish this unfinished work first, or leave it with its owner?";

    fn command(&self) -> Option<String> {
        self.0
            .first()
            .map(|first| format!("git handoff order {0}, or git handoff order --leave {0}", first.id))
    }

    pub fn json(&self) -> Value {
        let task = |it: &Brief| json!({ "id": it.id, "title": clip(&it.title, 60), "owner": it.owner.as_ref().map(|it| &it.name) });
        let tasks: Vec<_> = self.0.iter().take(Self::SHOWN).map(task).collect();
        json!(self.command().map(|answer| json!({ "question": Self::QUESTION, "tasks": tasks, "total": self.0.len(), "answer": answer })))
    }

    pub fn show(&self, screen: &mut Screen) {
        let Some(command) = self.command() else { return };
        screen.heading(format!("Ask the user: {}", Self::QUESTION));
        let row = |it: &Brief| {
            vec![
                Tone::Id.of(it.id),
                Tone::Name.maybe(it.owner.as_ref().map(|it| &it.name)),
                Tone::Plain.of(clip(&it.title, 60)),
            ]
        };
        screen.table("  ", self.0.iter().take(Self::SHOWN).map(row));
        let more = self
            .0
            .len()
            .checked_sub(Self::SHOWN)
            .filter(|more| *more > 0)
            .map(|more| format!("And {more} more. "));
        screen.line([Tone::Faint.of(format!("  {}Record the answer: {command}", more.unwrap_or_default()))]);
    }
}

/// Adds the question to the result of starting a task.
pub fn ask(out: &mut Report, written: &Written<'_, TaskId>, now: Timestamp) -> Result<()> {
    let undecided = ownership::undecided(&written.ledger, &written.actor, Some(written.value), now)?;
    out.set("ask", Ask(&undecided).json());
    Ask(&undecided).show(&mut out.screen);
    Ok(())
}

pub fn audit(screen: &mut Screen, audit: &Audit) {
    let tone = match audit.verdict {
        Verdict::Complete | Verdict::Superseded => Tone::Good,
        Verdict::Partial | Verdict::Unknown => Tone::Busy,
        Verdict::Unfinished => Tone::Plain,
    };
    screen.line([
        Tone::Id.of(audit.id),
        tone.of(format!("{:10}", audit.verdict)),
        Tone::Plain.of(&audit.title),
    ]);
    audit.evidence.iter().for_each(|reason| screen.say(format!("    {reason}")));
    for candidate in &audit.candidates {
        screen.line([Tone::Faint.of(format!(
            "    candidate {} {:.2} {}",
            candidate.commit.short(),
            candidate.score,
            clip(&candidate.subject, 60)
        ))]);
    }
}
