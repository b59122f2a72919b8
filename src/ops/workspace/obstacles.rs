//! The ignored files that stand where a checkout writes. Git overwrites them without a word.

use std::collections::BTreeSet;

use gix::bstr::{BString, ByteSlice};

use crate::error::{Error, Result};
use crate::git::{Edits, Mode, ObjectId, Worktree};

/// The ignored files that `incoming` would overwrite in a worktree that holds the tree `from`.
/// Refuses if it would replace a submodule's folder, since git removes that with all that it holds.
pub fn ignored_in_the_way(
    worktree: &Worktree,
    from: ObjectId,
    incoming: &Edits,
) -> Result<BTreeSet<BString>> {
    for (path, _) in worktree.submodules_of(from)? {
        let is_replaced = match incoming.get(&path) {
            Some(Some(entry)) => entry.mode != Mode::Submodule,
            Some(None) => has_files_under(incoming, &path),
            None => false,
        };
        let inside = worktree.file(path.as_ref())?.read_dir();
        if is_replaced && inside.is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::SubmoduleInTheWay(path.to_string()));
        }
    }

    let known = worktree.paths_of(from)?;
    let mut files = BTreeSet::new();
    let mut ignored = BTreeSet::new();
    for (path, entry) in incoming {
        let (Some(entry), false) = (entry, known.contains(path)) else {
            continue;
        };
        for part in with_its_folders(path) {
            let file = worktree.file(part.as_bstr())?;
            let Ok(there) = file.symlink_metadata() else {
                break;
            };
            if !there.is_dir() {
                files.insert(BString::from(part));
                break;
            }
            if part == path && entry.mode != Mode::Submodule {
                ignored.extend(worktree.ignored_under(&file)?);
            }
        }
    }
    ignored.extend(worktree.ignored_among(&(&files - &known))?);
    Ok(ignored)
}

/// Whether `incoming` writes or removes a file, or puts a file in place of one of its folders or a
/// folder in place of it.
pub fn is_hit(incoming: &Edits, path: &BString) -> bool {
    with_its_folders(path).any(|part| incoming.contains_key(part.as_bstr()))
        || has_files_under(incoming, path)
}

fn has_files_under(incoming: &Edits, path: &BString) -> bool {
    let folder = BString::from([path.as_slice(), b"/"].concat());
    let later = incoming.range(folder.clone()..);
    let mut inside = later.take_while(|(path, _)| path.starts_with(&folder));
    inside.any(|(_, entry)| entry.is_some())
}

/// `a`, `a/b`, `a/b/c`.
fn with_its_folders(path: &BString) -> impl Iterator<Item = &[u8]> {
    let folders = path.find_iter("/").map(|end| &path[..end]);
    folders.chain([path.as_slice()])
}
