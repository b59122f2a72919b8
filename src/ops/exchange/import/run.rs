//! Importing a file, a folder or a text, whichever kind it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::copies::OwnCopy;
use super::file::File;
use super::owners::Owners;
use super::summary::Summary;
use super::{entries, export};
use crate::document::{self, Format, Hints, NamedHeadings, SourceFile};
use crate::engine::{Caller, Context, Options, Reach, Saved, Written};
use crate::error::Result;
use crate::model::{Alias, Digest, Name, TaskId, Title, limits};
use crate::ops::tasks::graph;
use crate::ops::workspace::completion;
use crate::os;
use crate::warning::Warning;

/// How many problems become warnings, and how many tasks of each kind are given with their titles.
const WARNED: usize = 1000;
const TITLED: usize = 50;

pub enum Input {
    /// A file or a folder.
    Path(PathBuf),
    Text(String),
}

pub struct Import {
    pub input: Input,
    pub hints: Hints,
    pub owners: Owners,
}

pub struct ImportOutcome {
    pub summary: Summary,
    /// The aliases and titles of the first tasks of each of the summary's lists.
    pub titles: BTreeMap<TaskId, (Option<Alias>, Title)>,
}

/// Imports all of it in one commit.
pub fn import(cx: &Context, request: &Import) -> Result<Written<ImportOutcome>> {
    let saved = match &request.input {
        Input::Text(text) => import_text(cx, request, text, None)?,
        Input::Path(typed) => {
            let path = os::real_path(&cx.cwd.join(typed)).unwrap_or(typed.clone());
            if path.is_dir() {
                let found = document::folder::read(&path, &request.hints)?;
                let digests: String = found.digests.iter().map(Digest::to_string).collect();
                import_files(cx, request, found.files, Some(&path), Digest::of(digests))?
            } else {
                let text = document::read_file(typed, limits::IMPORT)?;
                import_text(cx, request, &text, Some(&path))?
            }
        }
    };
    completion::settle_snapshots(cx, &saved)?;
    let summary = saved.value.clone();
    cx.warn_all(
        summary
            .problems
            .iter()
            .take(WARNED)
            .cloned()
            .map(Warning::Document),
    );
    let first = [&summary.added, &summary.updated, &summary.kept_as_text]
        .map(|ids| ids.iter().take(TITLED));
    let tasks = saved
        .ledger
        .find_all(first.into_iter().flatten().copied())?;
    let titles = tasks
        .into_iter()
        .map(|task| (task.id, (task.alias, task.title)))
        .collect();
    Ok(saved.outcome(ImportOutcome { summary, titles }))
}

fn fingerprint(request: &Import, content: Digest) -> impl serde::Serialize {
    (
        "import",
        content,
        request.owners == Owners::LeftOut,
        &request.hints,
    )
}

fn import_text<'r>(
    cx: &'r Context,
    request: &Import,
    text: &str,
    path: Option<&Path>,
) -> Result<Saved<'r, Summary>> {
    if request.hints.format.is_some() || !export::is_export(text) {
        let file = document::read_any(text, path, &request.hints)?;
        return import_files(cx, request, vec![file], path, Digest::of(text));
    }
    let records = export::read(text)?;
    limits::IMPORTED_RECORDS.check(records.len())?;
    cx.write(
        Reach::Local,
        &fingerprint(request, Digest::of(text)),
        |tx| export::take_in(tx, &records, request.owners),
    )
}

fn import_files<'r>(
    cx: &'r Context,
    request: &Import,
    files: Vec<SourceFile>,
    path: Option<&Path>,
    content: Digest,
) -> Result<Saved<'r, Summary>> {
    limits::IMPORTED_RECORDS.check(files.iter().map(|file| file.contents.entries.len()).sum())?;
    let files: Vec<_> = files.into_iter().map(|file| File::new(cx, file)).collect();
    let copy = path.and_then(|path| OwnCopy::of(cx, path));
    let saved = cx.write(Reach::Local, &fingerprint(request, content), |tx| {
        tx.is_reporting_history = true;
        entries::take_in(tx, &files, copy.as_ref(), request.owners)
    })?;
    let Summary {
        added,
        updated,
        unknown_headings,
        outdated,
        ..
    } = &saved.value;
    let is_only_text =
        |file: &File| file.read.contents.entries.is_empty() && !file.read.contents.prose.is_empty();
    if !unknown_headings.is_empty() {
        cx.warn(Warning::UnknownHeadings(unknown_headings.clone()));
    } else if files.iter().all(is_only_text) {
        cx.warn(Warning::OnlyText);
    }
    if *outdated > 0 {
        cx.warn(Warning::OutdatedFile(*outdated));
    }
    if files
        .iter()
        .flat_map(|file| &file.read.contents.entries)
        .any(|entry| entry.parent.is_some())
    {
        graph::warn_if_stuck(cx, &saved.ledger, &[&added[..], updated].concat())?;
    }
    Ok(saved)
}

/// Whether a page holds anything that the ledger has not taken in.
pub fn has_edits(cx: &Context, path: &Path, text: &str) -> Result<bool> {
    let mut read = document::page::read(text, &NamedHeadings::default());
    read.entries.retain(|entry| {
        entry
            .stamp
            .as_ref()
            .is_none_or(|stamp| stamp.facts != entry.facts())
    });
    if read.entries.is_empty() && read.prose.is_empty() {
        return Ok(false);
    }
    let caller = Caller {
        name: Some(Name::known("render")),
        ..Caller::default()
    };
    let trial = cx.reopen(
        caller,
        Options {
            dry_run: true,
            allow_secret: true,
            ..Options::default()
        },
    )?;
    let path = os::real_path(&cx.cwd.join(path)).ok();
    let files = [File::new(
        cx,
        SourceFile {
            path,
            format: Format::Markdown,
            contents: read,
        },
    )];
    let tried = trial.write(Reach::Local, &(), |tx| {
        tx.is_reporting_history = true;
        entries::take_in(tx, &files, None, Owners::Kept)
    })?;
    Ok(tried.value.changes_anything())
}
