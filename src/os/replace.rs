//! Replacing a file in one step, so that no reader sees half of it.

use std::path::Path;
use std::{fs, io};

/// `prepare` gets the new file before that takes the place of the old one.
pub fn replace_file(
    path: &Path,
    content: &[u8],
    prepare: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let draft = path.with_extension(format!("{:x}.tmp", fastrand::u64(..)));
    let written = fs::write(&draft, content)
        .and_then(|()| prepare(&draft))
        .and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::replace_file;

    #[test]
    fn a_failure_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("page.html");
        replace_file(&path, b"old", |_| Ok(())).unwrap();
        replace_file(&path, b"new", |_| Err(std::io::Error::other("no"))).unwrap_err();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
