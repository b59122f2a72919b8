//! What every operation starts from: the repository, who is calling, and a ledger that is up to date.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Code, Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::*;
use crate::store::{self, LEDGER, Ledger, Staged, notes, outbox};
use crate::sync::{self, Remote, Synced, replay};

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

/// The stored tip with what has arrived since it was written, perhaps only staged.
pub(super) struct CaughtUp {
    pub tip: Option<ObjectId>,
    /// The same without the outbox.
    pub settled: Option<ObjectId>,
    /// The authority's tip, which is on the first-parent chain of `tip`.
    pub base: Option<ObjectId>,
    pub queued: Vec<outbox::Queued>,
}

/// A ledger as a reader sees it.
pub struct View<'r> {
    pub ledger: Ledger<'r>,
    /// The version to report, which leaves out what is only queued.
    pub version: Option<ObjectId>,
    /// Events that wait in an outbox and show in `ledger` already.
    pub queued: Vec<Event>,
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
        let (warning, mut warnings) = (warning.into(), self.warnings.borrow_mut());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warn_all(&self, warnings: impl IntoIterator<Item = String>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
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
        let inside =
            inside.ok_or_else(|| Refusal::malformed("path", typed, "give a path inside the work tree"))?;
        Ok(format!("./{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")).parse()?)
    }

    pub fn standing(&self, ledger: &Ledger<'_>) -> Result<Standing> {
        let Caller { name, session, harness, login } = &self.caller;
        if let Some(name) = name {
            return rules::find_actor(ledger, name).map(Standing::Agent);
        }
        if let Some(session) = *session {
            let bound = ledger.get(&SessionKey(session))?.map(|id| ledger.get(&id)).transpose()?.flatten();
            return Ok(bound.map_or(Standing::New(session), |agent| Standing::Agent(agent.actor())));
        }
        if harness.is_some() {
            return Ok(Standing::Anonymous);
        }
        let name = self.repo.config("user.name").and_then(|name| name.parse().ok()).or(login.clone());
        rules::find_actor(ledger, &name.unwrap_or_else(|| Name::known("user"))).map(Standing::Human)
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

    /// The ledger that a read should show. It keeps what has arrived if it can, and needs no write access.
    pub fn read(&self) -> Result<View<'_>> {
        if self.options.sync == Some(true) {
            self.pull()?;
        }
        if let Some(version) = &self.options.at {
            let version = Some(self.version(version)?);
            return Ok(View { ledger: Ledger::at(&self.repo, version)?, version, queued: Vec::new() });
        }
        let stored = self.repo.read_ref(LEDGER)?;
        let arrived = self.catch_up(stored, true)?;
        if arrived.tip == stored && arrived.queued.is_empty() || self.options.dry_run {
            return self.view(arrived);
        }
        let kept = store::transact(&self.repo, |tip| {
            let arrived = self.catch_up(tip, true)?;
            Ok((arrived.tip.map(|tip| Staged { tip, why: "take in what arrived".to_owned() }), arrived))
        });
        match kept {
            Ok(kept) => {
                self.settle(&kept, true);
                Ok(View { ledger: Ledger::at(&self.repo, kept.tip)?, version: kept.tip, queued: Vec::new() })
            }
            Err(_) => self.view(self.catch_up(stored, false)?),
        }
    }

    /// The same as [`Self::read`], but it never writes and never reaches the network.
    pub fn peek(&self) -> Result<View<'_>> {
        self.view(self.catch_up(self.repo.read_ref(LEDGER)?, false)?)
    }

    fn view(&self, arrived: CaughtUp) -> Result<View<'_>> {
        let queued: Vec<_> = arrived.queued.into_iter().flat_map(|file| file.events).collect();
        if !queued.is_empty() {
            self.warn(format!(
                "{} shown here queued in {}",
                text::count(queued.len(), "change"),
                outbox::FOLDER
            ));
        }
        Ok(View { ledger: Ledger::at(&self.repo, arrived.tip)?, version: arrived.settled, queued })
    }

    pub fn pull(&self) -> Result<()> {
        let mut synced = Synced::default();
        let pulled = sync::pull(&self.repo, &self.remote(None)?, &mut synced);
        self.warn_all(synced.warnings);
        pulled.map(drop)
    }

    /// Stages `stored` with what a plain `git fetch` brought and what waits in the outboxes.
    pub(super) fn catch_up(&self, stored: Option<ObjectId>, may_fetch: bool) -> Result<CaughtUp> {
        let (settled, base) = self.take_in_fetched(stored, may_fetch).unwrap_or_else(|error| {
            self.warn(format!("what was fetched is not shown: {error}"));
            (stored, None)
        });
        let (queued, ignored) = outbox::pending(&self.repo);
        self.warn_all(ignored);
        let mut tip = settled;
        if !queued.is_empty() {
            let (mut ledger, mut events) = (Ledger::at(&self.repo, settled)?, Vec::new());
            for event in queued.iter().flat_map(|file| &file.events) {
                if !replay::is_taken(&ledger, event)? {
                    replay::apply_or_set_aside(&mut ledger, event)?;
                    events.push(event.clone());
                }
            }
            if !events.is_empty() {
                tip = Some(ledger.stage(&events, None, base)?);
            }
        }
        Ok(CaughtUp { tip, settled, base, queued })
    }

    fn take_in_fetched(
        &self,
        ours: Option<ObjectId>,
        may_fetch: bool,
    ) -> Result<(Option<ObjectId>, Option<ObjectId>)> {
        let Some(remote) = Remote::configured(&self.repo) else { return Ok((ours, None)) };
        let mut tips = remote.tips(&self.repo)?;
        if remote.may_be_cut(&self.repo)?
            && !sync::has_taken_in(&self.repo, ours, &tips)?
            && !remote.is_whole(&self.repo, &tips)?
        {
            // Git itself fetches on demand in such a clone.
            if !may_fetch || self.options.sync == Some(false) {
                return Err(
                    Code::Failed.error("the fetch left out part of the ledger; run `git handoff sync`", "")
                );
            }
            tips = remote.fetch(&self.repo)?;
        }
        Ok((sync::take_in(&self.repo, &remote, ours, &tips)?, tips.ledger()))
    }

    /// Tidies up once what arrived is safely in the ledger.
    pub(super) fn settle(&self, arrived: &CaughtUp, notes_may_differ: bool) {
        for file in &arrived.queued {
            // One that stays is skipped next time, since the ledger knows its events.
            let _ = std::fs::remove_file(&file.path);
        }
        if notes_may_differ && let Err(error) = notes::refresh(&self.repo) {
            self.warn(format!("cannot write the notes: {error}"));
        }
    }

    /// The commit that `typed` names: a version, its beginning, `~N` for N writes ago, or any revision of git's.
    pub fn version(&self, typed: &str) -> Result<ObjectId> {
        let revision = if typed.starts_with('~') { format!("{LEDGER}{typed}") } else { typed.to_owned() };
        let found = typed
            .parse()
            .ok()
            .or_else(|| self.repo.expand(typed))
            .or_else(|| Some(self.repo.commit(&revision)?.0));
        match found.map(|id| (id, Ledger::at(&self.repo, Some(id)))) {
            Some((_, Err(error @ Error::Stated { code: Code::Upgrade, .. }))) => Err(error),
            Some((id, Ok(_))) => Ok(id),
            _ => Err(Code::NotFound
                .error(format!("'{typed}' is not a version of the ledger"), "see `git handoff log`")),
        }
    }
}

fn typed_name(typed: &str) -> &std::ffi::OsStr {
    Path::new(typed).components().next_back().map(|last| last.as_os_str()).unwrap_or_default()
}

pub fn place_of(worktree: &Path) -> Place {
    let machine = gethostname::gethostname().to_string_lossy().into_owned();
    Place { machine, worktree: worktree.to_string_lossy().into_owned() }
}

pub fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::from_unix(
        time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs().cast_signed()),
    )
}
