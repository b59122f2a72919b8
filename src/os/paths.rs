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
    let real = dunce::canonicalize(path).ok()?;
    match real
        .to_str()
        .and_then(|real| real.strip_prefix(r"\\?\UNC\"))
    {
        Some(share) => Some(format!(r"\\{share}").into()),
        None => Some(real),
    }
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

/// A path as git, its shell and the ledger write it on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A path that came from a URI, in which Windows has a slash before the drive: `/c:/code`.
pub fn from_uri_path(path: &str) -> PathBuf {
    match path.strip_prefix('/') {
        Some(rest) if cfg!(windows) && rest.get(1..2) == Some(":") => rest.into(),
        _ => path.into(),
    }
}

/// The ways in which a program may have written a path. One with a drive has three: `C:\code`,
/// `C:/code`, and `/c/code` in Git's shell.
pub fn spellings(path: &str) -> Vec<String> {
    let slashed = path.replace('\\', "/");
    match slashed.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => vec![
            slashed.replace('/', "\\"),
            format!("/{}/{rest}", drive.to_lowercase()),
            slashed,
        ],
        _ => vec![path.to_owned()],
    }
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
