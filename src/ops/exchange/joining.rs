//! A fresh clone of a project whose remote has a ledger.

use std::time::{Duration, Instant};

use super::sync::{self, InitSync};
use crate::engine::{Context, READ_PATIENCE};
use crate::error::Result;
use crate::git::Waiter;
use crate::model::HandoffId;
use crate::store::Ledger;
use crate::sync::{Remote, has_ledger};
use crate::warning::Warning;

/// Half of the time that a harness gives a hook. The rest is for the fetch.
const JOIN_PATIENCE: Duration = Duration::from_secs(5);

/// The remote that has a ledger, if this clone syncs with none and has no work of its own, which
/// joining would publish.
pub fn remote_to_join(cx: &Context, ledger: &Ledger<'_>) -> Option<String> {
    ask_remote(cx, ledger, READ_PATIENCE)
}

fn ask_remote(cx: &Context, ledger: &Ledger<'_>, patience: Duration) -> Option<String> {
    if Remote::configured(&cx.repo).is_some() || !cx.may_connect_unasked() {
        return None;
    }
    let totals = ledger.totals().ok()?;
    if totals.added > 0 || totals.told > 0 || !ledger.keys::<HandoffId>().ok()?.is_empty() {
        return None;
    }
    let mut names = cx.repo.remotes();
    if names.len() > 1 {
        names.retain(|name| name == "origin");
    }
    let mut remote = Remote::authority(&cx.repo, names.first()?);
    remote.waiter = Waiter::ReadUntil(Instant::now() + patience);
    match has_ledger(&cx.repo, &remote) {
        Ok(has_ledger) => has_ledger.then_some(remote.name),
        Err(cause) => {
            let remote = remote.name;
            cx.warn(Warning::NotAsked { remote, cause });
            None
        }
    }
}

/// Turns sync on if there is such a remote, and says whether there was.
pub fn join(cx: &Context) -> Result<bool> {
    let Some(remote) = ask_remote(cx, &cx.peek()?.ledger, JOIN_PATIENCE) else {
        return Ok(false);
    };
    let request = InitSync {
        remote: Some(remote),
        branch: false,
    };
    sync::init(cx, &request)?;
    Ok(true)
}
