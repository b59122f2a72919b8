//! The sync that no command waits for, and the warnings that it leaves for the next one.

use super::sync::send;
use crate::engine::{Context, Options};
use crate::error::Result;
use crate::git::Waiter;
use crate::ops::tasks::unconfirmed;
use crate::store::local::UNREAD_WARNINGS;
use crate::sync::Synced;
use crate::sync::background::{Chore, Lock, has_new_writes};
use crate::warning::Warning;

/// How many unread warnings are kept, the newest.
const KEPT: usize = 10;

/// Does what is due, until nothing is or the same writes have failed twice. `word` puts a warning
/// into words.
pub fn run(first: &Context, word: impl Fn(&Warning) -> String) -> Result<()> {
    let repo = &first.repo;
    let mut wanted = [Chore::Push, Chore::Fetch].as_slice();
    let mut failures = 0;
    // Each look comes after the lock is let go, or a write that found it taken would be missed.
    while let Some(chore) = wanted.iter().copied().find(|chore| chore.is_due(repo))
        && (failures < 2 || has_new_writes(repo))
        && let Some(_process) = Lock::on_process(repo)
    {
        wanted = &[Chore::Push];
        if !chore.is_due(repo) {
            continue;
        }
        chore.wait_for_the_moment(repo);
        // The user may turn it off at any time, or uninstall while the lock is waited for.
        let Some(_transfers) = unless_turned_off(first)?.and_then(|cx| cx.hold_background()) else {
            break;
        };
        let Some(cx) = unless_turned_off(first)? else {
            break;
        };
        let has_succeeded = chore.run(repo, || match chore {
            Chore::Push => send(&cx, Synced::thorough()).map(drop),
            Chore::Fetch => cx.pull(),
        })?;
        failures = if has_succeeded { 0 } else { failures + 1 };
        leave_warnings(&cx, &word);
    }
    Ok(())
}

/// A context with the settings as they are now.
fn unless_turned_off(first: &Context) -> Result<Option<Context>> {
    let options = Options {
        waiter: Waiter::Nobody,
        ..Options::default()
    };
    let cx = first.reopen(first.caller.clone(), options)?;
    Ok(cx.has_background().then_some(cx))
}

/// Keeps what a sync has warned of for the next command that someone reads.
pub fn leave_warnings(cx: &Context, word: impl Fn(&Warning) -> String) {
    let mut warnings = cx.take_warnings();
    warnings.retain(Warning::is_told_once);
    if warnings.is_empty() {
        return;
    }
    let mut unread = unread_warnings(cx);
    for said in warnings.iter().map(word) {
        if !unread.contains(&said) {
            unread.push(said);
        }
    }
    let newest = &unread[unread.len().saturating_sub(KEPT)..];
    let _ = (cx.repo).write_local(UNREAD_WARNINGS, newest.join("\0").as_bytes());
}

/// Gives the warnings that have been left, once.
pub fn recall_warnings(cx: &Context) {
    unconfirmed::warn_of_other_tasks(cx);
    let unread = unread_warnings(cx);
    if !unread.is_empty() && !cx.is_dry_run() && cx.repo.remove_local(UNREAD_WARNINGS).is_ok() {
        cx.warn_all(unread.into_iter().map(Warning::Earlier));
    }
}

fn unread_warnings(cx: &Context) -> Vec<String> {
    let file = std::fs::read_to_string(cx.repo.local_path(UNREAD_WARNINGS)).unwrap_or_default();
    file.split_terminator('\0').map(str::to_owned).collect()
}
