//! Why a command failed, and the code by which a program tells failures apart.

use std::error::Error as _;

use serde::Serialize;

use crate::error::Error;
use crate::git;
use crate::model::text::clip;
use crate::model::{InvalidInput, Refusal};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// An operation's error, to which the front end has yet to add its advice.
    Operation(Box<Error>),
    /// A fault that the front end found itself.
    Worded(Worded),
}

/// A failure as the caller meets it.
#[derive(Debug, Serialize)]
pub struct Worded {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

/// `error.code` in JSON. It also decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Failed,
    Damaged,
    Locked,
    Unreachable,
    Upgrade,

    Usage,
    NotFound,
    Ambiguous,

    Owned,
    Reserved,
    Stale,
    Lost,
    NothingReady,

    Refused,
    Invalid,
    OverLimit,
    Untrusted,
}

impl Code {
    pub fn failure(self, message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Failure::Worded(Worded {
            code: self,
            message: message.into(),
            hint: hint.into(),
        })
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Failed | Self::Damaged | Self::Locked | Self::Unreachable | Self::Upgrade => 1,
            Self::Usage | Self::NotFound | Self::Ambiguous => 2,
            Self::Owned | Self::Reserved | Self::Stale | Self::Lost | Self::NothingReady => 3,
            Self::Refused | Self::Invalid | Self::OverLimit | Self::Untrusted => 4,
        }
    }

    pub fn of(error: &Error) -> Self {
        match error {
            Error::Refused(refusal) => Self::of_refusal(refusal),
            Error::Git(git::Error::Bare) => Self::Usage,
            Error::Git(git::Error::Missing(_) | git::Error::Unfit { .. }) | Error::Damaged(_) => {
                Self::Damaged
            }
            Error::Git(_)
            | Error::File { .. }
            | Error::CannotMove(_)
            | Error::LinkedOutbox(_)
            | Error::FetchIncomplete
            | Error::DifferentEpochs
            | Error::Rewritten
            | Error::LedgerRemoved
            | Error::CommitMissing(_)
            | Error::SnapshotMissing(_)
            | Error::SubmoduleCommitMissing { .. }
            | Error::CannotCheckOut(_)
            | Error::NeedsLfs(_)
            | Error::CannotSign(_)
            | Error::VerifyFailed { .. }
            | Error::EditorFailed(_)
            | Error::KeyNotInKeyring(_)
            | Error::CheckoutUnfinished(_)
            | Error::OnlyOnRemote(_)
            | Error::TwoForeignHooks { .. } => Self::Failed,
            Error::Busy
            | Error::AlreadyRunning
            | Error::BranchLocked(_)
            | Error::Locked(_)
            | Error::FetchLocked(_) => Self::Locked,
            Error::Unreachable { .. }
            | Error::PushRefused { .. }
            | Error::CannotTellIfShared(_)
            | Error::NotRedacted(_)
            | Error::RewriteRefused { .. }
            | Error::ClaimUnconfirmed
            | Error::RemoteBusy(_) => Self::Unreachable,
            Error::TooNew(_) => Self::Upgrade,
            Error::NoRemote
            | Error::Anonymous(_)
            | Error::WriteToThePast
            | Error::NothingToUpdate
            | Error::BlocksOnEveryone
            | Error::OrderedTwice(_)
            | Error::NotAnOpening(_)
            | Error::NoStartCommand
            | Error::NoRunner(_)
            | Error::PlacedByVariables
            | Error::InWorktreeOfRun
            | Error::NoEditor
            | Error::NoVerifyCommand(_)
            | Error::NothingToCommit(_) => Self::Usage,
            Error::UnknownRemote(_)
            | Error::NotFound { .. }
            | Error::NoOpenHandoff(_)
            | Error::NoSuchStep { .. }
            | Error::NotAVersion(_)
            | Error::NotACommit(_)
            | Error::NotAWorktree(_)
            | Error::NoBase(_) => Self::NotFound,
            Error::Ambiguous { .. }
            | Error::SeveralAgents { .. }
            | Error::SeveralTranscripts(_) => Self::Ambiguous,
            Error::NoLease(_) => Self::Owned,
            Error::ChangedHands(_) => Self::Stale,
            Error::Lost { .. } | Error::Declined(_) => Self::Lost,
            Error::NothingReady => Self::NothingReady,
            Error::NothingToRetry { .. }
            | Error::NotClean { .. }
            | Error::UnfinishedCommand(_)
            | Error::IgnoredInTheWay(_)
            | Error::SubmoduleInTheWay(_)
            | Error::NoBranchForFirstCommit(_)
            | Error::NothingToSave(_)
            | Error::NoTaskForWork(_)
            | Error::WorkElsewhere { .. }
            | Error::BranchMissing(_)
            | Error::NothingToApprove(_)
            | Error::Chore { .. }
            | Error::Unsigned(_)
            | Error::BranchBehind(_)
            | Error::UnlistedKey(_)
            | Error::OnlyHere { .. }
            | Error::RemovesLastCopy(_)
            | Error::CheckedOut { .. }
            | Error::Diverged(_)
            | Error::InTheWay(_)
            | Error::UnimportedEdits(_)
            | Error::ForeignFile(_) => Self::Refused,
            Error::NotText(_)
            | Error::NoApprovers(_)
            | Error::NoTokenCounts(_)
            | Error::NoSession(_) => Self::Invalid,
            Error::SnapshotTooLarge { .. } => Self::OverLimit,
            Error::Untrusted { .. } | Error::UntrustedPlan(_) => Self::Untrusted,
        }
    }

    fn of_refusal(refusal: &Refusal) -> Self {
        match refusal {
            Refusal::Input(InvalidInput::Malformed { .. }) => Self::Usage,
            Refusal::Input(InvalidInput::OverLimit(_)) => Self::OverLimit,
            Refusal::Gone(_) | Refusal::StepGone(_) => Self::NotFound,
            Refusal::Unreadable { .. } => Self::Damaged,
            Refusal::Owned { .. }
            | Refusal::TakenOver { .. }
            | Refusal::NotOwner { .. }
            | Refusal::NotAddressee { .. }
            | Refusal::NotSender { .. } => Self::Owned,
            Refusal::Reserved(_) => Self::Reserved,
            Refusal::Stale(_) | Refusal::Overwrites { .. } | Refusal::Redefined(_) => Self::Stale,
            Refusal::Invalid { .. }
            | Refusal::Incomplete { .. }
            | Refusal::Roles { .. }
            | Refusal::NoPlan { .. } => Self::Invalid,
            Refusal::AliasTaken { .. }
            | Refusal::NameTaken { .. }
            | Refusal::KeyTaken
            | Refusal::Unchecked { .. }
            | Refusal::OpenChildren { .. }
            | Refusal::Unproven { .. }
            | Refusal::LoosensPolicy(_)
            | Refusal::Closed { .. }
            | Refusal::BadState { .. }
            | Refusal::Cycle { .. }
            | Refusal::Answered { .. }
            | Refusal::NeedsReply { .. }
            | Refusal::Replaced { .. }
            | Refusal::Challenge(_)
            | Refusal::AlreadyApplied(_)
            | Refusal::CauseSetAside(_)
            | Refusal::Secret(_)
            | Refusal::Invariant(_)
            | Refusal::HeldByRun(_)
            | Refusal::InFlow { .. }
            | Refusal::NoFlow(_)
            | Refusal::WrongMove { .. }
            | Refusal::NotTheUser { .. }
            | Refusal::SprintExists(_)
            | Refusal::SprintClosed(_)
            | Refusal::SprintUnfinished { .. } => Self::Refused,
        }
    }
}

impl Failure {
    pub fn message(&self) -> String {
        match self {
            Self::Operation(error) => error.to_string(),
            Self::Worded(worded) => worded.message.clone(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Operation(Box::new(error))
    }
}

impl From<InvalidInput> for Failure {
    fn from(invalid: InvalidInput) -> Self {
        Error::from(invalid).into()
    }
}

impl From<git::Error> for Failure {
    fn from(error: git::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        // Clap would repeat the whole value, and call a limit a matter of usage.
        if let Some(invalid) = error
            .source()
            .and_then(|source| source.downcast_ref::<InvalidInput>())
        {
            return invalid.clone().into();
        }
        let text = error.render().to_string();
        let (fault, usage) = text
            .split_once("\nUsage: ")
            .unwrap_or((&text, "git handoff"));
        let fault = fault
            .split("\nFor more information")
            .next()
            .unwrap_or_default();
        let message = clip(fault.trim().trim_start_matches("error: "), 2000).replace("\n\n", "\n");
        let words = usage.lines().next().unwrap_or_default().split(' ');
        let command: Vec<_> = words
            .take_while(|word| word.starts_with(char::is_lowercase))
            .collect();
        Code::Usage.failure(message, format!("see `{} -h`", command.join(" ")))
    }
}
