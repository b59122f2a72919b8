//! What completing a task does to its snapshots, whichever command completes it.

use super::lineage::files_taken_up;
use super::memory;
use crate::engine::{Context, Saved};
use crate::error::Result;
use crate::model::{Snapshot, Task};
use crate::sync::{self, Remote};
use crate::warning::Warning;

/// Deletes the snapshots of the tasks that a write has completed, and warns of unopened ones. With
/// a remote they stay until a sync, which may yet find that a task was not ours to close.
pub fn settle_snapshots<T>(cx: &Context, saved: &Saved<'_, T>) -> Result<()> {
    let mut tasks = saved.completed_tasks()?;
    tasks.retain(|task| !task.snapshots.is_empty());
    for task in &tasks {
        warn_if_unopened(cx, task);
    }
    if !tasks.is_empty() && Remote::configured(&cx.repo).is_none() {
        let dropped = saved.then(|| sync::drop_finished(&saved.ledger));
        cx.warn_all(dropped.err().map(Warning::SnapshotsNotDeleted));
    }
    Ok(())
}

/// Warns of the files that go with a task, and of which this clone shows no trace.
fn warn_if_unopened(cx: &Context, task: &Task) {
    let is_taken_up = |snapshot: &Snapshot| match (cx.repo.worktree(), cx.repo.head()) {
        (Ok(worktree), Some(head)) => {
            files_taken_up(&worktree, snapshot, head) == snapshot.files.len()
        }
        _ => false,
    };
    for snapshot in Snapshot::not_continued(&task.snapshots) {
        if !snapshot.kept
            && !snapshot.files.is_empty()
            && !memory::clone_has_held(&cx.repo, snapshot.commit)
            && !is_taken_up(snapshot)
        {
            cx.warn(Warning::SnapshotUnopened {
                by: snapshot.by.name.clone(),
                snapshot: snapshot.commit,
                files: snapshot.file_count(),
            });
        }
    }
}
