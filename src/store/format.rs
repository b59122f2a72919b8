//! The `format` file, which says what release it takes to read a ledger and to write it.

use serde::{Deserialize, Serialize};

use super::layout;
use crate::error::{Damage, Error, Result, TooNew};
use crate::git::{Files, ObjectId};
use crate::model::limits;
use crate::yaml;

/// The format of a new ledger.
const FIRST: u32 = 1;
/// The same with a policy, which a writer that knows only the first would break.
const WITH_POLICY: u32 = 2;
/// The newest format that this release reads and writes.
const VERSION: u32 = WITH_POLICY;

/// The file that is read before any other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Format {
    pub min_read: u32,
    pub min_write: u32,
    /// Raised by each rewrite of our own. Of two ledgers, the one with the lower epoch gives way.
    #[serde(default)]
    pub epoch: u32,
    /// The epoch that began with an empty ledger. Nothing of an earlier one is taken in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleared: Option<u32>,
}

impl Format {
    pub(super) const NEW: Self = Self {
        min_read: FIRST,
        min_write: FIRST,
        epoch: 0,
        cleared: None,
    };

    /// The format of the ledger at `version`, if this release can read that.
    pub(super) fn read(files: &Files<'_>, version: ObjectId) -> Result<Self> {
        let file = files
            .read(layout::FORMAT, limits::TEXT)?
            .unwrap_or_default();
        let format: Self =
            yaml::decode(&String::from_utf8_lossy(&file)).map_err(|_| Damage::NoFormat(version))?;
        check_version(format.min_read, "read")?;
        Ok(format)
    }

    /// The format once the ledger has had a policy.
    pub(super) fn with_policy(self) -> Self {
        Self {
            min_write: self.min_write.max(WITH_POLICY),
            ..self
        }
    }

    /// The format after a redaction.
    pub fn redacted(self) -> Self {
        Self {
            epoch: self.epoch.saturating_add(1),
            ..self
        }
    }

    /// The format of the empty ledger that takes this one's place.
    pub fn emptied(self) -> Self {
        let epoch = self.redacted().epoch;
        Self {
            epoch,
            cleared: Some(epoch),
            ..Self::NEW
        }
    }

    /// Refuses a ledger that was removed to make way for this one.
    pub fn check_continues(self, earlier: Self) -> Result<()> {
        if self.cleared.is_some_and(|cleared| cleared > earlier.epoch) {
            return Err(Error::LedgerRemoved);
        }
        Ok(())
    }

    pub fn check_writable(self) -> Result<()> {
        check_version(self.min_write, "write")
    }
}

fn check_version(needed: u32, to: &'static str) -> Result<()> {
    if needed <= VERSION {
        return Ok(());
    }
    Err(TooNew::Format {
        needed,
        known: VERSION,
        to,
    }
    .into())
}
