//! What a run tells while it goes on, and what it comes to.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::error::Error;
use crate::git;
use crate::model::text::{clip, count, few_of};
use crate::model::{
    self, Branch, Brief, CommitId, Name, Slug, Span, TaskId, TaskState, Text, Timestamp, Tokens,
};

pub struct Summary {
    pub began: Timestamp,
    /// In the order in which they ended.
    pub tasks: Vec<TaskEnd>,
    /// What kept the run from going on, if anything did.
    pub stop: Option<Stop>,
    pub tokens: Tokens,
}

pub struct TaskEnd {
    pub task: Brief,
    pub ending: Ending,
    /// What its runners and verify commands printed.
    pub log: Option<PathBuf>,
    /// Its worktree, if that stays.
    pub worktree: Option<PathBuf>,
}

pub enum Ending {
    /// A parent, and a task whose workflow has merged it, have no commit of the run's.
    Merged(Option<CommitId>),
    /// Someone else has completed it meanwhile.
    Elsewhere,
    Left(Reason),
}

/// Why a task is not merged.
#[derive(Debug, thiserror::Error)]
pub enum Reason {
    #[error("after {}, {setback}", count(*.attempts, "attempt"))]
    SentBack { setback: Setback, attempts: usize },
    #[error("no runner got through it, and the last, {runner}, {fault}")]
    RunnersFailed {
        runner: Name,
        fault: Fault,
        /// The end of what it printed.
        output: String,
    },
    #[error("its commit {} is on {into} without having been verified", .commit.short())]
    Unverified { commit: CommitId, into: Branch },
    #[error("its commit {} cannot be merged with the work in its worktree", .0.short())]
    OtherWork(CommitId),
    #[error("it waits for an answer: {}", clip(.0, 200))]
    Asked(Text),
    #[error("it waits for your approval at step {0}")]
    AtGate(Slug),
    #[error("its agent is blocked at step {0}")]
    BlockedAtStep(Slug),
    #[error("it keeps coming back to step {0}")]
    GoesInCircles(Slug),
    #[error("it has no verify command")]
    NoVerifyCommand,
    #[error("it has been changed since the run began")]
    Changed,
    #[error("its workflow has ended, but {0} lacks its work")]
    NotLanded(String),
    #[error("its worktree has been deleted")]
    WorktreeGone,
    #[error("its work is merged, but it could not be completed: {0}")]
    NotCompleted(Error),
    #[error("another run has parked it")]
    ParkedElsewhere,
    #[error(transparent)]
    Failed(#[from] Error),

    // There is nothing in these for the user to decide.
    #[error("it waits for {}", few_of(.0))]
    Needs(Vec<TaskId>),
    #[error("{into} lacks the code of {need}: {whereabouts}")]
    LacksCode {
        into: Branch,
        need: TaskId,
        whereabouts: String,
    },
    #[error("this clone lacks the branch {0}")]
    LacksBranch(Branch),
    #[error("{0} has it")]
    HeldBy(Name),
    #[error("someone has taken it from the run")]
    Released,
    #[error("it has been offered to someone")]
    Offered,
    #[error("another task holds one of its paths")]
    PathsHeld,
    #[error("it has been {0} meanwhile")]
    Closed(TaskState),
    #[error("it has been purged meanwhile")]
    Purged,
    #[error("it became ready only as the run ended")]
    TooLate,
    #[error(transparent)]
    Stopped(#[from] Stop),
}

impl Reason {
    /// Whether the task is parked, and does not merely wait.
    pub fn needs_the_user(&self) -> bool {
        !matches!(
            self,
            Self::Needs(_)
                | Self::LacksCode { .. }
                | Self::LacksBranch(_)
                | Self::HeldBy(_)
                | Self::Released
                | Self::Offered
                | Self::PathsHeld
                | Self::Closed(_)
                | Self::Purged
                | Self::TooLate
                | Self::Stopped(_)
        )
    }
}

impl From<model::Error> for Reason {
    fn from(error: model::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<git::Error> for Reason {
    fn from(error: git::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// Why work goes back to its agent. The words enter the ledger, so they quote no output.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error("the agent has changed no file")]
    NoChange,
    #[error("it conflicts with {into} in {}", places(.files))]
    Conflict { into: Branch, files: Vec<String> },
    #[error("a verify command failed: {}", clip(.command, 200))]
    VerifyFailed { command: String, output: String },
    #[error("its submodules cannot be checked out, as when a commit of one is not pushed")]
    Submodules { output: String },
    #[error("{0} is a repository of its own, so its files would not be merged")]
    NestedRepository(String),
    #[error("{0} is not finished in its worktree")]
    Unfinished(&'static str),
    #[error("conflict markers are left in {}", few_of(.0))]
    Markers(Vec<String>),
    #[error("its changes could not be committed")]
    CommitRefused { output: String },
    #[error("step {0} has not been finished")]
    NotAdvanced(Slug),
}

impl Setback {
    pub fn output(&self) -> Option<&str> {
        match self {
            Self::VerifyFailed { output, .. }
            | Self::Submodules { output }
            | Self::CommitRefused { output } => Some(output),
            _ => None,
        }
    }
}

/// How a runner has failed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Fault {
    #[error("ended with {0}")]
    Exited(ExitStatus),
    #[error("took longer than {0}")]
    TimedOut(Span),
    #[error("reached its limit")]
    Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[error("the run was interrupted")]
    Interrupted,
    #[error("the run's time was up")]
    Time,
    #[error("the run's tokens were spent")]
    Tokens,
    #[error("every runner had reached its limit")]
    Limits,
}

/// What a slot is doing.
#[derive(Clone)]
pub enum Stage {
    Preparing,
    Working { runner: Name, step: Option<Slug> },
    Rescuing { runner: Name, fault: Fault },
    SentBack(String),
    Merging,
    Verifying,
}

pub trait Watcher {
    /// Slots count from 0.
    fn stage(&mut self, slot: usize, task: &Brief, stage: &Stage);

    /// The runners are being ended, which takes a moment.
    fn stopping(&mut self, stop: Stop);

    /// A task that was never begun has no slot.
    fn ended(&mut self, slot: Option<usize>, end: &TaskEnd);
}

fn places(files: &[String]) -> String {
    if files.is_empty() {
        "a folder that was moved".to_owned()
    } else {
        few_of(files)
    }
}
