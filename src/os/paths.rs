//! One spelling for each folder, so that two paths can be compared.
//!
//! A folder has many: `/tmp` is a symbolic link on macOS, letter case is ignored there and on
//! Windows, and Windows also has short names and two separators. The standard library resolves
//! those, but on Windows gives `\\?\C:\…`, which git cannot use and which equals no other spelling.
//! gix resolves only the links. So `clippy.toml` forbids both everywhere but here.
#![expect(clippy::disallowed_methods)]

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// An absolute path as the file system spells it, with no symbolic link and no `..` in it.
pub fn real_path_if_exists(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// The same for a path whose last parts need not exist.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    if let Some(real) = real_path_if_exists(path) {
        return Ok(real);
    }
    let resolved = gix::path::realpath(path).map_err(io::Error::other)?;
    for above in resolved.ancestors() {
        if let Some(mut real) = real_path_if_exists(above) {
            real.extend(resolved.components().skip(above.components().count()));
            return Ok(real);
        }
    }
    Ok(resolved)
}

/// A relative path as git and the ledger write it on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::{real_path, real_path_if_exists, with_slashes};

    #[test]
    fn a_path_that_does_not_exist_begins_as_its_folder_does() {
        let folder = tempfile::tempdir().unwrap();
        let real = real_path_if_exists(folder.path()).unwrap();
        let missing = folder.path().join("gone/../new/file");
        assert_eq!(real_path_if_exists(&missing), None);
        let resolved = real_path(&missing).unwrap();
        assert_eq!(
            with_slashes(resolved.strip_prefix(real).unwrap()),
            "new/file"
        );
    }
}
