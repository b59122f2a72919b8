//! What a caller asks of a rescue.

use std::path::PathBuf;

use serde::Serialize;

use crate::engine::RecordName;
use crate::harness::Homes;
use crate::model::Name;

#[derive(Serialize)]
pub struct RescueTask {
    pub task: RecordName,
    /// With none, whoever claims the task next.
    pub to: Option<Name>,
    pub ownership: Ownership,
    pub transcript: TranscriptChoice,
    /// By default the one in which the task's owner works.
    pub worktree: Option<PathBuf>,
    #[serde(skip)]
    pub homes: Homes,
}

/// What becomes of the owner's claim.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Ownership {
    Released,
    Kept,
}

#[derive(PartialEq, Serialize)]
pub enum TranscriptChoice {
    Find,
    File(PathBuf),
    /// What a hook was told of, which may be missing, empty or of a format that we do not read.
    Offered(Option<PathBuf>),
    /// The same from `run`, whose prompt is left out: the next runner gets one of its own, and it
    /// may quote output, which does not belong in the ledger.
    OfRunner(Option<PathBuf>),
    Without,
}
