//! What a file of tasks holds, whatever its format.

use std::collections::BTreeMap;

use super::entry::Entry;
use crate::model::text::slug;

#[derive(Debug, Default)]
pub struct Contents {
    /// In the order of the file.
    pub entries: Vec<Entry>,
    /// The paragraphs that belong to no entry.
    pub prose: Vec<String>,
    /// What it calls itself: a plan's first heading, or the name of a tracker.
    pub name: String,
    /// Where its ids are at home, if that does not depend on where the file lies.
    pub home: Option<String>,
    /// How many items were left out, by the reason.
    pub skipped: BTreeMap<String, usize>,
    /// The headings with a list below them of which nobody can tell whether it is work.
    pub unknown_headings: Vec<String>,
}

impl Contents {
    pub(super) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn skip(&mut self, why: impl Into<String>) {
        *self.skipped.entry(why.into()).or_default() += 1;
    }

    /// Keeps the paragraphs of a text that say anything.
    pub(super) fn keep_text(&mut self, text: &str) {
        for paragraph in text.replace('\r', "").split("\n\n").map(str::trim) {
            let says_nothing =
                ["handoff", "handoff-md", "tasks"].contains(&slug(paragraph).as_str());
            if paragraph.contains(char::is_alphanumeric) && !says_nothing {
                self.prose.push(paragraph.to_owned());
            }
        }
    }
}
