//! The git commands that stop half way, known by the files that they keep meanwhile.

use std::fs;
use std::path::Path;

use super::{Repo, Worktree};

/// Those that are in the middle of repeating, undoing or merging a commit.
const REPLAYS: [(&str, &str); 6] = [
    ("rebase-merge", "git rebase"),
    ("rebase-apply/applying", "git am"),
    ("rebase-apply", "git rebase"),
    ("MERGE_HEAD", "git merge"),
    ("CHERRY_PICK_HEAD", "git cherry-pick"),
    ("REVERT_HEAD", "git revert"),
];

fn replay_in(git_dir: &Path) -> Option<&'static str> {
    let mut replays = REPLAYS.into_iter();
    let found = replays.find(|(mark, _)| git_dir.join(mark).exists());
    found.map(|(_, command)| command)
}

impl Repo {
    pub fn is_rebasing(&self) -> bool {
        self.git_dir.join("rebase-merge").exists()
    }

    /// Whether the commit in the making repeats, undoes or merges earlier ones.
    pub fn is_replaying(&self) -> bool {
        replay_in(&self.git_dir).is_some()
    }
}

impl Worktree {
    /// The git command that has stopped here, in the middle of a commit or between two.
    pub fn unfinished_command(&self) -> Option<&'static str> {
        let is_between_commits = self.git_dir.join("sequencer").exists();
        replay_in(&self.git_dir).or(is_between_commits.then_some("git cherry-pick or revert"))
    }

    /// The branch that a rebase or a bisection will return to, while HEAD is detached for it.
    pub(super) fn branch_set_aside(&self) -> Option<String> {
        let marks = [
            "rebase-merge/head-name",
            "rebase-apply/head-name",
            "BISECT_START",
        ];
        let read = |mark| fs::read_to_string(self.git_dir.join(mark)).ok();
        let name = marks.into_iter().find_map(read)?;
        Some(name.trim().trim_start_matches("refs/heads/").to_owned())
    }
}
