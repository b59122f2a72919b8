//! What every operation starts from: the repository, who is calling, and how.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::json;

use crate::error::{Error, Result};
use crate::git::{Git, Repo, Waiter, Worktree};
use crate::model::{
    Actor, InvalidInput, Name, Place, Refusal, RepoPath, Session, Site, Sum, Text, Timestamp,
    Unknown, rules, secret,
};
use crate::os;
use crate::store::{LEDGER, Ledger};
use crate::sync::{self, Remote};
use crate::warning::Warning;

/// What the front end could find out about who is calling.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The name that the caller chose.
    pub name: Option<Name>,
    pub session: Option<Session>,
    pub harness: Option<Name>,
    pub login: Option<Name>,
}

/// The choices that mean the same for every operation.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The version since which the records that a write touches must be unchanged.
    pub expect: Option<String>,
    /// Makes a repeat of a write return the first result.
    pub key: Option<String>,
    /// The version to read in place of the newest.
    pub at: Option<String>,
    pub sync: SyncChoice,
    pub dry_run: bool,
    /// Reads keep nothing of what has arrived, and never reach the network.
    pub passive: bool,
    /// Ownership is overridden, for `reason`.
    pub force: bool,
    pub reason: Option<Text>,
    pub allow_secret: bool,
    pub waiter: Waiter,
    /// The caller may be in a sandbox that this process is not in, so no work tree is changed on
    /// its behalf.
    pub confined: bool,
    /// Stands in for the clock.
    pub now: Option<Timestamp>,
}

/// Whether to reach the remote.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SyncChoice {
    /// As `handoff.autoSync` says.
    #[default]
    Auto,
    Always,
    /// The same as `Auto`, but a write leaves the remote to the background process.
    WithoutWaiting,
    Never,
}

/// Who the caller is in a given ledger.
pub enum Identity {
    Agent(Actor),
    Human(Actor),
    /// A session that has no name yet.
    New(Session),
    /// An agent that cannot be told from its neighbours.
    Anonymous,
}

/// What another thread needs for a context of its own.
#[derive(Clone)]
pub struct Opener {
    pub cwd: PathBuf,
    options: Options,
}

impl Opener {
    pub fn open(&self, folder: &Path, caller: Caller) -> Result<Context> {
        Context::open(folder, caller, self.options.clone())
    }
}

pub struct Context {
    pub repo: Repo,
    pub cwd: PathBuf,
    pub caller: Caller,
    pub(super) options: Options,
    warnings: RefCell<Vec<Warning>>,
    /// The remote has not answered in time, and is not waited for again.
    pub(super) has_given_up: Cell<bool>,
}

impl Context {
    pub fn open(cwd: &Path, caller: Caller, options: Options) -> Result<Self> {
        let repo = Repo::discover(cwd)?;
        Ok(Self {
            repo,
            cwd: cwd.to_owned(),
            caller,
            options,
            warnings: RefCell::default(),
            has_given_up: Cell::new(false),
        })
    }

    /// The same repository and clock, for another caller or with other options.
    pub fn reopen(&self, caller: Caller, options: Options) -> Result<Self> {
        Self::open(
            &self.cwd,
            caller,
            Options {
                now: self.options.now,
                ..options
            },
        )
    }

    /// For work that goes on while nobody is there to type a password.
    pub fn unattended_opener(&self) -> Opener {
        Opener {
            cwd: self.cwd.clone(),
            options: Options {
                waiter: Waiter::Program,
                ..self.options.clone()
            },
        }
    }

    /// The same caller in the worktree that holds `file`, if that is given in full and is in
    /// another of this repository's.
    pub fn in_worktree_of(&self, file: &str) -> Result<Option<Self>> {
        let worktree = self.repo.worktree_holding(Path::new(file));
        worktree
            .map(|worktree| worktree.top)
            .filter(|top| self.repo.work_dir().ok() != Some(top))
            .map(|top| self.in_folder(&top))
            .transpose()
    }

    /// The same caller, somewhere else.
    pub fn in_folder(&self, folder: &Path) -> Result<Self> {
        Self::open(folder, self.caller.clone(), self.options.clone())
    }

    /// For a write beside the one that the caller's key and expectation are for.
    pub fn for_side_write(&self) -> Result<Self> {
        let options = Options {
            key: None,
            expect: None,
            ..self.options.clone()
        };
        self.reopen(self.caller.clone(), options)
    }

    pub fn now(&self) -> Timestamp {
        self.options
            .now
            .unwrap_or_else(|| timestamp(SystemTime::now()))
    }

    /// Why the caller says that they are doing this.
    pub fn reason(&self) -> Option<&Text> {
        self.options.reason.as_ref()
    }

    pub fn allows_secrets(&self) -> bool {
        self.options.allow_secret
    }

    pub fn is_dry_run(&self) -> bool {
        self.options.dry_run
    }

    /// Whether the caller has asked for the remote, whatever the settings say.
    pub fn wants_sync(&self) -> bool {
        self.options.sync == SyncChoice::Always
    }

    /// Whether the caller must not be kept waiting for the network.
    pub(super) fn is_offline(&self) -> bool {
        self.has_given_up.get()
            || matches!(
                self.options.sync,
                SyncChoice::WithoutWaiting | SyncChoice::Never
            )
    }

    pub fn is_confined(&self) -> bool {
        self.options.confined
    }

    pub fn warn(&self, warning: impl Into<Warning>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    pub fn warn_all(&self, warnings: impl IntoIterator<Item: Into<Warning>>) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    pub fn drop_warnings(&self, is_outdated: impl Fn(&Warning) -> bool) {
        let mut warnings = self.warnings.borrow_mut();
        warnings.retain(|warning| !is_outdated(warning));
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        self.warnings.take()
    }

    pub fn place(&self) -> Option<Place> {
        self.repo.work_dir().ok().map(place_of)
    }

    pub(super) fn site(&self) -> Option<Site> {
        let branch = self.repo.current_branch();
        let worktree = self.repo.worktree().ok()?;
        Some(Site {
            worktree: site_of(&worktree),
            is_linked: worktree.is_linked(),
            branch: branch.filter(|own| Some(own) != self.repo.main_branch().as_ref()),
            unknown: Unknown::new(),
        })
    }

    /// Where the git directory is that all worktrees share.
    pub fn clone_place(&self) -> Place {
        place_of(self.repo.common_dir())
    }

    /// A path that the user typed in the current folder.
    pub fn repo_path(&self, typed: &str) -> Result<RepoPath> {
        let Ok(top) = self.repo.work_dir() else {
            return Ok(typed.parse()?);
        };
        // The last part is not resolved, so that a link is reserved as itself.
        let folder = self
            .cwd
            .join(Path::new(typed).parent().unwrap_or(Path::new("")));
        let name = Path::new(typed)
            .components()
            .next_back()
            .map(|last| last.as_os_str());
        let real = os::real_path(&folder).map_err(crate::git::Error::from)?;
        match real.join(name.unwrap_or_default()).strip_prefix(top) {
            Ok(inside) if !typed.is_empty() => {
                Ok(format!("./{}", self.repo.path_in_git(inside)).parse()?)
            }
            _ => Err(
                InvalidInput::malformed("path", typed, "give a path inside the work tree").into(),
            ),
        }
    }

    pub fn identity(&self, ledger: &Ledger<'_>) -> Result<Identity> {
        let Caller {
            name,
            session,
            harness,
            ..
        } = &self.caller;
        if let Some(name) = name {
            return Ok(Identity::Agent(rules::find_actor(ledger, name)?));
        }
        if let Some(session) = *session {
            let bound = session
                .agent(ledger)?
                .map(|id| ledger.get(&id))
                .transpose()?
                .flatten();
            return Ok(bound.map_or(Identity::New(session), |agent| {
                Identity::Agent(agent.actor())
            }));
        }
        if harness.is_some() {
            return Ok(Identity::Anonymous);
        }
        Ok(Identity::Human(self.user(ledger)?))
    }

    /// The person whose clone this is, whoever is calling.
    pub fn user(&self, ledger: &Ledger<'_>) -> Result<Actor> {
        let configured = self.repo.config("user.name");
        let name = configured
            .and_then(|name| name.parse().ok())
            .or(self.caller.login.clone())
            .unwrap_or_else(|| Name::known("user"));
        Ok(rules::find_actor(ledger, &name)?)
    }

    /// The caller, if the ledger can say who that is.
    pub fn me(&self, ledger: &Ledger<'_>) -> Result<Option<Actor>> {
        Ok(match self.identity(ledger)? {
            Identity::Agent(actor) | Identity::Human(actor) => Some(actor),
            Identity::New(_) | Identity::Anonymous => None,
        })
    }

    pub fn anonymous(&self) -> Error {
        Error::Anonymous(self.caller.harness.clone())
    }

    /// The remote called `name`, or the authority.
    pub fn remote(&self, name: Option<&str>) -> Result<Remote> {
        let mut remote = Remote::find(&self.repo, name)?;
        remote.waiter = self.options.waiter;
        Ok(remote)
    }

    /// The authority, unless this clone keeps a ledger that it has never shared.
    pub fn remote_of_ledger(&self) -> Result<Option<Remote>> {
        if Remote::configured(&self.repo).is_some() {
            return self.remote(None).map(Some);
        }
        let Ok(remote) = self.remote(None) else {
            return Ok(None);
        };
        let has_synced = remote.tips(&self.repo)?.ledger().is_some();
        Ok((has_synced || self.repo.read_ref(LEDGER)?.is_none()).then_some(remote))
    }

    /// The authority, unless there is none or the caller wants no network or no change.
    pub fn remote_to_fetch_from(&self) -> Option<Remote> {
        if self.is_offline() || self.options.dry_run {
            return None;
        }
        self.remote(None).ok()
    }

    /// Runs a git command that fetches from somewhere other than the authority.
    pub fn download(&self, git: Git) -> Result<()> {
        let output = sync::over_network(&self.repo, git, self.options.waiter)?;
        Ok(output.into_result("fetch")?)
    }

    pub fn check_secrets(&self, content: &impl Serialize) -> Result<(), Refusal> {
        match secret::find_in(&json!(content)) {
            Some(kind) if !self.options.allow_secret => Err(Refusal::Secret(kind)),
            _ => Ok(()),
        }
    }
}

pub fn place_of(worktree: &Path) -> Place {
    Place {
        machine: gethostname::gethostname().to_string_lossy().into_owned(),
        worktree: worktree.to_string_lossy().into_owned(),
        unknown: Unknown::new(),
    }
}

pub fn is_on_this_machine(place: &Place) -> bool {
    place.machine == place_of(Path::new("")).machine
}

/// What a worktree is known by, even after `git worktree move`.
pub fn site_of(worktree: &Worktree) -> Sum {
    place_of(&worktree.git_dir()).sum()
}

pub fn timestamp(time: SystemTime) -> Timestamp {
    let since_1970 = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    Timestamp::from_unix(since_1970.as_secs().cast_signed())
}
