//! Merging only to see what would conflict. Every object that takes goes to a temporary folder, so
//! nothing in the repository changes, and it may be read-only.

use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{FindExt as _, Write as _};

use super::merging::{MERGE_TREE, Merge};
use super::{CheckedOut, Git, Kind, ObjectId, Paths, Repo, Result};
use crate::model::CommitId;

pub struct TrialMerges<'r> {
    repo: &'r Repo,
    folder: tempfile::TempDir,
    /// Reads the repository's objects too, and writes to the folder.
    objects: gix::odb::Handle,
}

impl<'r> TrialMerges<'r> {
    pub fn new(repo: &'r Repo) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let own = std::path::absolute(repo.gix.objects.store_ref().path())?;
        std::fs::create_dir(folder.path().join("info"))?;
        std::fs::write(
            folder.path().join("info/alternates"),
            own.as_os_str().as_encoded_bytes(),
        )?;
        Ok(Self {
            objects: gix::odb::at(folder.path(), repo.hash_kind())?,
            repo,
            folder,
        })
    }

    fn in_folder(&self, git: Git) -> Git {
        git.env("GIT_OBJECT_DIRECTORY", self.folder.path())
    }

    /// A commit on top of what is checked out, with `paths` as they are on disk.
    pub fn commit_on_disk(&self, checkout: &CheckedOut, paths: &Paths) -> Result<CommitId> {
        let head = checkout.head;
        let mut buffer = Vec::new();
        let root = self
            .objects
            .find_tree(&self.repo.tree_and_parents(head)?.0, &mut buffer)?;
        let mut editor = Editor::new(root.into(), &self.objects, self.repo.hash_kind());
        let mut files = Vec::new();
        for path in paths {
            let file = checkout.worktree.file(path.as_ref())?;
            if let Ok(target) = file.read_link() {
                let id = self
                    .objects
                    .write_buf(Kind::Blob, target.as_os_str().as_encoded_bytes())?;
                editor.upsert(path.split_str("/"), EntryKind::Link, id)?;
            } else if let Ok(found) = file.metadata()
                && found.is_file()
            {
                let is_executable = gix_fs::is_executable(&found);
                files.push((
                    path,
                    if is_executable {
                        EntryKind::BlobExecutable
                    } else {
                        EntryKind::Blob
                    },
                ));
            } else if !file.join(".git").exists() {
                editor.remove(path.split_str("/"))?;
            }
        }
        let ids = self.store_files(checkout, files.iter().map(|(path, _)| *path))?;
        for ((path, kind), id) in files.into_iter().zip(ids) {
            editor.upsert(path.split_str("/"), kind, id)?;
        }
        let tree = editor.write(|tree| self.objects.write(tree))?;
        let signature = "git-handoff <> 0 +0000";
        let commit =
            format!("tree {tree}\nparent {head}\nauthor {signature}\ncommitter {signature}\n\n");
        Ok(CommitId(
            self.objects.write_buf(Kind::Commit, commit.as_bytes())?,
        ))
    }

    /// Through git, so that line ends and filters come out as in a commit.
    fn store_files<'p>(
        &self,
        checkout: &CheckedOut,
        paths: impl Iterator<Item = &'p BString>,
    ) -> Result<Vec<ObjectId>> {
        let store = checkout
            .worktree
            .git(["-c", "core.safecrlf=false", "hash-object", "-w"]);
        let store = store.env("GIT_INDEX_FILE", self.folder.path().join("no-index"));
        let ids = self.in_folder(store).quoted_paths(paths).text()?;
        Ok(ids.lines().filter_map(|id| id.parse().ok()).collect())
    }

    /// The files in which each pair of commits would conflict.
    pub fn conflicts_of_each(&self, pairs: &[[CommitId; 2]]) -> Vec<Result<Paths>> {
        let command = |pair: &[CommitId; 2]| {
            self.in_folder(self.repo.git_without_index(MERGE_TREE))
                .args(pair.map(|id| id.to_string()))
        };
        let outputs = Git::output_of_all(pairs.iter().map(command).collect()).into_iter();
        outputs
            .map(|output| Ok(Merge::read(&output?)?.conflicts))
            .collect()
    }
}
