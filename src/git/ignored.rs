//! The files that git ignores.

use std::collections::BTreeSet;
use std::path::Path;

use gix::bstr::BString;

use super::command::split_items;
use super::{Result, Worktree};

impl Worktree {
    /// The ignored files and repositories in a folder.
    pub fn ignored_under(&self, folder: &Path) -> Result<Vec<BString>> {
        let listing = self
            .git(["--literal-pathspecs", "ls-files", "-z", "--others"])
            .args(["--ignored", "--exclude-standard", "--"])
            .args([folder])
            .run()?;
        Ok(split_items(&listing).map(BString::from).collect())
    }

    /// Those of `paths` that are ignored and not tracked.
    pub fn ignored_among(&self, paths: &BTreeSet<BString>) -> Result<Vec<BString>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // That keeps a name which begins with a colon from being read as magic.
        let here = paths.iter().map(|path| [b"./", path.as_slice()].concat());
        let output = self
            .git(["check-ignore", "-z", "--stdin"])
            .list(here)
            .output()?;
        let ignored = split_items(&output.stdout).filter_map(|path| path.strip_prefix(b"./"));
        let ignored = ignored.map(BString::from).collect();
        // Finding none is a failure to git, of which it says nothing.
        if !output.stderr.is_empty() {
            output.into_result("check-ignore")?;
        }
        Ok(ignored)
    }
}
