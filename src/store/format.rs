//! The `format` file, which says what release it takes to read a ledger and to write it.

use serde::{Deserialize, Serialize};

use super::layout;
use crate::error::{Damage, Result, TooNew};
use crate::git::{Files, ObjectId};
use crate::model::limits;
use crate::yaml;

/// The format that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

/// The file that is read before any other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Format {
    pub min_read: u32,
    pub min_write: u32,
    /// Reserved for erasing a leaked secret. Ledgers of different epochs never sync.
    #[serde(default)]
    pub epoch: u32,
}

impl Format {
    pub(super) const NEW: Self = Self {
        min_read: VERSION,
        min_write: VERSION,
        epoch: 0,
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
