//! What follows the step of a workflow in which the code is written: it is committed, linked,
//! verified for the reviewer and, if the user has asked for that, pushed.
//!
//! The runner ends its step itself, so a run can be stopped between that and this. A file of the
//! clone's says that it is still to do.

use super::commit::{self, Committed};
use super::job::Job;
use super::outcome::Reason;
use super::{links, verifying};
use crate::engine::{Context, Reach};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::{Branch, CommitId};
use crate::warning::Warning;

fn file(job: &Job<'_>) -> String {
    format!("run/implementing/{}", job.id())
}

/// `head` is where the worktree stands as a runner begins.
pub fn begin(job: &Job<'_>, head: CommitId) -> Result<()> {
    job.act(|cx| {
        let written = cx.repo.write_local(&file(job), head.to_string().as_bytes());
        written.map_err(Error::at(cx.repo.local_path(&file(job))))
    })
}

/// Does nothing, unless such a step was begun here.
pub fn finish(job: &Job<'_>, worktree: &Worktree) -> Result<(), Reason> {
    let path = job.act(|cx| Ok::<_, Error>(cx.repo.local_path(&file(job))))?;
    let Some(before) = std::fs::read_to_string(&path)
        .ok()
        .and_then(|id| id.parse().ok())
    else {
        return Ok(());
    };
    let work = match commit::finish(job, worktree, before)? {
        Committed::ByRunner(work) | Committed::ForRunner(work) => work,
        Committed::Not(setback) => {
            return Err(Reason::SentBack {
                setback,
                attempts: 1,
            });
        }
    };
    let links = job.act(|cx| match cx.repo.branch_tip(&job.mark().into) {
        Some(base) => links::of(cx, job.id(), [base, work]),
        None => Ok(Vec::new()),
    })?;
    job.write(Reach::Local, |tx| {
        links.iter().try_for_each(|link| tx.emit(link.clone()))
    })?;
    verifying::check_for_review(job, work)?;
    if let (true, Some(branch)) = (job.run.request.push, job.read()?.branch)
        && let Err(error) = job.act(|cx| push(cx, &branch, work))
    {
        job.warn(Warning::Failed(error));
    }
    Ok(std::fs::remove_file(&path).map_err(Error::at(&path))?)
}

fn push(cx: &Context, branch: &Branch, work: CommitId) -> Result<()> {
    let remote = cx.remote(None)?;
    match remote.fetch_tip(&cx.repo, branch)? {
        Some(theirs) if !cx.repo.contains(work, theirs) => Err(Error::Diverged(branch.clone())),
        theirs => remote.push_branch(&cx.repo, branch, theirs, work),
    }
}
