//! Where git looks for hooks, and what it would have told one.

use std::path::PathBuf;

use super::{Repo, Result};
use crate::model::CommitId;
use crate::os;

impl Repo {
    /// The folder whose hooks git runs.
    pub fn hooks_folder(&self) -> PathBuf {
        let top = self.work_dir.as_ref().unwrap_or(&self.git_dir);
        let stated = self.config_path("core.hooksPath");
        stated.map_or(self.common_dir.join("hooks"), |folder| top.join(folder))
    }

    /// Whether that is the folder in the git directory.
    pub fn runs_own_hooks(&self) -> bool {
        let real = |folder: PathBuf| os::real_path(&folder).ok();
        real(self.hooks_folder()) == real(self.common_dir.join("hooks"))
    }

    /// Whether `core.hooksPath` is empty, as Gemini CLI's shell makes it, so that no hook runs.
    pub fn runs_no_hooks(&self) -> bool {
        self.config("core.hooksPath")
            .is_some_and(|folder| folder.is_empty())
    }

    /// Whether git finds `git-NAME` on the PATH.
    pub fn has_command(&self, name: &str) -> bool {
        let commands = self.git(["--list-cmds=main,others"]).text();
        commands.is_ok_and(|commands| commands.lines().any(|command| command == name))
    }

    /// The lines that `post-rewrite` has been given, for a manager that does not pass them on.
    pub fn rewritten_by(&self, command: &str) -> String {
        if command == "amend" {
            let ids = self.commit("HEAD@{1}").zip(self.head());
            return ids
                .map(|(old, new)| format!("{old} {new}"))
                .unwrap_or_default();
        }
        let lists = ["rebase-merge/rewritten-list", "rebase-apply/rewritten"];
        let read = |list| std::fs::read_to_string(self.git_dir.join(list)).ok();
        lists.into_iter().find_map(read).unwrap_or_default()
    }

    /// Runs the user's hook, as `git switch` does.
    pub fn run_post_checkout(&self, old: Option<CommitId>, new: Option<CommitId>) -> Result<()> {
        let hex = |id: Option<CommitId>| id.map_or(self.hash_kind().null(), |id| id.0).to_string();
        self.git(["hook", "run", "--ignore-missing", "post-checkout", "--"])
            .args([&hex(old), &hex(new), "1"])
            .with_all_locks()
            .check()
    }
}
