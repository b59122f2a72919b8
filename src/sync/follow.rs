//! Moving this clone's ledger across a rewrite.

use super::crossing::{Crossing, Filtered, Lesson, Twins};
use super::progress::{self, Synced};
use super::remote::Remote;
use super::replaced_work::Keeper;
use super::replay::{self, Plan};
use super::{filtered, leftovers, strays};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{HandoffId, MessageId, TaskId};
use crate::store::layout::Filed;
use crate::store::{self, DAMAGED, Ledger, Staged};
use crate::warning::Warning;

/// Puts what only this clone has on top of `theirs`, scrubbed, and lets go of the old history.
/// Needs no network.
pub fn follow(repo: &Repo, remote: &Remote, theirs: ObjectId, synced: &mut Synced) -> Result<()> {
    let warnings = store::transact(repo, |ours| {
        let mut warnings = Vec::new();
        let tip = match ours {
            Some(ours) => stage(repo, remote, ours, theirs, &mut warnings)?,
            None => None,
        };
        let why = format!("follow a rewrite on {}", remote.name);
        Ok((tip.map(|tip| Staged::new(tip, why)), warnings))
    })?;
    synced.warnings.extend(warnings);
    if remote.is_authority {
        progress::mark_taken_in(repo, theirs);
    }
    if leftovers::are_pending(repo) {
        let forgotten = leftovers::forget(repo, Some(remote));
        synced
            .warnings
            .extend(forgotten.err().map(Warning::OldHistoryKept));
    }
    Ok(())
}

/// Nothing, if another process has moved the ledger across since the rewrite was noticed.
fn stage(
    repo: &Repo,
    remote: &Remote,
    ours: ObjectId,
    theirs: ObjectId,
    warnings: &mut Vec<Warning>,
) -> Result<Option<ObjectId>> {
    if replay::leads(repo, ours, theirs)?.is_some() {
        return Ok(None);
    }
    let base = remote.is_authority.then_some(theirs);
    let Plan::Cross(mut crossing) = replay::plan(repo, theirs, ours, base)? else {
        return Ok(None);
    };
    let is_redacted = replay::epoch(repo, theirs)? > replay::epoch(repo, ours)?;
    if crossing.filtered == Filtered::Both && !is_redacted {
        crossing.filtered = if progress::has_only_grown(repo, theirs) {
            Filtered::Left
        } else {
            Filtered::Kept
        };
    }
    let Lesson {
        mut rewriter,
        undoes_an_erasure,
        is_unclear,
    } = crossing.learn(repo)?;
    let tip = replay::cross(repo, theirs, ours, &crossing, &mut rewriter, base)?;

    let is_rewritten_there = crossing.filtered == Filtered::Kept
        || (crossing.is_related && is_redacted)
        || rewriter.scrubber().texts().next().is_some();
    if is_rewritten_there {
        warnings.push(Warning::FollowedRewrite(remote.name.clone()));
    }
    if crossing.filtered == Filtered::Left || undoes_an_erasure {
        warnings.push(Warning::RewriteUndone(remote.name.clone()));
    }
    // Otherwise another clone has only committed the same writes afresh.
    if !is_rewritten_there {
        return Ok(Some(tip));
    }
    if is_redacted {
        strays::delete_here(repo)?;
    }
    if crossing.filtered == Filtered::Kept {
        filtered::suspect(repo, remote)?;
        warnings.extend(keep_lost_records(repo, &crossing)?);
    }
    warnings.extend(is_unclear.then_some(Warning::ErasureUnclear));
    let changes = rewriter.found().events.len();
    let files = leftovers::scrub(
        &Ledger::at(repo, Some(tip))?,
        Keeper::Current(remote),
        &mut rewriter,
    )?;
    warnings.extend((changes > 0).then_some(Warning::OwnChangesScrubbed(changes)));
    warnings.extend((!files.is_empty()).then(|| Warning::OwnFilesScrubbed(Vec::from_iter(files))));
    Ok(Some(tip))
}

/// A filter that was meant for the project's files may have taken records along. If so, our copy
/// of the last version that it went through stays within reach.
fn keep_lost_records(repo: &Repo, crossing: &Crossing) -> Result<Option<Warning>> {
    let Some(Twins { left, kept }) = &crossing.last_delivered else {
        return Ok(None);
    };
    let [old, new] = [left, kept].map(|commit| Ledger::at(repo, Some(commit.id)));
    let [old, new] = [old?, new?];
    let mut records = 0;
    for path in new.paths_changed_since(&old)? {
        let is_lost = is_lost::<TaskId>(&new, &path)?
            || is_lost::<HandoffId>(&new, &path)?
            || is_lost::<MessageId>(&new, &path)?;
        records += usize::from(is_lost);
    }
    if records == 0 {
        return Ok(None);
    }
    let kept = format!("{DAMAGED}{}", left.id.to_hex_with_len(12));
    repo.set_ref(&kept, left.id, "filtered")?;
    Ok(Some(Warning::RecordsFiltered { records, kept }))
}

fn is_lost<K: Filed>(ledger: &Ledger<'_>, path: &str) -> Result<bool> {
    K::at(path).map_or(Ok(false), |key| Ok(!ledger.contains(&key)?))
}

/// If `theirs` is from before a redaction that this clone has, takes in what only it has, scrubbed,
/// and readies the push that takes its place.
pub(super) fn lead(repo: &Repo, remote: &Remote, theirs: ObjectId) -> Result<()> {
    store::transact(repo, |ours| {
        let Some(ours) = ours else {
            return Ok((None, ()));
        };
        let Some(crossing) = replay::leads(repo, ours, theirs)? else {
            return Ok((None, ()));
        };
        let mut rewriter = crossing.learn(repo)?.rewriter;
        let tip = replay::cross(repo, ours, theirs, &crossing, &mut rewriter, None)?;
        let keeper = if remote.is_bundle(repo) {
            Keeper::Nobody
        } else {
            Keeper::Outdated(remote)
        };
        leftovers::scrub(&Ledger::at(repo, Some(tip))?, keeper, &mut rewriter)?;
        let staged = Staged::new(tip, format!("sync with {}", remote.name));
        Ok((Some(staged), ()))
    })
}
