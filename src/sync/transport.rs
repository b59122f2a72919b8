//! Pushing our refs without touching anything else, whatever the user's settings.

use super::connection::over_network;
use super::remote::{BRANCH, Remote};
use super::tips::{Tips, forwarding_commit};
use crate::error::{Error, Result};
use crate::git::{self, Git, ObjectId, Repo};
use crate::model::CommitId;
use crate::store::LEDGER;

/// A push of the refspecs that it is given, and nothing else.
const PUSH: [&str; 6] = [
    "push",
    "--progress",
    "--no-verify",
    "--no-follow-tags",
    "--recurse-submodules=no",
    "--no-signed",
];
/// These halve the memory that git takes to push a whole history.
const SMALL_PACKING: [&str; 4] = [
    "core.packedGitLimit=64m",
    "core.packedGitWindowSize=8m",
    "core.deltaBaseCacheLimit=32m",
    "pack.deltaCacheSize=32m",
];
/// Git takes a condition only on a ref that the push would change. With `--prune`, this glob would
/// delete the ledger's branch, so requiring its absence fails the push if there is one.
const NO_BRANCH: &str = "refs/handoff-nothing/*:refs/heads/handoff-le*dger";

/// One ref of a push.
pub(super) struct Update {
    pub name: String,
    /// `None` deletes the ref.
    pub new: Option<ObjectId>,
    pub guard: Guard,
}

/// What a push asks of a ref that it moves.
#[derive(Clone, Copy)]
pub(super) enum Guard {
    Force,
    /// That it holds this or, with `None`, does not exist.
    Expect(Option<ObjectId>),
}

impl Update {
    pub fn forced(name: impl Into<String>, new: Option<ObjectId>) -> Self {
        Self {
            name: name.into(),
            new,
            guard: Guard::Force,
        }
    }

    /// Moves the remote's ledger to `tip`, if it still stands where `tips` says.
    pub fn of_ledger(tips: &Tips, tip: ObjectId) -> Self {
        Self {
            name: tips.target_name().to_owned(),
            new: Some(tip),
            guard: Guard::Expect(tips.target()),
        }
    }
}

/// What one `git push` is to do.
#[derive(Default)]
pub(super) struct Parcel {
    pub updates: Vec<Update>,
    /// All of the refs move, or none.
    pub is_atomic: bool,
    /// It fails if the remote keeps the ledger on a branch.
    pub expects_no_branch: bool,
}

impl Parcel {
    pub const MOST_REFS: usize = 200;

    pub fn of(updates: Vec<Update>) -> Self {
        Self {
            updates,
            ..Self::default()
        }
    }
}

pub enum Pushed {
    Landed,
    /// It was refused, in whole or in part, or its reply was lost, and git said this.
    Failed(String),
}

/// Whether git's words on a failed push say that a ref was not where the push expected.
pub(super) fn is_stale(said: &str) -> bool {
    said.contains("stale info")
}

impl Remote {
    /// Pushes the ledger and nothing else.
    pub(super) fn push_ledger(&self, repo: &Repo, tips: &Tips, tip: ObjectId) -> Result<Pushed> {
        if let Some(custom) = tips.to_forward() {
            let forward = Update {
                name: LEDGER.to_owned(),
                new: Some(forwarding_commit(repo, custom)?),
                guard: Guard::Expect(Some(custom)),
            };
            // A host that takes only branches refuses this. A race lost here has to be run again.
            match self.push(repo, &Parcel::of(vec![forward]))? {
                Pushed::Failed(said) if is_stale(&said) => {
                    return Ok(Pushed::Failed(said));
                }
                _ => {}
            }
        }
        self.push(repo, &Parcel::of(vec![Update::of_ledger(tips, tip)]))
    }

    /// Sets or deletes refs there, whatever they hold.
    pub(super) fn push_refs(
        &self,
        repo: &Repo,
        updates: &[(String, Option<ObjectId>)],
    ) -> Result<()> {
        for some in updates.chunks(Parcel::MOST_REFS) {
            let some = some.iter().map(|(name, new)| Update::forced(name, *new));
            if let Pushed::Failed(said) = self.push(repo, &Parcel::of(some.collect()))? {
                return Err(self.unreachable(&said));
            }
        }
        Ok(())
    }

    /// It is an error if the remote never answers, and then nothing has been sent.
    pub(super) fn push(&self, repo: &Repo, parcel: &Parcel) -> Result<Pushed> {
        self.catch_up_own_folder(repo)?;
        match over_network(repo, self.push_command(repo, parcel), self.waiter) {
            Ok(output) if output.success => {}
            Ok(output) => {
                let said = output.said();
                self.learn_from(repo, &said);
                return Ok(Pushed::Failed(said));
            }
            Err(
                silence @ git::Error::TimedOut {
                    has_begun: false, ..
                },
            ) => return Err(self.unreachable(&silence.to_string())),
            Err(error) => return Ok(Pushed::Failed(error.to_string())),
        }
        // If this fails, the next fetch sets our copies right.
        let _ = self.update_copies(repo, &parcel.updates);
        Ok(Pushed::Landed)
    }

    fn push_command(&self, repo: &Repo, parcel: &Parcel) -> Git {
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        let (target, mut settings) = self.push_target(repo);
        settings.extend(SMALL_PACKING.map(str::to_owned));
        let mut options = Vec::new();
        let mut refspecs = Vec::new();
        for Update { name, new, guard } in &parcel.updates {
            match guard {
                Guard::Force => refspecs.push(format!("+{}:{name}", hex(*new))),
                Guard::Expect(old) => {
                    options.push(format!("--force-with-lease={name}:{}", hex(*old)));
                    refspecs.push(format!("{}:{name}", hex(*new)));
                }
            }
        }
        if parcel.is_atomic {
            options.push("--atomic".to_owned());
        }
        if parcel.expects_no_branch {
            options.extend([
                "--prune".to_owned(),
                format!("--force-with-lease={BRANCH}:"),
            ]);
            refspecs.push(NO_BRANCH.to_owned());
        }
        let settings = settings.iter().flat_map(|setting| ["-c", setting]);
        repo.git(settings.chain(PUSH))
            .args(options)
            .args(["--", &target])
            .args(refspecs)
    }

    fn update_copies(&self, repo: &Repo, updates: &[Update]) -> Result<()> {
        let mut deleted = Vec::new();
        for Update { name, new, .. } in updates {
            let Some(copy) = Self::copy_of(name) else {
                continue;
            };
            let copy = self.own_folder() + &copy;
            match new {
                Some(new) => repo.set_ref(&copy, *new, "push")?,
                None => deleted.push(copy),
            }
        }
        if deleted.is_empty() {
            return Ok(());
        }
        repo.delete_refs(deleted.iter().map(|name| (name.as_str(), None)))?;
        self.drop_copies_of_deleted(repo)
    }

    /// Sends the content that Git LFS holds for a commit and for its history. Its own hook would,
    /// but our pushes run no hooks.
    pub(super) fn upload_lfs(&self, repo: &Repo, commit: CommitId) -> Result<()> {
        // What this clone lacks was made in another, which has uploaded it.
        let push = repo
            .lfs(["-c", "lfs.allowIncompletePush=true", "lfs", "push"])
            .args([&self.name, &commit.to_string()]);
        Ok(self.run(repo, push)?.into_result("lfs push")?)
    }

    pub fn refused(&self, tips: &Tips, said: String) -> Error {
        let is_first = !tips.on_branch && tips.target().is_none();
        Error::PushRefused {
            remote: self.name.clone(),
            said,
            is_first,
        }
    }
}
