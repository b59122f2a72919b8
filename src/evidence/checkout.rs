//! What a work tree holds as verify commands run in it.

use std::path::Path;
use std::time::SystemTime;

use super::link::file_sum;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Actor, CommitId, Holdings, Task, TaskId, Text, Timestamp, Verification};

/// How many uncommitted files a run records. With more, no later commit is recognised as its code.
const MOST_FILES: usize = 200;

pub(super) struct Uncommitted {
    pub path: String,
    pub id: Option<ObjectId>,
    /// When it was written, if git does not track it.
    pub new_since: Option<SystemTime>,
}

/// Whether a new file is only notes or a page of ours, as far as the task's commands say.
pub(super) fn is_prose(task: &Task, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_named = task.verify.iter().any(|command| command.contains(name));
    !is_named && (name.to_lowercase().ends_with(".md") || path == "HANDOFF.html")
}

/// The changes in the checkout that may be the task's work. `holder_of` tells which task has
/// reserved a file.
pub(super) fn uncommitted(
    repo: &Repo,
    task: &Task,
    holder_of: &dyn Fn(&str) -> Option<TaskId>,
) -> Result<Vec<Uncommitted>> {
    let (top, status) = (repo.work_dir()?, repo.status()?);
    let added = task.created.to_system_time();
    let mut files = Vec::new();
    for change in status.changes {
        let is_new = !change.is_tracked();
        let path = change.path;
        let written = written(top, &path);
        let is_own = task.covers(&path, repo.case())
            || task
                .commits
                .iter()
                .any(|link| link.files().any(|own| *own == path));
        let is_older = written.is_some_and(|written| written < added);
        let is_unrelated = (is_new && is_prose(task, &path))
            || (is_older && !is_own)
            || holder_of(&path).is_some_and(|holder| holder != task.id);
        if !is_unrelated {
            files.push(Uncommitted {
                path,
                id: None,
                new_since: written.filter(|_| is_new),
            });
        }
    }
    if (1..=MOST_FILES).contains(&files.len()) {
        let paths = Vec::from_iter(files.iter().map(|file| file.path.clone()));
        for (file, id) in files.iter_mut().zip(repo.ids_on_disk(&paths)?) {
            file.id = id;
        }
        // An edit that was staged and then undone is none.
        let committed = |path: &str| repo.id_at(status.head?, path);
        files.retain(|file| committed(&file.path) != Some(file.id));
    }
    Ok(files)
}

fn written(top: &Path, path: &str) -> Option<SystemTime> {
    top.join(path).symlink_metadata().ok()?.modified().ok()
}

pub struct TestedCheckout<'r> {
    top: &'r Path,
    head: Option<CommitId>,
    uncommitted: Vec<Uncommitted>,
}

impl<'r> TestedCheckout<'r> {
    pub fn read(repo: &'r Repo, task: &Task, holdings: &Holdings) -> Result<Self> {
        let holder_of = |file: &str| Some(holdings.holder_of(file)?.task);
        Ok(Self {
            top: repo.work_dir()?,
            head: repo.head(),
            uncommitted: uncommitted(repo, task, &holder_of)?,
        })
    }

    /// A work tree that is known to hold nothing but `head`.
    pub fn clean(top: &'r Path, head: CommitId) -> Self {
        Self {
            top,
            head: Some(head),
            uncommitted: Vec::new(),
        }
    }

    /// The record of a run that has just ended.
    pub fn into_run(self, by: Actor, at: Timestamp, text: Text, passed: bool) -> Verification {
        let is_known = self.uncommitted.len() <= MOST_FILES;
        let mut inputs = self.uncommitted;
        // An untracked file that the commands wrote again is their own output.
        inputs.retain(|file| {
            file.new_since.is_none() || file.new_since == written(self.top, &file.path)
        });
        let sums = inputs.iter().map(|file| file_sum(&file.path, file.id));
        Verification {
            passed,
            ran: Some(true),
            dirty: !inputs.is_empty(),
            uncommitted: if is_known { sums.collect() } else { Vec::new() },
            ..Verification::stated(by, at, text, self.head)
        }
    }
}
