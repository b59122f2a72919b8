//! Which files have changed, asked of many branches and work trees at once.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use gix::bstr::{BString, ByteSlice};

use super::command::split_items;
use super::{Files, Git, Kind, ObjectId, Repo, Result, Worktree};
use crate::model::{CommitId, Timestamp, limits};
use crate::os;

pub type Paths = BTreeSet<BString>;

/// Some commits that end in `tip`.
pub enum Commits {
    /// Those since it branched off.
    Since { target: CommitId, tip: CommitId },
    /// Those that were made on its own line after `start`, and not before `time`.
    MadeAfter {
        start: CommitId,
        time: Timestamp,
        tip: CommitId,
    },
}

impl Repo {
    /// A git command that needs only objects. Git would read the index all the same, which in a
    /// large project takes longer than the command.
    pub(super) fn git_without_index<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
    ) -> Git {
        self.git(args)
            .env("GIT_INDEX_FILE", self.local_path("no-index"))
    }

    /// The files that each range of commits changes.
    pub fn files_of_each(&self, ranges: &[Commits]) -> Vec<Result<Paths>> {
        let command = |range: &Commits| {
            let git = match range {
                Commits::Since { target, tip } => {
                    self.git_without_index(["diff", &format!("{target}...{tip}")])
                }
                Commits::MadeAfter { start, time, tip } => self
                    .git_without_index(["log", "--first-parent", "--no-merges", "--format="])
                    .args(["--no-show-signature", &format!("--max-age={}", time.unix())])
                    .args([format!("{start}..{tip}")]),
            };
            git.args([
                "--name-only",
                "--no-renames",
                "--ignore-submodules=none",
                "-z",
                "--",
            ])
        };
        let listings = Git::run_all(ranges.iter().map(command).collect());
        let paths = |listing: Vec<u8>| split_items(&listing).map(BString::from).collect();
        listings
            .into_iter()
            .map(|listing| listing.map(paths))
            .collect()
    }

    /// The newest commit that both of a pair hold, for each pair that has one.
    pub fn merge_base_of_each(&self, pairs: &[[CommitId; 2]]) -> Vec<Option<CommitId>> {
        let command =
            |pair: &[CommitId; 2]| self.git(["merge-base"]).args(pair.map(|id| id.to_string()));
        let bases = Git::run_all(pairs.iter().map(command).collect()).into_iter();
        bases
            .map(|base| base.ok()?.trim().to_str().ok()?.parse().ok())
            .collect()
    }

    /// Whether two commits are known to have the same at `path`, or both nothing.
    pub fn agree_on(&self, commits: [CommitId; 2], path: &[u8]) -> bool {
        let [one, other] = commits.map(|commit| self.id_at(commit, path.to_str().ok()?));
        one.is_some() && one == other
    }

    /// The id at `path`, which may be none, if the commit's tree can be read.
    pub fn id_at(&self, commit: CommitId, path: &str) -> Option<Option<ObjectId>> {
        Files::new(self, Some(self.tree_of(commit)?))
            .original(path)
            .ok()
    }

    /// Whether a work tree's file is byte for byte as `commit` has it. That takes no process, and a
    /// file that git would filter only seems to differ.
    pub fn is_unchanged_on_disk(&self, worktree: &Worktree, commit: CommitId, path: &str) -> bool {
        let file = worktree.top.join(path);
        let on_disk = match file.symlink_metadata() {
            Err(_) => None,
            Ok(found) if found.is_file() && found.len() <= limits::RECORD.most as u64 => {
                let content = std::fs::read(file).unwrap_or_default();
                gix::objs::compute_hash(self.hash_kind(), Kind::Blob, &content).ok()
            }
            Ok(_) => return false,
        };
        self.id_at(commit, path) == Some(on_disk)
    }
}

impl Worktree {
    /// The files with uncommitted changes in each work tree: all of them, or at least those among
    /// some.
    pub fn uncommitted_in_each(asked: &[(&Self, Option<Vec<String>>)]) -> Vec<Result<Paths>> {
        let command = |(worktree, among): &(&Self, Option<Vec<String>>)| {
            let mut among = among.as_deref().unwrap_or_default();
            let length = |path: &String| " :(literal)".len() + path.len();
            if among.iter().map(length).sum::<usize>() > os::ROOM_FOR_ARGUMENTS {
                among = &[];
            }
            // Several run at once, so more threads for each would only get in one another's way.
            worktree
                .git([
                    "-c",
                    "core.preloadIndex=false",
                    "status",
                    "--porcelain",
                    "-z",
                    "-uall",
                ])
                .args(["--no-renames", "--ignore-submodules=dirty"])
                .paths(among)
        };
        let paths = |listing: Vec<u8>| {
            let lines = split_items(&listing);
            lines
                .filter_map(|line| Some(line.get("XY ".len()..)?.into()))
                .collect()
        };
        let listings = Git::run_all(asked.iter().map(command).collect());
        listings
            .into_iter()
            .map(|listing| listing.map(paths))
            .collect()
    }
}
