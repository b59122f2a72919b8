//! Taking texts out of records, along with what was derived from them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, MatchKind};
use gix::bstr::ByteSlice;
use serde_json::Value;

use super::{CommitId, Facts, Refusal, Sum};

/// What stands where a text was. It is valid in a title, a name, a path and a branch.
pub const MARK: &str = "REDACTED";
/// What stands there if [`MARK`] would take a field past its limit.
pub(super) const SHORT_MARK: &str = "X";
/// Fewer characters than these occur all over a ledger by chance.
pub const SHORTEST: usize = 4;
/// No id or digest is shorter.
const SHORTEST_ID: usize = 12;
const ELLIPSIS: &str = "…";
/// We clip nothing to fewer characters, so a shorter line trails off as its author wrote it.
const SHORTEST_CLIP: usize = 60;
/// The fields whose keys are paths or names that someone chose.
const MAPS: [&str; 7] = [
    "path_kinds",
    "lines",
    "outcomes",
    "why_left_out",
    "roles",
    "then",
    "after",
];

#[derive(Clone, Default)]
pub struct Scrubber {
    texts: BTreeSet<String>,
    /// Absent while there are no texts.
    search: Option<Search>,
    /// The texts that have been found somewhere.
    matched: RefCell<BTreeSet<Vec<u8>>>,
    /// Whole values, each with what has taken its place. Most are digests of a scrubbed text.
    renames: HashMap<String, String>,
    /// Those of the renames that are of snapshots.
    commits: BTreeMap<CommitId, CommitId>,
    /// Some value has kept a text, or got the short mark.
    has_made_exceptions: bool,
}

#[derive(Clone)]
struct Search {
    texts: AhoCorasick,
    /// A file without any of these holds none of the texts, however it quotes or folds them.
    hints: AhoCorasick,
}

impl Scrubber {
    /// For a list with one text on each line. No fault repeats a text.
    pub fn of_lines(list: &str) -> Result<Self, Refusal> {
        let mut texts = Vec::new();
        let mut faults = Vec::new();
        let lines = list.lines().map(str::trim).zip(1..);
        for (text, number) in lines.filter(|(text, _)| !text.is_empty()) {
            match fault_of(text) {
                Some(fault) => faults.push(format!("line {number} {fault}")),
                None => texts.push(text.to_owned()),
            }
        }
        if texts.is_empty() && faults.is_empty() {
            faults.push("it is empty".to_owned());
        }
        Refusal::unless_sound("the list of texts", faults)?;
        let mut scrubber = Self::default();
        for text in &texts {
            scrubber.rename_digests(text, MARK);
        }
        scrubber.add_texts(texts);
        Ok(scrubber)
    }

    /// Adds those of `texts` that can be erased.
    pub fn add_texts(&mut self, texts: impl IntoIterator<Item = String>) {
        let known = self.texts.len();
        let erasable = texts.into_iter().filter(|text| fault_of(text).is_none());
        self.texts.extend(erasable);
        if self.texts.len() == known {
            return;
        }
        let hints = self.texts.iter().map(|text| longest_word(text));
        let hints = hints.chain(["\\", ELLIPSIS]);
        let longest_first = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&self.texts);
        let built = longest_first.and_then(|texts| Ok((texts, AhoCorasick::new(hints)?)));
        let (texts, hints) = built.expect("only gigabytes of texts are too many");
        self.search = Some(Search { texts, hints });
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.renames.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    /// Has `new` take the place of every value that is `old`, unless another has already.
    pub fn rename(&mut self, old: impl ToString, new: impl ToString) {
        let [old, new] = [old.to_string(), new.to_string()];
        if old != new {
            self.renames.entry(old).or_insert(new);
        }
    }

    pub fn rename_commit(&mut self, old: CommitId, new: CommitId) {
        self.rename(old, new);
        self.commits.entry(old).or_insert(new);
    }

    pub fn renamed_commits(&self) -> &BTreeMap<CommitId, CommitId> {
        &self.commits
    }

    pub fn has_made_exceptions(&self) -> bool {
        self.has_made_exceptions
    }

    pub fn rename_count(&self) -> usize {
        self.renames.len()
    }

    /// Whether a file is worth parsing.
    pub fn may_change(&self, file: &str) -> bool {
        let has_hint = |search: &Search| search.hints.is_match(file);
        let mut words = file.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        self.search.as_ref().is_some_and(has_hint)
            || words.any(|word| word.len() >= SHORTEST_ID && self.renames.contains_key(word))
    }

    /// The content of any file without the texts, if it holds one.
    pub fn scrub_bytes(&self, content: &[u8]) -> Option<Vec<u8>> {
        let search = &self.search.as_ref()?.texts;
        search
            .is_match(content)
            .then(|| self.replace_bytes(search, content, MARK))
    }

    fn replace_bytes(&self, search: &AhoCorasick, content: &[u8], mark: &str) -> Vec<u8> {
        let mut scrubbed = Vec::new();
        search.replace_all_with_bytes(content, &mut scrubbed, |_, text, scrubbed| {
            self.matched.borrow_mut().insert(text.to_vec());
            scrubbed.extend(mark.as_bytes());
            true
        });
        scrubbed
    }

    /// The texts that it has not come across, not even within another.
    pub fn unmatched(&self) -> Vec<String> {
        let matched = self.matched.borrow();
        let mut unmatched = self.texts.clone();
        unmatched.retain(|text| !matched.iter().any(|found| found.contains_str(text)));
        Vec::from_iter(unmatched)
    }

    /// Prose without the texts, if it holds one or was clipped in the middle of one.
    pub fn scrub_text(&self, text: &str) -> Option<String> {
        self.replace(text, MARK)
    }

    fn replace(&self, text: &str, mark: &str) -> Option<String> {
        let whole = self.replace_bytes(&self.search.as_ref()?.texts, text.as_bytes(), mark);
        let whole = String::from_utf8_lossy(&whole);
        let mut scrubbed = String::new();
        for line in whole.split_inclusive('\n') {
            let (content, end) = line.split_at(line.trim_end().len());
            match self.clipped_sooner(content) {
                Some(kept) => scrubbed.extend([kept, ELLIPSIS, end]),
                None => scrubbed.push_str(line),
            }
        }
        (scrubbed != text).then_some(scrubbed)
    }

    /// What stays of a line that was clipped in the middle of one of the texts.
    fn clipped_sooner<'a>(&self, line: &'a str) -> Option<&'a str> {
        let clipped = line.strip_suffix(ELLIPSIS)?;
        line.chars().nth(SHORTEST_CLIP - 1)?;
        let beginnings = self.texts.iter().flat_map(|text| {
            let ends = text.char_indices().skip(SHORTEST);
            ends.map(|(end, _)| &text[..end])
        });
        beginnings
            .filter_map(|beginning| clipped.strip_suffix(beginning))
            .min_by_key(|kept| kept.len())
    }

    /// A record or an event without the texts, if it changes.
    ///
    /// `is_valid` says whether a result can be read. A value that cannot change without breaking
    /// that, such as a state or an id, is not anyone's text, and stays.
    pub fn scrub_record(
        &mut self,
        record: &Value,
        is_valid: &dyn Fn(&Value) -> bool,
    ) -> Option<Value> {
        let mut changes = HashMap::new();
        for_each_text(record, "", &mut |old| {
            if let Some(new) = self.renames.get(old).cloned().or(self.scrub_text(old)) {
                changes.insert(old.to_owned(), new);
            }
        });
        if changes.is_empty() {
            return None;
        }
        if !is_valid(&changed(record, &changes)) && is_valid(record) {
            self.has_made_exceptions = true;
            for (old, new) in Vec::from_iter(changes.drain()) {
                let mut candidates = [new].into_iter().chain(self.replace(&old, SHORT_MARK));
                let fits =
                    |new: &String| is_valid(&changed(record, &[(old.clone(), new.clone())].into()));
                changes.extend(candidates.find(fits).map(|new| (old, new)));
            }
        }
        for (old, new) in &changes {
            self.rename_digests(old, new);
        }
        self.rename_facts(record, &changes);
        (!changes.is_empty()).then(|| changed(record, &changes))
    }

    /// An edit names the text that it replaces by this digest, and a link the lines of its commit.
    pub fn rename_digests(&mut self, old: &str, new: &str) {
        if old.parse::<Sum>().is_err() {
            self.rename(Sum::derived(&[old]), Sum::derived(&[new]));
        }
    }

    /// An imported task keeps a few characters of a digest for each of its texts.
    fn rename_facts(&mut self, task: &Value, changes: &HashMap<String, String>) {
        let Some(facts) = task["imported"]["facts"].as_str() else {
            return;
        };
        let mut new_facts = Facts(facts.to_owned());
        for (old, new) in changes {
            new_facts.reword(old, new);
        }
        if new_facts.0 != facts {
            if let Some(page) = task["imported"]["page"].as_str() {
                self.rename(page, Sum::derived(&[&new_facts.0]));
            }
            self.rename(facts, new_facts.0);
        }
    }
}

/// Why a text cannot be erased.
fn fault_of(text: &str) -> Option<String> {
    if text.chars().count() < SHORTEST {
        return Some(format!("has fewer than {SHORTEST} characters"));
    }
    MARK.contains(text)
        .then(|| format!("is part of {MARK}, the word that takes the place of a text"))
}

fn longest_word(text: &str) -> &str {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.max_by_key(|word| word.len()).unwrap_or_default()
}

/// Whether a key within the field `parent` is someone's text, and not the name of another field.
fn is_text(key: &str, parent: &str) -> bool {
    MAPS.contains(&parent) || !key.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
}

fn for_each_text(value: &Value, field: &str, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| for_each_text(item, "", visit)),
        Value::Object(fields) => {
            for (key, value) in fields {
                if is_text(key, field) {
                    visit(key);
                }
                for_each_text(value, key, visit);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn changed(record: &Value, changes: &HashMap<String, String>) -> Value {
    changed_field(record, "", changes)
}

fn changed_field(value: &Value, field: &str, changes: &HashMap<String, String>) -> Value {
    let new = |old: &String| changes.get(old).unwrap_or(old).clone();
    match value {
        Value::String(text) => new(text).into(),
        Value::Array(items) => items.iter().map(|item| changed(item, changes)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| {
                let new_key = if is_text(key, field) {
                    new(key)
                } else {
                    key.clone()
                };
                (new_key, changed_field(value, key, changes))
            })
            .collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}
