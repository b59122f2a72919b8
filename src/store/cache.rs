//! The files of this clone's cache. One that is missing, damaged, written by another release or
//! unwritable costs time and changes no answer.

use serde::{Deserialize, Serialize};

use super::local::CACHE;
use crate::git::Repo;

/// Raise the last part whenever a cached type changes within a release.
const STAMP: &str = concat!("git-handoff ", env!("CARGO_PKG_VERSION"), " cache 12\n");

/// What a file holds, which decoded values may borrow from.
pub(super) struct Content(Vec<u8>);

pub(super) fn read(repo: &Repo, name: &str) -> Content {
    Content(std::fs::read(repo.local_path(&format!("{CACHE}/{name}"))).unwrap_or_default())
}

impl Content {
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        let (checksum, encoded) = self.0.strip_prefix(STAMP.as_bytes())?.split_first_chunk()?;
        if crc32fast::hash(encoded).to_le_bytes() != *checksum {
            return None;
        }
        postcard::from_bytes(encoded).ok()
    }
}

pub(super) fn write(repo: &Repo, name: &str, value: &impl Serialize) {
    if let Ok(encoded) = postcard::to_allocvec(value) {
        let checksum = crc32fast::hash(&encoded).to_le_bytes();
        let file = [STAMP.as_bytes(), &checksum, &encoded].concat();
        let _ = repo.write_local(&format!("{CACHE}/{name}"), &file);
    }
}
