//! A claim of the next task that was reported, though the remote had not confirmed it.
//!
//! Another clone may yet carry it, and give its author another task than the one that they were
//! told. That leaves no conflict, so this clone looks out for it.

use serde::{Deserialize, Serialize};

use crate::engine::{Context, Delivery, Saved};
use crate::error::Result;
use crate::model::TaskId;
use crate::model::rules::Fallbacks;
use crate::store::Ledger;
use crate::sync::{self, Remote};
use crate::warning::Warning;

const FOLDER: &str = "unconfirmed-claims";

#[derive(Serialize, Deserialize)]
struct Reported {
    task: TaskId,
    fallbacks: Fallbacks,
}

pub(super) fn remember(cx: &Context, saved: &Saved<'_, TaskId>) {
    if let (Delivery::Unconfirmed, Some(fallbacks)) = (saved.delivery, saved.fallbacks.clone()) {
        let name = format!("{FOLDER}/{}", fallbacks.claim);
        let reported = Reported {
            task: saved.value,
            fallbacks,
        };
        let file = serde_json::to_vec(&reported).unwrap_or_default();
        // If this fails, the preflight still shows which task they hold.
        let _ = cx.repo.write_local(&name, &file);
    }
}

/// Warns of each such claim that has got another task, to its author and once.
pub fn warn_of_other_tasks(cx: &Context) {
    let files = std::fs::read_dir(cx.repo.local_path(FOLDER));
    for file in files.into_iter().flatten().flatten() {
        let content = std::fs::read(file.path()).unwrap_or_default();
        let is_settled = match serde_json::from_slice(&content) {
            Ok(reported) => settle(cx, &reported).unwrap_or(false),
            Err(_) => true,
        };
        if is_settled && !cx.is_dry_run() {
            let _ = std::fs::remove_file(file.path());
        }
    }
}

/// Whether there is no more to look out for.
fn settle(cx: &Context, reported: &Reported) -> Result<bool> {
    let ledger = Ledger::stored(&cx.repo)?;
    if let Some(instead) = reported.fallbacks.claimed(&ledger)? {
        let is_author = ledger.require(&instead)?.holder() == cx.me(&ledger)?.as_ref();
        if is_author {
            cx.warn(Warning::ClaimedInstead {
                reported: reported.task,
                instead,
            });
        }
        return Ok(is_author);
    }
    match Remote::configured(&cx.repo) {
        Some(remote) => Ok(sync::ahead(&cx.repo, &remote, ledger.version())? == 0),
        None => Ok(true),
    }
}
