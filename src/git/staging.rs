//! This worktree's index, and the commit in the making.

use std::collections::HashSet;

use super::{Error, Repo, Result};

const STAGED: [&str; 5] = ["diff", "--cached", "--name-only", "--no-renames", "-z"];

impl Repo {
    pub fn staged_files(&self) -> Result<Vec<String>> {
        self.git(STAGED).items()
    }

    /// The same, without those that a merge takes from the other side as they are.
    pub fn own_staged_files(&self) -> Result<Vec<String>> {
        let mut files = self.staged_files()?;
        if self.git_dir.join("MERGE_HEAD").exists() {
            let unlike_theirs = self.git(STAGED).args(["MERGE_HEAD", "--"]).items()?;
            let unlike_theirs: HashSet<_> = unlike_theirs.into_iter().collect();
            files.retain(|file| unlike_theirs.contains(file));
        }
        Ok(files)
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

    /// Commits the changes under `paths`, new files too, and leaves whatever else is staged as it
    /// is. Returns what the user's hooks printed.
    pub fn commit_only(&self, paths: &[String], message: &str, trailer: &str) -> Result<String> {
        let mut untracked = self.changes_in(paths)?;
        untracked.retain(|change| !change.is_tracked());
        let on_untracked = |command: &[&str]| {
            if untracked.is_empty() {
                return Ok(());
            }
            let paths = untracked.iter().map(|change| &change.raw);
            self.git(command).paths_on_stdin(paths).check()
        };
        on_untracked(&["add", "--intent-to-add"])?;
        let output = self
            .git(["commit", "--quiet", "--only", "--file=-"])
            .args(["--trailer", trailer])
            .paths(paths)
            .with_all_locks()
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
}
