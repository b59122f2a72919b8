//! The repository. Objects and refs go through gix, in process; transport and work trees go through `git`.

mod ancestry;
mod branches;
mod command;
mod commits;
mod log;
mod objects;
mod refs;
mod tree;
mod worktree;

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use command::{Git, Output};
pub use gix::ObjectId;
pub use gix::objs::Kind;
pub use log::Logged;
pub use refs::Swap;
pub use tree::Files;
pub use worktree::{Change, Status, Worktree};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not in a git repository: {0}")]
    NoRepository(String),
    #[error("this needs a work tree, and the repository is bare")]
    Bare,
    #[error("cannot write to the repository: {0}")]
    ReadOnly(String),
    #[error("object {0} is missing from the repository")]
    Missing(ObjectId),
    #[error("object {id} is {fault}")]
    Unfit { id: ObjectId, fault: String },
    #[error("git {command} failed: {said}")]
    Command { command: String, said: String },
    #[error("git {command} made no progress for {seconds} seconds")]
    TimedOut { command: String, seconds: u64 },
    #[error("{0}")]
    Storage(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if is_denial(&error) { Self::ReadOnly(error.to_string()) } else { Self::Storage(error.to_string()) }
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        let mut said: Vec<_> = error.iter_errors().map(ToString::to_string).collect();
        said.dedup_by(|cause, outer| outer.contains(cause.as_str()));
        let said = said.join(": ");
        let mut causes = error.iter_errors().filter_map(|cause| cause.downcast_ref::<io::Error>());
        if causes.any(is_denial) { Self::ReadOnly(said) } else { Self::Storage(said) }
    }
}

fn is_denial(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}

pub struct Repo {
    gix: gix::Repository,
    /// This worktree's own git directory.
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_dir: Option<PathBuf>,
    /// gix cannot read or write reftable, so there refs go through `git`.
    reftable: bool,
    /// The objects of a push that `pre-receive` is judging, which gix does not look for.
    quarantine: Option<gix::odb::Handle>,
    /// Objects that have an id but are not on disk yet. They read like any other.
    staged: RefCell<HashMap<ObjectId, (Kind, Vec<u8>)>>,
    trees: RefCell<HashMap<ObjectId, Rc<tree::Tree>>>,
}

impl Repo {
    /// Opens the repository that git would, from `folder` and the `GIT_*` variables.
    pub fn discover(folder: &Path) -> Result<Self> {
        // Under this cap an object can be read at once, without first asking for its size.
        let cap = format!("gitoxide.objects.allocLimit={}", crate::model::limits::RECORD.most);
        let capped = |options: gix::open::Options, _| options.config_overrides([cap]);
        let mut gix = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            folder,
            Default::default(),
            capped,
        )
        .map(gix::Repository::from)
        .map_err(|error| Error::NoRepository(error.to_string()))?;
        gix.objects.ignore_replacements = true;
        let absolute = |path: &Path| gix::path::realpath(path).map_err(Error::from);
        Ok(Self {
            git_dir: absolute(gix.git_dir())?,
            common_dir: absolute(gix.common_dir())?,
            work_dir: gix.workdir().map(absolute).transpose()?,
            reftable: gix
                .config_snapshot()
                .string("extensions.refStorage")
                .is_some_and(|it| it == "reftable"),
            quarantine: None,
            staged: RefCell::default(),
            trees: RefCell::default(),
            gix,
        })
    }

    pub fn read_quarantine(&mut self, objects: &Path) -> Result<()> {
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(crate::model::limits::RECORD.most),
            ..Default::default()
        };
        self.quarantine = Some(gix::odb::at_opts(objects, self.hash_kind(), [], options)?);
        Ok(())
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn work_dir(&self) -> Result<&Path> {
        self.work_dir.as_deref().ok_or(Error::Bare)
    }

    /// Where this clone keeps what is its own and can be deleted: the cache, trusted commands, times.
    pub fn local_path(&self, name: &str) -> PathBuf {
        self.common_dir.join("handoff").join(name)
    }

    /// Replaces a file under [`Self::local_path`] in one step.
    pub fn write_local(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let path = self.local_path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let draft = path.with_extension(format!("{:x}", fastrand::u64(..)));
        std::fs::write(&draft, content).and_then(|()| std::fs::rename(&draft, path)).inspect_err(|_| {
            let _ = std::fs::remove_file(&draft);
        })
    }

    /// Whether the repository belongs to the user, or is listed in `safe.directory`.
    pub fn is_trusted(&self) -> bool {
        self.gix.git_dir_trust() == gix::sec::Trust::Full
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.gix.config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    pub fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// Runs `git config` on this repository's own file.
    pub fn configure<S: AsRef<std::ffi::OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<()> {
        self.git(["config", "--local"]).args(args).check()
    }

    pub fn remotes(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// The commits at which a shallow clone's history is cut.
    pub fn shallow_commits(&self) -> Result<Vec<ObjectId>> {
        Ok(self.gix.shallow_commits()?.map(|commits| commits.iter().copied().collect()).unwrap_or_default())
    }

    /// Whether `core.fsync` covers `component`, which is `loose-object` or `reference`.
    fn must_fsync(&self, component: &str) -> bool {
        let covers = |word: &str| {
            [component, "committed", "added", "all"].contains(&word)
                || (word, component) == ("objects", "loose-object")
        };
        // As in git, a word with a minus only takes away from the default, which holds neither of ours.
        let asked =
            self.config("core.fsync").is_some_and(|words| words.split(',').map(str::trim).any(covers));
        asked || (component == "loose-object" && self.config_flag("core.fsyncObjectFiles"))
    }
}
