//! Moving this clone onto a ledger that has been rewritten.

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
        let ledger = Ledger::at(repo, Some(tip))?;
        let is_redacted = ledger.format().epoch != replay::epoch(repo, ours)?;
        if crossing.keeps_the_rewrite && !is_redacted {
            filtered::suspect(repo, remote)?;
        }
        leftovers::scrub(&ledger, Some(remote), &mut rewriter)?;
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
