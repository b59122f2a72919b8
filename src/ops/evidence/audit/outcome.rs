//! What an audit says of one task.

use crate::model::{CommitId, TaskId, Title, Verdict};

#[derive(Clone)]
pub struct Audit {
    pub id: TaskId,
    pub title: Title,
    pub verdict: Verdict,
    pub evidence: Vec<String>,
    /// Commits that nobody linked and that resemble the task, best first.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone)]
pub struct Candidate {
    pub commit: CommitId,
    pub score: f64,
    pub subject: String,
}
