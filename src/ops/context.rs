//! What every operation starts from: the repository, who is calling, and the flags that they gave.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::model::*;
use crate::store::Ledger;
use crate::sync::Remote;

/// What the front end could find out about who is calling.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// From `--as` or `HANDOFF_AGENT`.
    pub name: Option<Name>,
    pub session: Option<Digest>,
    pub harness: Option<Name>,
    pub login: Option<Name>,
}

/// The flags that mean the same for every command.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub expect: Option<String>,
    pub key: Option<String>,
    pub at: Option<String>,
    /// `--sync` or `--no-sync`, over `handoff.autoSync`.
    pub sync: Option<bool>,
    pub dry_run: bool,
    pub force: bool,
    pub reason: Option<Text>,
    pub allow_secret: bool,
    /// A person is at the terminal, so git may ask for a password.
    pub may_prompt: bool,
    /// The caller may be in a sandbox that this process is not, so no work tree is changed on its behalf.
    pub confined: bool,
    /// Stands in for the clock.
    pub now: Option<Timestamp>,
}

/// Who the caller is in a given ledger.
pub enum Standing {
    Agent(Actor),
    Human(Actor),
    /// A session that has no name yet.
    New(Digest),
    /// An agent that cannot be told from its neighbours.
    Anonymous,
}

pub struct Context {
    pub repo: Repo,
    pub cwd: PathBuf,
    pub caller: Caller,
    pub options: Options,
    warnings: RefCell<Vec<String>>,
}

impl Context {
    pub fn open(cwd: &Path, caller: Caller, options: Options) -> Result<Self> {
        Ok(Self {
            repo: Repo::discover(cwd)?,
            cwd: cwd.to_owned(),
            caller,
            options,
            warnings: RefCell::default(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.options.now.unwrap_or_else(|| timestamp(SystemTime::now()))
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warn_all(&self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    pub fn place(&self) -> Option<Place> {
        self.repo.work_dir().ok().map(place_of)
    }

    /// A path that the user typed in the current folder.
    pub fn repo_path(&self, typed: &str) -> Result<RepoPath> {
        let Ok(top) = self.repo.work_dir() else { return Ok(typed.parse()?) };
        let real =
            gix::path::realpath(Path::new(typed).parent().map_or(self.cwd.clone(), |it| self.cwd.join(it)));
        let real = real.map_err(crate::git::Error::from)?.join(typed_name(typed));
        let inside = real.strip_prefix(top).ok().filter(|_| !typed.is_empty());
        let inside = inside.ok_or_else(|| {
            crate::model::InvalidInput::malformed("path", typed, "give a path inside the work tree")
        })?;
        Ok(format!("./{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")).parse()?)
    }

    pub fn standing(&self, ledger: &Ledger<'_>) -> Result<Standing> {
        let Caller { name, session, harness, login } = &self.caller;
        if let Some(name) = name {
            return Ok(Standing::Agent(rules::find_actor(ledger, name)?));
        }
        if let Some(session) = *session {
            let bound = ledger.get(&SessionKey(session))?.map(|id| ledger.get(&id)).transpose()?.flatten();
            return Ok(bound.map_or(Standing::New(session), |agent| Standing::Agent(agent.actor())));
        }
        if harness.is_some() {
            return Ok(Standing::Anonymous);
        }
        let name = self.repo.config("user.name").and_then(|name| name.parse().ok()).or(login.clone());
        Ok(Standing::Human(rules::find_actor(ledger, &name.unwrap_or_else(|| Name::known("user")))?))
    }

    /// The caller, if the ledger can say who that is.
    pub fn me(&self, ledger: &Ledger<'_>) -> Result<Option<Actor>> {
        Ok(match self.standing(ledger)? {
            Standing::Agent(actor) | Standing::Human(actor) => Some(actor),
            Standing::New(_) | Standing::Anonymous => None,
        })
    }

    pub fn ask_for_name(&self) -> Error {
        let harness = self.caller.harness.as_deref().unwrap_or("this harness");
        let message = format!(
            "{harness} gives no session id, so this agent cannot be told from another: pass --as NAME"
        );
        Code::Usage.error(message, "choose a name, and pass it with --as or set HANDOFF_AGENT")
    }

    /// The remote called `name`, or the authority.
    pub fn remote(&self, name: Option<&str>) -> Result<Remote> {
        let mut remote = Remote::find(&self.repo, name)?;
        remote.may_prompt = self.options.may_prompt;
        Ok(remote)
    }

    pub(super) fn check_secrets(&self, record: &serde_json::Value) -> Result<(), Refusal> {
        match secret::find_in(record) {
            Some(kind) if !self.options.allow_secret => Err(Refusal::Secret(kind)),
            _ => Ok(()),
        }
    }
}

fn typed_name(typed: &str) -> &std::ffi::OsStr {
    Path::new(typed).components().next_back().map(|last| last.as_os_str()).unwrap_or_default()
}

pub fn place_of(worktree: &Path) -> Place {
    let machine = gethostname::gethostname().to_string_lossy().into_owned();
    Place { machine, worktree: worktree.to_string_lossy().into_owned(), unknown: Unknown::new() }
}

pub fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::from_unix(
        time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs().cast_signed()),
    )
}
