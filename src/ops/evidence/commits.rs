//! Tying commits to tasks.

use crate::engine::{Context, Reach, RecordName, Transaction, Written};
use crate::error::{Error, Result};
use crate::evidence::link::{self, TRAILER};
use crate::model::{
    Action, CommitId, Holding, InvalidInput, Link, Refusal, Reservation, Task, TaskId, Text,
};
use crate::ops::tasks::details::{TaskDetails, changed, write_one};
use crate::ops::workspace::overlap::{self, Occasion};
use crate::store::Ledger;
use crate::warning::Warning;

/// A link to the commit that `revision` names.
pub fn describe(cx: &Context, revision: &str) -> Result<Link> {
    let commit = cx.repo.commit(revision);
    link::to(
        &cx.repo,
        commit.ok_or_else(|| Error::NotACommit(revision.to_owned()))?,
    )
}

pub struct LinkTask {
    pub task: RecordName,
    /// A revision, or a URL such as that of the task's pull request.
    pub target: String,
    /// The ids, or their beginnings, of linked commits that are no longer its work.
    pub replaces: Vec<String>,
}

pub fn link(cx: &Context, request: &LinkTask) -> Result<Written<TaskDetails>> {
    let LinkTask {
        task,
        target,
        replaces,
    } = request;
    let is_url = target.starts_with("https://") || target.starts_with("http://");
    let link = if is_url && replaces.is_empty() {
        None
    } else {
        Some(describe(cx, target)?)
    };
    changed(&write_one(
        cx,
        Reach::Local,
        task,
        &("link", target),
        |_, task| match &link {
            Some(link) => Ok(Action::Link {
                task: task.id,
                link: link.clone(),
                replaces: replaces
                    .iter()
                    .map(|old| linked(cx, task, old))
                    .collect::<Result<_>>()?,
            }),
            None => Ok(Action::LinkUrl {
                task: task.id,
                url: target.parse()?,
            }),
        },
    )?)
}

/// The commit of the task that `revision` names, though this clone may not have it.
fn linked(cx: &Context, task: &Task, revision: &str) -> Result<CommitId> {
    let resolved = cx.repo.commit(revision);
    let is_it = |id: &CommitId| {
        Some(*id) == resolved || (revision.len() >= 7 && id.to_string().starts_with(revision))
    };
    let found = task.commits.iter().map(|link| link.commit).find(is_it);
    let unlinked =
        || InvalidInput::malformed("commit", revision, "give one that is linked to the task");
    Ok(found.ok_or_else(unlinked)?)
}

/// The first of `files` that someone other than the caller has reserved.
pub fn reserved(cx: &Context, files: &[String]) -> Result<Option<Reservation>> {
    reserved_in(cx, &cx.peek()?.ledger, files)
}

/// What an agent should hear before it edits `files`.
pub fn before_edit(cx: &Context, files: &[String]) -> Result<(Option<Reservation>, Vec<Warning>)> {
    let ledger = cx.peek()?.ledger;
    let overlaps = overlap::news(cx, &ledger, files, Occasion::Edit).unwrap_or_default();
    Ok((reserved_in(cx, &ledger, files)?, overlaps))
}

fn reserved_in(cx: &Context, ledger: &Ledger<'_>, files: &[String]) -> Result<Option<Reservation>> {
    let me = cx.me(ledger)?;
    let holdings = ledger.backlog()?.holdings(cx.now(), cx.repo.case());
    let mut holders = files.iter().filter_map(|file| holdings.holder_of(file));
    Ok(holders
        .find(|holding| Some(&holding.holder) != me.as_ref())
        .map(Holding::reservation))
}

pub struct CommitPaths {
    pub task: RecordName,
    pub message: Text,
    pub paths: Vec<String>,
}

/// Commits the named paths and nothing else, whatever is staged, and links the commit.
pub fn commit(cx: &Context, request: &CommitPaths) -> Result<Written<TaskDetails>> {
    let CommitPaths {
        task: name,
        message,
        paths,
    } = request;
    let paths = paths
        .iter()
        .map(|path| Ok(cx.repo_path(path)?.to_string()))
        .collect::<Result<Vec<_>>>()?;
    let mut made = None;
    if let Some(task) = cx.rehearse(|tx| check_commit(tx, request, &paths))? {
        made = cx.perform(|| {
            let trailer = format!("{TRAILER}: {task}");
            let said = cx.repo.commit_only(&paths, message, &trailer)?;
            if !said.is_empty() {
                cx.warn(Warning::HooksSaid(said));
            }
            describe(cx, "HEAD")
        })?;
    }
    let saved = cx.write(Reach::Local, &("commit", name, message, &paths), |tx| {
        let task = tx.task(name)?.id;
        if let Some(link) = &made {
            tx.emit(Action::link(task, link.clone()))?;
        }
        Ok(task)
    })?;
    if let Some(link) = &made {
        let overlaps = overlaps_of(cx, &saved.ledger, link);
        cx.warn_all(overlaps.unwrap_or_else(|error| vec![Warning::Failed(error)]));
    }
    changed(&saved)
}

fn overlaps_of(cx: &Context, ledger: &Ledger<'_>, made: &Link) -> Result<Vec<Warning>> {
    let files = Vec::from_iter(cx.repo.files_changed_by(&[made.commit])?);
    overlap::news(cx, ledger, &files, Occasion::Commit)
}

fn check_commit(tx: &Transaction<'_>, request: &CommitPaths, paths: &[String]) -> Result<TaskId> {
    let task = tx.task(&request.task)?;
    tx.check_may_edit(&task)?;
    tx.cx.check_secrets(&request.message)?;
    let files: Vec<_> = tx
        .cx
        .repo
        .changes_in(paths)?
        .into_iter()
        .map(|change| change.path)
        .collect();
    if tx.force.is_none()
        && let Some(taken) = reserved_in(tx.cx, &tx.ledger, &files)?
    {
        return Err(Refusal::Reserved(taken).into());
    }
    if files.is_empty() {
        return Err(Error::NothingToCommit(paths.to_vec()));
    }
    Ok(task.id)
}
