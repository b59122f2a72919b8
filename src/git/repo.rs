//! A repository and its folders. The files beside this one each add the methods for one subject to
//! [`Repo`].

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use gix::bstr::BString;
use gix::objs::tree::EntryMode;

use super::{Error, Git, Kind, ObjectId, Result, open};
use crate::model::limits;
use crate::os;

/// The entries of a parsed tree, by name.
pub(super) type Tree = BTreeMap<BString, (EntryMode, ObjectId)>;

pub struct Repo {
    pub(super) gix: gix::Repository,
    /// This worktree's own git directory.
    pub(super) git_dir: PathBuf,
    pub(super) common_dir: PathBuf,
    pub(super) work_dir: Option<PathBuf>,
    /// `GIT_NAMESPACE`, which gix applies to every ref, and git only to those that it serves.
    namespace: Option<gix::refs::Namespace>,
    /// gix cannot read or write reftable, so there refs go through `git`.
    pub(super) reftable: bool,
    /// The objects of a push that `pre-receive` is judging, which gix does not look for.
    pub(super) quarantine: Option<gix::odb::Handle>,
    /// In a server's hook, where whoever pushes can add replacements for commits.
    is_receiving: bool,
    /// Objects that have an id but are not on disk yet. They read like any other.
    pub(super) staged: RefCell<HashMap<ObjectId, (Kind, Vec<u8>)>>,
    pub(super) trees: RefCell<HashMap<ObjectId, Rc<Tree>>>,
}

impl Repo {
    /// Opens the repository that git would, from `folder` and the `GIT_*` variables.
    pub fn discover(folder: &Path) -> Result<Self> {
        let mut gix = open::open(folder)?;
        gix.objects.ignore_replacements = true;
        let git_dir = os::real_path(gix.git_dir())?;
        Ok(Self {
            common_dir: os::real_path(gix.common_dir())?,
            work_dir: open::work_dir(&gix, &git_dir)?,
            git_dir,
            namespace: gix.refs.namespace.take(),
            reftable: gix
                .config_snapshot()
                .string("extensions.refStorage")
                .is_some_and(|storage| storage == "reftable"),
            quarantine: None,
            is_receiving: false,
            staged: RefCell::default(),
            trees: RefCell::default(),
            gix,
        })
    }

    /// Reads what a server's hook is judging: the objects in quarantine, and the refs of the
    /// namespace that is pushed to.
    pub fn receive(&mut self, quarantine: Option<&Path>) -> Result<()> {
        self.gix.refs.namespace = self.namespace.take();
        self.is_receiving = true;
        let Some(objects) = quarantine else {
            return Ok(());
        };
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(limits::RECORD.most),
            ..Default::default()
        };
        self.quarantine = Some(gix::odb::at_opts(objects, self.hash_kind(), [], options)?);
        Ok(())
    }

    /// A git command that runs at the top of this worktree.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let git = match &self.work_dir {
            // `safe.bareRepository` wants a bare one named.
            None => Git::new(&self.git_dir, args).env("GIT_DIR", &self.git_dir),
            // What the caller's variables name may be relative to a folder that git is not run in.
            Some(top) if is_placed_by_variables() => {
                Git::new(top, args).tied_to(&self.git_dir, top)
            }
            Some(top) => Git::new(top, args).tied_unless_found(&self.git_dir, top),
        };
        if self.is_receiving {
            git.env("GIT_NO_REPLACE_OBJECTS", "1")
        } else {
            git
        }
    }

    /// Lets git decide whether to pack, and does not wait. It runs outside any work tree, since
    /// Windows removes no folder that a process is in.
    pub fn start_gc(&self) {
        let gc = Git::new(&self.common_dir, ["gc", "--auto", "--quiet"]).untied();
        gc.env("GIT_DIR", &self.common_dir).detach();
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

    /// How long ago a file under [`Self::local_path`] was written. One from the future is as old
    /// as can be, so that a clock which was set back holds nothing up.
    pub fn local_age(&self, name: &str) -> Option<Duration> {
        let written = self.local_path(name).metadata().ok()?.modified().ok()?;
        Some(written.elapsed().unwrap_or(Duration::MAX))
    }

    /// Replaces a file under [`Self::local_path`] in one step.
    pub fn write_local(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let path = self.local_path(name);
        self.make_folder(path.parent().unwrap_or(&path))?;
        os::replace_file(&path, content, |draft| self.share(draft))
    }

    /// Opens a file under [`Self::local_path`] to lock. Windows locks none that is open only for
    /// appending.
    pub fn open_lock(&self, name: &str) -> io::Result<File> {
        File::options().write(true).open(self.ensure_local(name)?)
    }

    /// Opens a file under [`Self::local_path`] at its end, for a command to print to. Git's shell on
    /// Windows cannot print to one that is open only for appending.
    pub fn open_log(&self, name: &str) -> io::Result<File> {
        let path = self.ensure_local(name)?;
        let mut log = File::options().write(true).append(cfg!(unix)).open(path)?;
        log.seek(SeekFrom::End(0))?;
        Ok(log)
    }

    /// Makes an empty file under [`Self::local_path`], unless it is there.
    fn ensure_local(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.local_path(name);
        if !path.exists() {
            self.make_folder(path.parent().unwrap_or(&path))?;
            if File::create_new(&path).is_ok() {
                self.share(&path)?;
            }
        }
        Ok(path)
    }

    /// Removes a file or a folder under [`Self::local_path`], if it is there.
    pub fn remove_local(&self, name: &str) -> io::Result<()> {
        let path = self.local_path(name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
            Ok(_) => std::fs::remove_file(path),
            Err(_) => Ok(()),
        }
    }

    /// Makes a folder in the git directory, and those above it, as `core.sharedRepository` asks.
    pub fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let sharing = self.gix.refs.shared_repository_permissions;
        gix_fs::dir::create::all(folder, Default::default(), sharing).map(drop)
    }

    /// Opens a new file to the users that `core.sharedRepository` names.
    pub fn share(&self, file: &Path) -> io::Result<()> {
        let sharing = self.gix.refs.shared_repository_permissions;
        let own = file.metadata()?.permissions();
        let shared = gix_fs::adjust_shared_repository_permissions(own.clone(), sharing);
        if shared == own {
            return Ok(());
        }
        std::fs::set_permissions(file, shared)
    }

    /// The commits at which a shallow clone's history is cut.
    pub fn shallow_commits(&self) -> Result<Vec<ObjectId>> {
        Ok(self
            .gix
            .shallow_commits()?
            .map(|commits| commits.iter().copied().collect())
            .unwrap_or_default())
    }
}

pub fn is_placed_by_variables() -> bool {
    ["GIT_DIR", "GIT_WORK_TREE"]
        .into_iter()
        .any(|name| std::env::var_os(name).is_some())
}
