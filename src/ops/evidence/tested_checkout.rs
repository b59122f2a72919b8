//! What a work tree holds as verify commands run in it.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::engine::timestamp;
use crate::error::Result;
use crate::evidence::runs::content_sum;
use crate::git::{ObjectId, Repo};
use crate::model::{Actor, CommitId, Holdings, Task, Text, Timestamp, Verification};

/// How many uncommitted files a run records. With more, no later commit is recognised as its code.
const MOST_FILES: usize = 200;
/// The pages that we render are no code.
const PAGES: [&str; 2] = ["HANDOFF.md", "HANDOFF.html"];

pub(super) struct TestedCheckout {
    top: PathBuf,
    head: Option<CommitId>,
    uncommitted: Vec<Uncommitted>,
}

struct Uncommitted {
    path: String,
    id: Option<ObjectId>,
    /// When it was written, if git does not track it.
    new_since: Option<SystemTime>,
}

impl TestedCheckout {
    /// Leaves out what cannot be the task's work: files that another task has reserved, and
    /// untracked ones that are older than the task.
    pub fn read(repo: &Repo, task: &Task, holdings: &Holdings) -> Result<Self> {
        let status = repo.status()?;
        let mut checkout = Self {
            top: repo.work_dir()?.to_owned(),
            head: status.head,
            uncommitted: Vec::new(),
        };
        for change in status.changes {
            let holding = holdings.holder_of(&change.path);
            let new_since = if change.is_tracked() {
                None
            } else {
                checkout.written(&change.path)
            };
            let is_unrelated = holding.is_some_and(|holding| holding.task != task.id)
                || new_since.is_some_and(|written| timestamp(written) < task.created)
                || PAGES.contains(&change.path.as_str());
            if !is_unrelated {
                let path = change.path;
                checkout.uncommitted.push(Uncommitted {
                    path,
                    id: None,
                    new_since,
                });
            }
        }
        let first = checkout.uncommitted.iter().take(MOST_FILES);
        let paths = Vec::from_iter(first.map(|file| file.path.clone()));
        if !paths.is_empty() {
            for (file, id) in checkout
                .uncommitted
                .iter_mut()
                .zip(repo.ids_on_disk(&paths)?)
            {
                file.id = id;
            }
        }
        Ok(checkout)
    }

    fn written(&self, path: &str) -> Option<SystemTime> {
        self.top.join(path).symlink_metadata().ok()?.modified().ok()
    }

    /// The record of a run that has just ended.
    pub fn into_run(self, by: Actor, at: Timestamp, text: Text, passed: bool) -> Verification {
        // An untracked file that the commands wrote again is their own output.
        let is_input = |file: &&Uncommitted| {
            file.new_since.is_none() || file.new_since == self.written(&file.path)
        };
        let inputs = Vec::from_iter(self.uncommitted.iter().filter(is_input));
        let is_known = !inputs.is_empty() && self.uncommitted.len() <= MOST_FILES;
        let ids = Vec::from_iter(inputs.iter().map(|file| file.id));
        Verification {
            passed,
            ran: Some(true),
            dirty: !inputs.is_empty(),
            content: is_known.then(|| content_sum(&ids)),
            uncommitted: inputs
                .iter()
                .take(MOST_FILES)
                .map(|file| file.path.clone())
                .collect(),
            ..Verification::stated(by, at, text, self.head)
        }
    }
}
