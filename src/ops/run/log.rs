//! What a task's runners and verify commands print. It stays in this clone.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::engine::Context;
use crate::error::{Error, Result};
use crate::model::TaskId;
use crate::model::text::printable;
use crate::store::local::LOGS;

/// How much of a command's output an agent is shown.
const TAIL: u64 = 4000;

pub fn name_of(task: TaskId) -> String {
    format!("{LOGS}/{task}.log")
}

/// The part of a log that one command writes.
pub struct Section {
    path: PathBuf,
    start: u64,
}

impl Section {
    /// Has `command` print to the end of the task's log, under a heading.
    pub fn begin(cx: &Context, task: TaskId, heading: &str, command: &mut Command) -> Result<Self> {
        let name = name_of(task);
        let path = cx.repo.local_path(&name);
        let mut begin = || {
            let mut file = cx.repo.open_log(&name)?;
            writeln!(file, "==> {} {}", cx.now(), printable(heading))?;
            let start = file.metadata()?.len();
            command.stdout(file.try_clone()?).stderr(file);
            Ok(start)
        };
        let start = begin().map_err(Error::at(&path))?;
        Ok(Self { path, start })
    }

    /// The end of what the command has printed.
    pub fn tail(&self) -> String {
        let bytes = read_tail(&self.path, self.start).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn read_tail(path: &Path, start: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let start = start.max(file.metadata()?.len().saturating_sub(TAIL));
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(TAIL).read_to_end(&mut bytes)?;
    Ok(bytes)
}
