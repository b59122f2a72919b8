//! Turning a work tree and its index into those of a stash.
//!
//! Git's own two-way merge writes the files, so it never overwrites one that has changed since it
//! was looked at. It works on a copy of the index, which becomes the real one when all is done.
//! Wherever that is cut short, each file is old, new or half written, and no lock is left.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};

use super::index::Index;
use super::{Change, Entry, Git, Mode, ObjectId, Repo, Result, Stash, Worktree, lfs};

pub struct Restore<'a> {
    pub repo: &'a Repo,
    pub worktree: &'a Worktree,
    /// The uncommitted changes that may be overwritten, and HEAD's tree with them in it.
    pub replaced: &'a [Change],
    pub from: ObjectId,
    pub to: &'a Stash,
}

impl Restore<'_> {
    /// Finds out whether git would do it, and changes nothing.
    pub fn check(&self) -> Result<()> {
        let index = self.present_index()?;
        drop(index.lock_own(self.repo)?);
        self.merge(&index).args(["--dry-run"]).check()
    }

    pub fn run(&self) -> Result<()> {
        let index = self.present_index()?;
        self.merge(&index).check()?;
        if self.repo.is_sparse() {
            self.bring_in_from_outside_the_cone(&index)?;
        }
        self.stage(&index)?;
        index.install(self.repo)
    }

    fn present_index(&self) -> Result<Index<'_>> {
        let index = Index::copy_of_own(self.worktree)?;
        index.take_files(self.replaced)?;
        Ok(index)
    }

    fn merge(&self, index: &Index<'_>) -> Git {
        index.merge(self.from, self.to.work_tree)
    }

    /// The changed files are put on disk, whatever the sparse checkout leaves out.
    fn bring_in_from_outside_the_cone(&self, index: &Index<'_>) -> Result<()> {
        let changed = self.to.paths(self.worktree)?;
        let present = &changed & &self.worktree.paths_of(self.to.work_tree)?;
        index.update(&["--no-skip-worktree"], &present)?;
        index
            .git(["checkout-index", "--force", "--index", "-z", "--stdin"])
            .list(present)
            .check()
    }

    /// Turns an index that holds the files on disk into the one that the stash was taken with.
    fn stage(&self, index: &Index<'_>) -> Result<()> {
        let Stash {
            intended,
            conflicts,
            ..
        } = self.to;
        let mut edits = self.worktree.diff(self.to.work_tree, self.to.index_tree)?;
        edits.extend(conflicts.keys().map(|path| (path.clone(), None)));
        index.apply(&edits)?;
        let versions = conflicts.iter().flat_map(|(path, versions)| {
            let stages = (1..).zip(versions);
            stages.filter_map(move |(stage, version)| Some((path, (*version)?, stage)))
        });
        index.insert(versions)?;
        self.intend(index, intended)
    }

    /// Git makes such an entry only for a file that is there, so one that has been deleted since
    /// gets a stand-in.
    fn intend(&self, index: &Index<'_>, paths: &BTreeSet<BString>) -> Result<()> {
        let add = || index.git(["add", "--intent-to-add", "--force", "--sparse"]);
        if paths.is_empty() {
            return Ok(());
        }
        let on_disk = self.worktree.paths_of(self.to.work_tree)?;
        let (present, deleted): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| on_disk.contains(*path));
        // Git compares each file with each path that it is given.
        for some in present.chunks(1000) {
            add().paths_on_stdin(some).check()?;
        }
        if !deleted.is_empty() {
            let stand_ins = tempfile::tempdir()?;
            let empty = Entry {
                mode: Mode::File,
                id: self.worktree.write_blob(Vec::new())?,
            };
            let elsewhere = |git: Git| git.tied_to(&self.worktree.git_dir, stand_ins.path());
            let files = Index::empty(self.worktree)?;
            files.insert(deleted.iter().map(|path| (*path, empty, 0)))?;
            elsewhere(files.git(["checkout-index", "--all"])).check()?;
            elsewhere(add()).paths_on_stdin(deleted).check()?;
        }
        Ok(())
    }
}

/// Files of a tree, written out beside the index as a checkout would write them. That runs their
/// filters, downloads and all, and so shows what would fail.
pub struct Trial<'w> {
    index: Index<'w>,
    tree: ObjectId,
    folder: PathBuf,
}

impl<'w> Trial<'w> {
    pub fn new(worktree: &'w Worktree, tree: ObjectId) -> Result<Self> {
        let folder = worktree.git_dir.join("handoff-trial");
        // One that was cut short leaves it behind.
        let _ = fs::remove_dir_all(&folder);
        Ok(Self {
            index: Index::of_tree(worktree, tree)?,
            tree,
            folder,
        })
    }

    fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        // Before 2.41, git goes by the attributes that the work tree has now.
        let git = self.index.git(args);
        git.env("GIT_ATTR_SOURCE", self.tree.to_string())
    }

    /// Those of `paths` that Git LFS stores.
    pub fn in_lfs(&self, paths: &BTreeSet<BString>) -> Result<BTreeSet<BString>> {
        lfs::filtered(self.git(["check-attr"]), paths)
    }

    pub fn write(&self, paths: &BTreeSet<BString>) -> Result<()> {
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(self.folder.join(""));
        self.git(["checkout-index", "--force", "-z", "--stdin"])
            .args([prefix])
            .list(paths)
            .check()
    }

    pub fn file(&self, path: &BStr) -> Result<PathBuf> {
        Ok(self.folder.join(gix::path::from_byte_slice(path)?))
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

impl Worktree {
    /// The ignored files and repositories in a folder.
    pub fn ignored_under(&self, folder: &Path) -> Result<Vec<BString>> {
        let listing = self
            .git(["--literal-pathspecs", "ls-files", "-z", "--others"])
            .args(["--ignored", "--exclude-standard", "--"])
            .args([folder])
            .run()?;
        Ok(split(&listing).map(BString::from).collect())
    }

    /// Those of `paths` that are ignored and not tracked.
    pub fn ignored_among(&self, paths: &BTreeSet<BString>) -> Result<Vec<BString>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // That keeps a name which begins with a colon from being read as magic.
        let here = paths.iter().map(|path| [b"./", path.as_slice()].concat());
        let output = self
            .git(["check-ignore", "-z", "--stdin"])
            .list(here)
            .output()?;
        let ignored = split(&output.stdout).filter_map(|path| path.strip_prefix(b"./"));
        let ignored = ignored.map(BString::from).collect();
        // Finding none is a failure to git, of which it says nothing.
        if !output.stderr.is_empty() {
            output.into_result("check-ignore")?;
        }
        Ok(ignored)
    }

    /// The branch that a rebase or a bisection will return to, while HEAD is detached for it.
    pub(super) fn branch_set_aside(&self) -> Option<String> {
        let marks = [
            "rebase-merge/head-name",
            "rebase-apply/head-name",
            "BISECT_START",
        ];
        let read = |mark| fs::read_to_string(self.git_dir.join(mark)).ok();
        let name = marks.into_iter().find_map(read)?;
        Some(name.trim().trim_start_matches("refs/heads/").to_owned())
    }

    /// The git command that has stopped half way here, by the file that it keeps meanwhile.
    pub fn unfinished_command(&self) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "git rebase"),
            ("rebase-apply/applying", "git am"),
            ("rebase-apply", "git rebase"),
            ("MERGE_HEAD", "git merge"),
            ("CHERRY_PICK_HEAD", "git cherry-pick"),
            ("REVERT_HEAD", "git revert"),
            ("sequencer", "git cherry-pick or revert"),
        ];
        let mut marks = marks.into_iter();
        let found = marks.find(|(mark, _)| self.git_dir.join(mark).exists());
        found.map(|(_, command)| command)
    }
}

fn split(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split_str("\0").filter(|item| !item.is_empty())
}
