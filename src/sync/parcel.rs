//! What goes along with the ledger, so that one connection does it all.

use super::crowd::Crowd;
use super::host::Feature;
use super::progress::Synced;
use super::remote::Remote;
use super::tips::Tips;
use super::transport::{Guard, Parcel, Update};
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
        let parcel = if self.remote.takes(self.repo, Feature::AtomicPush) {
            self.after_fetching(&Crowd::default(), None, synced)?
        } else {
            Parcel::of(vec![Update::of_ledger(self.tips, self.tip)])
        };
        Ok(Parcel {
            expects_no_branch: !self.tips.on_branch,
            ..parcel
        })
    }

    /// `posted` is our waiting ref, which has to land whether or not the ledger does.
    pub fn after_fetching(
        &self,
        crowd: &Crowd,
        posted: Option<(String, ObjectId)>,
        synced: &mut Synced,
    ) -> Result<Parcel> {
        let &Self { remote, tips, .. } = self;
        let ledger = Ledger::at(self.repo, Some(self.tip))?;
        let is_atomic = posted.is_none() && remote.takes(self.repo, Feature::AtomicPush);
        let mut updates = vec![Update::of_ledger(tips, self.tip)];
        let mut forced = Vec::from_iter(posted.map(|(name, id)| (name, Some(id))));
        // One ref that is refused would take the ledger along, every time.
        if remote.takes(self.repo, Feature::AllOfOurRefs) {
            updates.extend(self.notes(&ledger, is_atomic)?);
            forced.extend(snapshots::make_ready(&ledger, remote, tips, synced)?);
            if is_atomic {
                forced.extend(finished::deletions(&ledger, remote, tips)?);
            }
        }
        let mut deleted = [&crowd.spent[..], &crowd.outdated].concat();
        if is_atomic {
            deleted.extend(crowd.carried().cloned());
        }
        forced.extend(deleted.into_iter().map(|name| (name, None)));
        // Those that do not fit on a command line follow in pushes of their own.
        let forced = forced.into_iter().take(Parcel::MOST_REFS);
        updates.extend(forced.map(|(name, new)| Update::forced(name, new)));
        Ok(Parcel {
            is_atomic,
            ..Parcel::of(updates)
        })
    }

    fn notes(&self, ledger: &Ledger<'_>, is_atomic: bool) -> Result<Option<Update>> {
        if self.tips.on_branch {
            return Ok(None);
        }
        let present = self.tips.notes;
        let Some(wanted) = notes::on_top_of(ledger, present)?.filter(|id| Some(*id) != present)
        else {
            return Ok(None);
        };
        self.repo.flush(wanted)?;
        let mut update = Update::forced(NOTES, Some(wanted));
        if !is_atomic {
            update.guard = Guard::Lease(present);
        }
        Ok(Some(update))
    }
}
