//! Where other clones' branches stood when `overlap` last looked, which leaves no ref behind.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::Repo;
use crate::model::{Branch, CommitId, Sum};
use crate::sync::Remote;

const FILE: &str = "pushed-branches";

/// By the digest of each one's name.
pub(super) struct PushedBranches<'r> {
    repo: &'r Repo,
    seen: BTreeMap<Sum, Seen>,
}

#[derive(Serialize, Deserialize)]
struct Seen {
    tip: CommitId,
    /// The user's own copies of the branch at that time. Once they move, they are the newer.
    copies: Vec<CommitId>,
}

impl<'r> PushedBranches<'r> {
    pub fn fetch(repo: &Repo, remote: &Remote, branches: &BTreeSet<Branch>) -> Result<()> {
        let names = Vec::from_iter(branches.iter().map(|branch| &**branch));
        let mut seen = BTreeMap::new();
        for (name, tip) in remote.look_at_branches(repo, &names)? {
            let (tip, copies) = (CommitId(tip), repo.remote_branches(&name));
            seen.insert(Sum::derived(&[&name]), Seen { tip, copies });
        }
        let content = serde_json::to_vec(&seen).unwrap_or_default();
        Ok(repo
            .write_local(FILE, &content)
            .map_err(crate::git::Error::from)?)
    }

    pub fn read(repo: &'r Repo) -> Self {
        let content = std::fs::read(repo.local_path(FILE)).unwrap_or_default();
        let seen = serde_json::from_slice(&content).unwrap_or_default();
        Self { repo, seen }
    }

    /// The tip that holds all the others that are known. If they have diverged, the remote's counts.
    pub fn tip(&self, branch: &Branch) -> Option<CommitId> {
        let tips = self.remote_tips(branch).into_iter();
        self.repo
            .furthest(tips.chain(self.repo.local_branch(branch)))
    }

    fn remote_tips(&self, branch: &Branch) -> Vec<CommitId> {
        let copies = self.repo.remote_branches(branch);
        match self.seen.get(&Sum::derived(&[branch])) {
            Some(seen)
                if seen.copies == copies && self.repo.has_commit(seen.tip).unwrap_or(false) =>
            {
                vec![seen.tip]
            }
            _ => copies,
        }
    }

    /// The same for a target, of which this clone's counts.
    pub fn tip_of_target(&self, branch: &Branch) -> Option<CommitId> {
        let own = self.repo.local_branch(branch).into_iter();
        self.repo.furthest(own.chain(self.remote_tips(branch)))
    }
}
