//! What `git status` shows.

use gix::bstr::{BString, ByteSlice};

use super::entry::{Entry, Mode};
use super::{Git, Repo, Result, Worktree};
use crate::model::{Branch, CommitId};

const STATUS: [&str; 6] = [
    "status",
    "--porcelain=v2",
    "--branch",
    "-z",
    "--no-renames",
    "-uall",
];

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub branch: Option<Branch>,
    pub head: Option<CommitId>,
    /// Commits ahead of the upstream, and behind it.
    pub divergence: Option<(usize, usize)>,
    pub changes: Vec<Change>,
}

/// One line of the status. A file that was taken out of the index but is still there has two.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The path as git has it, which need not be UTF-8.
    pub raw: BString,
    pub staged: Staged,
    pub unstaged: Unstaged,
    /// It is a submodule with changes or new files of its own.
    pub has_edits_inside: bool,
}

/// How the index differs from HEAD.
#[derive(Clone, Debug, PartialEq)]
pub enum Staged {
    Untracked,
    Unchanged,
    Removed,
    Changed(Entry),
    /// `git add --intent-to-add` has made an entry with no content.
    Intended,
    /// The common ancestor's version, ours and theirs.
    Conflict([Option<Entry>; 3]),
}

/// How the work tree differs from the index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unstaged {
    Unchanged,
    Removed,
    Changed,
    /// It is a repository that the index does not know.
    Repository,
}

impl Change {
    pub fn is_tracked(&self) -> bool {
        self.staged != Staged::Untracked
    }

    /// Whether neither the index nor the work tree has new content for it.
    pub fn is_removal(&self) -> bool {
        matches!(
            (&self.staged, self.unstaged),
            (Staged::Removed, Unstaged::Unchanged) | (Staged::Unchanged, Unstaged::Removed)
        )
    }

    fn new(path: &[u8], staged: Staged, unstaged: Unstaged) -> Self {
        Self {
            path: path.to_str_lossy().into_owned(),
            raw: path.into(),
            staged,
            unstaged,
            has_edits_inside: false,
        }
    }

    fn untracked(path: &[u8]) -> Self {
        match path.strip_suffix(b"/") {
            Some(folder) => Self::new(folder, Staged::Untracked, Unstaged::Repository),
            None => Self::new(path, Staged::Untracked, Unstaged::Changed),
        }
    }

    fn ordinary(line: &[u8]) -> Option<Self> {
        let [sides, submodule, _, mode, _, _, id, path] = columns(line)?;
        let staged = match sides {
            [_, b'A'] | b"DD" => Staged::Intended,
            [b'.', _] => Staged::Unchanged,
            _ => Entry::parse(mode, id).map_or(Staged::Removed, Staged::Changed),
        };
        let unstaged = match (sides, submodule) {
            ([_, b'.'], _) | (b".M" | b"MM" | b"AM" | b"TM", [b'S', b'.', ..]) => {
                Unstaged::Unchanged
            }
            ([_, b'D'], _) => Unstaged::Removed,
            _ => Unstaged::Changed,
        };
        Some(Self {
            has_edits_inside: submodule.contains(&b'M') || submodule.contains(&b'U'),
            ..Self::new(path, staged, unstaged)
        })
    }

    fn unmerged(line: &[u8]) -> Option<Self> {
        let [_, _, mode1, mode2, mode3, file_mode, id1, id2, id3, path] = columns(line)?;
        let versions = [(mode1, id1), (mode2, id2), (mode3, id3)];
        let staged = Staged::Conflict(versions.map(|(mode, id)| Entry::parse(mode, id)));
        let unstaged = match Mode::parse(file_mode) {
            Some(_) => Unstaged::Changed,
            None => Unstaged::Removed,
        };
        Some(Self::new(path, staged, unstaged))
    }
}

/// The last column is a path, and may hold spaces itself.
fn columns<const COUNT: usize>(line: &[u8]) -> Option<[&[u8]; COUNT]> {
    let columns: Vec<_> = line.splitn_str(COUNT, " ").collect();
    columns.try_into().ok()
}

impl Status {
    fn parse(porcelain: &[u8]) -> Self {
        let mut status = Self::default();
        for line in porcelain.split_str("\0") {
            match line.split_once_str(" ") {
                Some((b"1", rest)) => status.changes.extend(Change::ordinary(rest)),
                Some((b"u", rest)) => status.changes.extend(Change::unmerged(rest)),
                Some((b"?", path)) => status.changes.push(Change::untracked(path)),
                Some((b"#", header)) => status.read_header(&header.to_str_lossy()),
                _ => {}
            }
        }
        status
    }

    fn read_header(&mut self, header: &str) {
        match header.split_once(' ') {
            Some(("branch.oid", id)) => self.head = id.parse().ok(),
            Some(("branch.head", name)) if name != "(detached)" => self.branch = name.parse().ok(),
            Some(("branch.ab", counts)) => {
                let counts = counts.split_once(" -");
                self.divergence = counts
                    .and_then(|(ahead, behind)| Some((ahead.parse().ok()?, behind.parse().ok()?)));
            }
            _ => {}
        }
    }
}

impl Repo {
    /// Starts `git status` and returns a function that waits for it, so that other work can go on
    /// meanwhile.
    pub fn start_status(&self) -> Result<impl FnOnce() -> Result<Status> + use<>> {
        let mut git = self.git(STATUS);
        let child = if self.work_dir.is_some() {
            Some(git.spawn()?)
        } else {
            None
        };
        Ok(move || match child {
            Some(child) => Ok(Status::parse(&git.finish(child)?)),
            None => Ok(Status::default()),
        })
    }

    pub fn status(&self) -> Result<Status> {
        self.start_status()?()
    }

    /// The uncommitted changes under `paths`.
    pub fn changes_in(&self, paths: &[String]) -> Result<Vec<Change>> {
        Ok(read(self.git(STATUS).paths(paths))?.changes)
    }
}

impl Worktree {
    /// The status, with whatever the user's settings hide of submodules.
    pub fn status(&self) -> Result<Status> {
        read(self.git(STATUS).args(["--ignore-submodules=none"]))
    }
}

fn read(status: Git) -> Result<Status> {
    Ok(Status::parse(&status.run()?))
}
