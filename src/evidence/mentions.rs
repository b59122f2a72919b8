//! Where a commit's message or a task's text names a task, and what it says of it.

use std::collections::HashMap;

use super::link::TRAILER;
use crate::model::text::is_among;
use crate::model::{Task, TaskId};

const CLOSES: &str = "close closes closed fix fixes fixed resolve resolves resolved complete \
    completes completed finishes implements done";
const REPLACES: &str = "supersedes supersede replaces obsoletes superseding replacing";
/// The `t` is what is left of `doesn't`.
const DENIES: &str = "not partly partially t";

#[derive(Clone, Copy, PartialEq)]
pub enum MentionKind {
    Plain,
    /// It is the value of our trailer.
    Trailer,
    Closes,
    Replaces,
}

impl MentionKind {
    fn after(verb: &str) -> Self {
        match verb {
            verb if is_among(CLOSES, verb) => Self::Closes,
            verb if is_among(REPLACES, verb) => Self::Replaces,
            verb if verb.eq_ignore_ascii_case(TRAILER) => Self::Trailer,
            _ => Self::Plain,
        }
    }
}

/// Tasks by their ids and aliases, in lower case.
pub struct TaskNames(HashMap<String, TaskId>);

impl TaskNames {
    pub fn of<'t>(tasks: impl Iterator<Item = &'t Task>) -> Self {
        let mut names = HashMap::new();
        for task in tasks {
            names.insert(task.id.to_string(), task.id);
            names.extend(
                task.alias
                    .as_ref()
                    .map(|alias| (alias.to_lowercase(), task.id)),
            );
        }
        Self(names)
    }

    /// Each task that `text` names. The word before a name, or before a list of them, tells what is
    /// said.
    pub fn find(&self, text: &str) -> Vec<(TaskId, MentionKind)> {
        let words = text.split(|c: char| !(c.is_alphanumeric() || "-_#./".contains(c)));
        let mut adverb = "";
        let mut verb = "";
        let mut found = Vec::new();
        for word in words.filter(|word| !word.is_empty()) {
            let name = word
                .trim_end_matches('.')
                .trim_start_matches('#')
                .to_lowercase();
            if let Some(task) = self.0.get(&name)
                && (word.starts_with('#') || looks_like_id(&name) || points_at(verb, &name))
            {
                let kind = if is_among(DENIES, adverb) {
                    MentionKind::Plain
                } else {
                    MentionKind::after(verb)
                };
                found.push((*task, kind));
            } else if word != "and" {
                adverb = verb;
                verb = word;
            }
        }
        found
    }

    /// Whether a subject begins with the task, perhaps after a word such as `feat:`, or has it in
    /// brackets. "Prepare for X" is not the work of X.
    pub(super) fn is_labelled(&self, subject: &str, task: TaskId) -> bool {
        let after_kind = subject.split_once(": ").map(|(_, rest)| rest);
        let beginnings = [subject].into_iter().chain(after_kind);
        let first_words = beginnings.filter_map(|text| text.split_whitespace().next());
        let opened = subject.split(['(', '[']).skip(1);
        let bracketed = opened.filter_map(|text| text.split([')', ']']).next());
        let mut named = first_words
            .chain(bracketed)
            .flat_map(|label| self.find(label));
        named.any(|(found, _)| found == task)
    }
}

/// An alias such as `auth` or `42` is also a plain word, and counts only where it is pointed at.
fn looks_like_id(name: &str) -> bool {
    name.contains(['-', '_'])
        || (name.contains(char::is_numeric) && name.contains(char::is_alphabetic))
}

/// "Fixes auth" names a task, where "Fix auth" only says what was done. A plan's tasks have bare
/// numbers for aliases, and "Fixed 2 typos" names none of them.
fn points_at(verb: &str, name: &str) -> bool {
    let verb = verb.to_lowercase();
    let is_telling = verb.ends_with(['s', 'd']) && MentionKind::after(&verb) != MentionKind::Plain;
    verb.ends_with("task") || (is_telling && name.contains(char::is_alphabetic))
}
