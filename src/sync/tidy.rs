//! What is left to do on a remote once it has the ledger. Mostly that is nothing, since it went in
//! the same push.

use super::background::Chore;
use super::crowd::Crowd;
use super::host::Feature;
use super::progress::{self, Synced};
use super::remote::Remote;
use super::tips::Tips;
use super::{finished, leftovers, snapshots};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::store::{Ledger, NOTES, notes};
use crate::warning::Warning;

/// Only the snapshots are worth failing a sync for.
pub fn tidy(repo: &Repo, remote: &Remote, synced: &mut Synced) -> Result<()> {
    let ledger = Ledger::stored(repo)?;
    let tips = &remote.tips(repo)?;
    if remote.is_authority {
        progress::mark_synced(repo, tips.ledger());
        Chore::Push.note_success(repo);
    }
    snapshots::push(&ledger, remote, tips, synced)?;
    let noted = push_notes(&ledger, remote, tips);
    let mut has_taken_all = noted.is_ok() && synced.unsent.is_empty();
    synced
        .warnings
        .extend(noted.err().map(Warning::NotesNotPushed));
    let swept = sweep(repo, remote, tips, synced);
    let finished = swept.and(leftovers::finish(&ledger, remote, tips, synced));
    synced
        .warnings
        .extend(finished.err().map(Warning::OldHistoryKept));
    let pruned = finished::prune(&ledger, remote, tips);
    has_taken_all &= pruned.is_ok();
    synced
        .warnings
        .extend(pruned.err().map(Warning::SnapshotsNotDeleted));
    if has_taken_all {
        remote.forget_lack(repo, Feature::AllOfOurRefs);
    } else {
        remote.remember_lack(repo, Feature::AllOfOurRefs);
    }
    Ok(())
}

/// Deletes the waiting refs that are of no more use. One that is only spent is not worth a
/// connection to every clone of a crowd, and otherwise goes with a later push.
fn sweep(repo: &Repo, remote: &Remote, tips: &Tips, synced: &Synced) -> Result<()> {
    let Crowd {
        spent, outdated, ..
    } = Crowd::read(repo, remote, tips)?;
    let deletions = |refs: Vec<String>| Vec::from_iter(refs.into_iter().map(|name| (name, None)));
    if !outdated.is_empty() {
        return remote.push_refs(repo, &deletions([spent, outdated].concat()));
    }
    if synced.sweeps {
        // Another clone may be at the same work, and one that stays is only clutter.
        let _ = remote.push_refs(repo, &deletions(spent));
    }
    Ok(())
}

fn push_notes(ledger: &Ledger<'_>, remote: &Remote, tips: &Tips) -> Result<()> {
    let repo = ledger.repo();
    if tips.on_branch {
        return notes::refresh(repo);
    }
    let Some(wanted) = notes::on_top_of(ledger, tips.notes)? else {
        return Ok(());
    };
    if repo.read_ref(NOTES)? != Some(wanted) {
        repo.set_ref(NOTES, wanted, "sync")?;
    }
    if Some(wanted) == tips.notes {
        return Ok(());
    }
    match remote.push_refs(repo, &[(NOTES.to_owned(), Some(wanted))]) {
        // Another clone has moved them this very moment, and is at the same work.
        Err(Error::Unreachable { said, .. }) if said.contains("but expected") => Ok(()),
        pushed => pushed,
    }
}
