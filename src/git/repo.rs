//! Opening a repository, its folders and its configuration. The files beside this one each add the
//! methods for one subject to [`Repo`].

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::bstr::BString;
use gix::objs::tree::EntryMode;

use super::{Error, Git, Kind, ObjectId, Result};
use crate::model::{Case, limits};

/// The entries of a parsed tree, by name.
pub(super) type Tree = BTreeMap<BString, (EntryMode, ObjectId)>;

pub struct Repo {
    pub(super) gix: gix::Repository,
    /// This worktree's own git directory.
    pub(super) git_dir: PathBuf,
    pub(super) common_dir: PathBuf,
    pub(super) work_dir: Option<PathBuf>,
    /// gix cannot read or write reftable, so there refs go through `git`.
    pub(super) reftable: bool,
    /// The objects of a push that `pre-receive` is judging, which gix does not look for.
    pub(super) quarantine: Option<gix::odb::Handle>,
    /// Objects that have an id but are not on disk yet. They read like any other.
    pub(super) staged: RefCell<HashMap<ObjectId, (Kind, Vec<u8>)>>,
    pub(super) trees: RefCell<HashMap<ObjectId, Rc<Tree>>>,
}

impl Repo {
    /// Opens the repository that git would, from `folder` and the `GIT_*` variables.
    pub fn discover(folder: &Path) -> Result<Self> {
        // Under this cap an object can be read at once, without first asking for its size.
        let cap = format!("gitoxide.objects.allocLimit={}", limits::RECORD.most);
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
                .is_some_and(|storage| storage == "reftable"),
            quarantine: None,
            staged: RefCell::default(),
            trees: RefCell::default(),
            gix,
        })
    }

    pub fn read_quarantine(&mut self, objects: &Path) -> Result<()> {
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(limits::RECORD.most),
            ..Default::default()
        };
        self.quarantine = Some(gix::odb::at_opts(objects, self.hash_kind(), [], options)?);
        Ok(())
    }

    /// A git command that runs at the top of this worktree.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let git = Git::new(self.work_dir.as_ref().unwrap_or(&self.git_dir), args);
        // An inherited GIT_DIR may be relative, and `safe.bareRepository` wants a bare one named.
        match &self.work_dir {
            None => git.env("GIT_DIR", &self.git_dir),
            Some(work_dir) if std::env::var_os("GIT_DIR").is_some() => git
                .env("GIT_DIR", &self.git_dir)
                .env("GIT_WORK_TREE", work_dir),
            Some(_) => git,
        }
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn work_dir(&self) -> Result<&Path> {
        self.work_dir.as_deref().ok_or(Error::Bare)
    }

    /// Where this clone keeps what is its own and can be deleted: the cache, trusted commands,
    /// times.
    pub fn local_path(&self, name: &str) -> PathBuf {
        self.common_dir.join("handoff").join(name)
    }

    /// Replaces a file under [`Self::local_path`] in one step.
    pub fn write_local(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let path = self.local_path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let draft = path.with_extension(format!("{:x}", fastrand::u64(..)));
        let written = std::fs::write(&draft, content).and_then(|()| std::fs::rename(&draft, path));
        if written.is_err() {
            let _ = std::fs::remove_file(&draft);
        }
        written
    }

    /// Whether the repository belongs to the user, or is listed in `safe.directory`.
    pub fn is_trusted(&self) -> bool {
        self.gix.git_dir_trust() == gix::sec::Trust::Full
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.gix
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string())
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self
            .gix
            .config_snapshot()
            .plumbing()
            .strings(key)
            .unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    pub fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// Whether paths in this work tree differ by letter case.
    pub fn case(&self) -> Case {
        Case::ignored_if(self.config_flag("core.ignoreCase"))
    }

    /// Runs `git config` on this repository's own file.
    pub fn configure<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<()> {
        self.git(["config", "--local"]).args(args).check()
    }

    pub fn remotes(&self) -> Vec<String> {
        self.gix
            .remote_names()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// The commits at which a shallow clone's history is cut.
    pub fn shallow_commits(&self) -> Result<Vec<ObjectId>> {
        Ok(self
            .gix
            .shallow_commits()?
            .map(|commits| commits.iter().copied().collect())
            .unwrap_or_default())
    }

    /// Whether `core.fsync` asks that loose objects be synced.
    pub(super) fn must_fsync_objects(&self) -> bool {
        self.fsync_names(&["loose-object", "objects"]) || self.config_flag("core.fsyncObjectFiles")
    }

    /// Whether `core.fsync` asks that refs be synced.
    pub(super) fn must_fsync_refs(&self) -> bool {
        self.fsync_names(&["reference"])
    }

    /// Whether `core.fsync` names one of `components`, or a group that holds both objects and refs.
    fn fsync_names(&self, components: &[&str]) -> bool {
        let Some(words) = self.config("core.fsync") else {
            return false;
        };
        // As in git, a word with a minus only takes away from the default, which holds neither of
        // ours.
        let mut words = words.split(',').map(str::trim);
        words
            .any(|word| components.contains(&word) || ["committed", "added", "all"].contains(&word))
    }
}
