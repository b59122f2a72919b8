//! A fresh clone of a project whose remote has a ledger.

use std::time::Instant;

use super::sync::{self, InitSync};
use crate::engine::{Context, READ_PATIENCE};
use crate::error::Result;
use crate::git::Waiter;
use crate::model::HandoffId;
use crate::store::Ledger;
use crate::sync::{Remote, has_ledger};

/// The remote that has a ledger, if this clone syncs with none and has no work of its own, which
/// joining would publish. A remote that is slow to say has none.
pub fn remote_to_join(cx: &Context, ledger: &Ledger<'_>) -> Option<String> {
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
    remote.waiter = Waiter::ReadUntil(Instant::now() + READ_PATIENCE);
    has_ledger(&cx.repo, &remote).ok()?.then_some(remote.name)
}

/// Turns sync on if there is such a remote, and says whether there was.
pub fn join(cx: &Context) -> Result<bool> {
    let Some(remote) = remote_to_join(cx, &cx.peek()?.ledger) else {
        return Ok(false);
    };
    let request = InitSync {
        remote: Some(remote),
        branch: false,
    };
    sync::init(cx, &request)?;
    Ok(true)
}
