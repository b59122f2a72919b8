//! Reading a text that a user gives, under a limit.

use std::io::Read;
use std::path::Path;

use super::text::decode;
use crate::error::{Error, Result};
use crate::model::InvalidInput;
use crate::model::limits::Limit;

pub fn read_file(path: &Path, limit: Limit) -> Result<String> {
    read_text(
        std::fs::File::open(path).map_err(Error::at(path))?,
        path,
        limit,
    )
}

/// `name` is what errors call the source.
pub fn read_text(source: impl Read, name: &Path, limit: Limit) -> Result<String> {
    // Room for a byte-order mark and for line ends of two bytes, which do not count.
    let room = 2 * limit.most + 4;
    let mut bytes = Vec::new();
    source
        .take(room as u64)
        .read_to_end(&mut bytes)
        .map_err(Error::at(name))?;
    if bytes.len() == room {
        return Err(InvalidInput::OverLimit(limit).into());
    }
    let text = decode(&bytes).filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| Error::NotText(name.to_owned()))?;
    limit.check(text.len())?;
    Ok(text)
}
