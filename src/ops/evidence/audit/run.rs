//! Auditing tasks, and recording the verdicts.

use super::auditor::Auditor;
use super::outcome::Audit;
use super::source::Source;
use super::{completed, similarity};
use crate::engine::{Answer, Context, Reach, RecordName, Written, lookup};
use crate::error::Result;
use crate::evidence::history::History;
use crate::model::{Action, Finding, Task, TaskId, TaskState, Text, Unknown, Verdict};

/// Which tasks to audit.
pub enum Scope {
    One(RecordName),
    Open,
    All,
}

/// Open tasks come first. `progress` hears how many commits have been read.
pub fn audit(cx: &Context, scope: &Scope, progress: &dyn Fn(usize)) -> Result<Answer<Vec<Audit>>> {
    let view = cx.read()?;
    let stored = view.ledger.all::<TaskId>()?;
    let mut all: Vec<_> = stored.into_iter().map(|task| task.at(cx.now())).collect();
    all.sort_by_key(|task| (task.priority, task.number));
    let only = match scope {
        Scope::One(name) => Some(lookup::task(&view.ledger, name)?.id),
        Scope::Open | Scope::All => None,
    };
    let is_wanted = |task: &Task| match scope {
        Scope::One(_) => only == Some(task.id),
        Scope::Open => task.state.is_open(),
        Scope::All => true,
    };
    let wanted = all.iter().filter(|task| is_wanted(task));
    let (finished, unfinished): (Vec<_>, Vec<_>) =
        wanted.partition(|task| task.state == TaskState::Completed);

    let mut audits = Vec::new();
    if !unfinished.is_empty() {
        audits = audit_unfinished(cx, &all, &is_wanted, progress)?;
    }
    let mut doubts = completed::doubts(&view.ledger, &finished)?;
    for task in finished {
        audits.push(completed::audit(
            task,
            doubts.remove(&task.id).unwrap_or_default(),
        ));
    }
    Ok(view.answer(audits))
}

fn audit_unfinished(
    cx: &Context,
    all: &[Task],
    is_wanted: &dyn Fn(&Task) -> bool,
    progress: &dyn Fn(usize),
) -> Result<Vec<Audit>> {
    // Every open task competes for the commits, so that one task's verdict is the same alone and
    // among the rest.
    let competes = |task: &&Task| {
        task.state.is_open() || (task.state == TaskState::Deferred && is_wanted(task))
    };
    let tasks = Vec::from_iter(all.iter().filter(competes));
    let history = History::read(&cx.repo, &tasks, progress)?;
    let similarity = similarity::rank(&tasks, &history, all);
    let source = Source::read(&cx.repo, &history, &tasks);
    let auditor = Auditor::new(cx.now(), all, &history, &source);
    let wanted = tasks
        .into_iter()
        .zip(similarity)
        .filter(|(task, _)| is_wanted(task));
    Ok(wanted
        .map(|(task, similarity)| auditor.audit(task, similarity))
        .collect())
}

pub struct RecordAudits {
    pub scope: Scope,
    /// The caller's own verdict, in place of the tool's.
    pub verdict: Option<Verdict>,
    pub reason: Option<Text>,
}

/// Audits tasks and adds the verdicts to them. Nothing else about them changes.
pub fn record(
    cx: &Context,
    request: &RecordAudits,
    progress: &dyn Fn(usize),
) -> Result<Written<Vec<Audit>>> {
    let mut audits = audit(cx, &request.scope, progress)?.value;
    if let (Some(audit), Some(verdict)) = (audits.first_mut(), request.verdict) {
        let reason = request
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        audit
            .evidence
            .insert(0, format!("judged {verdict}{reason}"));
        audit.verdict = verdict;
    }
    let ids: Vec<_> = audits.iter().map(|audit| audit.id).collect();
    let saved = cx.write(Reach::Local, &("audit", ids, request.verdict), |tx| {
        for audit in &audits {
            let task = tx.ledger.require(&audit.id)?;
            let doubts = audit.doubts.iter().map(ToString::to_string);
            let finding = Finding {
                by: tx.actor.clone(),
                at: tx.now,
                verdict: audit.verdict,
                judged: request.verdict.is_some(),
                scope: task.scope(),
                evidence: audit.evidence.iter().cloned().chain(doubts).collect(),
                unknown: Unknown::new(),
            };
            if task.audits.last().is_none_or(|last| {
                Finding {
                    at: finding.at,
                    ..last.clone()
                } != finding
            }) {
                tx.emit(Action::Audit {
                    task: task.id,
                    finding,
                })?;
            }
        }
        Ok(())
    })?;
    Ok(saved.outcome(audits))
}
