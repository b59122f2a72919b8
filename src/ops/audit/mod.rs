//! What is really left to do, from the ledger, the commits and the source. It runs none of a task's commands.

mod auditor;
mod history;
mod mentions;
mod outcome;
mod similarity;
mod source;
mod terms;

use self::history::History;
pub use self::outcome::Audit;
use super::{Context, Reach, Written};
use crate::error::Result;
use crate::model::*;
use crate::store::Ledger;

/// Audits one task or all open ones. `progress` hears how many commits have been read.
pub fn audit(
    cx: &Context,
    ledger: &Ledger<'_>,
    only: Option<&Task>,
    progress: &dyn Fn(usize),
) -> Result<Vec<Audit>> {
    let all = ledger.all::<TaskId>()?;
    // Every open task competes for the commits, so that one task's verdict is the same alone and among the rest.
    let mut open: Vec<_> =
        all.iter().filter(|it| it.state.is_open() || only.is_some_and(|only| only.id == it.id)).collect();
    open.sort_by_key(|task| (task.priority, task.number));
    let history = History::read(&cx.repo, &open, progress)?;
    let similarity = similarity::rank(&open, &history, &all);
    let source = source::Source::read(&cx.repo, &history, &open);
    let auditor = auditor::Auditor::new(cx.now(), &all, &history, &source);
    let wanted =
        open.into_iter().zip(similarity).filter(|(task, _)| only.is_none_or(|only| only.id == task.id));
    Ok(wanted.map(|(task, similarity)| auditor.audit(task, similarity)).collect())
}

/// Annotates the tasks with their audits, or with the caller's own verdict. Nothing else about them changes.
pub fn record<'r>(cx: &'r Context, audits: &[Audit], own: Option<Verdict>) -> Result<Written<'r, ()>> {
    cx.write(Reach::Local, &("audit", audits.iter().map(|audit| audit.id).collect::<Vec<_>>(), own), |tx| {
        for audit in audits {
            let task = tx.ledger.require(&audit.id)?;
            let by = tx.actor.clone();
            let verdict = own.unwrap_or(audit.verdict);
            let evidence = audit.evidence.clone();
            let finding = Finding {
                by,
                at: tx.now,
                verdict,
                judged: own.is_some(),
                scope: task.scope(),
                evidence,
                unknown: Unknown::new(),
            };
            if task.audits.last().is_none_or(|last| Finding { at: finding.at, ..last.clone() } != finding) {
                tx.emit(Action::Audit { task: task.id, finding })?;
            }
        }
        Ok(())
    })
}

/// Whether the main branch holds a task's work, as far as the task says where that is.
pub(super) fn is_merged(cx: &Context, task: &Task) -> Result<bool> {
    let history = History::read(&cx.repo, &[task], &|_| ())?;
    let branch = task.branch.as_deref().and_then(|branch| cx.repo.branch_tip(branch));
    let branch_landed =
        branch.is_none_or(|tip| history.main_tips.iter().any(|main| cx.repo.has_landed(tip, *main)));
    Ok(task
        .commits
        .last()
        .map_or(branch_landed, |link| history.find(link).is_some_and(|(commit, _)| commit.merged)))
}
