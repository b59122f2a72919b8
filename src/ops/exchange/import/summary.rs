//! What an import did. It is also what a repeat under the same key returns.

use serde::{Deserialize, Serialize};

use crate::model::TaskId;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    pub added: Vec<TaskId>,
    pub updated: Vec<TaskId>,
    pub unchanged: usize,
    /// The deferred tasks that hold what was no task.
    pub kept_as_text: Vec<TaskId>,
    pub kept_paragraphs: usize,
    /// Records of other kinds, from an export.
    pub other_records: usize,
    /// Where the file breaks the grammar, each with its line.
    pub problems: Vec<String>,
}

impl Summary {
    pub(super) fn changes_anything(&self) -> bool {
        !(self.added.is_empty() && self.updated.is_empty() && self.kept_as_text.is_empty())
    }
}
