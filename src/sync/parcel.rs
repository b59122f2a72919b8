//! What goes along with the ledger, so that one connection does it all.
//!
//! The ledger has company only in an atomic push. In any other, git sends a pack even if its condition
//! is stale. That pack holds the whole ledger, since git does not know the remote's tip.

use super::crowd::Crowd;
use super::host::Feature;
use super::progress::Synced;
use super::remote::Remote;
use super::tips::Tips;
use super::transport::{Parcel, Update};
use super::{finished, snapshots};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::store::{Ledger, NOTES, notes};

/// A push that moves the remote's ledger to `tip`.
pub(super) struct Packer<'a> {
    pub repo: &'a Repo,
    pub remote: &'a Remote,
    pub tips: &'a Tips,
    pub tip: ObjectId,
}

impl Packer<'_> {
    /// For a remote that may have changed in any way since `tips`. Unless it has not, nothing must
    /// stay there: it may have been redacted.
    pub fn without_fetching(&self, synced: &mut Synced) -> Result<Parcel> {
        Ok(Parcel {
            expects_no_branch: !self.tips.on_branch,
            ..self.after_fetching(&Crowd::default(), synced)?
        })
    }

    pub fn after_fetching(&self, crowd: &Crowd, synced: &mut Synced) -> Result<Parcel> {
        let &Self { remote, tips, .. } = self;
        let mut updates = vec![Update::of_ledger(tips, self.tip)];
        if !remote.takes(self.repo, Feature::AtomicPush) {
            return Ok(Parcel::of(updates));
        }
        let ledger = Ledger::at(self.repo, Some(self.tip))?;
        let mut forced = Vec::new();
        // One ref that is refused would take the ledger along, every time.
        if remote.takes(self.repo, Feature::AllOfOurRefs) {
            forced.extend(self.notes(&ledger)?.map(|id| (NOTES.to_owned(), Some(id))));
            forced.extend(snapshots::make_ready(&ledger, remote, tips, synced)?);
            forced.extend(finished::deletions(&ledger, remote, tips)?);
        }
        let deleted = (crowd.spent.iter().chain(&crowd.outdated)).chain(crowd.carried());
        forced.extend(deleted.map(|name| (name.clone(), None)));
        updates.extend(as_many_as_fit(forced));
        Ok(Parcel {
            is_atomic: true,
            ..Parcel::of(updates)
        })
    }

    /// Our waiting ref in place of the ledger, with the snapshots that its events may name.
    pub fn for_waiting(&self, posted: (String, ObjectId), synced: &mut Synced) -> Result<Parcel> {
        let &Self { remote, tips, .. } = self;
        let (name, id) = posted;
        let mut forced = vec![(name, Some(id))];
        if remote.takes(self.repo, Feature::AllOfOurRefs) {
            let ledger = Ledger::at(self.repo, Some(self.tip))?;
            forced.extend(snapshots::make_ready(&ledger, remote, tips, synced)?);
        }
        Ok(Parcel::of(as_many_as_fit(forced).collect()))
    }

    /// The notes that go with `ledger`, unless the remote has them.
    fn notes(&self, ledger: &Ledger<'_>) -> Result<Option<ObjectId>> {
        if self.tips.on_branch {
            return Ok(None);
        }
        let present = self.tips.notes;
        let wanted = notes::on_top_of(ledger, present)?.filter(|id| Some(*id) != present);
        if let Some(wanted) = wanted {
            self.repo.flush(wanted)?;
        }
        Ok(wanted)
    }
}

/// Those that do not fit on a command line follow in pushes of their own.
fn as_many_as_fit(forced: Vec<(String, Option<ObjectId>)>) -> impl Iterator<Item = Update> {
    let fitting = forced.into_iter().take(Parcel::MOST_REFS);
    fitting.map(|(name, new)| Update::forced(name, new))
}
