//! A fresh clone of a project whose remote has a ledger.

use std::time::Instant;

use super::sync::{self, InitSync};
use crate::engine::{Context, READ_PATIENCE};
use crate::error::Result;
use crate::git::Waiter;
use crate::sync::Remote;

/// The remote that has a ledger, if this clone syncs with none. One that is slow to say has none.
pub fn remote_to_join(cx: &Context) -> Option<String> {
    if Remote::configured(&cx.repo).is_some() || !cx.may_connect_unasked() {
        return None;
    }
    let mut names = cx.repo.remotes();
    if names.len() > 1 {
        names.retain(|name| name == "origin");
    }
    let mut remote = Remote::authority(&cx.repo, names.first()?);
    remote.waiter = Waiter::ReadUntil(Instant::now() + READ_PATIENCE);
    let has_ledger = remote.has_ledger(&cx.repo).unwrap_or(false);
    has_ledger.then_some(remote.name)
}

/// Turns sync on if there is such a remote, and says whether there was.
pub fn join(cx: &Context) -> Result<bool> {
    let Some(remote) = remote_to_join(cx) else {
        return Ok(false);
    };
    let request = InitSync {
        remote: Some(remote),
        branch: false,
    };
    sync::init(cx, &request)?;
    Ok(true)
}
