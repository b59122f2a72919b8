//! What tells which item of a plan or a tracker a task is.

use super::{Facts, Source, Sum, Task, TaskId, Timestamp, TitleFact};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct SourceItem {
    pub id: TaskId,
    pub number: u64,
    pub created: Timestamp,
    pub parent: Option<TaskId>,
    /// These are what its file said when it was last imported.
    pub source: Option<Source>,
    pub key: Option<Sum>,
    pub title: TitleFact,
    pub topic: Option<Sum>,
}

impl From<&Task> for SourceItem {
    fn from(task: &Task) -> Self {
        let imported = task.imported.as_ref();
        let facts = Facts(imported.map(|last| last.facts.clone()).unwrap_or_default());
        Self {
            id: task.id,
            number: task.number,
            created: task.created,
            parent: task.parent,
            source: imported.and_then(|last| Some(last.source.as_ref()?.known)),
            key: imported.and_then(|last| last.key),
            title: facts.title(),
            topic: imported.and_then(|last| Some(last.origin.as_ref()?.topic)),
        }
    }
}
