//! Making one change to several tasks, to all or to none.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::engine::{RecordName, Transaction, fresh};
use crate::error::Result;
use crate::model::{Task, TaskId};

/// The tasks that a caller names. The two parts stand apart in a request's fingerprint, so that the
/// fingerprint for one task is the one that release 0.1.0 made.
pub struct TaskNames {
    pub first: RecordName,
    pub others: Vec<RecordName>,
}

impl TaskNames {
    /// Nothing if there are no names.
    pub fn of(names: Vec<RecordName>) -> Option<Self> {
        let mut names = names.into_iter();
        Some(Self {
            first: names.next()?,
            others: names.collect(),
        })
    }

    /// Calls `change` once for each task.
    pub(super) fn change_each<'r>(
        &self,
        tx: &mut Transaction<'r>,
        change: impl Fn(&mut Transaction<'r>, Task) -> Result<()>,
    ) -> Result<Changed> {
        let first = tx.task(&self.first)?;
        let mut ids = IndexSet::from([first.id]);
        ids.extend(tx.task_ids(&self.others)?);
        if ids.len() == 1 {
            change(tx, first)?;
            return Ok(Changed::One(ids[0]));
        }
        tx.batch = Some(fresh());
        for id in &ids {
            let task = tx.ledger.require(id)?;
            change(tx, task)?;
        }
        Ok(Changed::Several(Vec::from_iter(ids)))
    }
}

impl From<RecordName> for TaskNames {
    fn from(first: RecordName) -> Self {
        Self {
            first,
            others: Vec::new(),
        }
    }
}

/// What a repeat under the same key returns. Release 0.1.0 stored a single id.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Changed {
    One(TaskId),
    Several(Vec<TaskId>),
}

impl AsRef<[TaskId]> for Changed {
    fn as_ref(&self) -> &[TaskId] {
        match self {
            Self::One(id) => std::slice::from_ref(id),
            Self::Several(ids) => ids,
        }
    }
}
