//! Fetching the ledger without touching anything else, whatever the user's settings.

use std::time::Duration;

use super::remote::Remote;
use super::tips::Tips;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Branch, CommitId};
use crate::store::history::Commit;
use crate::store::{Backoff, LEDGER};

/// How often a fetch is tried again while another process is moving the same refs.
const COLLISIONS: usize = 8;
/// What git says then. The last two are for a ref that is deleted while git goes through them all,
/// in this clone and on the remote.
const COLLISION_WORDS: [&str; 5] = [
    "cannot lock ref",
    ".lock'",
    "unable to update local ref",
    "bad object refs/handoff-remotes/",
    "not our ref 0000000000",
];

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
const WHOLE: &str = "--no-filter";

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
        let before = self.plain_copies(repo)?;
        let folder = self.own_folder();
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
        if !self.is_whole(repo, &self.tips_in(repo, &folder)?)? {
            self.fetch_refs(repo, &[WHOLE, "--refetch"], &ledger)?;
        }
        self.mark_own_folder_current(repo, &before)?;
        // If the user's fetch has them locked, our next one does it.
        let _ = self.drop_copies_of_deleted(repo);
        self.tips_in(repo, &folder)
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
            if COLLISION_WORDS.iter().any(|words| said.contains(words)) {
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

    /// Its refs whose names begin so, as they are now.
    pub(super) fn list_refs(
        &self,
        repo: &Repo,
        beginnings: &[&str],
    ) -> Result<Vec<(String, ObjectId)>> {
        let source = self.push_url(repo).unwrap_or_else(|| self.name.clone());
        let patterns = beginnings.iter().map(|name| format!("{name}*"));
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

    /// Where its branches stand now.
    pub(super) fn branch_tips(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let tips = self.look_at_branches(repo, &[""])?;
        Ok(tips.into_iter().map(|(_, id)| id).collect())
    }

    /// Fetches the commits of the branches whose names begin so. The user's copies of them stay as
    /// they are, since `git push --force-with-lease` trusts those.
    pub fn look_at_branches(
        &self,
        repo: &Repo,
        beginnings: &[&str],
    ) -> Result<Vec<(String, ObjectId)>> {
        let folder = format!("{}heads/", self.tracking);
        let refspec = |name| format!("+refs/heads/{name}*:{folder}{name}*");
        self.fetch_refs(repo, &[], &Vec::from_iter(beginnings.iter().map(refspec)))?;
        let copies = repo.list_refs(&folder)?;
        repo.delete_refs(copies.iter().map(|(name, _)| (name.as_str(), None)))?;
        let tip = |(name, id): (String, _)| Some((name.strip_prefix(&folder)?.to_owned(), id));
        Ok(copies.into_iter().filter_map(tip).collect())
    }
}

/// `git fetch --depth` cuts the ledger along with the branches.
fn ledger_is_shallow(repo: &Repo) -> Result<bool> {
    let is_cut = |id| {
        Commit::read(repo, id)
            .is_ok_and(|commit| commit.is_ledgers(repo) && !commit.parents.is_empty())
    };
    Ok(repo.shallow_commits()?.into_iter().any(is_cut))
}
