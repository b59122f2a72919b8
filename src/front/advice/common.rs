//! The hints that name no command of ours, and so read the same in every front end.

use crate::error::Error;
use crate::git;
use crate::model::limits::Subject;
use crate::model::{InvalidInput, Refusal};

pub fn common_hint(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Refused(Refusal::Input(InvalidInput::OverLimit(limit))) => over_limit(limit.subject),
        Error::Refused(Refusal::Input(InvalidInput::Malformed { .. })) => {
            "correct it and try again"
        }
        Error::Refused(Refusal::Invalid { .. }) => "fix each fault and try again",
        Error::Refused(Refusal::AliasTaken { .. } | Refusal::NameTaken { .. }) => "choose another",
        Error::Refused(Refusal::KeyTaken) => "give each write a key of its own",

        Error::Git(git::Error::NoRepository(_)) => {
            "run it in a repository, or make one with `git init`"
        }
        Error::Git(git::Error::NotTrusted(_)) => "if you trust its owner, add it to safe.directory",
        Error::Git(git::Error::Bare) => "run it in a clone or a worktree",
        Error::Git(git::Error::ReadOnly(_)) => {
            "run it where .git can be written, outside any sandbox"
        }
        Error::Git(git::Error::Command { .. } | git::Error::TimedOut { .. }) => {
            "fix that, then try again"
        }
        Error::File { source, .. } if source.kind() == std::io::ErrorKind::NotFound => {
            "check the path"
        }
        Error::File { .. } => "check the path, its permissions and the disk's free space",
        Error::NotText(_) => "save it as UTF-8",

        Error::TooNew(_) => "install the latest release",
        Error::OnlyOnRemote(_) => "do not make it again; fix that, then run `git handoff sync`",
        Error::NotRedacted(_) => "run this command again once the remote answers",
        Error::Busy => "try again",
        Error::CannotMove(_) => "check that the disk has room",
        Error::LinkedOutbox(_) => "remove the link",

        Error::CannotSign(_) => "set user.signingKey and gpg.format as for `git commit -S`",
        Error::UnlistedKey(_) => "set user.signingKey to a key that it lists",
        Error::KeyNotInKeyring(_) => "add it with `gpg --import`, as the user who checks pushes",
        Error::BranchBehind(_) => "pull them and review them, then sign",
        Error::NoApprovers(_) => "give each approver a line with an SSH key or a GPG fingerprint",

        Error::InWorktreeOfRun => "run it in your own checkout",
        Error::AlreadyRunning => "wait for it, or end it with Ctrl-C",
        Error::UntrustedPlan(_) => "if they are safe, add --trust",
        Error::CheckedOut { .. } => {
            "switch to another branch there, or give --into one that is free"
        }
        Error::Diverged(_) => "merge the remote's into yours, then run this again",
        Error::BranchLocked(_) => "if no git command is running, delete that file",
        Error::InTheWay(_) => "move it away, then run this again",
        Error::ClaimUnconfirmed => "run this again once the remote answers",
        Error::PlacedByVariables => "unset them, and run this in the repository",

        Error::Ambiguous { .. } => "give the full id",
        Error::BlocksOnEveryone => "ask one agent by name, or `user`",
        Error::OrderedTwice(_) => "name it once",
        Error::NotACommit(_) => "see `git log`",
        Error::NotAWorktree(_) => "see `git worktree list`",
        Error::NothingToCommit(_) => "see `git status`",
        Error::NotClean { .. } => "commit or stash them, or run this in a new worktree",
        Error::UnfinishedCommand(_) => "continue it or abort it, or run this in a new worktree",
        Error::IgnoredInTheWay(_) => "move it away, or run this in a new worktree",
        Error::SubmoduleInTheWay(_) => {
            "save what you need of it, then empty it with `git submodule deinit`"
        }
        Error::NoBranchForFirstCommit(_) => "rename that branch with `git branch -m`",
        Error::VerifyFailed { .. } | Error::CannotCheckOut(_) | Error::CheckoutUnfinished(_) => {
            "fix that, then run this command again"
        }
        Error::NeedsLfs(_) => {
            "run `git lfs install`, with GIT_LFS_SKIP_SMUDGE unset, then this command again"
        }
        Error::SubmoduleCommitMissing { .. } => {
            "once the sender has pushed it, run this command again"
        }
        Error::SnapshotTooLarge { .. } => over_limit(Subject::Snapshot),
        Error::CommitMissing(_) => {
            "run `git fetch` once the sender has pushed, then this command again"
        }
        Error::BranchMissing(_) | Error::NothingToApprove(_) => {
            "push it where it is, then run `git fetch` here"
        }
        _ => return None,
    })
}

fn over_limit(subject: Subject) -> &'static str {
    match subject {
        Subject::Title => "shorten it, and put the rest in the body",
        Subject::Name => "choose a shorter one",
        Subject::Path => "name a folder above it, or a glob",
        Subject::Text => "shorten it, or keep it in a file and name that",
        Subject::Steps => "split it into several tasks",
        Subject::Record => "continue in a new task, or keep long texts in files and name those",
        Subject::Import => "split the file, and import each part",
        Subject::Query => "give only its rarest words",
        Subject::Write | Subject::Plan => "do it in several smaller parts",
        Subject::Snapshot => "commit and push the large files, or list them in .gitignore",
    }
}
