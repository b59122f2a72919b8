//! What becomes of the owners that an imported text names.

use crate::document::Entry;
use crate::engine::Transaction;
use crate::error::Result;
use crate::model::Actor;

#[derive(Clone, Copy, PartialEq)]
pub enum Owners {
    Kept,
    LeftOut,
}

impl Owners {
    /// Who is to own an entry's task.
    pub(super) fn of(self, tx: &Transaction<'_>, entry: &Entry) -> Result<Option<Actor>> {
        match &entry.owner {
            Some(name) if self == Self::Kept => tx.actor_named(&name.parse()?).map(Some),
            _ => Ok(None),
        }
    }
}
