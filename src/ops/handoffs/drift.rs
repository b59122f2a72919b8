//! How far the code and the task have moved since a handoff was written.

use crate::engine::Context;
use crate::error::Result;
use crate::model::{CommitId, Handoff};
use crate::store::Ledger;

const LISTED: usize = 200;

/// What has changed since a handoff was written.
#[derive(Default)]
pub struct Drift {
    /// The commits on its branch since, newest first, each with its subject.
    pub commits: Vec<(CommitId, String)>,
    /// The files that it refers to and that have changed or gone.
    pub paths: Vec<String>,
    pub gone: Vec<String>,
    pub task_edited: bool,
    /// Its commit is not in this clone, so the code cannot be compared.
    pub unknown: bool,
}

pub fn drift(cx: &Context, ledger: &Ledger<'_>, handoff: &Handoff) -> Result<Drift> {
    let task = handoff
        .task
        .map(|id| ledger.find(&id))
        .transpose()?
        .flatten();
    let task_edited = task
        .as_ref()
        .zip(handoff.scope)
        .is_some_and(|(task, scope)| task.scope() != scope);
    let mut drift = Drift {
        task_edited,
        ..Drift::default()
    };
    let Some(then) = handoff.git.commit else {
        return Ok(drift);
    };
    if !cx.repo.has_commit(then)? {
        return Ok(Drift {
            unknown: true,
            ..drift
        });
    }
    let mut tips = handoff
        .git
        .branch
        .as_deref()
        .map(|branch| cx.repo.branch_tips(branch))
        .unwrap_or_default();
    if tips.is_empty() {
        tips.extend(cx.repo.head());
    }
    tips.dedup();
    let mut watched = handoff.git.referenced.clone();
    watched.extend(
        handoff
            .git
            .changed
            .iter()
            .filter_map(|path| path.parse().ok()),
    );
    watched.extend(task.into_iter().flat_map(|task| task.paths));

    for tip in tips.into_iter().filter(|tip| !cx.repo.contains(then, *tip)) {
        for commit in cx.repo.subjects(then, tip, LISTED)? {
            if !drift.commits.contains(&commit) {
                drift.commits.push(commit);
            }
        }
        for file in cx.repo.changed_files(then, tip)? {
            if watched
                .iter()
                .any(|path| path.covers(&file.path, cx.repo.case()))
                && !drift.paths.contains(&file.path)
            {
                if file.is_gone {
                    drift.gone.push(file.path.clone());
                }
                drift.paths.push(file.path);
            }
        }
    }
    Ok(drift)
}
