//! Moving this clone's ledger across a rewrite.

use super::progress::Synced;
use super::remote::Remote;
use super::replay::{self, Plan};
use super::{filtered, leftovers};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::store::{self, Ledger, Staged};
use crate::warning::Warning;

/// Puts what only this clone has on top of `theirs`, scrubbed, and lets go of the old history.
/// Needs no network.
pub fn follow(repo: &Repo, remote: &Remote, theirs: ObjectId, synced: &mut Synced) -> Result<()> {
    let base = remote.is_authority.then_some(theirs);
    let keeps_the_rewrite = store::transact(repo, |ours| {
        let Some(ours) = ours else {
            return Ok((None, None));
        };
        // Another process may have followed since the rewrite was noticed.
        let Plan::Cross(crossing) = replay::plan(repo, theirs, ours, base)? else {
            return Ok((None, None));
        };
        let (tip, mut rewriter) = replay::cross(repo, theirs, ours, &crossing, base)?;
        if crossing.keeps_the_rewrite && replay::epoch(repo, theirs)? == replay::epoch(repo, ours)?
        {
            filtered::suspect(repo, remote)?;
        }
        leftovers::scrub(&Ledger::at(repo, Some(tip))?, Some(remote), &mut rewriter)?;
        let staged = Staged::new(tip, format!("follow a rewrite on {}", remote.name));
        Ok((Some(staged), Some(crossing.keeps_the_rewrite)))
    })?;
    let name = remote.name.clone();
    match keeps_the_rewrite {
        None => return Ok(()),
        Some(true) => synced.warnings.push(Warning::FollowedRewrite(name)),
        Some(false) => synced.warnings.push(Warning::RewriteUndone(name)),
    }
    let forgotten = leftovers::forget(repo, Some(remote));
    synced
        .warnings
        .extend(forgotten.err().map(Warning::OldHistoryKept));
    Ok(())
}

/// If `theirs` is from before a redaction that this clone has, takes in what only it has, scrubbed,
/// and readies the push that takes its place.
pub(super) fn lead(repo: &Repo, remote: &Remote, theirs: ObjectId) -> Result<()> {
    store::transact(repo, |ours| {
        let Some(ours) = ours else {
            return Ok((None, ()));
        };
        if replay::epoch(repo, ours)? <= replay::epoch(repo, theirs)? {
            return Ok((None, ()));
        }
        let Plan::Cross(crossing) = replay::plan(repo, ours, theirs, None)? else {
            return Ok((None, ()));
        };
        let (tip, mut rewriter) = replay::cross(repo, ours, theirs, &crossing, None)?;
        let keeper = Some(remote).filter(|remote| !remote.is_bundle(repo));
        leftovers::scrub(&Ledger::at(repo, Some(tip))?, keeper, &mut rewriter)?;
        let staged = Staged::new(tip, format!("sync with {}", remote.name));
        Ok((Some(staged), ()))
    })
}
