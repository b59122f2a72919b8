//! The files in the repository's own folder of hooks.

use std::fs;
use std::path::{Path, PathBuf};

use super::hook::{Hook, MARK};
use crate::git::Repo;

/// What every script that pre-commit writes says of itself.
pub const BY_PRE_COMMIT: &str = "pre-commit.com";

pub fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks")
}

pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Nothing, if it cannot be read.
pub fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

pub fn is_ours(path: &Path) -> bool {
    text_of(path).contains(MARK)
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| cfg!(windows) || gix_fs::is_executable(&file))
}

/// The script of a hook in `folder` and, if pre-commit wrote that, the one that it moved aside and
/// still runs.
pub fn of_hook(folder: &Path, hook: Hook) -> Vec<PathBuf> {
    let path = folder.join(hook.as_str());
    let moved = path.with_extension("legacy");
    if text_of(&path).contains(BY_PRE_COMMIT) {
        vec![path, moved]
    } else {
        vec![path]
    }
}

/// Where our script is, though git may not be able to run it.
pub fn ours(repo: &Repo, hook: Hook) -> Option<PathBuf> {
    let mut scripts = of_hook(&folder(repo), hook).into_iter();
    scripts.find(|path| is_ours(path))
}

/// A script of ours from before a manager came goes on running, unless git looks elsewhere.
pub fn git_finds_ours(repo: &Repo, hook: Hook) -> bool {
    ours(repo, hook).is_some() && repo.runs_own_hooks()
}
