//! Why a value is not accepted, whatever the ledger holds.

use super::limits::Limit;
use super::text::clip;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidInput {
    #[error("'{value}' is not a valid {what}: {expected}")]
    Malformed {
        what: &'static str,
        value: String,
        expected: &'static str,
    },
    #[error("{} is limited to {}", .0.what(), .0.stated)]
    OverLimit(Limit),
}

impl InvalidInput {
    pub fn malformed(what: &'static str, value: &str, expected: &'static str) -> Self {
        Self::Malformed {
            what,
            value: clip(value, 60).into_owned(),
            expected,
        }
    }
}

impl Limit {
    pub fn check(self, size: usize) -> Result<(), InvalidInput> {
        if size > self.most {
            Err(InvalidInput::OverLimit(self))
        } else {
            Ok(())
        }
    }
}
