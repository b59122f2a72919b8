//! Taking out of a clone everything that we have put in.

use std::collections::BTreeSet;

use super::git_hooks::{self, Hook};
use super::redact::remote_of_ledger;
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::store::{self, LEDGER, Ledger, WITHHELD, outbox};
use crate::sync::{self, Remote};

pub struct Uninstall {
    /// Also remove the team's ledger from the authority.
    pub remote: bool,
    /// Give up what exists nowhere else.
    pub force: bool,
}

/// A clone that has nothing left to lose.
pub struct Leaving {
    /// The remote whose ledger was removed.
    pub cleared: Option<String>,
    /// The version that was found to be safe elsewhere.
    version: Option<ObjectId>,
}

pub struct Removed {
    pub hooks: Vec<Hook>,
    pub settings: BTreeSet<String>,
    pub refs: Vec<String>,
}

/// Refuses to lose work, and then removes the team's ledger if that is asked for.
pub fn prepare(cx: &Context, request: &Uninstall) -> Result<Leaving> {
    let repo = &cx.repo;
    let version = repo.read_ref(LEDGER)?;
    if !request.force {
        check_nothing_is_lost(cx, version, request.remote)?;
    }
    let remote = request.remote.then(|| cx.remote(None)).transpose()?;
    if let Some(remote) = &remote {
        cx.perform(|| sync::remove_ledger(repo, remote))?;
    }
    Ok(Leaving {
        cleared: remote.map(|remote| remote.name),
        version,
    })
}

fn check_nothing_is_lost(cx: &Context, version: Option<ObjectId>, with_remote: bool) -> Result<()> {
    let repo = &cx.repo;
    if with_remote {
        return Err(Error::RemovesLastCopy(cx.remote(None)?.name));
    }
    let remote = version.map_or(Ok(None), |_| remote_of_ledger(cx))?;
    if let Some(remote) = &remote {
        // It may have lost what it once had.
        cx.perform(|| remote.fetch(repo))?;
    }
    let ledger = Ledger::at(repo, version)?;
    let writes = sync::unshared_writes(&ledger, remote.as_ref())?
        + outbox::pending(repo).0.len()
        + repo.list_refs(WITHHELD)?.len();
    let snapshots = sync::unshared_snapshots(&ledger, remote.as_ref())?;
    if writes > 0 || !snapshots.is_empty() {
        return Err(Error::OnlyHere {
            writes,
            snapshots,
            has_remote: remote.is_some(),
        });
    }
    Ok(())
}

/// The refs go late and together, so that a command which is cut short can be run again.
pub fn remove(cx: &Context, leaving: &Leaving) -> Result<Removed> {
    let repo = &cx.repo;
    let mut refs = Vec::from_iter(repo.list_refs("refs/")?.into_iter().map(|(name, _)| name));
    refs.retain(|name| store::is_our_ref(name));
    let mut settings = repo.own_setting_names()?;
    settings.retain(|key| key.starts_with("handoff."));

    let hooks = git_hooks::uninstall(cx)?;
    cx.perform(|| {
        remove_refspecs(repo)?;
        for key in repo.own_setting_names()?.intersection(&settings) {
            repo.configure(["--unset-all", key])?;
        }
        // A write that has come in since the check keeps the refs in place.
        let expected = |name: &str| leaving.version.filter(|_| name == LEDGER);
        repo.delete_refs(refs.iter().map(|name| (name.as_str(), expected(name))))?;
        repo.remove_empty_ref_folders("handoff");
        outbox::remove_all(repo);
        repo.remove_local("")
            .map_err(Error::at(repo.local_path("")))
    })?;
    Ok(Removed {
        hooks,
        settings,
        refs,
    })
}

fn remove_refspecs(repo: &Repo) -> Result<()> {
    for remote in repo.remotes() {
        let key = format!("remote.{remote}.fetch");
        let (mut ours, others): (Vec<_>, Vec<_>) = (repo.config_all(&key).into_iter())
            .partition(|refspec| Remote::is_our_refspec(refspec));
        // `init` adds this one to a remote that has none.
        if !ours.is_empty() && others == ["HEAD"] {
            ours.extend(others);
        }
        for refspec in BTreeSet::from_iter(ours) {
            repo.configure(["--fixed-value", "--unset-all", &key, &refspec])?;
        }
    }
    Ok(())
}
