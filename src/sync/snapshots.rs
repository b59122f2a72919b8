//! The refs of work in progress, which travel ahead of the ledger and go once their task is
//! completed.

use super::remote::Remote;
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{CommitId, HandoffId, RecordId, TaskId, TaskState};
use crate::store::{Ledger, WIP};

/// Each snapshot has a ref of its own, so that two clones never race for one.
pub fn snapshot_ref(subject: &RecordId, commit: CommitId) -> String {
    format!("{WIP}{subject}-{}", commit.short())
}

/// Whether the work that a snapshot is named for is over, if the ledger knows of it.
fn is_finished(ledger: &Ledger<'_>, name: &str) -> Option<bool> {
    let subject = name.rsplit_once('-')?.0;
    let task = match subject.parse::<HandoffId>() {
        Ok(id) => ledger.find(&id).ok()??.task,
        Err(_) => Some(subject.parse::<TaskId>().ok()?),
    };
    task.map_or(Some(false), |task| {
        Some(ledger.find(&task).ok()??.state == TaskState::Completed)
    })
}

fn local(repo: &Repo) -> Result<impl Iterator<Item = (String, ObjectId)>> {
    Ok(repo
        .list_refs(WIP)?
        .into_iter()
        .map(|(name, id)| (name[WIP.len()..].to_owned(), id)))
}

/// Pushes the snapshots that the remote lacks. One that it refuses must not hold the ledger back
/// for good.
pub fn push(repo: &Repo, remote: &Remote, tips: &Tips, ledger: &Ledger<'_>) -> Result<()> {
    let there = remote.snapshots(repo, tips)?;
    let wanted = local(repo)?
        .filter(|(name, _)| !there.contains(name) && is_finished(ledger, name) == Some(false));
    remote.push_snapshots(
        repo,
        tips,
        &wanted
            .map(|(name, id)| (name, Some(id)))
            .collect::<Vec<_>>(),
    )
}

/// Deletes the snapshots of completed tasks on both sides.
pub fn prune(repo: &Repo, remote: &Remote, tips: &Tips, ledger: &Ledger<'_>) -> Result<()> {
    drop_finished(ledger)?;
    let mut finished = remote.snapshots(repo, tips)?;
    finished.retain(|name| is_finished(ledger, name) == Some(true));
    remote.push_snapshots(
        repo,
        tips,
        &finished
            .into_iter()
            .map(|name| (name, None))
            .collect::<Vec<_>>(),
    )
}

/// Deletes this clone's snapshots of completed tasks.
pub fn drop_finished(ledger: &Ledger<'_>) -> Result<()> {
    let mut finished =
        local(ledger.repo())?.filter(|(name, _)| is_finished(ledger, name) == Some(true));
    Ok(finished.try_for_each(|(name, _)| ledger.repo().delete_ref(&format!("{WIP}{name}")))?)
}
