//! Importing a text, whichever kind it is.

use std::collections::BTreeMap;

use super::owners::Owners;
use super::summary::Summary;
use super::{export, page};
use crate::document;
use crate::engine::{Caller, Context, Options, Reach, Written};
use crate::error::Result;
use crate::model::{Digest, Name, TaskId, Title, limits};
use crate::ops::workspace::completion;
use crate::warning::Warning;

/// How many problems become warnings, and how many tasks of each kind are given with their titles.
const WARNED: usize = 1000;
const TITLED: usize = 50;

pub struct ImportText {
    /// The name of the file that it came from.
    pub name: String,
    pub text: String,
    pub owners: Owners,
}

pub struct ImportOutcome {
    pub summary: Summary,
    /// The titles of the first tasks of each of the summary's lists.
    pub titles: BTreeMap<TaskId, Title>,
}

/// Imports a text in one commit.
pub fn import(
    cx: &Context,
    ImportText { name, text, owners }: &ImportText,
) -> Result<Written<ImportOutcome>> {
    let fingerprint = ("import", Digest::of(text), *owners == Owners::LeftOut);
    let saved = if export::is_export(text) {
        let records = export::read(text)?;
        limits::IMPORTED_RECORDS.check(records.len())?;
        cx.write(Reach::Local, &fingerprint, |tx| {
            export::take_in(tx, &records, *owners)
        })?
    } else {
        limits::IMPORTED_PAGE.check(text.len())?;
        let read = document::page::read(text);
        limits::IMPORTED_RECORDS.check(read.entries.len())?;
        cx.write(Reach::Local, &fingerprint, |tx| {
            page::take_in(tx, name, &read, *owners)
        })?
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
        .map(|task| (task.id, task.title))
        .collect();
    Ok(saved.outcome(ImportOutcome { summary, titles }))
}

/// Whether a page holds anything that the ledger has not taken in.
pub fn has_edits(cx: &Context, name: &str, text: &str) -> Result<bool> {
    let mut read = document::page::read(text);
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
    let tried = trial.write(Reach::Local, &(), |tx| {
        page::take_in(tx, name, &read, Owners::Kept)
    })?;
    Ok(tried.value.changes_anything())
}
