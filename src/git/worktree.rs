//! Work trees and their indexes: this one, and the others of the repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};

use super::{Error, Git, Repo, Result};
use crate::model::{Branch, CommitId};

const STATUS: [&str; 6] = [
    "status",
    "--porcelain=v2",
    "--branch",
    "-z",
    "--no-renames",
    "-uall",
];

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub branch: Option<Branch>,
    pub head: Option<CommitId>,
    /// Commits ahead of the upstream, and behind it.
    pub divergence: Option<(usize, usize)>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The path as git has it, which need not be UTF-8.
    raw: BString,
    pub tracked: bool,
    /// HEAD lacks it.
    pub is_new: bool,
}

impl Change {
    fn tracked(raw: BString) -> Self {
        Self {
            path: raw.to_string(),
            raw,
            tracked: true,
            is_new: false,
        }
    }

    fn untracked(raw: BString) -> Self {
        Self {
            path: raw.to_string(),
            raw,
            tracked: false,
            is_new: true,
        }
    }
}

impl Status {
    fn parse(porcelain: &[u8]) -> Self {
        let mut status = Self::default();
        for line in porcelain.split_str("\0") {
            // The path follows so many other columns, and may hold spaces itself.
            let path_after = |columns: usize| {
                BString::from(line.splitn_str(columns + 1, " ").last().unwrap_or_default())
            };
            match line.to_str_lossy().splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["1", sides, _] => {
                    let is_new = sides.contains('A');
                    status.changes.push(Change {
                        is_new,
                        ..Change::tracked(path_after(8))
                    });
                }
                ["u", sides, _] => {
                    let is_new = sides.starts_with('A');
                    status.changes.push(Change {
                        is_new,
                        ..Change::tracked(path_after(10))
                    });
                }
                ["?", ..] => status.changes.push(Change::untracked(path_after(1))),
                ["#", "branch.oid", id] => status.head = id.parse().ok(),
                ["#", "branch.head", name] if name != "(detached)" => {
                    status.branch = name.parse().ok()
                }
                ["#", "branch.ab", counts] => {
                    let counts = counts.split_once(" -");
                    status.divergence = counts.and_then(|(ahead, behind)| {
                        Some((ahead.parse().ok()?, behind.parse().ok()?))
                    });
                }
                _ => {}
            }
        }
        status
    }
}

/// The paths of `changes`, as git reads them with `-z`.
fn path_list<'c>(changes: impl IntoIterator<Item = &'c Change>) -> Vec<u8> {
    changes
        .into_iter()
        .flat_map(|change| change.raw.iter().chain(b"\0"))
        .copied()
        .collect()
}

impl Repo {
    /// Starts `git status` and returns a function that waits for it, so that other work can go on
    /// meanwhile.
    pub fn start_status(&self) -> Result<impl FnOnce() -> Result<Status> + use<>> {
        let mut git = self.git(STATUS);
        let child = if self.work_dir.is_some() {
            Some(git.spawn()?)
        } else {
            None
        };
        Ok(move || match child {
            Some(child) => Ok(Status::parse(&git.finish(child)?)),
            None => Ok(Status::default()),
        })
    }

    pub fn status(&self) -> Result<Status> {
        self.start_status()?()
    }

    /// The uncommitted changes under `paths`.
    pub fn changes_in(&self, paths: &[String]) -> Result<Vec<Change>> {
        Ok(Status::parse(&self.literal(STATUS).args(["--"]).args(paths).run()?).changes)
    }

    pub fn staged_files(&self) -> Result<Vec<String>> {
        self.git(["diff", "--cached", "--name-only", "--no-renames", "-z"])
            .items()
    }

    /// Every file that is not ignored or, in a bare repository, those of HEAD.
    pub fn files(&self) -> Result<Vec<String>> {
        match self.work_dir {
            Some(_) => self
                .git([
                    "ls-files",
                    "-z",
                    "--cached",
                    "--others",
                    "--exclude-standard",
                ])
                .items(),
            None => self
                .git(["ls-tree", "-r", "-z", "--name-only", "HEAD"])
                .items(),
        }
    }

    pub fn is_rebasing(&self) -> bool {
        self.git_dir.join("rebase-merge").exists()
    }

    /// Whether the commit in the making repeats, undoes or merges earlier ones.
    pub fn is_replaying(&self) -> bool {
        let marks = [
            "rebase-apply",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
            "MERGE_HEAD",
        ];
        self.is_rebasing() || marks.iter().any(|mark| self.git_dir.join(mark).exists())
    }

    /// Commits the changes under `paths`, new files too, and leaves whatever else is staged as it
    /// is.
    pub fn commit_only(&self, paths: &[String], message: &str, trailer: &str) -> Result<()> {
        let untracked = path_list(
            self.changes_in(paths)?
                .iter()
                .filter(|change| !change.tracked),
        );
        let on_untracked = |command: &[&str]| {
            if untracked.is_empty() {
                return Ok(());
            }
            self.literal(command)
                .args(["--pathspec-from-file=-", "--pathspec-file-nul"])
                .stdin(&*untracked)
                .check()
        };
        on_untracked(&["add", "--intent-to-add"])?;
        let commit = self.literal([
            "commit",
            "--quiet",
            "--only",
            "--file=-",
            "--trailer",
            trailer,
            "--",
        ]);
        // Our own hooks have nothing to add.
        let committed = commit
            .args(paths)
            .env("HANDOFF_HOOKS", "0")
            .stdin(message)
            .check();
        if committed.is_err() {
            let _ = on_untracked(&["rm", "--cached", "--quiet"]);
        }
        committed
    }

    /// Leaves what `commit` changes since `base`, which is HEAD, in the work tree as changes that
    /// are not staged.
    pub fn unpack(&self, base: Option<CommitId>, commit: CommitId) -> Result<()> {
        let trees = base
            .into_iter()
            .chain([commit])
            .map(|commit| commit.to_string());
        self.git(["read-tree", "-m", "-u"]).args(trees).check()?;
        self.git(if base.is_some() {
            ["reset", "--quiet"]
        } else {
            ["read-tree", "--empty"]
        })
        .check()
    }

    /// A git command whose paths are not globs.
    fn literal<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        self.git(["--literal-pathspecs"]).args(args)
    }

    /// The top of the first work tree, which a bare repository lacks.
    pub fn main_work_dir(&self) -> Option<&Path> {
        if self.common_dir.ends_with(".git") {
            self.common_dir.parent()
        } else {
            None
        }
    }

    /// The top of each work tree, found without running git.
    pub fn work_dirs(&self) -> Vec<PathBuf> {
        let linked = self.gix.worktrees().unwrap_or_default();
        let mut dirs: Vec<_> = linked
            .iter()
            .filter_map(|worktree| worktree.base().ok())
            .collect();
        dirs.extend(self.work_dir.clone());
        dirs.extend(self.main_work_dir().map(Path::to_owned));
        dirs.sort();
        dirs.dedup();
        dirs
    }

    pub fn add_worktree(&self, top: &Path, branch: &Branch) -> Result<()> {
        self.git(["worktree", "add", "--quiet", "--"])
            .args([top])
            .args([&**branch])
            .check()
    }

    pub fn remove_worktree(&self, top: &Path) -> Result<()> {
        self.git(["worktree", "remove", "--"]).args([top]).check()
    }
}

/// Any work tree, by a folder in it, whatever `GIT_DIR` says.
#[derive(Clone, Copy)]
pub struct Worktree<'a>(pub &'a Path);

impl Worktree<'_> {
    fn git<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Git {
        Git::elsewhere(self.0, args)
    }

    pub fn top(self) -> Option<PathBuf> {
        self.git(["rev-parse", "--show-toplevel"]).value()
    }

    pub fn status(self) -> Result<Status> {
        Ok(Status::parse(&self.git(STATUS).run()?))
    }

    /// The status without submodules and other repositories, which a commit of this one cannot
    /// hold.
    pub fn own_status(self) -> Result<Status> {
        let mut status = Status::parse(&self.git(STATUS).args(["--ignore-submodules=all"]).run()?);
        status.changes.retain(|change| !change.path.ends_with('/'));
        Ok(status)
    }

    pub fn path_of(self, change: &Change) -> Result<PathBuf> {
        Ok(self
            .0
            .join(gix::path::from_byte_slice(&change.raw).map_err(Error::from)?))
    }

    /// The tracked paths under `folder`, in any letter case.
    pub fn tracked(self, folder: &str) -> Result<Vec<String>> {
        self.git(["ls-files", "-z", "--", &format!(":(icase){folder}")])
            .items()
    }

    /// Commits `changes` on top of `base` through an index of its own, so that nothing of the
    /// user's moves.
    pub fn commit_aside(
        self,
        base: Option<CommitId>,
        changes: &[Change],
        message: &str,
    ) -> Result<CommitId> {
        let scratch = tempfile::tempdir()?;
        let staging = |args: &[&str]| {
            self.git(args)
                .env("GIT_INDEX_FILE", scratch.path().join("index"))
        };
        let parent = base.map(|base| base.to_string());
        staging(&["read-tree", parent.as_deref().unwrap_or("--empty")]).check()?;
        staging(&[
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ])
        .stdin(path_list(changes))
        .check()?;
        let tree = staging(&["write-tree"]).text()?;

        let mut commit = self.git(["commit-tree", "--no-gpg-sign", "-m", message, &tree]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), "git-handoff");
            commit = commit.env(&format!("GIT_{role}_EMAIL"), "snapshot");
        }
        if let Some(parent) = &parent {
            commit = commit.args(["-p", parent]);
        }
        let id = commit.text()?;
        id.parse().map_err(|_| Error::Command {
            command: "commit-tree".to_owned(),
            said: id,
        })
    }
}
