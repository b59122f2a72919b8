//! What tells which item of a plan or a tracker a task is.

use super::{Source, Sum, Task, TaskId, Title};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct SourceItem {
    pub id: TaskId,
    pub title: Title,
    pub source: Option<Source>,
    pub key: Option<Sum>,
    pub facts: String,
}

impl From<&Task> for SourceItem {
    fn from(task: &Task) -> Self {
        let imported = task.imported.as_ref();
        Self {
            id: task.id,
            title: task.title.clone(),
            source: imported.and_then(|last| Some(last.source.as_ref()?.known)),
            key: imported.and_then(|last| last.key),
            facts: imported.map(|last| last.facts.clone()).unwrap_or_default(),
        }
    }
}
