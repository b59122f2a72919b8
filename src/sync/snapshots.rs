//! The refs of work in progress, which travel with the ledger or ahead of it.

use super::filtered;
use super::progress::Synced;
use super::remote::{APART, Remote};
use super::tips::Tips;
use crate::error::Result;
use crate::git::{ObjectId, Repo, StashPart};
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

/// A snapshot's name, which is the last part of any ref to it.
pub(super) fn name_in(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or_default()
}

/// The task or handoff that a snapshot is named for, and the beginning of its commit.
fn parts(name: &str) -> Option<(&str, &str)> {
    name.trim_end_matches(APART).rsplit_once('-')
}

pub(super) fn is_named_for(name: &str, commit: CommitId) -> bool {
    parts(name).is_some_and(|(_, short)| short == commit.short())
}

/// The task that `subject` is or belongs to, if it has one. Nothing, if the ledger lacks it.
fn task_of(ledger: &Ledger<'_>, subject: &str) -> Option<Option<TaskId>> {
    match subject.parse::<HandoffId>() {
        Ok(id) => Some(ledger.find(&id).ok()??.task),
        Err(_) => TaskId::from_text(subject).map(Some),
    }
}

/// The name, or the ref, for the copy of a snapshot. If a filter has been through it, the ledger
/// knows it by an earlier commit, and it keeps its name.
pub(super) fn renamed(name: &str, old: ObjectId, new: ObjectId) -> String {
    let [old, new] = [old, new].map(|id| format!("-{}", CommitId(id).short()));
    match name.rsplit_once(&old) {
        Some((subject, end)) if end.is_empty() || end == APART => format!("{subject}{new}{end}"),
        _ => name.to_owned(),
    }
}

/// Whether the task or handoff that a snapshot is named for has it.
pub(super) fn is_listed(ledger: &Ledger<'_>, name: &str) -> bool {
    let listed = || {
        let (subject, commit) = parts(name)?;
        let snapshots = match subject.parse::<HandoffId>() {
            Ok(id) => Vec::from_iter(ledger.find(&id).ok()??.snapshot),
            Err(_) => ledger.find(&TaskId::from_text(subject)?).ok()??.snapshots,
        };
        Some(snapshots.iter().any(|one| one.commit.short() == commit))
    };
    listed().unwrap_or(false)
}

/// Every ref to a snapshot in this clone but the copies of those on `except`, ours last.
pub(super) fn refs_here(repo: &Repo, except: Option<&Remote>) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = Remote::copies_of_others(repo, except)?;
    refs.retain(|(name, _)| Remote::is_copy_of_snapshot(name));
    refs.extend(repo.list_refs(WIP)?);
    Ok(refs)
}

/// The user's commit that a snapshot's commit stands on, or is.
fn base_of(repo: &Repo, mut id: ObjectId) -> Option<CommitId> {
    loop {
        let commit = repo.parse_commit(id).ok()?;
        if StashPart::of(&commit).is_none() {
            return Some(CommitId(id));
        }
        id = *commit.parents.first()?;
    }
}

/// The commits that the snapshots in this clone stand on.
pub fn snapshot_bases(repo: &Repo) -> Result<Vec<CommitId>> {
    let refs = refs_here(repo, None)?.into_iter();
    Ok(refs.filter_map(|(_, id)| base_of(repo, id)).collect())
}

/// A snapshot with the commits that its ref has now. A filter changes those, and not the ledger's
/// record. If it has left nothing of the work, the snapshot's commit is its base.
pub fn as_it_is_now(repo: &Repo, snapshot: &Snapshot) -> Result<Snapshot> {
    let is_its_copy = |(name, id): &(String, ObjectId)| {
        is_named_for(name_in(name), snapshot.commit) && *id != snapshot.commit.0
    };
    let mut now = snapshot.clone();
    if let Some((_, id)) = refs_here(repo, None)?.into_iter().find(is_its_copy) {
        now.commit = CommitId(id);
        now.base = base_of(repo, id);
    }
    Ok(now)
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
    let (subject, commit) = parts(name)?;
    let Some(task) = task_of(ledger, subject)? else {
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

/// The snapshots that the remote has where it now keeps them, by name.
pub(super) fn there(repo: &Repo, remote: &Remote, tips: &Tips) -> Result<Vec<(String, ObjectId)>> {
    let mut snapshots = Vec::new();
    for (reference, id) in remote.snapshot_refs(repo)? {
        let name = name_in(&reference);
        if tips.snapshot_ref(name) == reference {
            snapshots.push((name.to_owned(), id));
        }
    }
    Ok(snapshots)
}

/// The snapshots that the remote lacks and ought to have, by name.
pub(super) fn missing_there(
    ledger: &Ledger<'_>,
    remote: &Remote,
    tips: &Tips,
) -> Result<Vec<(String, ObjectId)>> {
    let mut missing = local(ledger.repo())?;
    if !missing.is_empty() {
        let there = there(ledger.repo(), remote, tips)?;
        missing.retain(|(name, _)| {
            there.iter().all(|(theirs, _)| theirs != name)
                && standing(ledger, name) == Some(Standing::Wanted)
        });
    }
    Ok(missing)
}

/// The refs to give the remote, once it has the content that Git LFS holds for each.
pub(super) fn make_ready(
    ledger: &Ledger<'_>,
    remote: &Remote,
    tips: &Tips,
    synced: &mut Synced,
) -> Result<Vec<(String, Option<ObjectId>)>> {
    let repo = ledger.repo();
    let mut wanted = missing_there(ledger, remote, tips)?;
    wanted.retain(|(_, id)| !synced.unsent.contains(&CommitId(*id)));
    hold_back_filtered(ledger, remote, &mut wanted, synced)?;
    let mut ready = Vec::new();
    for (name, id) in wanted {
        let commit = CommitId(id);
        if repo.uses_lfs()
            && synced.uploaded.insert(commit)
            && let Err(error) = remote.upload_lfs(repo, commit)
        {
            synced.give_up_on(commit, error);
            continue;
        }
        ready.push((tips.snapshot_ref(&name), Some(id)));
    }
    Ok(ready)
}

/// Pushes the snapshots that the remote lacks. One that it refuses holds back neither the others
/// nor the ledger.
pub(super) fn push(
    ledger: &Ledger<'_>,
    remote: &Remote,
    tips: &Tips,
    synced: &mut Synced,
) -> Result<()> {
    let repo = ledger.repo();
    let ready = make_ready(ledger, remote, tips, synced)?;
    if remote.push_refs(repo, &ready).is_ok() {
        return Ok(());
    }
    // Only one may be at fault, or only the reply may have been lost.
    for (name, id) in ready {
        if let (Err(error), Some(id)) = (remote.push_refs(repo, &[(name, id)]), id) {
            synced.give_up_on(CommitId(id), error);
        }
    }
    Ok(())
}

/// Takes out of `wanted` the snapshots that would bring back commits which the remote has lost.
fn hold_back_filtered(
    ledger: &Ledger<'_>,
    remote: &Remote,
    wanted: &mut Vec<(String, ObjectId)>,
    synced: &mut Synced,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let repo = ledger.repo();
    let ids = Vec::from_iter(wanted.iter().map(|(_, id)| *id));
    let held = filtered::held_back(repo, remote, &ids)?;
    for (name, id) in wanted.extract_if(.., |(_, id)| held.contains(id)) {
        if !is_followed_by_another(ledger, &name) {
            synced.unsent.push(CommitId(id));
            synced.warnings.push(Warning::SnapshotHeldBack {
                name,
                remote: remote.name.clone(),
            });
        }
    }
    Ok(())
}

fn is_followed_by_another(ledger: &Ledger<'_>, name: &str) -> bool {
    let is_followed = || {
        let (subject, commit) = parts(name)?;
        let last = ledger
            .find(&task_of(ledger, subject)??)
            .ok()??
            .snapshots
            .pop()?;
        Some(last.commit.short() != commit)
    };
    is_followed().unwrap_or(false)
}
