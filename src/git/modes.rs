//! The modes of restored files, where the file system cannot keep them.
//!
//! With `core.fileMode` or `core.symlinks` off, as on Windows, git keeps a file's mode only in the
//! index. So a script or a symbolic link that arrived untracked would leave again as a plain file.
//! The trees that a work tree was last restored from tell what those files were.

use super::entry::{Edits, Entry, Mode};
use super::{ObjectId, Repo, Result, Worktree};
use crate::model::Sum;

fn memory_file(worktree: &Worktree) -> String {
    let git_dir = worktree.git_dir();
    format!("restored/{}", Sum::derived(&[&git_dir.to_string_lossy()]))
}

fn keeps_modes(repo: &Repo) -> bool {
    repo.has_symlinks() && !repo.config_is_off("core.fileMode")
}

pub(super) fn remember(
    repo: &Repo,
    worktree: &Worktree,
    index_tree: ObjectId,
    work_tree: ObjectId,
) -> Result<()> {
    if !keeps_modes(repo) {
        let trees = format!("{index_tree} {work_tree}");
        repo.write_local(&memory_file(worktree), trees.as_bytes())?;
    }
    Ok(())
}

/// The unstaged changes that the last restore brought, unless git has pruned them since.
fn restored_edits(repo: &Repo, worktree: &Worktree) -> Option<Edits> {
    let trees = std::fs::read_to_string(repo.local_path(&memory_file(worktree))).ok()?;
    let (index, work) = trees.split_once(' ')?;
    worktree.diff(index.parse().ok()?, work.parse().ok()?).ok()
}

/// The unstaged plain files that arrived as something else, each with that mode again.
pub(super) fn lost(
    repo: &Repo,
    worktree: &Worktree,
    index_tree: ObjectId,
    work_tree: ObjectId,
) -> Result<Edits> {
    let mut lost = Edits::new();
    if keeps_modes(repo) {
        return Ok(lost);
    }
    let Some(restored) = restored_edits(repo, worktree) else {
        return Ok(lost);
    };
    for (path, present) in worktree.diff(index_tree, work_tree)? {
        let (Some(present), Some(Some(arrived))) = (present, restored.get(&path)) else {
            continue;
        };
        let is_lost = match arrived.mode {
            Mode::Executable => repo.config_is_off("core.fileMode"),
            // With other content, it is no longer the stand-in for a link.
            Mode::Link => !repo.has_symlinks() && present.id == arrived.id,
            Mode::File | Mode::Submodule => false,
        };
        if is_lost && present.mode == Mode::File {
            let mode = arrived.mode;
            lost.insert(path, Some(Entry { mode, ..present }));
        }
    }
    Ok(lost)
}
