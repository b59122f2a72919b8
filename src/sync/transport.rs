//! Fetching and pushing the ledger without touching anything else, whatever the user's settings.

use std::time::Duration;

use super::remote::{APART, BRANCH, Remote, WIP_APART};
use super::tips::{Tips, forwarding_commit};
use crate::error::{Error, Result};
use crate::git::{self, Git, ObjectId, Output, Repo};
use crate::model::{Branch, CommitId};
use crate::store::history::Commit;
use crate::store::{Backoff, LEDGER, NOTES};

const PATIENCE: Duration = Duration::from_secs(20);
/// How often a fetch is tried again while another in this clone is moving the same refs.
const COLLISIONS: usize = 8;

/// A fetch of the refspecs that it is given, and nothing else.
const FETCH: [&str; 8] = [
    "fetch",
    "--progress",
    "--no-write-fetch-head",
    "--no-tags",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-write-commit-graph",
    "--refmap=",
];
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
const WHOLE: &str = "--no-filter";

/// What a push asks of the refs that it moves.
#[derive(Clone, Copy)]
enum Guard {
    Force,
    /// That they hold this or, with `None`, do not exist.
    Lease(Option<ObjectId>),
}

pub enum Pushed {
    Landed,
    /// It was refused or its reply was lost, and git said this.
    Failed(String),
}

impl Remote {
    /// Whether a fetch that was not ours may have left part of the ledger behind.
    pub fn may_be_cut(&self, repo: &Repo) -> Result<bool> {
        Ok(self.is_partial(repo) || ledger_is_shallow(repo)?)
    }

    fn is_partial(&self, repo: &Repo) -> bool {
        repo.config_flag(&self.key("promisor")) || repo.config("extensions.partialClone").is_some()
    }

    /// Whether every object of the fetched ledger is here, without asking a promisor for any.
    pub fn is_whole(&self, repo: &Repo, tips: &Tips) -> Result<bool> {
        let (true, Some(theirs)) = (self.is_partial(repo), tips.ledger()) else {
            return Ok(!ledger_is_shallow(repo)?);
        };
        let ours = repo.read_ref(LEDGER)?.map(|ours| format!("^{ours}"));
        let listing = repo
            .git([
                "rev-list",
                "--objects",
                "--missing=print",
                &theirs.to_string(),
            ])
            .args(ours)
            .text()?;
        Ok(!listing.lines().any(|line| line.starts_with('?')) && !ledger_is_shallow(repo)?)
    }

    pub fn fetch(&self, repo: &Repo) -> Result<Tips> {
        let ledger = self.ledger_refspecs();
        if self.is_partial(repo) {
            // A snapshot builds on commits whose objects this clone may only have been promised.
            self.fetch_refs(repo, &[WHOLE], &ledger)?;
            self.fetch_refs(repo, &[], &self.snapshot_refspecs())?;
        } else {
            self.fetch_refs(
                repo,
                &[WHOLE],
                &[ledger.clone(), self.snapshot_refspecs()].concat(),
            )?;
        }
        if ledger_is_shallow(repo)? {
            self.fetch_refs(repo, &[WHOLE, "--depth=1000000"], &ledger)?;
        }
        if !self.is_whole(repo, &self.tips(repo)?)? {
            self.fetch_refs(repo, &[WHOLE, "--refetch"], &ledger)?;
        }
        self.tips(repo)
    }

    fn fetch_refs(&self, repo: &Repo, options: &[&str], refspecs: &[String]) -> Result<()> {
        // The authority is where pushes go, which `pushurl` or `pushInsteadOf` makes another place
        // than where fetches do.
        let mut sources: Vec<_> = self
            .push_url(repo)
            .into_iter()
            .chain([self.name.clone()])
            .collect();
        let mut backoff = Backoff::new(Duration::from_millis(20), Duration::from_millis(400));
        let mut collisions = 0;
        loop {
            let fetch = repo
                .git(FETCH)
                .args(["--prune", "--no-prune-tags"])
                .args(options)
                .args(["--", &sources[0]])
                .args(refspecs);
            let output = self.run(repo, fetch)?;
            if output.success {
                return Ok(());
            }
            let said = output.said();
            if ["cannot lock ref", ".lock'", "unable to update local ref"]
                .iter()
                .any(|words| said.contains(words))
            {
                collisions += 1;
                if collisions > COLLISIONS {
                    return Err(Error::FetchLocked(said));
                }
            } else if sources.len() > 1 {
                sources.remove(0);
            } else {
                return Err(self.unreachable(&said));
            }
            backoff.pause();
        }
    }

    fn push_url(&self, repo: &Repo) -> Option<String> {
        let stated = repo.config_all(&self.key("pushurl")).into_iter().next();
        stated.or_else(|| repo.push_instead_of(&self.url(repo)))
    }

    /// What `git push` is given. By name, a mirror would push everything, and every `pushurl` would
    /// get the same lease.
    pub(super) fn push_target(&self, repo: &Repo) -> String {
        let stated = repo.config_all(&self.key("pushurl"));
        if stated.len() <= 1 && !repo.config_flag(&self.key("mirror")) {
            return self.name.clone();
        }
        stated.into_iter().next().unwrap_or_else(|| self.url(repo))
    }

    /// Moves the remote's ledger to `tip`, if it still stands where `tips` says.
    pub fn push_ledger(&self, repo: &Repo, tips: &Tips, tip: ObjectId) -> Result<Pushed> {
        if let Some(custom) = tips.to_forward() {
            let moved = forwarding_commit(repo, custom)?;
            // A host that takes only branches refuses this. A race lost here has to be run again.
            match self.push(repo, &[(LEDGER, Some(moved))], Guard::Lease(Some(custom)))? {
                Pushed::Failed(said) if said.contains("stale info") => {
                    return Ok(Pushed::Failed(said));
                }
                _ => {}
            }
        }
        self.push(
            repo,
            &[(if tips.on_branch { BRANCH } else { LEDGER }, Some(tip))],
            Guard::Lease(tips.target()),
        )
    }

    pub fn push_notes(&self, repo: &Repo, notes: ObjectId) -> Result<()> {
        self.push_refs(repo, &[(NOTES.to_owned(), Some(notes))])
    }

    /// The snapshots that the remote has, by name.
    pub fn snapshots(&self, repo: &Repo, tips: &Tips) -> Result<Vec<(String, ObjectId)>> {
        let apart = (!tips.on_branch).then_some(WIP_APART);
        let mut snapshots = Vec::new();
        for theirs in apart.into_iter().chain([tips.snapshot_folder()]) {
            let folder = self.copy_of(theirs).expect("we keep copies of snapshots");
            let copies = repo.list_refs(&folder)?.into_iter();
            snapshots.extend(copies.map(|(name, id)| (name[folder.len()..].to_owned(), id)));
        }
        Ok(snapshots)
    }

    /// Makes or deletes snapshots there, by name.
    pub fn push_snapshots(
        &self,
        repo: &Repo,
        tips: &Tips,
        changes: &[(String, Option<ObjectId>)],
    ) -> Result<()> {
        let folder = |name: &str| {
            if name.ends_with(APART) && !tips.on_branch {
                WIP_APART
            } else {
                tips.snapshot_folder()
            }
        };
        let updates: Vec<_> = changes
            .iter()
            .map(|(name, new)| (format!("{}{name}", folder(name)), *new))
            .collect();
        self.push_refs(repo, &updates)
    }

    /// Sets or deletes refs there, whatever they hold.
    pub(super) fn push_refs(
        &self,
        repo: &Repo,
        updates: &[(String, Option<ObjectId>)],
    ) -> Result<()> {
        let updates = Vec::from_iter(updates.iter().map(|(name, new)| (name.as_str(), *new)));
        if updates.is_empty() {
            return Ok(());
        }
        match self.push(repo, &updates, Guard::Force)? {
            Pushed::Landed => Ok(()),
            Pushed::Failed(said) => Err(self.unreachable(&said)),
        }
    }

    /// Pushes exact ids. `None` deletes a ref.
    fn push(
        &self,
        repo: &Repo,
        updates: &[(&str, Option<ObjectId>)],
        guard: Guard,
    ) -> Result<Pushed> {
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        let force = |name| match guard {
            Guard::Force => "--force".to_owned(),
            Guard::Lease(old) => format!("--force-with-lease={name}:{}", hex(old)),
        };
        let settings = SMALL_PACKING
            .into_iter()
            .flat_map(|setting| ["-c", setting]);
        let push = repo
            .git(settings.chain(PUSH))
            .args(updates.iter().map(|(name, _)| force(name)))
            .args(["--", &self.push_target(repo)])
            .args(
                updates
                    .iter()
                    .map(|(name, new)| format!("{}:{name}", hex(*new))),
            );
        match self.run(repo, push) {
            Ok(output) if output.success => {}
            Ok(output) => return Ok(Pushed::Failed(output.said())),
            Err(error) => return Ok(Pushed::Failed(error.to_string())),
        }
        for (name, new) in updates {
            let Some(copy) = self.copy_of(name) else {
                continue;
            };
            // If this fails, the next fetch sets our copy right.
            let _ = match new {
                Some(new) => repo.set_ref(&copy, *new, "push"),
                None => repo.delete_ref(&copy),
            };
        }
        Ok(Pushed::Landed)
    }

    /// Sends the content that Git LFS holds for a commit and for its history. Its own hook would,
    /// but our pushes run no hooks.
    pub fn upload_lfs(&self, repo: &Repo, commit: CommitId) -> Result<()> {
        // What this clone lacks was made in another, which has uploaded it.
        let push = repo
            .lfs(["-c", "lfs.allowIncompletePush=true", "lfs", "push"])
            .args([&self.name, &commit.to_string()]);
        Ok(self.run(repo, push)?.into_result("lfs push")?)
    }

    pub fn download_lfs(&self, repo: &Repo, commits: &[CommitId]) -> Result<()> {
        let fetch = repo.lfs(["lfs", "fetch", &self.name]);
        let fetch = fetch.args(commits.iter().map(ToString::to_string));
        Ok(self.run(repo, fetch)?.into_result("lfs fetch")?)
    }

    /// Brings our copy of one of its branches up to date.
    pub fn fetch_branch(&self, repo: &Repo, branch: &Branch) -> Result<()> {
        if !repo.remotes().contains(&self.name) {
            return Ok(());
        }
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{}/{branch}", self.name);
        let fetch = repo
            .git(FETCH)
            .args(["--no-prune", "--", &self.name, &refspec]);
        Ok(self.run(repo, fetch)?.into_result("fetch")?)
    }

    /// Its refs in some folders, as they are now.
    pub(super) fn list_refs(
        &self,
        repo: &Repo,
        folders: &[&str],
    ) -> Result<Vec<(String, ObjectId)>> {
        let source = self.push_url(repo).unwrap_or_else(|| self.name.clone());
        let patterns = folders.iter().map(|folder| format!("{folder}*"));
        let list = repo
            .git(["ls-remote", "--refs", "--", &source])
            .args(patterns);
        let output = self.run(repo, list)?;
        if !output.success {
            return Err(self.unreachable(&output.said()));
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs
            .filter_map(|(id, name)| Some((name.to_owned(), id.parse().ok()?)))
            .collect())
    }

    /// Where its branches stand now. The user's copies of them stay as they are.
    pub(super) fn branch_tips(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let folder = format!("{}heads/", self.tracking);
        self.fetch_refs(repo, &[], &[format!("+refs/heads/*:{folder}*")])?;
        let copies = repo.list_refs(&folder)?;
        repo.delete_refs(copies.iter().map(|(name, _)| (name.as_str(), None)))?;
        Ok(copies.into_iter().map(|(_, id)| id).collect())
    }

    fn run(&self, repo: &Repo, git: Git) -> Result<Output> {
        over_network(repo, git, self.may_prompt)
            .map_err(|error| self.unreachable(&error.to_string()))
    }

    fn unreachable(&self, said: &str) -> Error {
        Error::Unreachable {
            remote: self.name.clone(),
            said: said.to_owned(),
        }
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

/// Runs a command that talks to some remote, with the patience that the user has set.
pub fn over_network(repo: &Repo, mut git: Git, may_prompt: bool) -> git::Result<Output> {
    // Gemini's shell forces this setting empty, on which git fails.
    if repo
        .config("core.sshCommand")
        .is_some_and(|command| command.is_empty())
    {
        git = git.env("GIT_SSH_COMMAND", "ssh");
    }
    let configured = repo
        .config("handoff.timeout")
        .and_then(|seconds| seconds.parse().ok())
        .map(Duration::from_secs);
    let usual = if may_prompt { PATIENCE * 6 } else { PATIENCE };
    git.over_network(configured.unwrap_or(usual), may_prompt)
}

/// `git fetch --depth` cuts the ledger along with the branches.
fn ledger_is_shallow(repo: &Repo) -> Result<bool> {
    let is_cut = |id| {
        Commit::read(repo, id)
            .is_ok_and(|commit| commit.is_ledgers(repo) && !commit.parents.is_empty())
    };
    Ok(repo.shallow_commits()?.into_iter().any(is_cut))
}
