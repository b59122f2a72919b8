//! This worktree's index, and the commit in the making.

use super::{Change, Error, Repo, Result, Worktree};
use crate::model::CommitId;

impl Repo {
    pub fn staged_files(&self) -> Result<Vec<String>> {
        self.git(["diff", "--cached", "--name-only", "--no-renames", "-z"])
            .items()
    }

    /// Every file that is not ignored or, in a bare repository, those of HEAD.
    pub fn files(&self) -> Result<Vec<String>> {
        match self.work_dir {
            Some(_) => self
                .git([
                    "ls-files",
                    "-z",
                    "--cached",
                    "--others",
                    "--exclude-standard",
                ])
                .items(),
            None => self
                .git(["ls-tree", "-r", "-z", "--name-only", "HEAD"])
                .items(),
        }
    }

    pub fn is_rebasing(&self) -> bool {
        self.git_dir.join("rebase-merge").exists()
    }

    /// Whether the commit in the making repeats, undoes or merges earlier ones.
    pub fn is_replaying(&self) -> bool {
        let marks = [
            "rebase-apply",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
            "MERGE_HEAD",
        ];
        self.is_rebasing() || marks.iter().any(|mark| self.git_dir.join(mark).exists())
    }

    /// Commits the changes under `paths`, new files too, and leaves whatever else is staged as it
    /// is. Returns what the user's hooks printed.
    pub fn commit_only(&self, paths: &[String], message: &str, trailer: &str) -> Result<String> {
        let mut untracked = self.changes_in(paths)?;
        untracked.retain(|change| !change.is_tracked());
        let on_untracked = |command: &[&str]| {
            if untracked.is_empty() {
                return Ok(());
            }
            let literal = untracked
                .iter()
                .map(|change| [b":(literal)", change.raw.as_slice()].concat());
            self.git(command)
                .args(["--pathspec-from-file=-", "--pathspec-file-nul"])
                .list(literal)
                .check()
        };
        on_untracked(&["add", "--intent-to-add"])?;
        let output = self
            .git(["commit", "--quiet", "--only", "--file=-"])
            .args(["--trailer", trailer])
            .paths(paths)
            .as_typed()
            // Our own hooks have nothing to add.
            .env("HANDOFF_HOOKS", "0")
            .stdin(message)
            .output()?;
        let said = [output.stdout, output.stderr].concat();
        let said = String::from_utf8_lossy(&said).trim_end().to_owned();
        if output.success {
            return Ok(said);
        }
        let _ = on_untracked(&["rm", "--cached", "--quiet"]);
        Err(Error::Command {
            command: "commit".to_owned(),
            said: if said.is_empty() {
                "a hook refused it".to_owned()
            } else {
                said
            },
        })
    }

    /// Leaves what `commit` changes since `base`, which is HEAD, in the work tree as changes that
    /// are not staged.
    pub fn unpack(&self, base: Option<CommitId>, commit: CommitId) -> Result<()> {
        let trees = base
            .into_iter()
            .chain([commit])
            .map(|commit| commit.to_string());
        self.git(["read-tree", "-m", "-u"]).args(trees).check()?;
        self.git(if base.is_some() {
            ["reset", "--quiet"]
        } else {
            ["read-tree", "--empty"]
        })
        .check()
    }
}

impl Worktree {
    /// Commits `changes` on top of `base` through an index of its own, so that nothing of the
    /// user's moves.
    pub fn commit_aside(
        &self,
        base: Option<CommitId>,
        changes: &[Change],
        message: &str,
    ) -> Result<CommitId> {
        let scratch = tempfile::tempdir()?;
        let staging = |args: &[&str]| {
            self.git(args)
                .env("GIT_INDEX_FILE", scratch.path().join("index"))
        };
        let parent = base.map(|base| base.to_string());
        staging(&["read-tree", parent.as_deref().unwrap_or("--empty")]).check()?;
        staging(&[
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ])
        .list(changes.iter().map(|change| &change.raw))
        .check()?;
        let tree = staging(&["write-tree"]).text()?;

        let mut commit = self.git(["commit-tree", "--no-gpg-sign", "-m", message, &tree]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), "git-handoff");
            commit = commit.env(&format!("GIT_{role}_EMAIL"), "snapshot");
        }
        if let Some(parent) = &parent {
            commit = commit.args(["-p", parent]);
        }
        let id = commit.text()?;
        id.parse().map_err(|_| Error::Command {
            command: "commit-tree".to_owned(),
            said: id,
        })
    }
}
