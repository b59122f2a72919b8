//! An error as a user meets it: what happened, what to type next, and the exit code.

use std::error::Error as _;

use crate::error::{Code, Error};
use crate::git;
use crate::model::{InvalidInput, Refusal};

#[derive(Debug, serde::Serialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Failure {
    pub fn exit_code(&self) -> u8 {
        match self.code {
            Code::Failed | Code::Damaged | Code::Locked | Code::Unreachable | Code::Upgrade => 1,
            Code::Usage | Code::NotFound | Code::Ambiguous => 2,
            Code::Owned | Code::Reserved | Code::Stale | Code::Lost | Code::NothingReady => 3,
            Code::Refused | Code::Invalid | Code::OverLimit | Code::Untrusted => 4,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let (code, hint) = match error {
            Error::Stated { code, hint, .. } => (code, hint),
            Error::Refused(refusal) => advise(&refusal),
            Error::File { source, .. } if source.kind() == std::io::ErrorKind::NotFound => {
                (Code::Failed, "check the path".into())
            }
            Error::File { .. } => {
                (Code::Failed, "check the path, its permissions and the disk's free space".into())
            }
            Error::Git(git::Error::NoRepository(_)) => {
                (Code::Failed, "run it in a repository, or make one with `git init`".into())
            }
            Error::Git(git::Error::Bare) => (Code::Usage, "run it in a clone or a worktree".into()),
            Error::Git(git::Error::ReadOnly(_)) => {
                (Code::Failed, "run it where .git can be written, outside any sandbox".into())
            }
            Error::Git(git::Error::Missing(_) | git::Error::Unfit { .. }) => {
                (Code::Damaged, "run `git handoff doctor --fix`".into())
            }
            Error::Git(git::Error::Storage(_)) => {
                (Code::Failed, "check the disk's free space, then run `git handoff doctor`".into())
            }
            Error::Git(git::Error::Command { .. } | git::Error::TimedOut { .. }) => {
                (Code::Failed, "mend that, then run it again".into())
            }
        };
        Self { code, message, hint }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        // Clap would repeat the whole value, and call a limit a matter of usage.
        if let Some(refusal) = error.source().and_then(|source| source.downcast_ref::<InvalidInput>()) {
            return Error::from(refusal.clone()).into();
        }
        let text = error.render().to_string();
        let usage = text.lines().find_map(|line| line.strip_prefix("Usage: "));
        let command = usage.map(|it| {
            it.split(' ')
                .take_while(|word| word.starts_with(char::is_lowercase))
                .collect::<Vec<_>>()
                .join(" ")
        });
        let message = text
            .split("\nUsage: ")
            .next()
            .and_then(|it| it.split("\nFor more information").next())
            .unwrap_or_default();
        let message = crate::model::text::clip(message.trim().trim_start_matches("error: "), 2000)
            .replace("\n\n", "\n");
        Self {
            code: Code::Usage,
            message,
            hint: format!("see `{} -h`", command.as_deref().unwrap_or("git handoff")),
        }
    }
}

fn advise(refusal: &Refusal) -> (Code, String) {
    use Refusal::*;
    let see = |command: String| format!("see `git handoff {command}`");
    match refusal {
        Input(InvalidInput::Malformed { .. }) => (Code::Usage, "correct it and run the command again".into()),
        Input(InvalidInput::OverLimit(_)) => {
            (Code::OverLimit, "shorten it, or keep it in a file and name that".into())
        }
        Gone(_) | StepGone(_) => (Code::NotFound, see("log".into())),
        Unreadable { .. } => {
            (Code::Damaged, "upgrade git-handoff if others have, or run `git handoff doctor`".into())
        }

        Owned { by, .. } | TakenOver { by, .. } => {
            (Code::Owned, format!("ask {by} to hand it over, or add --force --reason TEXT"))
        }
        NotOwner { task, .. } => (Code::Owned, format!("run `git handoff claim {task}`")),
        Reserved(taken) => {
            (Code::Reserved, format!("ask {} to release it, or add --force --reason TEXT", taken.by))
        }
        Stale(id) => (Code::Stale, see(format!("show {id}")) + ", then decide again"),
        Overwrites { task, .. } => (Code::Stale, see(format!("show {task}"))),
        NotAddressee { .. } => (Code::Owned, see("inbox".into()) + " for what is yours"),
        NotSender { handoff, .. } => {
            (Code::Owned, format!("its receiver can run `git handoff reject {handoff} --reason TEXT`"))
        }

        AliasTaken { .. } | NameTaken { .. } => (Code::Refused, "choose another".into()),
        KeyTaken => (Code::Refused, "give each write a key of its own".into()),
        Unchecked { task, positions } => {
            let positions: String =
                positions.iter().take(20).map(|position| format!(" {position}")).collect();
            (
                Code::Refused,
                format!("run `git handoff step check {task}{positions}`, or add --superseded --reason TEXT"),
            )
        }
        Closed { task, .. } => (Code::Refused, format!("run `git handoff reopen {task}`")),
        BadState { task, .. } => (Code::Refused, see(format!("show {task}"))),
        Cycle { .. } => {
            (Code::Refused, "take one of them out with `git handoff update TASK --drop-need TASK`".into())
        }
        Answered { handoff, .. } => (Code::Refused, see(format!("show {handoff}"))),
        Challenge(_) => (Code::Refused, "ask for a new `git handoff agent challenge`".into()),
        AlreadyApplied(_) | CauseSetAside(_) => (Code::Refused, see("conflicts".into())),
        Invalid { .. } => (Code::Invalid, "mend each fault and run the command again".into()),
        Incomplete { template, .. } => {
            (Code::Invalid, see(format!("template show {template}")) + " for a message to fill in")
        }
        Secret(_) => (Code::Refused, "take it out, or add --allow-secret if it is harmless".into()),

        InFlow { task, .. } | WrongMove { task, .. } => (Code::Refused, see(format!("flow next {task}"))),
        NoFlow(task) => (Code::Refused, format!("start one with `git handoff flow start {task}`")),
        SprintExists(_) | SprintClosed(_) | SprintUnfinished { .. } => {
            (Code::Refused, see("sprint list".into()))
        }
        Redefined(_) => (Code::Stale, see("conflicts".into())),
        Invariant(_) => (Code::Refused, "run `git handoff doctor`".into()),
        NotTheUser { relay: true, .. } => {
            (Code::Refused, "ask the user, or relay their words with --quote".into())
        }
        NotTheUser { .. } => (Code::Refused, "ask the user to approve in their own terminal".into()),
        Roles { .. } => (Code::Invalid, "give each role with --role ROLE=NAME".into()),
        NoPlan { task, .. } => {
            (Code::Invalid, format!("run `git handoff update {task} --body TEXT --criterion TEXT`"))
        }
    }
}
