//! The refs of work in progress, which travel ahead of the ledger and go once their task is
//! completed.

use super::progress::Synced;
use super::remote::{APART, Remote};
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{
    CommitId, ConflictState, EventId, HandoffId, RecordId, Snapshot, TaskId, TaskState,
};
use crate::store::{Ledger, WIP};
use crate::warning::Warning;

/// Each snapshot has a ref of its own, so that two clones never race for one.
pub fn snapshot_ref(subject: &RecordId, commit: CommitId, needs_submodule_commits: bool) -> String {
    let end = if needs_submodule_commits { APART } else { "" };
    format!("{WIP}{subject}-{}{end}", commit.short())
}

/// Whether a snapshot has served its purpose, if the ledger knows of the work that it is named for.
fn is_finished(ledger: &Ledger<'_>, name: &str) -> Option<bool> {
    let (subject, commit) = name.trim_end_matches(APART).rsplit_once('-')?;
    let task = match subject.parse::<HandoffId>() {
        Ok(id) => ledger.find(&id).ok()??.task,
        Err(_) => Some(subject.parse::<TaskId>().ok()?),
    };
    let Some(task) = task else {
        return Some(false);
    };
    let task = ledger.find(&task).ok()??;
    if task.state != TaskState::Completed {
        return Some(false);
    }
    let is_named = |snapshot: &Snapshot| snapshot.commit.short() == commit;
    if let Some(snapshot) = task.snapshots.iter().rfind(|snapshot| is_named(snapshot)) {
        return Some(!snapshot.kept);
    }
    // It may have gone with a handoff that was set aside, since the task was completed by then.
    let conflicts = ledger.all::<EventId>().ok()?;
    let is_waiting = conflicts.iter().any(|conflict| {
        conflict.state == ConflictState::Open
            && conflict.event.action.snapshot().is_some_and(is_named)
    });
    Some(!is_waiting)
}

fn local(repo: &Repo) -> Result<impl Iterator<Item = (String, ObjectId)>> {
    Ok(repo
        .list_refs(WIP)?
        .into_iter()
        .map(|(name, id)| (name[WIP.len()..].to_owned(), id)))
}

/// Pushes the snapshots that the remote lacks, each after the content that Git LFS holds for it.
/// One that it refuses holds back neither the others nor the ledger.
pub fn push(
    repo: &Repo,
    remote: &Remote,
    tips: &Tips,
    ledger: &Ledger<'_>,
    synced: &mut Synced,
) -> Result<()> {
    let there = remote.snapshots(repo, tips)?;
    let mut wanted = Vec::new();
    for (name, id) in local(repo)? {
        let is_due = !there.contains(&name) && is_finished(ledger, &name) == Some(false);
        if is_due && !synced.unsent.contains(&CommitId(id)) {
            wanted.push((name, id));
        }
    }
    if push_together(repo, remote, tips, &wanted).is_ok() {
        return Ok(());
    }
    // Only one may be at fault, or only the reply may have been lost.
    for (name, id) in wanted {
        if let Err(error) = push_together(repo, remote, tips, &[(name, id)]) {
            synced.unsent.push(CommitId(id));
            synced.warnings.push(Warning::SnapshotsNotPushed(error));
        }
    }
    Ok(())
}

fn push_together(
    repo: &Repo,
    remote: &Remote,
    tips: &Tips,
    snapshots: &[(String, ObjectId)],
) -> Result<()> {
    let mut updates = Vec::new();
    for (name, id) in snapshots {
        if repo.uses_lfs() {
            remote.upload_lfs(repo, CommitId(*id))?;
        }
        updates.push((name.clone(), Some(*id)));
    }
    remote.push_snapshots(repo, tips, &updates)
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
