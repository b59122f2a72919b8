//! Putting our settings into a file of the user's, or taking them out.

use std::path::Path;

use crate::document::{self, unified_diff};
use crate::front::input;
use crate::front::report::Report;
use crate::harness::settings::Content;

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub remove: bool,
    pub dry_run: bool,
}

pub(super) struct ChangedFile {
    /// Empty if nothing changes.
    pub diff: String,
    pub is_gone: bool,
}

/// An error says why the file is left as it was.
pub(super) fn change(
    out: &mut Report,
    path: &Path,
    content: &Content,
    Change { remove, dry_run }: Change,
) -> Result<ChangedFile, String> {
    let name = path.to_string_lossy();
    let left = |fault: &dyn std::fmt::Display| format!("{name} is left as it was: {fault}");
    let old = match std::fs::read(path) {
        Ok(bytes) => document::decode(&bytes).ok_or_else(|| left(&"it is not UTF-8"))?,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        Err(error) => return Err(left(&error)),
    };
    let merged = content.merge(&old, remove).map_err(|fault| left(&fault))?;
    for key in &merged.kept {
        out.warn(format!("{name} already has {key}, which is kept"));
    }
    let diff = unified_diff(&old, &merged.text, [&name, &name]);
    if !dry_run && !diff.is_empty() {
        write(path, &merged.text).map_err(|error| left(&error))?;
    }
    Ok(ChangedFile {
        diff,
        is_gone: merged.text.is_empty(),
    })
}

/// Writes a file in place, which keeps its mode and any link to it. With no text, removes it and
/// the folders left empty.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    if !text.is_empty() || path.is_symlink() {
        return std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, text));
    }
    std::fs::remove_file(path)?;
    for folder in path.ancestors().skip(1).take(3) {
        if input::is_home(folder) || std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
