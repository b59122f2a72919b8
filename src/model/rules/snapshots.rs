//! A task's snapshots. Nobody hides or deletes one that they have not seen.

use super::acting::Acting;
use crate::model::text::count;
use crate::model::{Snapshot, Task, TaskState};

impl Acting<'_, '_> {
    pub(super) fn add_snapshot(&mut self, task: &mut Task, snapshot: &Snapshot) {
        let mut new = snapshot.clone();
        if task.state == TaskState::Completed {
            self.keep(task, &mut new);
        }
        if let Some(last) = task.snapshots.last()
            && last.commit != new.commit
            && !self.has_seen(last)
        {
            new.displaces = Some(last.commit);
            let line = format!(
                "{} ({}) has two lines of work: {} does not go on from {}",
                task.id,
                task.title,
                described(&new),
                described(last)
            );
            for author in [&last.by, &new.by] {
                self.notices
                    .add_on_snapshot(author, new.commit, line.clone());
            }
        }
        task.snapshots.push(new);
    }

    /// Keeps the snapshots that whoever completes the task knows nothing of.
    pub(super) fn keep_unseen_snapshots(&mut self, task: &mut Task) {
        let mut snapshots = std::mem::take(&mut task.snapshots);
        for snapshot in &mut snapshots {
            if !self.has_seen(snapshot) {
                self.keep(task, snapshot);
            }
        }
        task.snapshots = snapshots;
    }

    fn has_seen(&self, snapshot: &Snapshot) -> bool {
        let seen = self.event.seen_snapshots.as_ref();
        seen.is_none_or(|seen| seen.contains(&snapshot.commit))
    }

    fn keep(&mut self, task: &Task, snapshot: &mut Snapshot) {
        snapshot.kept = true;
        let line = format!(
            "{} ({}) was completed without {}, which is kept; reopen the task to check it out",
            task.id,
            task.title,
            described(snapshot)
        );
        for agent in [&snapshot.by, &self.actor].into_iter().chain(task.holder()) {
            self.notices
                .add_on_snapshot(agent, snapshot.commit, line.clone());
        }
    }
}

/// Forgets the snapshots that were deleted when a task was completed. The others are ordinary again.
pub(super) fn reopen(task: &mut Task) {
    task.snapshots.retain(|snapshot| snapshot.kept);
    let left = Vec::from_iter(task.snapshots.iter().map(|snapshot| snapshot.commit));
    for snapshot in &mut task.snapshots {
        snapshot.kept = false;
        snapshot.displaces.take_if(|other| !left.contains(other));
    }
}

fn described(snapshot: &Snapshot) -> String {
    let files = count(snapshot.file_count(), "file");
    let commit = snapshot.commit.short();
    format!("{}'s snapshot {commit} of {files}", snapshot.by.name)
}
