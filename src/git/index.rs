//! An index of our own, so that nothing of the user's moves until all of a job is ready.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::lock::acquire::Fail;

use super::entry::{Edits, Entry};
use super::{Change, Git, ObjectId, Repo, Result, Unstaged, Worktree};

/// These keep the index in one complete file, and let it take in a file with mixed line ends.
const SETTINGS: [&str; 4] = [
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.safecrlf=false",
];

pub(super) struct Index<'w> {
    worktree: &'w Worktree,
    folder: tempfile::TempDir,
}

impl<'w> Index<'w> {
    pub fn empty(worktree: &'w Worktree) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { worktree, folder })
    }

    /// With all of a tree, also in a sparse checkout.
    pub fn of_tree(worktree: &'w Worktree, tree: ObjectId) -> Result<Self> {
        let index = Self::empty(worktree)?;
        index
            .git(["read-tree", "--no-sparse-checkout", &tree.to_string()])
            .check()?;
        Ok(index)
    }

    /// A copy of the user's, which knows the files that are unchanged.
    pub fn copy_of_own(worktree: &'w Worktree) -> Result<Self> {
        let index = Self::empty(worktree)?;
        let own = worktree.git_dir.join("index");
        if own.exists() {
            copy_with_time(&own, &mut File::create(index.path())?)?;
        }
        index
            .git(["update-index", "-q", "--unmerged", "--refresh"])
            .check()?;
        Ok(index)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let settings = SETTINGS.into_iter().flat_map(|setting| ["-c", setting]);
        let git = self.worktree.git(settings.chain(args));
        git.env("GIT_INDEX_FILE", self.path())
    }

    pub fn apply(&self, edits: &Edits) -> Result<()> {
        // A file has to go before a folder can take its name, and the other way round.
        let removed = edits.iter().filter(|(_, entry)| entry.is_none());
        self.update(&["--force-remove"], removed.map(|(path, _)| path))?;
        let entries = edits
            .iter()
            .filter_map(|(path, entry)| Some((path, (*entry)?, 0)));
        self.insert(entries)
    }

    /// Adds entries, each at its stage of a merge, or at 0.
    pub fn insert<'p>(
        &self,
        entries: impl Iterator<Item = (&'p BString, Entry, usize)>,
    ) -> Result<()> {
        let lines: Vec<_> = entries
            .map(|(path, entry, stage)| [format!("{entry} {stage}\t").as_bytes(), path].concat())
            .collect();
        if lines.is_empty() {
            return Ok(());
        }
        self.git(["update-index", "-z", "--index-info"])
            .list(lines)
            .check()
    }

    /// Stages what the work tree has at the paths of `changes`.
    pub fn take_files(&self, changes: &[Change]) -> Result<()> {
        let paths = |wanted: Unstaged| {
            let chosen = changes
                .iter()
                .filter(move |change| change.unstaged == wanted);
            chosen.map(|change| &change.raw)
        };
        self.update(&["--force-remove"], paths(Unstaged::Removed))?;
        self.update(&["--add", "--replace"], paths(Unstaged::Changed))
    }

    /// Runs `git update-index` on some paths.
    pub fn update<'p>(
        &self,
        flags: &[&str],
        paths: impl IntoIterator<Item = &'p BString>,
    ) -> Result<()> {
        let paths: Vec<_> = paths.into_iter().collect();
        if paths.is_empty() {
            return Ok(());
        }
        self.git(["update-index"])
            .args(flags)
            .args(["-z", "--stdin"])
            .list(paths)
            .check()
    }

    /// The command that takes the work tree, with this index, from one tree to another.
    pub fn merge(&self, from: ObjectId, to: ObjectId) -> Git {
        self.git(["read-tree", "-m", "-u", "--no-recurse-submodules"])
            .args([from.to_string(), to.to_string()])
    }

    pub fn tree(&self) -> Result<ObjectId> {
        self.git(["write-tree"]).parsed()
    }

    /// Makes this the user's index, in one step and under git's lock.
    pub fn install(&self, repo: &Repo) -> Result<()> {
        let mut lock = self.lock_own(repo)?;
        lock.with_mut(|file| copy_with_time(&self.path(), file))?;
        lock.commit().map_err(|failed| failed.error)?;
        Ok(())
    }

    pub fn lock_own(&self, repo: &Repo) -> Result<gix::lock::File> {
        Ok(gix::lock::File::acquire_to_update_resource(
            self.worktree.git_dir.join("index"),
            Fail::AfterDurationWithBackoff(std::time::Duration::from_secs(1)),
            None,
            repo.gix.refs.shared_repository_permissions,
        )?)
    }
}

/// Git trusts the recorded size and time of a file only if the index is younger than that.
fn copy_with_time(source: &Path, target: &mut File) -> io::Result<()> {
    let mut source = File::open(source)?;
    io::copy(&mut source, target)?;
    target.set_modified(source.metadata()?.modified()?)
}
