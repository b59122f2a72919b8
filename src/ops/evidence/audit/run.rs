//! Auditing tasks, and recording the verdicts.

use super::auditor::Auditor;
use super::history::History;
use super::outcome::Audit;
use super::similarity;
use super::source::Source;
use crate::engine::{Answer, Context, Reach, RecordName, Written, lookup};
use crate::error::Result;
use crate::git::Repo;
use crate::model::{Action, Finding, Task, TaskId, Text, Unknown, Verdict};

/// Audits one task or all open ones. `progress` hears how many commits have been read.
pub fn audit(
    cx: &Context,
    task: Option<&RecordName>,
    progress: &dyn Fn(usize),
) -> Result<Answer<Vec<Audit>>> {
    let view = cx.read()?;
    let only = task
        .map(|name| lookup::task(&view.ledger, name))
        .transpose()?
        .map(|task| task.id);
    let stored = view.ledger.all::<TaskId>()?;
    let all: Vec<_> = stored.into_iter().map(|task| task.at(cx.now())).collect();
    // Every open task competes for the commits, so that one task's verdict is the same alone and
    // among the rest.
    let mut open: Vec<_> = all
        .iter()
        .filter(|task| task.state.is_open() || only == Some(task.id))
        .collect();
    open.sort_by_key(|task| (task.priority, task.number));
    let history = History::read(&cx.repo, &open, progress)?;
    let similarity = similarity::rank(&open, &history, &all);
    let source = Source::read(&cx.repo, &history, &open);
    let auditor = Auditor::new(cx.now(), &all, &history, &source);
    let wanted = open
        .into_iter()
        .zip(similarity)
        .filter(|(task, _)| only.is_none_or(|only| only == task.id));
    Ok(view.answer(
        wanted
            .map(|(task, similarity)| auditor.audit(task, similarity))
            .collect(),
    ))
}

pub struct RecordAudits {
    /// With none, every open task.
    pub task: Option<RecordName>,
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
    let mut audits = audit(cx, request.task.as_ref(), progress)?.value;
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
            let finding = Finding {
                by: tx.actor.clone(),
                at: tx.now,
                verdict: audit.verdict,
                judged: request.verdict.is_some(),
                scope: task.scope(),
                evidence: audit.evidence.clone(),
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

/// Whether the main branch holds a task's work, as far as the task says where that is.
pub fn is_merged(repo: &Repo, task: &Task) -> Result<bool> {
    let history = History::read(repo, &[task], &|_| ())?;
    if let Some(link) = task.commits.last() {
        return Ok(history.find(link).is_some_and(|(commit, _)| commit.merged));
    }
    let branch = task
        .branch
        .as_deref()
        .and_then(|branch| repo.branch_tip(branch));
    Ok(branch.is_none_or(|tip| {
        history
            .main_tips
            .iter()
            .any(|main| repo.has_landed(tip, *main))
    }))
}
