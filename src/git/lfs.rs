//! Git LFS, whose content travels apart from the commits that point at it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use gix::bstr::{BString, ByteSlice};

use super::{Git, Repo, Result, Worktree};

const POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl Repo {
    /// Whether Git LFS is set up, and has stored content in this clone.
    pub fn uses_lfs(&self) -> bool {
        let storage = self.config("lfs.storage");
        let storage = self.common_dir.join(storage.as_deref().unwrap_or("lfs"));
        self.config("filter.lfs.clean").is_some() && storage.join("objects").is_dir()
    }

    /// A command of Git LFS that reports its progress, so that it is not taken to hang.
    pub fn lfs<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        self.git(args).env("GIT_LFS_FORCE_PROGRESS", "1")
    }
}

impl Worktree {
    /// Those of `paths` that Git LFS stores.
    pub fn in_lfs(&self, paths: &BTreeSet<BString>) -> Result<BTreeSet<BString>> {
        filtered(self.git(["check-attr"]), paths)
    }
}

pub(super) fn filtered(check_attr: Git, paths: &BTreeSet<BString>) -> Result<BTreeSet<BString>> {
    let answers = check_attr
        .args(["-z", "--stdin", "filter"])
        .list(paths)
        .run()?;
    let items: Vec<_> = answers.split_str("\0").collect();
    let answers = items.as_chunks().0.iter();
    Ok(answers
        .filter(|[_, _, filter]| *filter == b"lfs")
        .map(|[path, ..]| BString::from(*path))
        .collect())
}

/// Whether a file holds a pointer in place of its content.
pub fn is_lfs_pointer(file: &Path) -> bool {
    let mut start = [0; POINTER.len()];
    let read = std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == POINTER
}
