//! What an import did. It is also what a repeat under the same key returns.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file::File;
use crate::document::Format;
use crate::model::TaskId;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// An export has none.
    pub formats: BTreeSet<Format>,
    pub added: Vec<TaskId>,
    pub updated: Vec<TaskId>,
    pub unchanged: usize,
    /// How many tasks have another id than before.
    pub renumbered: usize,
    /// How many entries lack an edit that was imported from another work tree.
    pub outdated: usize,
    /// The deferred tasks that hold what was no task.
    pub kept_as_text: Vec<TaskId>,
    pub kept_paragraphs: usize,
    /// Records of other kinds, from an export.
    pub other_records: usize,
    /// What is wrong in the file, each with its place.
    pub problems: Vec<String>,
    /// How many items were left out, by the reason.
    pub skipped: BTreeMap<String, usize>,
    /// The headings whose lists were kept as text for lack of a word that is known.
    pub unknown_headings: Vec<String>,
}

impl Summary {
    /// With what is known as soon as the files have been read.
    pub(super) fn of(files: &[File]) -> Self {
        let mut summary = Self::default();
        for File { read, .. } in files {
            summary.formats.insert(read.format);
            for (why, count) in &read.contents.skipped {
                *summary.skipped.entry(why.clone()).or_default() += count;
            }
            summary
                .unknown_headings
                .extend_from_slice(&read.contents.unknown_headings);
        }
        summary
    }

    pub(super) fn changes_anything(&self) -> bool {
        !(self.added.is_empty() && self.updated.is_empty() && self.kept_as_text.is_empty())
    }
}
