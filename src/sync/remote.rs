//! A remote's copy of the ledger: where it is kept, and fetching and pushing it without touching anything else.

use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::git::{self, Files, Git, ObjectId, Output, Repo};
use crate::model::Sum;
use crate::store::history::Commit;
use crate::store::notes::NOTES;
use crate::store::{LEDGER, WIP};

/// Where hosts that take only branches keep the ledger, and its snapshots.
pub const BRANCH: &str = "refs/heads/handoff-ledger";
const WIP_BRANCHES: &str = "refs/heads/handoff-wip/";
/// The file in the custom ref's last commit that sends clones to the branch.
const MOVED: &str = "moved";
const TRACKING: &str = "refs/handoff-remotes/";
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Remote {
    /// A remote's name, a URL or the path of a bundle.
    pub name: String,
    /// The folder of refs that holds our copies of its refs.
    tracking: String,
    pub is_authority: bool,
    /// `init --branch` asked for the branch.
    pub wants_branch: bool,
    /// Git may ask for a password.
    pub may_prompt: bool,
}

/// The remote's refs as of the last fetch.
#[derive(Clone, Debug, PartialEq)]
pub struct Tips {
    custom: Option<ObjectId>,
    /// The tip that the custom ref had before its last commit said "moved".
    moved_from: Option<ObjectId>,
    branch: Option<ObjectId>,
    pub notes: Option<ObjectId>,
    pub on_branch: bool,
    wants_branch: bool,
}

impl Tips {
    /// The remote's ledger.
    pub fn ledger(&self) -> Option<ObjectId> {
        self.branch.or(self.moved_from).or(self.custom)
    }

    /// The ref that a push has to move.
    pub fn target(&self) -> Option<ObjectId> {
        if self.on_branch { self.branch } else { self.custom }
    }

    /// What a clone that had not yet seen the branch may have pushed to the custom ref.
    pub fn straggler(&self) -> Option<ObjectId> {
        self.branch.and(self.custom).filter(|_| self.moved_from.is_none())
    }

    /// Whether the custom ref has yet to say "moved". A clone that asked for the branch may be unable to
    /// push anything else, so it tries only while making the branch.
    pub fn needs_forwarding(&self) -> bool {
        let unmarked = self.on_branch && self.custom.is_some() && self.moved_from.is_none();
        unmarked && (self.branch.is_none() || !self.wants_branch)
    }
}

pub enum Pushed {
    Landed,
    /// It was refused or its reply was lost, and git said this.
    Failed(String),
}

impl Remote {
    /// The remote that `handoff.remote` names, followed through a `git remote rename`.
    pub fn configured(repo: &Repo) -> Option<Self> {
        let name = repo.config("handoff.remote").filter(|name| !name.is_empty())?;
        let mut remote = Self::new(repo, &name, true);
        if repo.config(&format!("remote.{name}.url")).is_none() {
            let fetches_ours = |other: &String| {
                repo.config_all(&format!("remote.{other}.fetch"))
                    .iter()
                    .any(|spec| spec.contains(&remote.tracking))
            };
            remote.name = repo.remotes().into_iter().find(fetches_ours).unwrap_or(name);
        }
        Some(remote)
    }

    /// The remote called `name`, or the authority. Until one is configured, that is `origin`.
    pub fn find(repo: &Repo, name: Option<&str>) -> Result<Self> {
        let has_origin = repo.config("remote.origin.url").is_some();
        let authority =
            Self::configured(repo).or_else(|| has_origin.then(|| Self::new(repo, "origin", true)));
        let remote = match (name, authority) {
            (Some(name), Some(authority)) if name != authority.name => Self::new(repo, name, false),
            (_, Some(authority)) => authority,
            (Some(name), None) => Self::new(repo, name, repo.remotes().iter().any(|it| it == name)),
            (None, None) => {
                let hint = "add a remote, then run `git handoff init --remote NAME`";
                return Err(Code::Usage.error("there is no remote to sync with", hint));
            }
        };
        let is_address = remote.name.contains(':') || std::path::Path::new(&remote.name).exists();
        if remote.name.starts_with('-') || !(is_address || repo.remotes().contains(&remote.name)) {
            let hint = "see `git remote -v`, then run `git handoff init --remote NAME`";
            return Err(Code::NotFound.error(format!("there is no remote '{}'", remote.name), hint));
        }
        Ok(remote)
    }

    pub fn new(repo: &Repo, name: &str, is_authority: bool) -> Self {
        let is_plain = Repo::is_branch_name(name) && !name.contains('/');
        let folder = if is_plain { name.to_owned() } else { Sum::derived(&[name]).to_string() };
        let wants_branch = is_authority && repo.config_flag("handoff.branch");
        Self {
            name: name.to_owned(),
            tracking: format!("{TRACKING}{folder}/"),
            is_authority,
            wants_branch,
            may_prompt: false,
        }
    }

    /// A bundle is a file, and can only be fetched from.
    pub fn is_bundle(&self, repo: &Repo) -> bool {
        std::path::Path::new(&repo.config(&self.key("url")).unwrap_or_else(|| self.name.clone())).is_file()
    }

    fn key(&self, setting: &str) -> String {
        format!("remote.{}.{setting}", self.name)
    }

    /// Pairs of a remote ref's beginning and that of our copy. The first three hold no code.
    fn mappings(&self) -> [(&'static str, String); 5] {
        [
            (LEDGER, "ledger"),
            (NOTES, "notes"),
            (BRANCH, "branch"),
            (WIP, "wip/"),
            (WIP_BRANCHES, "wip-branch/"),
        ]
        .map(|(theirs, ours)| (theirs, format!("{}{ours}", self.tracking)))
    }

    /// Globs, since a plain refspec fails the user's fetch while the ref is absent. They never land on our
    /// own refs, where `--prune` would delete unpushed work.
    pub fn refspecs(&self) -> [String; 5] {
        self.mappings().map(|(theirs, ours)| format!("+{theirs}*:{ours}*"))
    }

    pub fn is_our_refspec(refspec: &str) -> bool {
        refspec.contains(TRACKING)
    }

    pub fn tips(&self, repo: &Repo) -> Result<Tips> {
        let refs = repo.list_refs(&self.tracking)?;
        let tip =
            |name| refs.iter().find(|(it, _)| it.strip_prefix(&self.tracking) == Some(name)).map(|it| it.1);
        let (custom, branch, notes) = (tip("ledger"), tip("branch"), tip("notes"));
        let last = custom.and_then(|id| Commit::read(repo, id).ok());
        let has_moved =
            |it: &Commit| Files::new(repo, Some(it.tree)).original(MOVED).is_ok_and(|it| it.is_some());
        let moved_from = last.filter(has_moved).and_then(|commit| commit.parents.first().copied());
        let on_branch = self.wants_branch || branch.is_some() || moved_from.is_some();
        Ok(Tips { custom, moved_from, branch, notes, on_branch, wants_branch: self.wants_branch })
    }

    /// Whether a fetch that was not ours may have left part of the ledger behind.
    pub fn may_be_cut(&self, repo: &Repo) -> Result<bool> {
        Ok(self.is_partial(repo) || ledger_is_shallow(repo)?)
    }

    fn is_partial(&self, repo: &Repo) -> bool {
        repo.config_flag(&self.key("promisor")) || repo.config("extensions.partialClone").is_some()
    }

    /// Whether every object of the fetched ledger is here, without asking a promisor for any.
    pub fn is_whole(&self, repo: &Repo, tips: &Tips) -> Result<bool> {
        let Some(theirs) = tips.ledger().filter(|_| self.is_partial(repo)) else {
            return Ok(!ledger_is_shallow(repo)?);
        };
        let ours = repo.read_ref(LEDGER)?.map(|ours| format!("^{ours}"));
        let listing =
            repo.git(["rev-list", "--objects", "--missing=print", &theirs.to_string()]).args(ours).text()?;
        Ok(!listing.lines().any(|line| line.starts_with('?')) && !ledger_is_shallow(repo)?)
    }

    pub fn fetch(&self, repo: &Repo) -> Result<Tips> {
        let refspecs = self.refspecs();
        self.fetch_refs(repo, None, &refspecs)?;
        if ledger_is_shallow(repo)? {
            self.fetch_refs(repo, Some("--depth=1000000"), &refspecs[..3])?;
        }
        if !self.is_whole(repo, &self.tips(repo)?)? {
            self.fetch_refs(repo, Some("--refetch"), &refspecs[..3])?;
        }
        self.tips(repo)
    }

    fn fetch_refs(&self, repo: &Repo, option: Option<&str>, refspecs: &[String]) -> Result<()> {
        // The authority is where pushes go, which a `pushurl` makes another place than where fetches do.
        let mut sources: Vec<_> = self.push_url(repo).into_iter().chain([self.name.clone()]).collect();
        let mut backoff = crate::store::Backoff::new(Duration::from_millis(20), Duration::from_millis(400));
        let mut collisions = 0;
        loop {
            let fetch = repo
                .git(["fetch", "--progress", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules"])
                .args([
                    "--prune",
                    "--no-prune-tags",
                    "--no-filter",
                    "--no-auto-gc",
                    "--no-write-commit-graph",
                ])
                .args(option.into_iter().chain(["--refmap=", "--", &sources[0]]))
                .args(refspecs);
            let output = self.run(repo, fetch)?;
            let said = output.said();
            // Another fetch in this clone may be moving the same refs.
            let collided = ["cannot lock ref", ".lock'", "unable to update local ref"]
                .iter()
                .any(|it| said.contains(it));
            match () {
                () if output.success => return Ok(()),
                () if collided && collisions < 8 => collisions += 1,
                () if collided => return Err(Code::Locked.error(said, "run `git handoff doctor --fix`")),
                () if sources.len() > 1 => drop(sources.remove(0)),
                () => return Err(self.unreachable(&said)),
            }
            backoff.pause();
        }
    }

    fn push_url(&self, repo: &Repo) -> Option<String> {
        repo.config_all(&self.key("pushurl")).into_iter().next()
    }

    /// Moves the remote's ledger to `tip`, if it still stands where `tips` says.
    pub fn push_ledger(&self, repo: &Repo, tips: &Tips, tip: ObjectId) -> Result<Pushed> {
        if let Some(custom) = tips.custom.filter(|_| tips.needs_forwarding()) {
            let last = Commit::read(repo, custom)?;
            let mut files = Files::new(repo, Some(last.tree));
            files.write(MOVED.to_owned(), Some(format!("{BRANCH}\n").into()));
            files.write(crate::store::layout::CHANGE.to_owned(), Some(Vec::new()));
            let moved = Commit::stage(repo, files.stage()?, &[last], None, &[])?.id;
            repo.flush(moved)?;
            // A host that takes only branches refuses this. A race lost here has to be run again.
            match self.push(repo, &[(LEDGER, Some(moved))], Some(Some(custom)))? {
                Pushed::Failed(said) if said.contains("stale info") => return Ok(Pushed::Failed(said)),
                _ => {}
            }
        }
        self.push(repo, &[(if tips.on_branch { BRANCH } else { LEDGER }, Some(tip))], Some(tips.target()))
    }

    pub fn push_notes(&self, repo: &Repo, notes: ObjectId) -> Result<()> {
        self.push_or_fail(repo, &[(NOTES, Some(notes))])
    }

    /// The names of the snapshots that the remote has.
    pub fn snapshots(&self, repo: &Repo, tips: &Tips) -> Result<Vec<String>> {
        let folder = &self.mappings()[if tips.on_branch { 4 } else { 3 }].1;
        Ok(repo.list_refs(folder)?.into_iter().map(|(name, _)| name[folder.len()..].to_owned()).collect())
    }

    /// Makes or deletes snapshots there, by name.
    pub fn push_snapshots(
        &self,
        repo: &Repo,
        tips: &Tips,
        changes: &[(String, Option<ObjectId>)],
    ) -> Result<()> {
        let folder = if tips.on_branch { WIP_BRANCHES } else { WIP };
        let names: Vec<_> = changes.iter().map(|(name, _)| format!("{folder}{name}")).collect();
        let updates: Vec<_> =
            names.iter().zip(changes).map(|(name, change)| (name.as_str(), change.1)).collect();
        if updates.is_empty() { Ok(()) } else { self.push_or_fail(repo, &updates) }
    }

    fn push_or_fail(&self, repo: &Repo, updates: &[(&str, Option<ObjectId>)]) -> Result<()> {
        match self.push(repo, updates, None)? {
            Pushed::Landed => Ok(()),
            Pushed::Failed(said) => Err(self.unreachable(&said)),
        }
    }

    /// Pushes exact ids, under a lease on what the refs hold or else by force, with none of the user's settings.
    fn push(
        &self,
        repo: &Repo,
        updates: &[(&str, Option<ObjectId>)],
        lease: Option<Option<ObjectId>>,
    ) -> Result<Pushed> {
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        let force = |name| {
            lease.map_or("--force".to_owned(), |old| format!("--force-with-lease={name}:{}", hex(old)))
        };
        // By name, a mirror would push everything, and every `pushurl` would get the same lease.
        let mirror = repo.config(&self.key("url")).filter(|_| repo.config_flag(&self.key("mirror")));
        let push = repo
            .git([
                "push",
                "--progress",
                "--no-verify",
                "--no-follow-tags",
                "--recurse-submodules=no",
                "--no-signed",
            ])
            .args(updates.iter().map(|(name, _)| force(name)))
            .args(["--", &self.push_url(repo).or(mirror).unwrap_or_else(|| self.name.clone())])
            .args(updates.iter().map(|(name, new)| format!("{}:{name}", hex(*new))));
        match self.run(repo, push) {
            Ok(output) if output.success => {}
            Ok(output) => return Ok(Pushed::Failed(output.said())),
            Err(error) => return Ok(Pushed::Failed(error.to_string())),
        }
        for (name, new) in updates {
            let copy = self.mappings().into_iter().find_map(|(it, ours)| Some(ours + name.strip_prefix(it)?));
            // If this fails, the next fetch sets our copy right.
            let _ = copy.map(|copy| {
                new.map_or_else(|| repo.delete_ref(&copy), |new| repo.set_ref(&copy, new, "push"))
            });
        }
        Ok(Pushed::Landed)
    }

    fn run(&self, repo: &Repo, mut git: Git) -> Result<Output> {
        // Gemini's shell forces this setting empty, on which git fails.
        if repo.config("core.sshCommand").is_some_and(|command| command.is_empty()) {
            git = git.env("GIT_SSH_COMMAND", "ssh");
        }
        let configured =
            repo.config("handoff.timeout").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
        let patience = configured.unwrap_or(if self.may_prompt { PATIENCE * 6 } else { PATIENCE });
        git.over_network(patience, self.may_prompt)
            .map_err(|error: git::Error| self.unreachable(&error.to_string()))
    }

    fn unreachable(&self, said: &str) -> Error {
        Code::Unreachable
            .error(format!("cannot reach {}: {said}", self.name), "run `git handoff sync` once it answers")
    }

    pub fn refused(&self, tips: &Tips, said: &str) -> Error {
        let hint = if tips.on_branch {
            "check your right to push, then run `git handoff sync`"
        } else {
            "if the host takes only branches, run `git handoff init --branch`"
        };
        Code::Unreachable.error(format!("{} did not take the ledger: {said}", self.name), hint)
    }
}

/// `git fetch --depth` cuts the ledger along with the branches.
fn ledger_is_shallow(repo: &Repo) -> Result<bool> {
    let is_cut =
        |id| Commit::read(repo, id).is_ok_and(|commit| commit.is_ledgers() && !commit.parents.is_empty());
    Ok(repo.shallow_commits()?.into_iter().any(is_cut))
}
