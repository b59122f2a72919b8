//! The refs of work in progress, which travel ahead of the ledger.

use super::progress::Synced;
use super::remote::{APART, Remote};
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{
    CommitId, Conflict, ConflictState, EventId, HandoffId, RecordId, Snapshot, TaskId, TaskState,
};
use crate::store::{Ledger, WIP};
use crate::warning::Warning;

/// Each snapshot has a ref of its own, so that two clones never race for one.
pub fn snapshot_ref(subject: &RecordId, commit: CommitId, needs_submodule_commits: bool) -> String {
    let end = if needs_submodule_commits { APART } else { "" };
    format!("{WIP}{subject}-{}{end}", commit.short())
}

/// What the ledger says of a snapshot's ref.
#[derive(PartialEq)]
pub(super) enum Standing {
    Wanted,
    /// Its task was completed by someone who knew of it.
    Finished,
    /// Its task is completed, and nothing in the ledger speaks of it.
    Unlisted,
}

/// Nothing, if the ledger does not know the work that the snapshot is named for.
pub(super) fn standing(ledger: &Ledger<'_>, name: &str) -> Option<Standing> {
    let (subject, commit) = name.trim_end_matches(APART).rsplit_once('-')?;
    let task = match subject.parse::<HandoffId>() {
        Ok(id) => ledger.find(&id).ok()??.task,
        Err(_) => Some(subject.parse::<TaskId>().ok()?),
    };
    let Some(task) = task else {
        return Some(Standing::Wanted);
    };
    let task = ledger.find(&task).ok()??;
    if task.state != TaskState::Completed {
        return Some(Standing::Wanted);
    }
    let is_named = |snapshot: &Snapshot| snapshot.commit.short() == commit;
    // It may have gone with a handoff that was set aside, since the task was completed by then.
    let waits = |conflict: &Conflict| {
        conflict.state == ConflictState::Open
            && conflict.event.action.snapshot().is_some_and(is_named)
    };
    match task.snapshots.iter().rfind(|snapshot| is_named(snapshot)) {
        Some(snapshot) if snapshot.kept => Some(Standing::Wanted),
        _ if ledger.all::<EventId>().ok()?.iter().any(waits) => Some(Standing::Wanted),
        Some(_) => Some(Standing::Finished),
        None => Some(Standing::Unlisted),
    }
}

/// The snapshots that were taken in this clone, by name.
pub(super) fn local(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    let refs = repo.list_refs(WIP)?.into_iter();
    Ok(refs
        .map(|(name, id)| (name[WIP.len()..].to_owned(), id))
        .collect())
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
        let is_due = there.iter().all(|(theirs, _)| *theirs != name)
            && standing(ledger, &name) == Some(Standing::Wanted);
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
