//! Records as files, and files as records, for every table at once.

use std::any::Any;
use std::marker::PhantomData;
use std::rc::Rc;

use super::layout::Filed;
use crate::git::{self, Files};

use crate::model::text::clip;
use crate::model::{
    self, AgentId, AliasKey, Changes, DefinitionKey, EffortId, EventId, GateKey, HandoffId,
    InboxKey, MessageId, NameKey, NoteKey, OrderKey, PolicyKey, ReceiptKey, Refusal, SessionKey,
    SprintKey, TakenKey, TaskId, TemplateKey, TotalsKey, WorkflowKey,
};

pub(super) fn storage_error(error: git::Error) -> model::Error {
    model::Error::Storage(Box::new(error))
}

/// The record that is filed under `key` at `path`.
pub(super) fn load<K: Filed>(
    files: &Files<'_>,
    key: &K,
    path: &str,
) -> model::Result<Option<K::Record>> {
    let unreadable = |cause: &str| Refusal::Unreadable {
        path: path.to_owned(),
        cause: clip(cause, 200).into(),
    };
    let file = match files.read(path, K::LIMIT) {
        Ok(Some(file)) => file,
        Ok(None) => return Ok(None),
        Err(git::Error::Unfit { fault, .. }) => {
            return Err(unreadable(&format!("it is {fault}")).into());
        }
        Err(error) => return Err(storage_error(error)),
    };
    let text = str::from_utf8(&file).map_err(|error| unreadable(&error.to_string()))?;
    let record = K::decode(text).map_err(|cause| unreadable(&cause))?;
    if !key.names(&record) {
        return Err(unreadable("it has another id, or is past a limit").into());
    }
    Ok(Some(record))
}

/// A file to write or delete.
pub(super) struct FileChange {
    pub path: String,
    /// The text, and the record that it stands for.
    pub content: Option<(String, Rc<dyn Any>)>,
}

/// One table, whatever its key.
pub(super) trait AnyTable {
    fn owns(&self, path: &str) -> bool;

    fn can_decode(&self, text: &str) -> bool;

    /// Moves this table's changes into `files`.
    fn encode(&self, changes: &mut Changes, files: &mut Vec<FileChange>) -> Result<(), Refusal>;

    /// Adds to `changes` what `files` hold under the key of `path`, which this table owns.
    fn read(&self, files: &Files<'_>, path: &str, changes: &mut Changes) -> model::Result<()>;
}

impl<K: Filed> AnyTable for PhantomData<K> {
    fn owns(&self, path: &str) -> bool {
        K::at(path).is_some()
    }

    fn can_decode(&self, text: &str) -> bool {
        K::decode(text).is_ok()
    }

    fn encode(&self, changes: &mut Changes, files: &mut Vec<FileChange>) -> Result<(), Refusal> {
        for (key, record) in std::mem::take(K::changed_mut(changes)) {
            files.extend(key.paths().map(|path| FileChange {
                path,
                content: None,
            }));
            if let Some(record) = record {
                let text =
                    K::encode(&record).map_err(|cause| Refusal::invalid("the record", cause))?;
                K::LIMIT.check(text.len())?;
                let path = key.path(K::shelf(&record));
                files.push(FileChange {
                    path,
                    content: Some((text, Rc::new(record))),
                });
            }
        }
        Ok(())
    }

    fn read(&self, files: &Files<'_>, path: &str, changes: &mut Changes) -> model::Result<()> {
        let Some(key) = K::at(path) else {
            return Ok(());
        };
        let mut record = None;
        for path in key.paths() {
            record = record.or(load(files, &key, &path)?);
        }
        K::changed_mut(changes).insert(key, record);
        Ok(())
    }
}

pub(super) const TABLES: [&dyn AnyTable; 21] = [
    &PhantomData::<TaskId>,
    &PhantomData::<HandoffId>,
    &PhantomData::<MessageId>,
    &PhantomData::<AgentId>,
    &PhantomData::<EffortId>,
    &PhantomData::<EventId>,
    &PhantomData::<GateKey>,
    &PhantomData::<SprintKey>,
    &PhantomData::<TemplateKey>,
    &PhantomData::<WorkflowKey>,
    &PhantomData::<DefinitionKey>,
    &PhantomData::<OrderKey>,
    &PhantomData::<PolicyKey>,
    &PhantomData::<SessionKey>,
    &PhantomData::<ReceiptKey>,
    &PhantomData::<TakenKey>,
    &PhantomData::<TotalsKey>,
    &PhantomData::<AliasKey>,
    &PhantomData::<NameKey>,
    &PhantomData::<InboxKey>,
    &PhantomData::<NoteKey>,
];

/// The table that a file belongs to. One that a later release added has none.
pub(super) fn table_of(path: &str) -> Option<&'static dyn AnyTable> {
    TABLES.into_iter().find(|table| table.owns(path))
}
