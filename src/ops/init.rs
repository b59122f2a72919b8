//! Turning sync on, and syncing by hand.

use super::{Context, git_hooks};
use crate::error::Result;
use crate::git::Repo;
use crate::model::EventId;
use crate::store::Ledger;

use crate::sync::{self, Remote, Synced};

pub struct Outcome<'r> {
    pub remote: Remote,
    pub synced: Synced,
    pub ledger: Ledger<'r>,
    /// The changes that this sync set aside, or brought word of.
    pub conflicts: Vec<EventId>,
}

/// Makes a remote the authority, lets plain fetch and push carry the ledger, and syncs.
pub fn init<'r>(cx: &'r Context, name: Option<&str>, branch: bool) -> Result<Outcome<'r>> {
    let found = cx.remote(name)?;
    let mut remote = Remote::authority(&cx.repo, &found.name);
    remote.wants_branch = remote.wants_branch || branch;
    remote.may_prompt = found.may_prompt;
    if !cx.options.dry_run {
        configure(&cx.repo, &remote)?;
        match git_hooks::install(cx, &[git_hooks::Hook::PrePush]) {
            Ok(installed) => cx.warn_all(installed.into_iter().filter_map(|hook| hook.advice)),
            Err(error) => cx.warn(format!("`git push` will not carry the ledger: {error}")),
        }
    }
    exchange(cx, remote)
}

/// Writes the settings of `remote`, and removes the refspecs of any earlier authority.
pub(super) fn configure(repo: &Repo, remote: &Remote) -> Result<()> {
    let config = |args: &[&str]| repo.configure(args);
    config(&["handoff.remote", &remote.name])?;
    if remote.wants_branch {
        config(&["handoff.branch", "true"])?;
    }
    for name in repo.remotes() {
        let key = format!("remote.{name}.fetch");
        let present = repo.config_all(&key);
        let wanted = if name == remote.name { remote.refspecs() } else { Vec::new() };
        for stale in present.iter().filter(|spec| Remote::is_our_refspec(spec) && !wanted.contains(spec)) {
            config(&["--fixed-value", "--unset-all", &key, stale])?;
        }
        // With no refspec at all, `git fetch` takes the remote's HEAD, and adding ours must not change that.
        if present.is_empty() && !wanted.is_empty() {
            config(&["--add", &key, "HEAD"])?;
        }
        for spec in wanted.iter().filter(|spec| !present.contains(spec)) {
            config(&["--add", &key, spec])?;
        }
    }
    Ok(())
}

pub fn sync<'r>(cx: &'r Context, name: Option<&str>) -> Result<Outcome<'r>> {
    exchange(cx, cx.remote(name)?)
}

fn exchange(cx: &Context, remote: Remote) -> Result<Outcome<'_>> {
    let open_conflicts = |ledger: &Ledger<'_>| ledger.open_keys::<EventId>();
    let before = open_conflicts(&Ledger::stored(&cx.repo)?)?;
    let mut synced = Synced::default();
    let mut ledger = cx.read()?.ledger;

    cx.warn_all(
        cx.take_warnings().into_iter().filter(|warning| !warning.starts_with(super::read::NOT_SHOWN)),
    );
    if cx.options.dry_run {
        synced.sent = sync::ahead(&cx.repo, &remote, ledger.version())?;
    } else {
        let pushed = sync::pull(&cx.repo, &remote, &mut synced).and_then(|tips| {
            if remote.is_bundle(&cx.repo) { Ok(()) } else { sync::push(&cx.repo, &remote, tips, &mut synced) }
        });
        cx.warn_all(std::mem::take(&mut synced.warnings));
        pushed?;
        ledger = Ledger::stored(&cx.repo)?;
    }
    let conflicts = open_conflicts(&ledger)?.into_iter().filter(|id| !before.contains(id)).collect();
    Ok(Outcome { remote, synced, ledger, conflicts })
}
