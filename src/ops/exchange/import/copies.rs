//! Whether one work tree's copy of a file has what another's had.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::engine::Context;
use crate::model::{CommitId, FileCopy};

/// The file or folder that is being imported.
pub struct OwnCopy {
    pub copy: FileCopy,
    path: PathBuf,
    /// Most tasks of a file ask about the same copy.
    answers: RefCell<HashMap<FileCopy, bool>>,
}

impl OwnCopy {
    /// Nothing for a path outside the work tree, which is nobody's copy.
    pub fn of(cx: &Context, path: &Path) -> Option<Self> {
        path.strip_prefix(cx.repo.work_dir().ok()?).ok()?;
        let work_tree = cx.place()?.sum();
        let head = cx.repo.head()?;
        let status = [
            "--literal-pathspecs",
            "--no-optional-locks",
            "status",
            "--porcelain",
            "--ignored",
            "--",
        ];
        let changes = cx.repo.git(status).args([path]).text();
        Some(Self {
            copy: FileCopy {
                work_tree,
                head,
                is_committed: changes.is_ok_and(|changes| changes.is_empty()),
            },
            path: path.to_owned(),
            answers: RefCell::default(),
        })
    }

    /// Whether it is that copy, or git shows that it comes after that.
    pub fn follows(&self, cx: &Context, other: FileCopy) -> bool {
        if other.work_tree == self.copy.work_tree {
            return true;
        }
        *self.answers.borrow_mut().entry(other).or_insert_with(|| {
            cx.repo.contains(self.copy.head, other.head)
                && (other.is_committed || self.was_committed_after(cx, other.head))
        })
    }

    fn was_committed_after(&self, cx: &Context, commit: CommitId) -> bool {
        let later = format!("{commit}..HEAD");
        let list = cx
            .repo
            .git(["--literal-pathspecs", "rev-list", "-1", &later, "--"]);
        list.args([&self.path])
            .text()
            .is_ok_and(|found| !found.is_empty())
    }
}
