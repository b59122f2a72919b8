//! What trees hold and how they differ, as git's plumbing tells it.

use std::collections::BTreeSet;

use gix::bstr::{BString, ByteSlice};

use super::ancestry::unpushed_range;
use super::entry::{Edits, Entry};
use super::{Git, ObjectId, Result, Worktree};
use crate::model::CommitId;

const DIFF: [&str; 4] = ["diff-tree", "-r", "-z", "--ignore-submodules=none"];

impl Worktree {
    /// Every path of a tree.
    pub fn paths_of(&self, tree: ObjectId) -> Result<BTreeSet<BString>> {
        let empty = tree.kind().empty_tree();
        Ok(self.diff(empty, tree)?.into_keys().collect())
    }

    /// What turns one tree into another.
    pub fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Edits> {
        if old == new {
            return Ok(Edits::new());
        }
        let trees = [old.to_string(), new.to_string()];
        Ok(new_entries(self.git(DIFF).args(trees))?
            .into_iter()
            .collect())
    }

    /// Every version of a path that the newest commits of `tip` bring, of those that no remote has.
    pub(super) fn unpushed_entries(&self, tip: CommitId) -> Result<Vec<(BString, Option<Entry>)>> {
        let commits = self.git(["rev-list"]).args(unpushed_range(tip)).run()?;
        let each = ["--stdin", "--no-commit-id", "--root", "-m"];
        new_entries(self.git(DIFF).args(each).stdin(commits))
    }
}

/// Runs a [`DIFF`], and gives each path with its new side.
fn new_entries(diff: Git) -> Result<Vec<(BString, Option<Entry>)>> {
    let raw = diff.run()?;
    let items: Vec<_> = raw.split_str("\0").collect();
    let mut entries = Vec::new();
    for [columns, path] in items.as_chunks().0 {
        if let [_, mode, _, id, _] = columns.split_str(" ").collect::<Vec<_>>()[..] {
            entries.push(((*path).into(), Entry::parse(mode, id)));
        }
    }
    Ok(entries)
}
