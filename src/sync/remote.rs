//! Which remote is meant, and what this clone calls its copies of that remote's refs.

use std::cell::Cell;

use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo, Waiter};
use crate::model::{Branch, Sum};
use crate::store::{LEDGER, NOTES, TRACKING, WAITING, WIP};

/// Where hosts that take only branches keep the ledger, and its snapshots.
pub const BRANCH: &str = "refs/heads/handoff-ledger";
pub(super) const WIP_BRANCHES: &str = "refs/heads/handoff-wip/";
/// Where a remote keeps the snapshots that a plain fetch must not bring, and how their names end.
/// They hold unpushed commits of submodules, which git would try to fetch, and fail.
pub(super) const WIP_APART: &str = "refs/handoff/wip-apart/";
pub(super) const APART: &str = ".apart";

/// Within a remote's folder, the copies that no fetch of the user's ever locks.
pub(super) const ASIDE: &str = "aside/";

/// How a remote's ref begins, and how our copy of it does.
type Mapping = (&'static str, &'static str);
const LEDGER_REFS: [Mapping; 3] = [(LEDGER, "ledger"), (NOTES, "notes"), (BRANCH, "branch")];
const SNAPSHOT_REFS: [Mapping; 2] = [(WIP, "wip/"), (WIP_BRANCHES, "wip-branch/")];
const APART_REFS: [Mapping; 1] = [(WIP_APART, "wip-apart/")];
const WAITING_REFS: [Mapping; 1] = [(WAITING, "waiting/")];

#[derive(Clone, Debug)]
pub struct Remote {
    /// A remote's name, a URL or the path of a bundle.
    pub name: String,
    /// The folder of refs that holds our copies of its refs.
    pub(super) tracking: String,
    pub is_authority: bool,
    /// `init --branch` asked for the branch.
    pub wants_branch: bool,
    pub waiter: Waiter,
    /// We write the set of copies that no fetch of the user's ever locks.
    pub works_aside: bool,
    /// We have fetched or pushed, and go by what we saw, whatever the user fetches meanwhile.
    pub(super) has_connected: Cell<bool>,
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
            works_aside: true,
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
            waiter: Waiter::Program,
            works_aside: false,
            has_connected: Cell::new(false),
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

    /// The folder of refs that our fetches and pushes write to.
    pub(super) fn own_folder(&self) -> String {
        let aside = if self.works_aside { ASIDE } else { "" };
        format!("{}{aside}", self.tracking)
    }

    /// The name, within a folder, of our copy of one of its refs.
    pub(super) fn copy_of(name: &str) -> Option<String> {
        all_mappings()
            .find_map(|(theirs, ours)| Some(format!("{ours}{}", name.strip_prefix(theirs)?)))
    }

    /// Globs, since a plain refspec fails the user's fetch while the ref is absent. They never land
    /// on our own refs, where `--prune` would delete unpushed work.
    pub fn refspecs(&self) -> Vec<String> {
        refspecs_into(&self.tracking, LEDGER_REFS.into_iter().chain(SNAPSHOT_REFS))
    }

    /// Those with which we fetch every snapshot.
    pub(super) fn snapshot_refspecs(&self) -> Vec<String> {
        refspecs_into(&self.own_folder(), snapshot_mappings())
    }

    /// Those with which we fetch all that is none of the project's code.
    pub(super) fn ledger_refspecs(&self) -> Vec<String> {
        let mut mappings = LEDGER_REFS.to_vec();
        if self.is_authority {
            mappings.extend(WAITING_REFS);
        }
        refspecs_into(&self.own_folder(), mappings.into_iter())
    }

    /// The snapshots that have copies in `folder`, by the names of their refs on the remote.
    pub(super) fn snapshots_in(repo: &Repo, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        originals(repo, folder, snapshot_mappings())
    }

    /// The same for waiting events.
    pub(super) fn waiting_in(repo: &Repo, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        originals(repo, folder, WAITING_REFS.into_iter())
    }

    /// Our copies of its waiting events, which the user's fetch never prunes.
    pub(super) fn copies_of_waiting(&self, repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
        let [(_, ours)] = WAITING_REFS;
        let list = |set| repo.list_refs(&format!("{}{set}{ours}", self.tracking));
        Ok([list("")?, list(ASIDE)?].concat())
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
        within.is_some_and(|(_, within)| {
            let within = within.trim_start_matches(ASIDE);
            snapshot_mappings().any(|(_, ours)| within.starts_with(ours))
        })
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

fn snapshot_mappings() -> impl Iterator<Item = Mapping> {
    SNAPSHOT_REFS.into_iter().chain(APART_REFS)
}

fn all_mappings() -> impl Iterator<Item = Mapping> {
    let beside_snapshots = LEDGER_REFS.into_iter().chain(WAITING_REFS);
    beside_snapshots.chain(snapshot_mappings())
}

fn refspecs_into(folder: &str, mappings: impl Iterator<Item = Mapping>) -> Vec<String> {
    mappings
        .map(|(theirs, ours)| format!("+{theirs}*:{folder}{ours}*"))
        .collect()
}

fn originals(
    repo: &Repo,
    folder: &str,
    mappings: impl Iterator<Item = Mapping>,
) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = Vec::new();
    for (theirs, ours) in mappings {
        let ours = format!("{folder}{ours}");
        let copies = repo.list_refs(&ours)?.into_iter();
        refs.extend(copies.map(|(copy, id)| (copy.replacen(&ours, theirs, 1), id)));
    }
    Ok(refs)
}
