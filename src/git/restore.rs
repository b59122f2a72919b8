//! Turning a work tree and its index into those of a stash.
//!
//! Git's own two-way merge writes the files, so it never overwrites one that has changed since it
//! was looked at. It works on a copy of the index, which becomes the real one when all is done.
//! Wherever that is cut short, each file is old, new or half written, and no lock is left.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use gix::bstr::{BStr, BString};

use super::index::Index;
use super::{Change, Entry, Git, Mode, ObjectId, Repo, Result, Stash, Worktree, lfs, modes};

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
        let (index_tree, work_tree) = (self.to.index_tree, self.to.work_tree);
        modes::remember(self.repo, self.worktree, index_tree, work_tree)?;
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
        let mut prefix = BString::from("--prefix=");
        // Git makes the folders of a path only at forward slashes.
        let folder = gix::path::into_bstr(&self.folder)?;
        prefix.extend_from_slice(&gix::path::to_unix_separators_on_windows(folder));
        prefix.push(b'/');
        self.git(["checkout-index", "--force", "-z", "--stdin"])
            .args([gix::path::from_bstring(prefix)?])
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
