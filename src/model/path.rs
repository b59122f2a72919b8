//! Paths that tasks reserve, and when two of them overlap.

use gix::glob::wildmatch::Mode;
use serde::{Deserialize, Serialize};

use super::checked::checked_text;
use super::{InvalidInput, Name, TaskId, limits};

checked_text!(
    /// A file, folder or glob below the top of the work tree, with `/` between its parts. `.` is
    /// everything.
    RepoPath,
    |text| {
        limits::PATH.check(text.len())?;
        let outside = || InvalidInput::malformed("path", text, "give a path inside the work tree");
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

/// Whether `SRC` and `src` are one path, as `core.ignoreCase` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Sensitive,
    Ignored,
}

impl Case {
    pub fn ignored_if(is_ignored: bool) -> Self {
        if is_ignored {
            Self::Ignored
        } else {
            Self::Sensitive
        }
    }

    pub fn fold(self, path: &str) -> String {
        match self {
            Self::Sensitive => path.to_owned(),
            Self::Ignored => path.to_lowercase(),
        }
    }
}

words! {
    PathKind("kind of path") { File = "file", Folder = "folder" }
}

impl RepoPath {
    /// Whether this path is `file`, a folder above it, or a glob that matches either.
    pub fn covers(&self, file: &str, case: Case) -> bool {
        covers(&case.fold(self), &case.fold(file))
    }

    /// What the name alone suggests. In doubt it is a folder, which reserves more.
    pub fn apparent_kind(&self) -> PathKind {
        let name = self.rsplit('/').next().unwrap_or_default();
        let is_extension = |end: &str| end.contains(char::is_alphabetic) && end != "d";
        match name.trim_start_matches('.').rsplit_once('.') {
            Some((_, end)) if is_extension(end) => PathKind::File,
            _ => PathKind::Folder,
        }
    }

    /// The text that every file under this path begins with.
    pub fn stem(&self, case: Case) -> String {
        match self.0.as_str() {
            "." => String::new(),
            path => case.fold(path.split(['*', '?', '[']).next().unwrap_or_default()),
        }
    }
}

/// A path with what it names, which decides whether a glob can match something below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReservedPath {
    pub path: RepoPath,
    pub kind: PathKind,
}

impl ReservedPath {
    pub fn new(path: RepoPath, known_kind: Option<PathKind>) -> Self {
        Self {
            kind: known_kind.unwrap_or_else(|| path.apparent_kind()),
            path,
        }
    }

    /// Whether some file could lie under both.
    pub fn overlaps(&self, other: &Self, case: Case) -> bool {
        let ours = case.fold(&self.path);
        let theirs = case.fold(&other.path);
        if covers(&ours, &theirs) || covers(&theirs, &ours) {
            return true;
        }
        let reaches_into = |glob: &str, path: &str, kind: PathKind| {
            is_glob(glob) && kind == PathKind::Folder && path.starts_with(before_wildcards(glob))
        };
        if !is_glob(&ours) || !is_glob(&theirs) {
            return reaches_into(&ours, &theirs, other.kind)
                || reaches_into(&theirs, &ours, self.kind);
        }
        let [our_start, their_start] = [&ours, &theirs].map(|glob| before_wildcards(glob));
        let [our_end, their_end] = [&ours, &theirs].map(|glob| after_wildcards(glob));
        let starts_agree = our_start.starts_with(their_start) || their_start.starts_with(our_start);
        let ends_agree = our_end.ends_with(their_end) || their_end.ends_with(our_end);
        starts_agree && (ends_agree || [self.kind, other.kind].contains(&PathKind::Folder))
    }
}

/// A path that an open task with an owner has set aside.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub path: RepoPath,
    pub task: TaskId,
    pub by: Name,
}

/// Brackets alone make no glob, since web frameworks name folders `[id]`.
fn is_glob(path: &str) -> bool {
    path.contains(['*', '?'])
}

fn before_wildcards(glob: &str) -> &str {
    glob.split(['*', '?']).next().unwrap_or_default()
}

fn after_wildcards(glob: &str) -> &str {
    glob.rsplit(['*', '?', ']']).next().unwrap_or_default()
}

/// `a` and `a/b`, for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn covers(path: &str, file: &str) -> bool {
    let mut ancestors = folders_above(file).chain([file]);
    path == "." || ancestors.any(|ancestor| ancestor == path || matches_glob(path, ancestor))
}

fn matches_glob(glob: &str, path: &str) -> bool {
    if !is_glob(glob) {
        return false;
    }
    let start = before_wildcards(glob);
    let with_literal_start = start.replace('[', "\\[") + &glob[start.len()..];
    // In the first mode `*` crosses a slash, and in the second `**/` also stands for no folder.
    let modes = [Mode::empty(), Mode::NO_MATCH_SLASH_LITERAL];
    [glob, &with_literal_start].iter().any(|glob| {
        modes
            .iter()
            .any(|mode| gix::glob::wildmatch((*glob).into(), path.into(), *mode))
    })
}
