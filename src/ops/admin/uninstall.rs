//! Taking out of a clone everything that we have put in.

use std::collections::BTreeSet;

use super::git_hooks::{self, Hook};
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::store::outbox::{self, Queued};
use crate::store::{self, LEDGER, Ledger, WITHHELD};
use crate::sync::background::Lock;
use crate::sync::{self, Remote};
use crate::warning::Warning;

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
    /// What waited in the outboxes at that time.
    queued: Vec<Queued>,
    /// A background sync would put back what is removed.
    _background: Option<Lock>,
}

pub struct Removed {
    pub hooks: Vec<Hook>,
    pub settings: BTreeSet<String>,
    pub refs: Vec<String>,
}

/// Refuses to lose work, and then removes the team's ledger if that is asked for.
pub fn prepare(cx: &Context, request: &Uninstall) -> Result<Leaving> {
    let repo = &cx.repo;
    let background = cx.hold_background();
    let version = match repo.read_ref(LEDGER) {
        Err(_) if request.force => None,
        version => version?,
    };
    let queued = outbox::pending(repo).0;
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
        queued,
        _background: background,
    })
}

fn check_nothing_is_lost(cx: &Context, version: Option<ObjectId>, with_remote: bool) -> Result<()> {
    let repo = &cx.repo;
    if with_remote {
        return Err(Error::RemovesLastCopy(cx.remote(None)?.name));
    }
    let remote = version
        .map_or(Ok(None), |_| fetched_remote(cx))
        .map_err(|cause| Error::CannotTellIfShared(Box::new(cause)))?;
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

/// The remote may have lost what it once had.
fn fetched_remote(cx: &Context) -> Result<Option<Remote>> {
    let remote = cx.remote_of_ledger()?;
    if let Some(remote) = &remote {
        cx.perform(|| remote.fetch(&cx.repo))?;
    }
    Ok(remote)
}

/// Each step can be done again, so a command that is cut short is finished by the next.
pub fn remove(cx: &Context, leaving: &Leaving) -> Result<Removed> {
    let repo = &cx.repo;
    let mut refs = Vec::from_iter(repo.list_refs("refs/")?.into_iter().map(|(name, _)| name));
    refs.retain(|name| store::is_our_ref(name));
    refs.extend(sync::stray_refs(repo)?.into_iter().map(|(name, _)| name));
    let mut settings = repo.own_setting_names()?;
    settings.retain(|key| key.starts_with("handoff."));

    let deleted = sync::deleted(repo);
    cx.warn_all((!deleted.is_empty()).then_some(Warning::DeletedSnapshotsGo(deleted)));

    // A write that has come in since the check keeps everything in place.
    let expected = |name: &str| leaving.version.filter(|_| name == LEDGER);
    cx.perform(|| Ok(repo.delete_refs(refs.iter().map(|name| (name.as_str(), expected(name))))?))?;
    let hooks = git_hooks::uninstall(cx)?;
    cx.perform(|| {
        remove_refspecs(repo)?;
        for key in repo.own_setting_names()?.intersection(&settings) {
            repo.configure(["--unset-all", key])?;
        }
        repo.remove_empty_ref_folders("handoff");
        outbox::remove(repo, &leaving.queued);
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
