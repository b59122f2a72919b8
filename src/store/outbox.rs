//! Writes that could not reach `.git`, kept in the work tree until a command that can write takes
//! them in.
//!
//! Anything in a work tree may have written these files, or checked them out. So a file that is
//! tracked, is reached through a link, or holds an event that may not be queued is never taken in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::change;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::{Event, limits};
use crate::os;
use crate::warning::Warning;

pub const FOLDER: &str = ".handoff/outbox";

/// The events of one command.
pub struct Queued {
    pub path: PathBuf,
    pub events: Vec<Event>,
}

pub fn save(repo: &Repo, events: &[Event]) -> Result<PathBuf> {
    let top = repo.work_dir()?;
    let folder = top.join(FOLDER);
    if top.join(".handoff").is_symlink() || folder.is_symlink() {
        return Err(Error::LinkedOutbox(folder));
    }
    fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    // Numbered after the last file, so that the order of writes never rests on a clock.
    let number = |file: &PathBuf| {
        file.file_name()?
            .to_str()?
            .split('-')
            .next()?
            .parse::<u32>()
            .ok()
    };
    let next = files(top)
        .iter()
        .filter_map(number)
        .max()
        .map_or(1, |last| u64::from(last) + 1);
    let path = folder.join(format!("{next:010}-{:08x}.yaml", fastrand::u32(..)));
    write(&path, change::encode_events(events)?.as_bytes())?;
    Ok(path)
}

/// Makes or replaces a file of an outbox in one step.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        if let Ok(mut ignore) = fs::File::create_new(folder.join(".gitignore")) {
            ignore.write_all(b"*\n")?;
        }
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        // Another user, outside the sandbox, has to be able to read it.
        draft
            .as_file()
            .set_permissions(fs::metadata(folder.join(".gitignore"))?.permissions())?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::at(path))
}

/// The outbox files of one work tree, oldest first.
pub fn files(top: &Path) -> Vec<PathBuf> {
    let folder = top.join(FOLDER);
    let Ok(entries) = fs::read_dir(&folder) else {
        return Vec::new();
    };
    if top.join(".handoff").is_symlink() || folder.is_symlink() {
        return Vec::new();
    }
    let plain = entries
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut files: Vec<_> = plain
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "yaml"))
        .collect();
    files.sort();
    files
}

/// What waits in every work tree, and a warning for each file that will not be taken in.
pub fn pending(repo: &Repo) -> (Vec<Queued>, Vec<Warning>) {
    let mut queued = Vec::new();
    let mut ignored = Vec::new();
    for worktree in repo.worktrees() {
        let top = &worktree.top;
        let files = files(top);
        if files.is_empty() {
            continue;
        }
        let tracked = worktree.tracked(".handoff");
        for path in files {
            let events = match &tracked {
                Ok(tracked) if tracked.iter().any(|file| covers(&top.join(file), &path)) => {
                    Err("git tracks it".to_owned())
                }
                Ok(_) => read(&path),
                Err(error) => Err(error.to_string()),
            };
            match events {
                Ok(events) => queued.push(Queued { path, events }),
                Err(why) if path.exists() => ignored.push(Warning::FileIgnored { path, why }),
                // Another process has taken it in since it was listed.
                Err(_) => {}
            }
        }
    }
    (queued, ignored)
}

/// Removes some files, and each outbox that holds nothing else.
pub fn remove(repo: &Repo, queued: &[Queued]) {
    for file in queued {
        let _ = fs::remove_file(&file.path);
    }
    for worktree in repo.worktrees() {
        let folder = worktree.top.join(FOLDER);
        let is_ours = os::real_path_if_exists(&folder).is_some_and(|real| real == folder)
            && worktree.tracked(FOLDER).is_ok_and(|files| files.is_empty());
        if is_ours && files(&worktree.top).is_empty() {
            let _ = fs::remove_file(folder.join(".gitignore"));
            let _ = fs::remove_dir(&folder);
            let _ = fs::remove_dir(worktree.top.join(".handoff"));
        }
    }
}

/// Whether a tracked path is the file or a submodule above it, on a file system that may ignore
/// case.
fn covers(tracked: &Path, file: &Path) -> bool {
    let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    folded(file).starts_with(folded(tracked))
}

fn read(path: &Path) -> Result<Vec<Event>, String> {
    let size = fs::metadata(path).map_err(|error| error.to_string())?.len();
    limits::CHANGE
        .check(size.try_into().unwrap_or(usize::MAX))
        .map_err(|refusal| refusal.to_string())?;
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let events = change::documents(&text)
        .map(change::decode_event)
        .collect::<Result<Vec<Event>, _>>()?;
    match events.iter().find(|event| !event.action.may_be_queued()) {
        Some(event) => Err(format!("an outbox cannot {}", event.action.describe())),
        None => Ok(events
            .into_iter()
            .map(|event| Event {
                queued: true,
                ..event
            })
            .collect()),
    }
}
