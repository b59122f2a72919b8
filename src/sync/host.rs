//! What a remote's host has turned out not to take, so that it is not asked on every push.

use std::time::Duration;

use super::remote::Remote;
use crate::git::Repo;
use crate::model::Sum;
use crate::store::WAITING;

/// How long a refusal is remembered. Hosts are upgraded, and hooks change.
const MEMORY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy)]
pub(super) enum Feature {
    AtomicPush,
    WaitingRefs,
    /// The notes, the snapshots and their deletions that this clone has for it.
    AllOfOurRefs,
}

impl Remote {
    pub(super) fn takes(&self, repo: &Repo, feature: Feature) -> bool {
        let refused = repo.local_age(&self.file_for(feature));
        refused.is_none_or(|ago| ago > MEMORY)
    }

    /// Remembers what git's words on a failed push say that the host lacks.
    pub(super) fn learn_from(&self, repo: &Repo, said: &str) {
        // A ref also fails for another's fault, and on a lock.
        let refuses_waiting = |line: &str| {
            line.contains("[remote rejected]")
                && line.contains(WAITING)
                && !["atomic", "failed to", "lock", "pre-receive"]
                    .iter()
                    .any(|words| line.contains(words))
        };
        if lacks_atomic_push(said) {
            self.remember_lack(repo, Feature::AtomicPush);
        } else if said.lines().any(refuses_waiting) {
            self.remember_lack(repo, Feature::WaitingRefs);
        }
    }

    pub(super) fn remember_lack(&self, repo: &Repo, feature: Feature) {
        // If this fails, the next push asks again.
        let _ = repo.write_local(&self.file_for(feature), b"");
    }

    pub(super) fn forget_lack(&self, repo: &Repo, feature: Feature) {
        let _ = repo.remove_local(&self.file_for(feature));
    }

    fn file_for(&self, feature: Feature) -> String {
        let name = match feature {
            Feature::AtomicPush => "atomic",
            Feature::WaitingRefs => "waiting",
            Feature::AllOfOurRefs => "refs",
        };
        format!("refused/{name}-{}", Sum::derived(&[&self.name]))
    }
}

pub(super) fn lacks_atomic_push(said: &str) -> bool {
    said.contains("support --atomic")
}
