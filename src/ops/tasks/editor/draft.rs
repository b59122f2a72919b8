//! The file that the user edits. It stays until the ledger has taken it, so that neither a refusal
//! nor a kill loses their text, and the next edit of the task goes on with it.

use std::fs::File;
use std::path::PathBuf;

use crate::document;
use crate::engine::{Context, fresh};
use crate::error::{Error, Result};
use crate::model::{TaskId, limits};
use crate::store::local::EDITS;

const TEXT: &str = "TASK_EDITMSG";
/// The task as the user was shown it.
const SHOWN: &str = "shown";
const LOCK: &str = "lock";

pub struct Draft<'r> {
    cx: &'r Context,
    /// Within this clone's own folder.
    folder: String,
    /// Held while the draft is open, so that a second editor begins its own.
    _lock: File,
}

impl<'r> Draft<'r> {
    pub fn begin(cx: &'r Context, task: TaskId, text: &str) -> Result<Self> {
        let folder = format!("{EDITS}/{task}.{}", fresh::<'x'>().body());
        let lock = cx.repo.local_path(&format!("{folder}/{LOCK}"));
        cx.repo
            .write_local(&format!("{folder}/{LOCK}"), b"")
            .map_err(Error::at(&lock))?;
        let held = File::open(&lock).map_err(Error::at(&lock))?;
        held.lock().map_err(Error::at(&lock))?;
        let draft = Self {
            cx,
            folder,
            _lock: held,
        };
        draft.write(text, text)?;
        Ok(draft)
    }

    /// A draft of the task that was left behind with changes in it.
    pub fn left_behind(cx: &'r Context, task: TaskId) -> Option<Self> {
        for entry in cx.repo.local_path(EDITS).read_dir().ok()?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(&task.to_string())
                && let Ok(lock) = File::open(entry.path().join(LOCK))
                && lock.try_lock().is_ok()
            {
                let draft = Self {
                    cx,
                    folder: format!("{EDITS}/{name}"),
                    _lock: lock,
                };
                if draft.is_changed() {
                    return Some(draft);
                }
            }
        }
        None
    }

    pub fn file(&self) -> PathBuf {
        self.path(TEXT)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.cx.repo.local_path(&format!("{}/{name}", self.folder))
    }

    pub fn text(&self) -> Result<String> {
        document::read_file(&self.file(), limits::RECORD)
    }

    pub fn shown(&self) -> Result<String> {
        document::read_file(&self.path(SHOWN), limits::RECORD)
    }

    pub fn is_changed(&self) -> bool {
        let [text, shown] = [TEXT, SHOWN].map(|name| std::fs::read(self.path(name)).ok());
        text.is_some() && text != shown
    }

    pub fn write(&self, text: &str, shown: &str) -> Result<()> {
        for (name, content) in [(TEXT, text), (SHOWN, shown)] {
            let written = self
                .cx
                .repo
                .write_local(&format!("{}/{name}", self.folder), content.as_bytes());
            written.map_err(Error::at(self.path(name)))?;
        }
        Ok(())
    }

    pub fn remove(self) {
        // One that stays holds nothing that is not in the ledger.
        let _ = self.cx.repo.remove_local(&self.folder);
    }
}
