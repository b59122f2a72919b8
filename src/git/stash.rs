//! The uncommitted state of a work tree, kept as commits. `docs/format.md` gives their shape.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BString, ByteSlice};

use super::entry::{Edits, Entry, Mode};
use super::index::Index;
use super::{Change, ObjectId, Repo, Result, Staged, Unstaged, Worktree, modes};
use crate::model::CommitId;

/// The folders of the tree that holds what no ordinary tree can.
const INTENDED: &str = "intended";
const STAGES: [&str; 3] = ["ancestor", "ours", "theirs"];
const PACKS: &str = "submodules";
/// The end of a name there, so that a submodule does not take the name of its own folder.
const PACK: &str = ".pack";

/// The address of the author of a snapshot's own commits.
const AUTHOR: &str = "snapshot";

/// One of the commits that a snapshot adds to its base, each a parent of the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum StashPart {
    Work,
    Index,
    Extras,
}

impl StashPart {
    fn message(self) -> &'static str {
        match self {
            Self::Work => "Work in progress",
            Self::Index => "Index",
            Self::Extras => "Extras",
        }
    }

    /// Nothing, if the commit is the user's.
    pub fn of(commit: &gix::objs::Commit) -> Option<Self> {
        let mut parts = [Self::Work, Self::Index, Self::Extras].into_iter();
        parts
            .find(|part| commit.message.trim_ascii() == part.message().as_bytes())
            .filter(|_| commit.author.email == AUTHOR)
    }

    /// Whether its folder at `path` holds packs, which are not files of the project.
    pub fn holds_packs_at(self, path: &str) -> bool {
        self == Self::Extras && path == PACKS
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stash {
    /// Absent on a branch that has no commit yet.
    pub base: Option<CommitId>,
    /// The trees of the base, of the index, and of the files on disk.
    pub base_tree: ObjectId,
    pub index_tree: ObjectId,
    pub work_tree: ObjectId,
    /// The files that the index names without content.
    pub(super) intended: BTreeSet<BString>,
    pub(super) conflicts: BTreeMap<BString, [Option<Entry>; 3]>,
    /// For each submodule, a pack of the commits that none of its remotes has.
    pub packs: BTreeMap<BString, ObjectId>,
}

impl Stash {
    /// A work tree with no changes.
    pub fn clean(repo: &Repo, base: Option<CommitId>) -> Result<Self> {
        let tree = match base {
            Some(base) => repo.tree_and_parents(base)?.0,
            None => repo.hash_kind().empty_tree(),
        };
        Ok(Self {
            base,
            base_tree: tree,
            index_tree: tree,
            work_tree: tree,
            intended: BTreeSet::new(),
            conflicts: BTreeMap::new(),
            packs: BTreeMap::new(),
        })
    }

    /// Stores the content of `changes`. Every other path stays as `head` has it.
    pub fn take(
        repo: &Repo,
        worktree: &Worktree,
        head: Option<CommitId>,
        changes: &[Change],
    ) -> Result<Self> {
        let mut stash = Self::clean(repo, head)?;
        if changes.is_empty() {
            return Ok(stash);
        }
        let mut staged = Edits::new();
        for Change {
            raw, staged: state, ..
        } in changes
        {
            match state {
                Staged::Untracked | Staged::Unchanged => {}
                Staged::Removed => staged.extend([(raw.clone(), None)]),
                Staged::Changed(entry) => staged.extend([(raw.clone(), Some(*entry))]),
                Staged::Intended => {
                    staged.insert(raw.clone(), None);
                    stash.intended.insert(raw.clone());
                }
                Staged::Conflict(versions) => stash.conflicts.extend([(raw.clone(), *versions)]),
            }
        }
        let index = Index::of_tree(worktree, stash.base_tree)?;
        if !staged.is_empty() {
            index.apply(&staged)?;
            stash.index_tree = index.tree()?;
        }
        index.take_files(changes)?;
        stash.work_tree = index.tree()?;
        let lost_modes = modes::lost(repo, worktree, stash.index_tree, stash.work_tree)?;
        if !lost_modes.is_empty() {
            index.apply(&lost_modes)?;
            stash.work_tree = index.tree()?;
        }
        // Once its file is deleted, git shows such an entry as if HEAD had it.
        let deleted = changes.iter().filter(|change| {
            change.staged == Staged::Unchanged && change.unstaged == Unstaged::Removed
        });
        if deleted.clone().next().is_some() {
            let edits = stash.edits(worktree)?;
            let unknown = deleted.filter(|change| !edits.contains_key(&change.raw));
            stash
                .intended
                .extend(unknown.map(|change| change.raw.clone()));
        }
        Ok(stash)
    }

    /// How the index differs from the base.
    pub fn staged(&self, worktree: &Worktree) -> Result<Edits> {
        worktree.diff(self.base_tree, self.index_tree)
    }

    /// How the files on disk differ from the base.
    pub fn edits(&self, worktree: &Worktree) -> Result<Edits> {
        worktree.diff(self.base_tree, self.work_tree)
    }

    /// Every path that `git status` would show.
    pub fn paths(&self, worktree: &Worktree) -> Result<BTreeSet<BString>> {
        let mut paths = self.intended.clone();
        paths.extend(self.conflicts.keys().cloned());
        paths.extend(self.staged(worktree)?.into_keys());
        paths.extend(self.edits(worktree)?.into_keys());
        Ok(paths)
    }

    /// Writes the commits, and returns the one that reaches the others.
    pub fn write(&self, worktree: &Worktree) -> Result<CommitId> {
        let extras = self.write_extras(worktree)?;
        let mut index = None;
        if extras.is_some() || self.index_tree != self.base_tree {
            let parents = [self.base, extras];
            index = Some(commit(
                worktree,
                self.index_tree,
                &parents,
                StashPart::Index,
            )?);
        }
        let parents = [self.base, index];
        commit(worktree, self.work_tree, &parents, StashPart::Work)
    }

    fn write_extras(&self, worktree: &Worktree) -> Result<Option<CommitId>> {
        let mut extras = Edits::new();
        let mut add = |folder: &str, path: &BString, entry: Option<Entry>| {
            if entry.is_some() {
                extras.insert([folder.as_bytes(), b"/", path].concat().into(), entry);
            }
        };
        let file = |id| {
            Some(Entry {
                mode: Mode::File,
                id,
            })
        };
        if !self.intended.is_empty() {
            let empty = worktree.write_blob(Vec::new())?;
            for path in &self.intended {
                add(INTENDED, path, file(empty));
            }
        }
        for (path, versions) in &self.conflicts {
            for (folder, version) in STAGES.into_iter().zip(versions) {
                add(folder, path, *version);
            }
        }
        for (path, pack) in &self.packs {
            add(PACKS, &[path, PACK.as_bytes()].concat().into(), file(*pack));
        }
        if extras.is_empty() {
            return Ok(None);
        }
        let index = Index::empty(worktree)?;
        index.apply(&extras)?;
        commit(worktree, index.tree()?, &[], StashPart::Extras).map(Some)
    }

    /// Reads what [`Self::write`] wrote on top of `base`.
    pub fn read(
        repo: &Repo,
        worktree: &Worktree,
        base: Option<CommitId>,
        commit: CommitId,
    ) -> Result<Self> {
        let mut stash = Self::clean(repo, base)?;
        let beside_base =
            |parents: Vec<CommitId>| parents.get(usize::from(base.is_some())).copied();
        let (tree, parents) = repo.tree_and_parents(commit)?;
        stash.work_tree = tree;
        let Some(index) = beside_base(parents) else {
            return Ok(stash);
        };
        let (tree, parents) = repo.tree_and_parents(index)?;
        stash.index_tree = tree;
        let Some(extras) = beside_base(parents) else {
            return Ok(stash);
        };
        for (name, entry) in worktree.diff(repo.hash_kind().empty_tree(), extras.0)? {
            let (Some((folder, path)), Some(entry)) = (name.split_once_str("/"), entry) else {
                continue;
            };
            let folder = folder.to_str_lossy();
            if folder == INTENDED {
                stash.intended.insert(path.into());
            } else if folder == PACKS
                && let Some(path) = path.strip_suffix(PACK.as_bytes())
            {
                stash.packs.insert(path.into(), entry.id);
            } else if let Some(stage) = STAGES.iter().position(|stage| *stage == folder) {
                stash.conflicts.entry(path.into()).or_default()[stage] = Some(entry);
            }
        }
        Ok(stash)
    }
}

fn commit(
    worktree: &Worktree,
    tree: ObjectId,
    parents: &[Option<CommitId>],
    part: StashPart,
) -> Result<CommitId> {
    let mut commit = worktree
        .git(["commit-tree", "--no-gpg-sign", "-m", part.message()])
        .args([tree.to_string()]);
    for role in ["AUTHOR", "COMMITTER"] {
        commit = commit.env(&format!("GIT_{role}_NAME"), "git-handoff");
        commit = commit.env(&format!("GIT_{role}_EMAIL"), AUTHOR);
    }
    for parent in parents.iter().flatten() {
        commit = commit.args(["-p", &parent.to_string()]);
    }
    commit.parsed()
}

impl Worktree {
    pub fn write_blob(&self, content: Vec<u8>) -> Result<ObjectId> {
        self.git(["hash-object", "-w", "--no-filters", "--stdin"])
            .stdin(content)
            .parsed()
    }
}
