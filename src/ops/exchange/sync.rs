//! Turning sync on, and syncing by hand.

use super::conflicts::ConflictDetails;
use crate::engine::{Context, Delivery};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::EventId;
use crate::ops::admin::git_hooks::{self, Hook};
use crate::store::Ledger;
use crate::sync::{self, Remote, Sending, Synced};
use crate::warning::Warning;

pub struct SyncOutcome {
    pub remote: String,
    pub version: Option<ObjectId>,
    /// A sync with a second remote or a bundle confirms nothing.
    pub delivery: Delivery,
    /// Commits taken in, and commits delivered.
    pub received: usize,
    pub sent: usize,
    /// The changes that this sync set aside, or brought word of.
    pub conflicts: Vec<ConflictDetails>,
}

pub struct InitSync {
    pub remote: Option<String>,
    /// Keep the remote's copy on a branch.
    pub branch: bool,
}

/// Makes a remote the authority, lets plain fetch and push carry the ledger, and syncs.
pub fn init(cx: &Context, request: &InitSync) -> Result<SyncOutcome> {
    let found = cx.remote(request.remote.as_deref())?;
    let mut remote = Remote::authority(&cx.repo, &found.name);
    remote.wants_branch |= request.branch;
    remote.waiter = found.waiter;
    if cx.repo.is_shared_with_jj() {
        cx.warn(Warning::JjCarriesNothing);
    }
    cx.perform(|| {
        configure(&cx.repo, &remote)?;
        match git_hooks::install(cx, &[Hook::PrePush]) {
            Ok(hooks) => cx.warn_all(
                hooks
                    .into_iter()
                    .filter_map(|hook| hook.advice)
                    .map(|advice| Warning::HookNotInstalled(advice.to_string())),
            ),
            Err(error) => cx.warn(Warning::NoPushHook(error)),
        }
        Ok(())
    })?;
    exchange(cx, remote)
}

/// The refspecs with which a plain fetch brings the ledger. Jujutsu would warn of each, and refuse
/// to rename the remote.
pub fn plain_refspecs(repo: &Repo, remote: &Remote) -> Vec<String> {
    if repo.is_shared_with_jj() {
        Vec::new()
    } else {
        remote.refspecs()
    }
}

/// Writes the settings of `remote`, and removes the refspecs of any earlier authority.
pub fn configure(repo: &Repo, remote: &Remote) -> Result<()> {
    let config = |args: &[&str]| repo.configure(args);
    config(&["handoff.remote", &remote.name])?;
    if remote.wants_branch {
        config(&["handoff.branch", "true"])?;
    }
    for name in repo.remotes() {
        let key = format!("remote.{name}.fetch");
        let present = repo.config_all(&key);
        let wanted = if name == remote.name {
            plain_refspecs(repo, remote)
        } else {
            Vec::new()
        };
        for stale in present
            .iter()
            .filter(|spec| Remote::is_our_refspec(spec) && !wanted.contains(spec))
        {
            config(&["--fixed-value", "--unset-all", &key, stale])?;
        }
        // With no refspec at all, `git fetch` takes the remote's HEAD, and adding ours must not
        // change that.
        if present.is_empty() && !wanted.is_empty() {
            config(&["--add", &key, "HEAD"])?;
        }
        for spec in wanted.iter().filter(|spec| !present.contains(spec)) {
            config(&["--add", &key, spec])?;
        }
    }
    Ok(())
}

/// Syncs with the remote called `name`, or with the authority.
pub fn sync(cx: &Context, name: Option<&str>) -> Result<SyncOutcome> {
    exchange(cx, cx.remote(name)?)
}

/// Gets the authority what it lacks, with no connection if that is nothing.
pub fn send(cx: &Context, mut synced: Synced) -> Result<Sending> {
    let known = Ledger::stored(&cx.repo)?.open_keys::<EventId>()?;
    take_in_outboxes(cx)?;
    let sent = sync::send(&cx.repo, &cx.remote(None)?, &mut synced);
    cx.warn_all(synced.warnings);
    conflicts_since(cx, &Ledger::stored(&cx.repo)?, &known)?;
    sent
}

fn take_in_outboxes(cx: &Context) -> Result<Ledger<'_>> {
    let ledger = cx.read()?.ledger;
    // What cannot be shown of a fetch is about to be fetched again.
    cx.drop_warnings(|warning| matches!(warning, Warning::FetchNotShown(_)));
    Ok(ledger)
}

/// The open conflicts that are not among `known`, with a warning if there are any.
fn conflicts_since(
    cx: &Context,
    ledger: &Ledger<'_>,
    known: &[EventId],
) -> Result<Vec<ConflictDetails>> {
    let mut new = ledger.open_keys::<EventId>()?;
    new.retain(|id| !known.contains(id));
    let conflicts = ConflictDetails::read_all(ledger, new)?;
    if !conflicts.is_empty() {
        cx.warn(Warning::SetAside(conflicts.len()));
    }
    Ok(conflicts)
}

fn exchange(cx: &Context, mut remote: Remote) -> Result<SyncOutcome> {
    remote.works_aside = false;
    let known = Ledger::stored(&cx.repo)?.open_keys::<EventId>()?;
    let mut ledger = take_in_outboxes(cx)?;

    let mut synced = Synced::thorough();
    let exchanged = cx.perform(|| {
        let tips = sync::pull(&cx.repo, &remote, &mut synced)?;
        if !remote.is_bundle(&cx.repo) {
            sync::push(&cx.repo, &remote, tips, None, &mut synced)?;
        }
        Ledger::stored(&cx.repo)
    });
    cx.warn_all(synced.warnings);
    let delivery = match exchanged? {
        Some(after) => {
            ledger = after;
            if !synced.unsent.is_empty() {
                Delivery::Unconfirmed
            } else if remote.is_authority {
                Delivery::Confirmed
            } else {
                Delivery::Kept
            }
        }
        None => {
            synced.sent = sync::ahead(&cx.repo, &remote, ledger.version())?;
            Delivery::DryRun
        }
    };

    let conflicts = conflicts_since(cx, &ledger, &known)?;
    let Synced { received, sent, .. } = synced;
    Ok(SyncOutcome {
        remote: remote.name,
        version: ledger.version(),
        delivery,
        received,
        sent,
        conflicts,
    })
}
