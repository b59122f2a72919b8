//! What an audit says of one task.

use crate::model::{CommitId, Doubt, TaskId, Title, Verdict};

#[derive(Clone)]
pub struct Audit {
    pub id: TaskId,
    pub title: Title,
    pub verdict: Verdict,
    pub evidence: Vec<String>,
    /// If it is completed, the reasons to think that it is not done.
    pub doubts: Vec<Doubt>,
    /// Commits that nobody linked and that resemble the task, best first.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone)]
pub struct Candidate {
    pub commit: CommitId,
    pub score: f64,
    pub subject: String,
}
