//! Auditing finished work.

use std::collections::HashMap;

use super::outcome::Audit;
use crate::error::Result;
use crate::evidence::{Examiner, Moment};
use crate::model::{Doubt, Draft, Task, TaskId, Verdict};
use crate::store::Ledger;

/// The doubts about each of `tasks` that was completed by being done.
pub fn doubts(ledger: &Ledger<'_>, tasks: &[&Task]) -> Result<HashMap<TaskId, Vec<Doubt>>> {
    let mut done = tasks.to_vec();
    done.retain(|task| task.is_done());
    done.sort_by_key(|task| task.target());
    let mut examiner = Examiner::new(ledger.repo(), &done, Moment::Afterwards)?;
    let mut doubts = HashMap::new();
    for task in done {
        let findings = examiner.examine(task, &Draft::new(ledger))?;
        doubts.insert(task.id, findings.into_doubts());
    }
    Ok(doubts)
}

pub(super) fn audit(task: &Task, doubts: Vec<Doubt>) -> Audit {
    let verdicts = Vec::from_iter(doubts.iter().map(|doubt| doubt.kind.verdict()));
    let mut gravest_first = [Verdict::Unfinished, Verdict::Partial, Verdict::Unknown].into_iter();
    let verdict = match gravest_first.find(|verdict| verdicts.contains(verdict)) {
        Some(verdict) => verdict,
        None if task.superseded.is_some() => Verdict::Superseded,
        None => Verdict::Complete,
    };
    let mut evidence = vec!["the ledger has it as completed".to_owned()];
    if let Some(link) = task.commits.last()
        && verdict == Verdict::Complete
    {
        evidence.push(format!("its commit {} is merged", link.commit.short()));
    }
    Audit {
        id: task.id,
        title: task.title.clone(),
        verdict,
        evidence,
        doubts,
        candidates: Vec::new(),
    }
}
