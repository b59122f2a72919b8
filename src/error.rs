//! What can go wrong above the model. Each error states a fact. A front end adds the advice and
//! chooses the exit code, so nothing here names a flag.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::git::{self, ObjectId};
use crate::model::text::{FEW, count, few_of, listed};
use crate::model::{
    self, Branch, CommitId, EventId, HandoffId, InvalidInput, Name, Place, Refusal, Slug, TaskId,
    Text, limits,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error("{}: {source}", .path.display())]
    File {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{} is not UTF-8 text", .0.display())]
    NotText(PathBuf),

    // The stored ledger.
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("{0}: upgrade git-handoff")]
    TooNew(#[from] TooNew),
    #[error("other writers kept the ledger busy")]
    Busy,
    #[error("the ledger is locked by {}, perhaps left by a killed process", .0.display())]
    Locked(PathBuf),
    #[error("cannot move the ledger's ref: {0}")]
    CannotMove(String),
    #[error("{} is reached through a symbolic link", .0.display())]
    LinkedOutbox(PathBuf),

    // Remotes.
    #[error("there is no remote to sync with")]
    NoRemote,
    #[error("there is no remote '{0}'")]
    UnknownRemote(String),
    #[error("cannot reach {remote}: {said}")]
    Unreachable { remote: String, said: String },
    /// `is_first` says that the remote has never had the ledger's custom ref.
    #[error("{remote} did not take the ledger: {said}")]
    PushRefused {
        remote: String,
        said: String,
        is_first: bool,
    },
    #[error("other clones kept {0} busy")]
    RemoteBusy(String),
    #[error("{0}")]
    FetchLocked(String),
    #[error("the fetch left out part of the ledger")]
    FetchIncomplete,
    #[error("the two ledgers are of different epochs, so one was rewritten to erase something")]
    DifferentEpochs,
    #[error("the remote's ledger was rewritten, and this clone has yet to follow it")]
    Rewritten,
    #[error("{remote} did not take the rewritten ledger: {said}")]
    RewriteRefused { remote: String, said: String },
    #[error("the redaction is not done: {0}")]
    NotRedacted(Box<Error>),
    #[error("the team's ledger was removed, and a copy from before that is not merged with it")]
    LedgerRemoved,
    #[error("another clone got to {remote} first: {reason}")]
    Lost { remote: String, reason: String },
    #[error("the remote has your change, but this clone could not keep it: {0}")]
    OnlyOnRemote(Box<Error>),
    /// The server refused this very write.
    #[error("{0}")]
    Declined(String),

    // Names that the caller typed.
    #[error("no {noun} matches '{typed}'")]
    NotFound { noun: Noun, typed: String },
    #[error("'{typed}' matches several {noun}s:{}", first_lines(.candidates, *.total))]
    Ambiguous {
        noun: Noun,
        typed: String,
        /// The first of them, at least.
        candidates: Vec<String>,
        total: usize,
    },
    #[error("{0} has no open handoff")]
    NoOpenHandoff(TaskId),
    #[error("{task} has no step {position}; it has {}", count(*.steps, "step"))]
    NoSuchStep {
        task: TaskId,
        position: usize,
        steps: usize,
    },
    #[error("'{0}' is not a version of the ledger")]
    NotAVersion(String),
    #[error("'{0}' is not a commit")]
    NotACommit(String),
    #[error("{} is not a worktree of this repository", .0.display())]
    NotAWorktree(PathBuf),
    #[error("there is no branch {0} to start from")]
    NoBase(String),
    #[error("several agents work in {worktree}: {}", few_of(.names))]
    SeveralAgents { worktree: String, names: Vec<Name> },
    #[error(
        "several sessions ran in that worktree, and none is known as the owner's:{}",
        first_lines(&Vec::from_iter(.0.iter().map(|path| path.display().to_string())), .0.len())
    )]
    SeveralTranscripts(Vec<PathBuf>),

    // Requests that cannot be met.
    #[error(
        "{} gives no session id, so this agent cannot be told from another",
        .0.as_deref().unwrap_or("this harness")
    )]
    Anonymous(Option<Name>),
    #[error("an earlier version can only be read, and this writes")]
    WriteToThePast,
    #[error("there is nothing to update")]
    NothingToUpdate,
    #[error("a question to everyone cannot block a task, since nobody would owe the answer")]
    BlocksOnEveryone,
    #[error("no task is ready to be claimed")]
    NothingReady,
    #[error("{0} holds no lease to renew")]
    NoLease(Name),
    #[error("{0} cannot both come first and be left")]
    OrderedTwice(TaskId),
    #[error("a {0} answers a handoff and cannot begin one")]
    NotAnOpening(Slug),
    #[error("handoff.start does not name the command that launches an agent")]
    NoStartCommand,
    #[error("git knows no editor to use")]
    NoEditor,
    #[error("the editor failed: {0}")]
    EditorFailed(String),
    #[error("the change applied, except that {reason}")]
    NothingToRetry { conflict: EventId, reason: String },
    #[error("{} holds no token counts", .0.display())]
    NoTokenCounts(PathBuf),
    #[error("{} holds no session of Claude Code, Codex or Gemini CLI", .0.display())]
    NoSession(PathBuf),
    #[error("{0} has changed hands just now, and someone else may have rescued it")]
    ChangedHands(TaskId),
    #[error("{0} has no verify command")]
    NoVerifyCommand(TaskId),
    #[error("{task} is not completed, since a verify command failed: {command}")]
    VerifyFailed { task: TaskId, command: String },
    #[error("these commands were not written in this clone:{}", indented_lines(.commands))]
    Untrusted { task: TaskId, commands: Vec<Text> },
    #[error("an approval of {0} counts here only if it is signed")]
    Unsigned(TaskId),
    #[error("cannot sign the approval: {0}")]
    CannotSign(git::Error),
    #[error("your signing key is not among the approvers in {}", .0.display())]
    UnlistedKey(PathBuf),
    #[error("the GPG key {0} is among the approvers, and not in the keyring here")]
    KeyNotInKeyring(String),
    #[error("the remote's {0} has commits that yours lacks, and those would be signed too")]
    BranchBehind(Branch),
    #[error("cannot tell whether the remote has all that this clone has: {0}")]
    CannotTellIfShared(Box<Error>),
    #[error("the list of approvers in {} has no key", .0.display())]
    NoApprovers(PathBuf),
    #[error(
        "{} {}",
        if *.has_remote { "the remote lacks" } else { "only this clone has" },
        only_here(*.writes, .snapshots)
    )]
    OnlyHere {
        writes: usize,
        snapshots: Vec<CommitId>,
        has_remote: bool,
    },
    #[error("with the ledger on {0} and this clone's gone, there may be no copy left")]
    RemovesLastCopy(String),

    // Runs.
    #[error("your git config has no runner{}", .0.as_ref().map(|name| format!(" called {name}")).unwrap_or_default())]
    NoRunner(Option<Name>),
    #[error("this worktree is a run's, which may remove it")]
    InWorktreeOfRun,
    #[error("another run is going on in this clone")]
    AlreadyRunning,
    #[error("these verify commands were not written in this clone:{}", indented_lines(.0))]
    UntrustedPlan(Vec<Text>),
    #[error("{branch} is checked out in {}, and a run leaves that alone", .worktree.display())]
    CheckedOut { branch: Branch, worktree: PathBuf },
    #[error("{0} and the remote's {0} each have commits that the other lacks")]
    Diverged(Branch),
    #[error("the branch is locked by {}, perhaps left by a killed process", .0.display())]
    BranchLocked(PathBuf),
    #[error("{} is in the place of a worktree", .0.display())]
    InTheWay(PathBuf),
    #[error("the remote has not confirmed the claim, so another machine may have the task")]
    ClaimUnconfirmed,
    #[error("GIT_DIR or GIT_WORK_TREE is set, and would lead every worktree back to this one")]
    PlacedByVariables,

    // The user's branches and files.
    #[error("there is nothing to commit in {}", few_of(.0))]
    NothingToCommit(Vec<String>),
    #[error(
        "the work tree is not clean: it has {}, such as {first}",
        count(*.changes, "uncommitted change")
    )]
    NotClean { changes: usize, first: String },
    #[error("{0} is not finished here")]
    UnfinishedCommand(&'static str),
    #[error("the checkout would overwrite {0}, which git ignores")]
    IgnoredInTheWay(String),
    #[error("the checkout would replace the submodule {0}, with all that its folder holds")]
    SubmoduleInTheWay(String),
    #[error("the work is at the commit {}, which is not in this clone", .0.short())]
    CommitMissing(CommitId),
    #[error("the work is in the snapshot {}, which has not reached this clone", .0.short())]
    SnapshotMissing(CommitId),
    #[error("the submodule {path} lacks the commit {commit}, and cannot fetch it")]
    SubmoduleCommitMissing { path: String, commit: ObjectId },
    #[error("the work comes before any commit, so it needs a new branch, and {} is taken", listed(.0))]
    NoBranchForFirstCommit(Vec<Branch>),
    #[error("the work cannot be checked out here: {0}")]
    CannotCheckOut(String),
    #[error("the content of {0} is in Git LFS, and did not come")]
    NeedsLfs(String),
    #[error("the ledger has your change, but the checkout is not finished: {0}")]
    CheckoutUnfinished(Box<Error>),
    #[error(
        "a snapshot is limited to {}, and this one has {}; its largest files are {}",
        limits::SNAPSHOT.stated,
        mebibytes(*.size),
        listed(.largest.iter().map(|(path, size)| format!("{path} ({})", mebibytes(*size))))
    )]
    SnapshotTooLarge {
        size: u64,
        largest: Vec<(String, u64)>,
    },
    #[error("{0} has no task yet, so work cannot go back with it")]
    NoTaskForWork(HandoffId),
    #[error("this worktree has no work to save, so the snapshot of {0} is kept as it is")]
    NothingToSave(TaskId),
    #[error(
        "{owner} works on {task} in {} on {}, which is no worktree of this clone",
        .place.worktree,
        .place.machine
    )]
    WorkElsewhere {
        task: TaskId,
        owner: Name,
        place: Box<Place>,
        has_snapshot: bool,
    },
    #[error("the branch {0} is not in this clone")]
    BranchMissing(String),
    #[error("the branch {0} is not in this clone, so there is no commit to approve")]
    NothingToApprove(Branch),
    #[error("step {step} of {task} {fault}")]
    Chore {
        task: TaskId,
        step: Slug,
        fault: ChoreFault,
    },
    #[error("both {} and {} are someone else's", .hook.display(), .kept.display())]
    TwoForeignHooks { hook: PathBuf, kept: PathBuf },
    #[error("{} holds edits that were not imported", .0.display())]
    UnimportedEdits(PathBuf),
    #[error("{} is not a page that git-handoff rendered", .0.display())]
    ForeignFile(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("{0} is not a ledger: it has no readable format file")]
    NoFormat(ObjectId),
    #[error("{0} is not a well-formed commit")]
    BadCommit(ObjectId),
    #[error("{0} is not a commit of waiting events")]
    NotWaitingEvents(ObjectId),
    #[error("{0} states a depth that its parents contradict")]
    BadDepth(ObjectId),
    #[error("neither the reflog nor a remote has a sound version")]
    NoSoundVersion,
}

/// What a later release wrote, and this one cannot handle.
#[derive(Debug, thiserror::Error)]
pub enum TooNew {
    #[error("it takes format {needed} to {to} this ledger, and this release knows {known}")]
    Format {
        needed: u32,
        known: u32,
        to: &'static str,
    },
    #[error("{commit} holds an event that this release cannot read ({cause})")]
    Event { commit: ObjectId, cause: String },
}

/// Why the git work of a workflow's step cannot be done.
#[derive(Debug, thiserror::Error)]
pub enum ChoreFault {
    #[error("changes a work tree, so it has to be run from a shell")]
    Confined,
    #[error("is for planning only, but {0} has new commits; move them off it")]
    HasCommits(Branch),
    #[error("is void of approval: {0} has new work, so the user has to approve again")]
    Outgrown(Branch),
    #[error("comes after an approval that no listed key has signed")]
    Unsigned,
    #[error("needs {branch} merged into {base}; merge it, or fetch if the host has")]
    NotMerged { branch: Branch, base: String },
    #[error("removes {0}, which holds changes or an outbox; save or discard them")]
    WorktreeNotClean(String),
}

/// A kind of thing that callers name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noun {
    Task,
    Handoff,
    FinishedHandoff,
    Message,
    Challenge,
    Conflict,
    Template,
    Workflow,
    Sprint,
    Effort,
    Snapshot,
}

impl Noun {
    pub fn not_found(self, typed: &str) -> Error {
        Error::NotFound {
            noun: self,
            typed: model::text::clip(typed, 80).into_owned(),
        }
    }
}

impl fmt::Display for Noun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Task => "task",
            Self::Handoff => "handoff",
            Self::FinishedHandoff => "finished handoff",
            Self::Message => "message",
            Self::Challenge => "challenge",
            Self::Conflict => "conflict",
            Self::Template => "template",
            Self::Workflow => "workflow",
            Self::Sprint => "sprint",
            Self::Effort => "effort",
            Self::Snapshot => "snapshot",
        })
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

fn only_here(writes: usize, snapshots: &[CommitId]) -> String {
    let commits = Vec::from_iter(snapshots.iter().map(|commit| commit.short()));
    let work = format!(
        "{} ({})",
        count(commits.len(), "snapshot"),
        few_of(&commits)
    );
    match (writes, commits.len()) {
        (_, 0) => count(writes, "write"),
        (0, _) => work,
        _ => format!("{} and {work}", count(writes, "write")),
    }
}

fn first_lines(lines: &[String], total: usize) -> String {
    let mut shown: String = (lines.iter().take(FEW))
        .flat_map(|line| ["\n  ", line])
        .collect();
    if total > FEW {
        shown += &format!("\n  and {} more", total - FEW);
    }
    shown
}

fn indented_lines(texts: &[Text]) -> String {
    texts
        .iter()
        .flat_map(|text| text.lines())
        .flat_map(|line| ["\n  ", line])
        .collect()
}

impl From<InvalidInput> for Error {
    fn from(invalid: InvalidInput) -> Self {
        Self::Refused(invalid.into())
    }
}

impl From<model::Error> for Error {
    fn from(error: model::Error) -> Self {
        match error {
            model::Error::Refused(refusal) => Self::Refused(refusal),
            model::Error::Storage(cause) => match cause.downcast() {
                Ok(cause) => Self::Git(*cause),
                Err(other) => Self::Git(git::Error::Storage(other.to_string())),
            },
        }
    }
}

impl Error {
    /// For `map_err`: an I/O error at `path`.
    pub fn at(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File {
            path: path.as_ref().to_owned(),
            source,
        }
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Git(git::Error::ReadOnly(_)))
    }
}
