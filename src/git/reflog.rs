//! Reading a ref's log, and taking entries out of it.

use super::ancestry::ids;
use super::{ObjectId, Repo, Result, Worktree};
use crate::model::{Branch, CommitId};

impl Repo {
    /// The values that the ref has held, newest first. It works on a ref too damaged for
    /// `git reflog`.
    pub fn reflog(&self, name: &str) -> Vec<ObjectId> {
        if self.reftable {
            let log = self
                .git(["reflog", "show", "--format=%H", name, "--"])
                .text()
                .unwrap_or_default();
            return log.lines().filter_map(|id| id.parse().ok()).collect();
        }
        let mut buffer = Vec::new();
        let Ok(Some(lines)) = self.gix.refs.reflog_iter(name, &mut buffer) else {
            return Vec::new();
        };
        let mut ids: Vec<_> = lines
            .filter_map(|line| Some(line.ok()?.new_oid()))
            .collect();
        ids.reverse();
        ids
    }

    /// The same, with the value that the ref had before its first entry.
    pub fn former_values(&self, name: &str) -> Vec<ObjectId> {
        let mut values = self.reflog(name);
        if !values.is_empty() {
            let first = self.commit(&format!("{name}@{{{}}}", values.len()));
            values.extend(first.map(|commit| commit.0));
        }
        values
    }

    /// The message of each entry, newest first.
    pub fn reflog_messages(&self, name: &str) -> Result<Vec<String>> {
        let log = self.git(["reflog", "show", "--format=%gs", name, "--"]);
        Ok(log.text()?.lines().map(str::to_owned).collect())
    }

    /// Whether an entry of `git stash` was made on a branch.
    pub fn has_stash_on(&self, branch: &Branch) -> bool {
        let starts = [format!("WIP on {branch}:"), format!("On {branch}:")];
        let is_on_it = |message: &String| starts.iter().any(|start| message.starts_with(start));
        let messages = self.reflog_messages("refs/stash").unwrap_or_default();
        messages.iter().any(is_on_it)
    }

    /// Deletes the entries at which the ref took one of `values`.
    pub fn drop_from_reflog(&self, name: &str, values: &[ObjectId]) -> Result<()> {
        for (position, value) in self.reflog(name).iter().enumerate().rev() {
            if values.contains(value) {
                let entry = format!("{name}@{{{position}}}");
                self.git(["reflog", "delete", "--rewrite", &entry])
                    .check()?;
            }
        }
        Ok(())
    }

    pub fn empty_reflogs(&self, names: &[String]) -> Result<()> {
        let mut logged = Vec::from_iter(names);
        logged.retain(|name| !self.reflog(name).is_empty());
        for names in logged.chunks(500) {
            // A writer may have one of the refs locked.
            self.git(["-c", "core.filesRefLockTimeout=3000", "reflog", "expire"])
                .args(["--expire=all", "--expire-unreachable=all"])
                .args(names)
                .check()?;
        }
        Ok(())
    }
}

impl Worktree {
    /// The commits at which HEAD has stood here, as far as its reflog goes back, newest first.
    pub fn heads(&self) -> Vec<CommitId> {
        let listing = self.git(["rev-list", "--walk-reflogs", "HEAD", "--"]);
        ids(&listing.text().unwrap_or_default())
    }
}
