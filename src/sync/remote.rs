//! Which remote is meant, and where this clone keeps its copies of that remote's refs.

use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::{Branch, Sum};
use crate::store::{LEDGER, NOTES, TRACKING, WIP};

/// Where hosts that take only branches keep the ledger, and its snapshots.
pub const BRANCH: &str = "refs/heads/handoff-ledger";
pub(super) const WIP_BRANCHES: &str = "refs/heads/handoff-wip/";
/// Where a remote keeps the snapshots that a plain fetch must not bring, and how their names end.
/// They hold unpushed commits of submodules, which git would try to fetch, and fail.
pub(super) const WIP_APART: &str = "refs/handoff/wip-apart/";
pub(super) const APART: &str = ".apart";

/// How a remote's ref begins, and how our copy of it does.
type Mapping = (&'static str, &'static str);
const LEDGER_REFS: [Mapping; 3] = [(LEDGER, "ledger"), (NOTES, "notes"), (BRANCH, "branch")];
const SNAPSHOT_REFS: [Mapping; 2] = [(WIP, "wip/"), (WIP_BRANCHES, "wip-branch/")];
const APART_REFS: [Mapping; 1] = [(WIP_APART, "wip-apart/")];

#[derive(Clone, Debug)]
pub struct Remote {
    /// A remote's name, a URL or the path of a bundle.
    pub name: String,
    /// The folder of refs that holds our copies of its refs.
    pub(super) tracking: String,
    pub is_authority: bool,
    /// `init --branch` asked for the branch.
    pub wants_branch: bool,
    /// Git may ask for a password.
    pub may_prompt: bool,
}

impl Remote {
    /// The remote that `handoff.remote` names, followed through a `git remote rename`.
    pub fn configured(repo: &Repo) -> Option<Self> {
        let name = repo
            .config("handoff.remote")
            .filter(|name| !name.is_empty())?;
        let mut remote = Self::authority(repo, &name);
        if repo.config(&format!("remote.{name}.url")).is_none() {
            let fetches_ours = |other: &String| {
                repo.config_all(&format!("remote.{other}.fetch"))
                    .iter()
                    .any(|spec| spec.contains(&remote.tracking))
            };
            remote.name = repo
                .remotes()
                .into_iter()
                .find(fetches_ours)
                .unwrap_or(name);
        }
        Some(remote)
    }

    /// The remote called `name`, or the authority. Until one is configured, that is `origin`.
    pub fn find(repo: &Repo, name: Option<&str>) -> Result<Self> {
        let has_origin = repo.config("remote.origin.url").is_some();
        let authority =
            Self::configured(repo).or_else(|| has_origin.then(|| Self::authority(repo, "origin")));
        let remote = match (name, authority) {
            (Some(name), Some(authority)) if name != authority.name => Self::peer(name),
            (_, Some(authority)) => authority,
            (Some(name), None) if repo.remotes().iter().any(|known| known == name) => {
                Self::authority(repo, name)
            }
            (Some(name), None) => Self::peer(name),
            (None, None) => return Err(Error::NoRemote),
        };
        let is_address = remote.name.contains(':') || std::path::Path::new(&remote.name).exists();
        if remote.name.starts_with('-') || !(is_address || repo.remotes().contains(&remote.name)) {
            return Err(Error::UnknownRemote(remote.name));
        }
        Ok(remote)
    }

    /// The remote called `name`, as the one that decides who owns what.
    pub fn authority(repo: &Repo, name: &str) -> Self {
        Self {
            is_authority: true,
            wants_branch: repo.config_flag("handoff.branch"),
            ..Self::peer(name)
        }
    }

    fn peer(name: &str) -> Self {
        let is_plain = name.parse::<Branch>().is_ok() && !name.contains('/');
        let folder = if is_plain {
            name.to_owned()
        } else {
            Sum::derived(&[name]).to_string()
        };
        Self {
            name: name.to_owned(),
            tracking: format!("{TRACKING}{folder}/"),
            is_authority: false,
            wants_branch: false,
            may_prompt: false,
        }
    }

    /// A bundle is a file, and can only be fetched from.
    pub fn is_bundle(&self, repo: &Repo) -> bool {
        std::path::Path::new(&self.url(repo)).is_file()
    }

    /// Its address, before git rewrites it.
    pub(super) fn url(&self, repo: &Repo) -> String {
        repo.config(&self.key("url"))
            .unwrap_or_else(|| self.name.clone())
    }

    pub(super) fn key(&self, setting: &str) -> String {
        format!("remote.{}.{setting}", self.name)
    }

    /// The name of our copy of one of its refs.
    pub(super) fn copy_of(&self, name: &str) -> Option<String> {
        let mut mappings = LEDGER_REFS
            .into_iter()
            .chain(SNAPSHOT_REFS)
            .chain(APART_REFS);
        mappings.find_map(|(theirs, ours)| {
            Some(format!(
                "{}{ours}{}",
                self.tracking,
                name.strip_prefix(theirs)?
            ))
        })
    }

    /// Globs, since a plain refspec fails the user's fetch while the ref is absent. They never land
    /// on our own refs, where `--prune` would delete unpushed work.
    pub fn refspecs(&self) -> Vec<String> {
        [self.ledger_refspecs(), self.refspecs_of(&SNAPSHOT_REFS)].concat()
    }

    /// Those that bring every snapshot.
    pub(super) fn snapshot_refspecs(&self) -> Vec<String> {
        [
            self.refspecs_of(&SNAPSHOT_REFS),
            self.refspecs_of(&APART_REFS),
        ]
        .concat()
    }

    /// Those of the refspecs that bring none of the project's code.
    pub(super) fn ledger_refspecs(&self) -> Vec<String> {
        self.refspecs_of(&LEDGER_REFS)
    }

    fn refspecs_of(&self, mappings: &[Mapping]) -> Vec<String> {
        mappings
            .iter()
            .map(|(theirs, ours)| format!("+{theirs}*:{}{ours}*", self.tracking))
            .collect()
    }

    /// Every snapshot that it has, by the name of its ref there.
    pub(super) fn snapshot_refs(&self, repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
        let mut refs = Vec::new();
        for (theirs, ours) in SNAPSHOT_REFS.into_iter().chain(APART_REFS) {
            let folder = format!("{}{ours}", self.tracking);
            let copies = repo.list_refs(&folder)?.into_iter();
            refs.extend(copies.map(|(copy, id)| (copy.replacen(&folder, theirs, 1), id)));
        }
        Ok(refs)
    }

    /// Our copies of the refs of every remote but `except`.
    pub(super) fn copies_of_others(
        repo: &Repo,
        except: Option<&Self>,
    ) -> Result<Vec<(String, ObjectId)>> {
        let mut copies = repo.list_refs(TRACKING)?;
        copies.retain(|(name, _)| except.is_none_or(|one| !name.starts_with(&one.tracking)));
        Ok(copies)
    }

    /// Whether a ref is our copy of some remote's snapshot.
    pub(super) fn is_copy_of_snapshot(name: &str) -> bool {
        let within = name
            .strip_prefix(TRACKING)
            .and_then(|rest| rest.split_once('/'));
        let mut mappings = SNAPSHOT_REFS.into_iter().chain(APART_REFS);
        within.is_some_and(|(_, within)| mappings.any(|(_, ours)| within.starts_with(ours)))
    }

    /// The remote-tracking branches that git has made for a ledger on a branch, and its snapshots.
    pub fn fetched_as_branches(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
        let mut refs = Vec::new();
        for remote in repo.remotes() {
            let folder = format!("refs/remotes/{remote}/");
            refs.extend(repo.list_refs(&folder)?.into_iter().filter(|(name, _)| {
                let theirs = name.replacen(&folder, "refs/heads/", 1);
                theirs == BRANCH || theirs.starts_with(WIP_BRANCHES)
            }));
        }
        Ok(refs)
    }

    pub fn is_our_refspec(refspec: &str) -> bool {
        refspec.contains(TRACKING)
    }
}
