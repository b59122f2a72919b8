//! Finding the plans and trackers in a folder.

use std::path::{Path, PathBuf};

use super::file::read_file;
use super::format::{Format, Hints, SourceFile, read_any};
use super::tracker::backlog_md::{self, TASK_FOLDERS, TEXT_FOLDERS};
use crate::error::{Error, Result};
use crate::model::{Digest, Refusal, limits};

/// Where the tools keep their files, from the top of a project.
const USUAL_FOLDERS: [&str; 8] = [
    ".beads",
    ".taskmaster",
    "backlog",
    ".backlog",
    "specs",
    ".specify/specs",
    ".kiro",
    "openspec",
];
/// Of those in one folder, only the first is read.
const FILES: [&str; 4] = ["issues.jsonl", "beads.jsonl", "tasks.json", "tasks.md"];
/// How many folders down plans are looked for.
const DEEPEST: usize = 5;

#[derive(Default)]
pub struct Found {
    pub files: Vec<SourceFile>,
    /// Of each text that was read.
    pub digests: Vec<Digest>,
    bytes: usize,
}

/// Reads a tracker's folder, a folder of plans, or those of a project that has some.
pub fn read(folder: &Path, hints: &Hints) -> Result<Found> {
    let mut found = Found::default();
    for usual in USUAL_FOLDERS {
        found.look_in(&folder.join(usual), hints, 0)?;
    }
    if found.files.is_empty() {
        found.look_in(folder, hints, 0)?;
    }
    if found.files.is_empty() {
        let fault = format!(
            "it has no tasks of Backlog.md, and none of {}",
            FILES.join(", ")
        );
        return Err(Refusal::invalid(format!("the folder {}", folder.display()), fault).into());
    }
    Ok(found)
}

/// What a folder holds, by name. Links are not followed.
fn listing(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if folder.is_dir() {
        for entry in folder.read_dir().map_err(Error::at(folder))? {
            paths.push(entry.map_err(Error::at(folder))?.path());
        }
    }
    paths.retain(|path| !path.is_symlink());
    paths.sort();
    Ok(paths)
}

fn markdown_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = listing(folder)?;
    files.retain(|file| {
        let name = file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        name.ends_with(".md") && name != "readme.md" && file.is_file()
    });
    Ok(files)
}

fn markdown_files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = markdown_files(folder)?;
    for inner in listing(folder)?.iter().filter(|path| path.is_dir()) {
        files.extend(markdown_files_below(inner)?);
    }
    Ok(files)
}

impl Found {
    fn text_of(&mut self, file: &Path) -> Result<String> {
        let text = read_file(file, limits::IMPORT)?;
        self.bytes += text.len();
        limits::IMPORT.check(self.bytes)?;
        self.digests.push(Digest::of(&text));
        Ok(text)
    }

    fn look_in(&mut self, folder: &Path, hints: &Hints, depth: usize) -> Result<()> {
        let mut tasks = Vec::new();
        for name in TASK_FOLDERS {
            tasks.extend(markdown_files(&folder.join(name))?);
        }
        if are_backlog_tasks(&tasks)? {
            for name in TEXT_FOLDERS {
                tasks.extend(markdown_files_below(&folder.join(name))?);
            }
            return self.read_backlog(folder, &tasks);
        }
        let here = markdown_files(folder)?;
        if are_backlog_tasks(&here)? {
            return self.read_backlog(backlog_md::folder_of(&here[0]).unwrap_or(folder), &here);
        }

        let paths = listing(folder)?;
        if let Some(file) = FILES
            .iter()
            .map(|name| folder.join(name))
            .find(|file| paths.contains(file))
        {
            let text = self.text_of(&file)?;
            self.files.push(read_any(&text, Some(&file), hints)?);
            // Below a tracker's file lie its backups, and below a plan there may be more plans.
            if !file.ends_with("tasks.md") {
                return Ok(());
            }
        }
        for inner in paths.iter().filter(|path| depth < DEEPEST && path.is_dir()) {
            let name = inner.file_name().unwrap_or_default().to_string_lossy();
            if !name.starts_with('.') && !["node_modules", "templates"].contains(&&*name) {
                self.look_in(inner, hints, depth + 1)?;
            }
        }
        Ok(())
    }

    fn read_backlog(&mut self, folder: &Path, files: &[PathBuf]) -> Result<()> {
        let texts = files
            .iter()
            .map(|file| self.text_of(file))
            .collect::<Result<Vec<_>>>()?;
        let paths = files
            .iter()
            .map(|file| file.strip_prefix(folder).unwrap_or(file));
        let files: Vec<_> = paths.zip(texts.iter().map(String::as_str)).collect();
        self.files.push(SourceFile {
            path: Some(folder.to_owned()),
            format: Format::Backlog,
            contents: backlog_md::read(&files),
        });
        Ok(())
    }
}

/// Judges by the first few.
fn are_backlog_tasks(files: &[PathBuf]) -> Result<bool> {
    for file in files.iter().take(5) {
        if backlog_md::is_task(&read_file(file, limits::IMPORT)?) {
            return Ok(true);
        }
    }
    Ok(false)
}
