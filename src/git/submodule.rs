//! Submodules, whose commits are in repositories of their own.

use std::collections::BTreeSet;
use std::io::Read;

use gix::bstr::{BStr, BString, ByteSlice};

use super::command::split_items;
use super::entry::{Entry, Mode};
use super::index::Index;
use super::{Git, ObjectId, Result, Worktree};
use crate::model::CommitId;
use crate::model::limits::Limit;

/// A submodule that is checked out.
pub struct Submodule(pub Worktree);

/// The commits of a submodule that none of its remotes has.
pub enum Unpushed {
    None,
    Pack(Vec<u8>),
    TooLarge,
}

impl Worktree {
    /// Each submodule of a tree, with its commit.
    pub fn submodules_of(&self, tree: ObjectId) -> Result<Vec<(BString, ObjectId)>> {
        // `-d` leaves out the files.
        let listing = self
            .git(["ls-tree", "-r", "-d", "-z", &tree.to_string()])
            .run()?;
        let submodule = |line: &[u8]| {
            let (id, path) = line.strip_prefix(b"160000 commit ")?.split_once_str("\t")?;
            Some((path.into(), ObjectId::from_hex(id).ok()?))
        };
        Ok(listing.split_str("\0").filter_map(submodule).collect())
    }

    /// Where the newest commits of `tip` that no remote has put each submodule.
    pub fn unpushed_moves(&self, tip: CommitId) -> Result<Vec<(BString, ObjectId)>> {
        let mut moves = Vec::new();
        for (path, entry) in self.unpushed_entries(tip)? {
            if let Some(entry) = entry.filter(|entry| entry.mode == Mode::Submodule) {
                moves.push((path, entry.id));
            }
        }
        Ok(moves)
    }

    /// Whether `.gitmodules` names a submodule of the index. If not, nobody can clone it.
    pub fn is_registered(&self, path: &BStr) -> bool {
        let status = self.git(["submodule", "--quiet", "status", "--cached"]);
        // While that file has a conflict, git finds nothing in it.
        let conflict = self.git(["ls-files", "--unmerged", ".gitmodules"]);
        status.paths(&[path.to_string()]).succeeds()
            || conflict.run().is_ok_and(|versions| !versions.is_empty())
    }

    pub fn submodule(&self, path: &BStr) -> Option<Submodule> {
        let top = self.file(path).ok()?;
        if top.is_symlink() || !top.join(".git").exists() {
            return None;
        }
        Worktree::around(&top).map(Submodule)
    }

    /// Clones a submodule, as far as the user's settings allow that.
    pub fn clone_submodule(&self, path: &BStr, has_unpushed_commit: bool) -> Git {
        self.git(["submodule", "update", "--init", "--checkout", "--progress"])
            .args(has_unpushed_commit.then_some("--remote"))
            .paths(&[path.to_string()])
    }

    /// Empties a submodule's folder, unless that holds files which git does not have. Says whether
    /// it is gone.
    pub fn empty_submodule(&self, path: &BStr) -> Result<bool> {
        let Some(submodule) = self.submodule(path) else {
            return Ok(true);
        };
        let deinit = self.git(["submodule", "--quiet", "deinit"]);
        // Git refuses for one that has changes.
        Ok(!submodule.has_other_files()? && deinit.paths(&[path.to_string()]).succeeds())
    }

    /// Records in the index where a submodule belongs.
    pub fn stage_submodule(&self, path: &BStr, id: ObjectId) -> Result<()> {
        let mode = Mode::Submodule;
        let line = [format!("{}\t", Entry { mode, id }).as_bytes(), path].concat();
        self.git(["update-index", "-z", "--index-info"])
            .list([line])
            .check()
    }
}

impl Submodule {
    pub fn head(&self) -> Option<ObjectId> {
        self.0.git(["rev-parse", "--verify", "-q", "HEAD"]).value()
    }

    /// Whether it holds untracked or ignored files, or one inside it does.
    fn has_other_files(&self) -> Result<bool> {
        let list = "git ls-files --others";
        let nested = ["submodule", "--quiet", "foreach", "--recursive", list];
        Ok(!self.0.git(["ls-files", "--others"]).run()?.is_empty()
            || !self.0.git(nested).run()?.is_empty())
    }

    /// Packs what `commits` need beyond its remotes' branches.
    pub fn unpushed(&self, commits: &[ObjectId], limit: Limit) -> Result<Unpushed> {
        let objects = self
            .0
            .git(["rev-list", "--objects", "--ignore-missing"])
            .args(commits.iter().map(ToString::to_string))
            .args(["--not", "--remotes"])
            .run()?;
        if objects.is_empty() {
            return Ok(Unpushed::None);
        }
        let mut packing = self
            .0
            .git(["pack-objects", "-q", "--stdout"])
            .stdin(objects);
        let mut child = packing.spawn()?;
        let mut pack = Vec::new();
        let stdout = child.stdout.take().expect("spawn pipes stdout");
        stdout.take(limit.most as u64 + 1).read_to_end(&mut pack)?;
        // Git reports the closed pipe as a failure.
        let finished = packing.finish(child);
        if pack.len() > limit.most {
            return Ok(Unpushed::TooLarge);
        }
        finished.map(|_| Unpushed::Pack(pack))
    }

    /// The files that Git LFS stores, of those that `commits` change beyond its remotes' branches.
    pub fn unpushed_in_lfs(&self, commits: &[ObjectId]) -> Result<BTreeSet<BString>> {
        let names = self
            .0
            .git(["log", "--format=", "--name-only", "-z", "--diff-filter=d"])
            .args(["--root", "--no-show-signature", "--ignore-missing"])
            .args(commits.iter().map(ToString::to_string))
            .args(["--not", "--remotes"])
            .run()?;
        self.0
            .in_lfs(&split_items(&names).map(BString::from).collect())
    }

    /// Takes in a pack that is a blob of the project above.
    pub fn unpack(&self, above: &Worktree, pack: ObjectId) -> Result<()> {
        let pack = above.git(["cat-file", "blob", &pack.to_string()]).run()?;
        self.0.git(["unpack-objects", "-q"]).stdin(pack).check()
    }

    /// Whether it has a commit, with all that this needs.
    pub fn has(&self, commit: ObjectId) -> bool {
        self.0
            .git(["rev-list", "--objects", "--quiet", &commit.to_string()])
            .args(["--not", "--all"])
            .succeeds()
    }

    /// Fetches from its usual remote: one commit, or else what that is set up to give.
    pub fn fetch(&self, commit: Option<ObjectId>) -> Git {
        let fetch = self.0.git(["fetch", "--progress", "--no-write-fetch-head"]);
        match commit {
            Some(commit) => fetch.args(["origin", &commit.to_string()]),
            None => fetch,
        }
    }

    /// Finds out whether its edits would let it move from `head` to `commit`.
    pub fn check_move(&self, head: ObjectId, commit: ObjectId) -> Result<()> {
        let index = Index::copy_of_own(&self.0)?;
        index.merge(head, commit).args(["--dry-run"]).check()
    }

    /// `lacks_lfs_content` lets a pointer stand in for content that cannot be downloaded.
    pub fn move_to(&self, commit: ObjectId, lacks_lfs_content: bool) -> Result<()> {
        let mut switch = self
            .0
            .git(["switch", "--quiet", "--no-overwrite-ignore", "--detach"])
            .args([commit.to_string()]);
        if lacks_lfs_content {
            switch = switch.env("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1");
        }
        switch.check()
    }
}
