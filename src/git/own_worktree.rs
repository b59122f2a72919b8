//! What is only ever done to a work tree that this program has made for itself.

use std::path::Path;
use std::process::Command;

use gix::bstr::BString;

use super::{Repo, Result, Worktree};
use crate::model::{Branch, CommitId};

impl Repo {
    /// It takes the place of one whose folder has been deleted.
    pub fn add_detached_worktree(&self, top: &Path, commit: CommitId) -> Result<()> {
        self.git([
            "worktree", "add", "--quiet", "--detach", "--force", "--force", "--",
        ])
        .args([top])
        .args([commit.to_string()])
        .check()
    }

    /// Removes a work tree with all that it holds, even one that git had not finished making.
    pub fn discard_worktree(&self, top: &Path) -> Result<()> {
        if top.exists() {
            std::fs::remove_dir_all(top)?;
        }
        // Git may never have come to register it.
        self.git(["worktree", "remove", "--force", "--force", "--"])
            .args([top])
            .succeeds();
        Ok(())
    }
}

impl Worktree {
    /// Leaves nothing but the files of `commit`, and those that git ignores.
    pub fn reset_to(&self, commit: CommitId) -> Result<()> {
        self.git(["checkout", "--quiet", "--force", "--detach"])
            .args([commit.to_string()])
            .check()?;
        self.git(["clean", "-ffdq"]).check()
    }

    pub fn update_submodules(&self) -> Result<()> {
        if !self.has_submodules() {
            return Ok(());
        }
        self.git(["submodule", "--quiet", "update", "--init", "--recursive"])
            .env("GIT_TERMINAL_PROMPT", "0")
            .check()
    }

    pub fn switch_to(&self, branch: &Branch) -> Result<()> {
        self.git(["switch", "--quiet", "--no-guess", branch])
            .check()
    }

    /// Stages `paths` as they are on disk.
    pub fn stage(&self, paths: &[BString]) -> Result<()> {
        self.git(["update-index", "--add", "--remove", "-z", "--stdin"])
            .list(paths)
            .check()
    }

    /// The command that commits what is staged. The user's hooks may keep it running for long.
    pub fn commit_command(&self, message: &str) -> Command {
        let commit = self.git(["commit", "--quiet", "-m", message]);
        commit.with_all_locks().env("HANDOFF_HOOKS", "0").command
    }

    /// Merges `commit` in. A conflict is left in the files, for someone to settle.
    pub fn begin_merge(&self, commit: CommitId, message: &str) -> bool {
        self.git(["merge", "--quiet", "--ff", "--no-edit", "-m", message])
            .args([commit.to_string()])
            .env("HANDOFF_HOOKS", "0")
            .succeeds()
    }

    /// The ignored files that are not in an ignored folder, as a build's output is.
    pub fn loose_ignored_files(&self) -> Result<Vec<String>> {
        let status = self.git([
            "status",
            "--porcelain",
            "-z",
            "-unormal",
            "--ignored=matching",
        ]);
        let items = status.items()?;
        let ignored = items.iter().filter_map(|item| item.strip_prefix("!! "));
        let files = ignored.filter(|path| !path.ends_with('/'));
        Ok(files.map(str::to_owned).collect())
    }

    /// Whether a repository within it has commits that would go with it: one that was made there,
    /// or a submodule, which is kept in the work tree's git directory.
    pub fn has_own_commits_in_repositories(&self, head: CommitId) -> Result<bool> {
        for (path, _) in self.submodules_of(head.0)? {
            if self.file(path.as_ref())?.join(".git").is_dir() {
                return Ok(true);
            }
        }
        if !self.has_submodules() {
            return Ok(false);
        }
        let own = "git rev-list -1 --branches --glob='refs/stas[h]' --not --remotes";
        let found = self.git(["submodule", "--quiet", "foreach", "--recursive", own]);
        Ok(!found.run()?.is_empty())
    }

    fn has_submodules(&self) -> bool {
        self.top.join(".gitmodules").exists()
    }

    /// Removes the locks of commands that were killed here.
    pub fn remove_stale_locks(&self) {
        for name in ["index.lock", "HEAD.lock"] {
            // If one stays, git names it.
            let _ = std::fs::remove_file(self.git_dir.join(name));
        }
    }
}
