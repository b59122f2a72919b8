//! Paths that tasks reserve, and when two of them overlap.

use super::text::checked_text;
use super::{Refusal, limits};

checked_text!(
    /// A file, folder or glob below the top of the work tree, with `/` between its parts. `.` is everything.
    RepoPath,
    |text| {
        limits::PATH.check(text.len())?;
        let outside = || Refusal::malformed("path", text, "give a path inside the work tree");
        if text.is_empty() || text.starts_with('/') {
            return Err(outside());
        }
        let mut parts = Vec::new();
        for part in text.split('/') {
            match part {
                "" | "." => {}
                ".." => {
                    parts.pop().ok_or_else(outside)?;
                }
                part => parts.push(part),
            }
        }
        Ok(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }
);

impl RepoPath {
    /// Whether this path is `file`, a folder above it, or a glob that matches either.
    pub fn covers(&self, file: &str) -> bool {
        use gix::glob::wildmatch::Mode;
        let mut ancestors = file.match_indices('/').map(|(at, _)| &file[..at]).chain([file]);
        let glob = self.fixed_part().len() < self.len();
        self.0 == "."
            || ancestors.any(|path| {
                path == self.0
                    || glob && gix::glob::wildmatch(self.0.as_str().into(), path.into(), Mode::empty())
            })
    }

    /// Whether some file could lie under both. Two globs overlap unless their fixed ends differ.
    pub fn overlaps(&self, other: &Self) -> bool {
        let glob_within = |glob: &Self, folder: &Self| {
            glob.fixed_part().len() < glob.len()
                && folder.starts_with(glob.fixed_part())
                && !folder.contains('.')
        };
        let mine = self.fixed_part();
        let theirs = other.fixed_part();
        if mine.len() < self.len() && theirs.len() < other.len() {
            let end = |path: &Self| path.rsplit(['*', '?']).next().unwrap_or_default().to_owned();
            return (mine.starts_with(theirs) || theirs.starts_with(mine))
                && (end(self).ends_with(&end(other)) || end(other).ends_with(&end(self)));
        }
        self.covers(other) || other.covers(self) || glob_within(self, other) || glob_within(other, self)
    }

    fn fixed_part(&self) -> &str {
        self.split(['*', '?']).next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_overlap_by_whole_parts_and_by_glob() {
        for (a, b, overlap) in [
            ("src", "./src/a.rs", true),
            ("src/", "src2/a.rs", false),
            (".", "a", true),
            ("src/*.rs", "src/a.rs", true),
            ("src/*.rs", "src/a.md", false),
            ("src/*.rs", "src", true),
            ("src/*.rs", "src/net", true),
            ("src/*.rs", "src/*.md", false),
            ("src/**", "src/*.md", true),
            ("app/[id]/page.tsx", "app/i/page.tsx", false),
        ] {
            let (a, b): (RepoPath, RepoPath) = (a.parse().unwrap(), b.parse().unwrap());
            assert_eq!((a.overlaps(&b), b.overlaps(&a)), (overlap, overlap), "{a} and {b}");
        }
    }
}
