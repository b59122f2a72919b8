//! The work trees of a repository, and where they are.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gix::bstr::BStr;

use super::{Git, Repo, Result};
use crate::model::{Branch, CommitId};
use crate::os;

/// Any work tree, whatever the caller's `GIT_DIR` says.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub top: PathBuf,
    /// Its own git directory, which holds its HEAD and its index.
    pub(super) git_dir: PathBuf,
}

#[derive(Clone)]
pub struct CheckedOut {
    pub worktree: Worktree,
    pub head: CommitId,
    pub branch: Option<Branch>,
    /// A rebase or a merge has stopped there, so its files are partly other people's work.
    pub is_midway: bool,
}

impl Worktree {
    pub fn git_dir(&self) -> PathBuf {
        os::real_path(&self.git_dir).unwrap_or_else(|_| self.git_dir.clone())
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir.join("commondir").exists()
    }

    /// The work tree, of whatever repository, that holds `folder`.
    pub fn around(folder: &Path) -> Option<Self> {
        let ask = |question| {
            let answer: PathBuf = Git::elsewhere(folder, ["rev-parse", question]).value()?;
            os::real_path_if_exists(&answer)
        };
        Some(Self {
            top: ask("--show-toplevel")?,
            git_dir: ask("--absolute-git-dir")?,
        })
    }

    pub(super) fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        Git::elsewhere(&self.top, args).tied_unless_found(&self.git_dir, &self.top)
    }

    /// Where the file is that git calls `path`.
    pub fn file(&self, path: &BStr) -> Result<PathBuf> {
        Ok(self.top.join(gix::path::from_byte_slice(path)?))
    }

    /// The tracked paths under `folder`, in any letter case.
    pub fn tracked(&self, folder: &str) -> Result<Vec<String>> {
        self.git(["ls-files", "-z", "--", &format!(":(icase){folder}")])
            .items()
    }
}

impl Repo {
    /// The work tree that the caller is in.
    pub fn worktree(&self) -> Result<Worktree> {
        Ok(Worktree {
            top: self.work_dir()?.to_owned(),
            git_dir: self.git_dir.clone(),
        })
    }

    /// Every work tree, found without running git.
    pub fn worktrees(&self) -> Vec<Worktree> {
        let mut all = Vec::from_iter(self.worktree());
        all.extend(self.main_work_dir().map(|top| Worktree {
            top,
            git_dir: self.common_dir.clone(),
        }));
        for linked in self.gix.worktrees().unwrap_or_default() {
            if let Ok(top) = linked.base()
                && let Ok(top) = os::real_path(&top)
            {
                let git_dir = linked.git_dir().to_owned();
                all.push(Worktree { top, git_dir });
            }
        }
        all.sort_by(|one, other| one.top.cmp(&other.top));
        all.dedup_by(|one, other| one.top == other.top);
        all
    }

    /// Every work tree that is still on disk and has a commit, with what is checked out there.
    pub fn checkouts(&self) -> Result<Vec<CheckedOut>> {
        let worktrees = self.worktrees();
        let mut listing = Vec::new();
        if worktrees
            .iter()
            .any(|worktree| worktree.git_dir != self.git_dir)
        {
            listing = self
                .git(["worktree", "list", "--porcelain", "-z"])
                .items()?;
        }
        let entries = Vec::from_iter(listing.chunk_by(|_, next| !next.starts_with("worktree ")));
        let mut checkouts = Vec::new();
        for worktree in worktrees
            .into_iter()
            .filter(|worktree| worktree.top.is_dir())
        {
            let is_it = |entry: &&&[String]| {
                let top = entry[0].strip_prefix("worktree ").unwrap_or_default();
                os::real_path(Path::new(top)).is_ok_and(|top| top == worktree.top)
            };
            let value = |key: &str| {
                entries
                    .iter()
                    .find(is_it)?
                    .iter()
                    .find_map(|line| line.strip_prefix(key))
            };
            let (head, branch) = if worktree.git_dir == self.git_dir {
                (self.head(), self.current_branch())
            } else {
                (
                    value("HEAD ").and_then(|id| id.parse().ok()),
                    value("branch refs/heads/").and_then(|name| name.parse().ok()),
                )
            };
            checkouts.extend(self.checked_out(worktree, head, branch));
        }
        Ok(checkouts)
    }

    /// The same for the caller's own.
    pub fn checkout(&self) -> Option<CheckedOut> {
        self.checked_out(self.worktree().ok()?, self.head(), self.current_branch())
    }

    /// While HEAD is detached for a rebase, the branch still has the work.
    fn checked_out(
        &self,
        worktree: Worktree,
        head: Option<CommitId>,
        branch: Option<Branch>,
    ) -> Option<CheckedOut> {
        let set_aside = worktree.branch_set_aside();
        let set_aside: Option<Branch> = set_aside.and_then(|name| name.parse().ok());
        let tip = set_aside.as_ref().and_then(|name| self.local_branch(name));
        Some(CheckedOut {
            head: tip.or(head).filter(|head| !head.0.is_null())?,
            branch: if tip.is_some() { set_aside } else { branch },
            is_midway: tip.is_some() || worktree.unfinished_command().is_some(),
            worktree,
        })
    }

    /// The work tree whose top is `top`, by any of its names.
    pub fn worktree_at(&self, top: &Path) -> Option<Worktree> {
        let top = os::real_path_if_exists(top)?;
        let is_there = |worktree: &Worktree| worktree.top == top;
        self.worktrees().into_iter().find(is_there)
    }

    /// The work tree that holds a file or a folder, which need not exist.
    pub fn worktree_holding(&self, path: &Path) -> Option<Worktree> {
        if !path.is_absolute() {
            return None;
        }
        let path = os::real_path(path).ok()?;
        // They are sorted, so one that is inside another comes after it.
        let mut innermost_first = self.worktrees().into_iter().rev();
        innermost_first.find(|worktree| path.starts_with(&worktree.top))
    }

    /// Starts this very program and does not wait. It runs in the first work tree, which outlives
    /// those that agents come and go in.
    pub fn start_own_program(&self, args: &[&str]) -> Result<()> {
        let program = std::env::current_exe()?;
        let run_in = |folder: &Path| Git::of_program(program.as_os_str(), folder, args).untied();
        let command = match (self.main_work_dir(), &self.work_dir) {
            (Some(top), _) => run_in(&top).tied_unless_found(&self.common_dir, &top),
            (None, Some(top)) => run_in(top).tied_unless_found(&self.git_dir, top),
            (None, None) => run_in(&self.git_dir).env("GIT_DIR", &self.git_dir),
        };
        command.detach();
        Ok(())
    }

    /// Starts this very program in this work tree, and lets it go on alone after `patience`.
    pub fn run_own_program_for(&self, args: &[OsString], patience: Duration) -> Result<()> {
        let program = std::env::current_exe()?;
        let top = self.work_dir()?;
        let command = Git::of_program(program.as_os_str(), top, args).untied();
        let ended = command.tied_unless_found(&self.git_dir, top).detach();
        let _ = ended.recv_timeout(patience);
        Ok(())
    }

    /// The top of the first work tree. A bare repository has none, and a git directory that stands
    /// apart may not say where it is.
    fn main_work_dir(&self) -> Option<PathBuf> {
        if self.git_dir == self.common_dir {
            return self.work_dir.clone();
        }
        if self.config_flag("core.bare") {
            return None;
        }
        match self.config("core.worktree") {
            Some(top) => os::real_path(&self.common_dir.join(top)).ok(),
            None if self.common_dir.ends_with(".git") => {
                self.common_dir.parent().map(Path::to_owned)
            }
            None => None,
        }
    }

    /// Where a new work tree goes: beside the project, named for the project and for `topic`.
    pub fn place_for_worktree(&self, topic: &str) -> PathBuf {
        let name_of = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            name.trim_end_matches(".git").to_owned()
        };
        let own = self.main_work_dir().or_else(|| {
            let is_bare = self.config_flag("core.bare");
            if is_bare { None } else { self.work_dir.clone() }
        });
        let Some(top) = own else {
            // A hidden one, such as `project/.bare`, keeps its work trees in the project's folder.
            let holder = self.common_dir.parent().unwrap_or(&self.common_dir);
            let mut project = name_of(&self.common_dir);
            if project.is_empty() || project.starts_with('.') {
                project = name_of(holder);
            }
            return holder.join(format!("{project}-{topic}"));
        };
        let name = format!("{}-{topic}", name_of(&top));
        // Beside a submodule, it would be an untracked folder of the project above.
        let mut outermost = top;
        let question = ["rev-parse", "--show-superproject-working-tree"];
        while let Some(above) = Git::elsewhere(&outermost, question).value::<PathBuf>()
            && let Some(above) = os::real_path_if_exists(&above)
        {
            outermost = above;
        }
        outermost.with_file_name(name)
    }

    /// Whether Jujutsu works on this repository too.
    pub fn is_shared_with_jj(&self) -> bool {
        self.main_work_dir()
            .is_some_and(|top| top.join(".jj").is_dir())
    }

    pub fn add_worktree(&self, top: &Path, branch: &Branch) -> Result<()> {
        self.git(["worktree", "add", "--quiet", "--"])
            .args([top])
            .args([&**branch])
            .check()
    }

    pub fn remove_worktree(&self, top: &Path) -> Result<()> {
        self.git(["worktree", "remove", "--"]).args([top]).check()
    }
}
