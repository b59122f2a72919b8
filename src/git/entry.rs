//! What a tree or an index has at a path.

use std::collections::BTreeMap;
use std::fmt;

use gix::bstr::{BString, ByteSlice};

use super::ObjectId;

/// Paths, each with what it becomes. `None` takes it away.
pub type Edits = BTreeMap<BString, Option<Entry>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub mode: Mode,
    pub id: ObjectId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

impl Entry {
    /// Reads two columns of git's output, which are zeros where there is no entry.
    pub(super) fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        Some(Self {
            mode: Mode::parse(mode)?,
            id: id.to_str().ok()?.parse().ok()?,
        })
    }
}

impl Mode {
    pub(super) fn parse(octal: &[u8]) -> Option<Self> {
        let modes = [Self::File, Self::Executable, Self::Link, Self::Submodule];
        modes
            .into_iter()
            .find(|mode| mode.octal().as_bytes() == octal)
    }

    fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.mode.octal(), self.id)
    }
}
