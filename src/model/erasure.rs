//! Working out what a rewrite erased, from a copy that was made before it.
//!
//! The ledger keeps no digest of an erased text, so this is how other clones come to know it. What
//! is learned is then taken out of their notes and code, so a guess has to be a narrow one.

use serde_json::Value;

use super::scrubber::{MARK, SHORT_MARK, SHORTEST, Scrubber};
use super::{CommitId, Sum, password};

/// What `git filter-repo --replace-text` leaves where it is given no replacement.
pub const FILTERED_MARK: &str = "***REMOVED***";

/// What may have taken the place of an erased text.
#[derive(Clone, Copy, PartialEq)]
pub enum Replacements {
    /// Our mark, or that of `git filter-repo`.
    Marks,
    /// Anything, since the new copy is known to have been through a filter.
    Any,
}

/// What has been learned so far of one rewrite, or of several in a row.
pub struct Erasure {
    scrubber: Scrubber,
    replacements: Replacements,
    /// Lines, old and new, that have lost several texts and do not tell where one ends.
    unclear: Vec<[String; 2]>,
    /// The old copy has lost something that the new one has.
    pub old_has_lost_more: bool,
}

impl Erasure {
    pub fn new(replacements: Replacements) -> Self {
        Self {
            scrubber: Scrubber::default(),
            replacements,
            unclear: Vec::new(),
            old_has_lost_more: false,
        }
    }

    pub fn learn_from_records(&mut self, old: &Value, new: &Value) {
        match (old, new) {
            (Value::String(old), Value::String(new)) => self.learn_from_values(old, new),
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                for (old, new) in old.iter().zip(new) {
                    self.learn_from_records(old, new);
                }
            }
            (Value::Object(old), Value::Object(new)) if old.len() == new.len() => {
                for ((old_key, old), (new_key, new)) in old.iter().zip(new) {
                    self.learn_from_values(old_key, new_key);
                    match (old.as_str(), new.as_str()) {
                        // These differ as digests do, and hold no text.
                        (Some(old), Some(new)) if old_key == "facts" => {
                            self.scrubber.rename(old, new);
                        }
                        _ => self.learn_from_records(old, new),
                    }
                }
            }
            _ => {}
        }
    }

    fn learn_from_values(&mut self, old: &str, new: &str) {
        if old == new {
            return;
        }
        if let (Ok(old), Ok(new)) = (old.parse::<CommitId>(), new.parse::<CommitId>()) {
            return self.scrubber.rename_commit(old, new);
        }
        if old.parse::<Sum>().is_ok() && new.parse::<Sum>().is_ok() {
            return self.scrubber.rename(old, new);
        }
        let [old_marks, new_marks] = [old, new].map(|text| marked(text).matches(MARK).count());
        self.old_has_lost_more |= old_marks > new_marks;
        let is_filtered = self.replacements == Replacements::Any && old_marks == new_marks;
        if old_marks < new_marks || is_filtered {
            self.scrubber.rename(old, new);
            self.scrubber.rename_digests(old, new);
            self.learn_from_texts(old, new);
        } else if let Some(gaps) = equal_gaps(old, &Vec::from_iter(new.split(SHORT_MARK))) {
            self.add(gaps, new);
        }
    }

    /// Learns the texts that `new` lacks, where it is otherwise the same as `old`.
    pub fn learn_from_texts(&mut self, old: &str, new: &str) {
        let [old, new] = [old, new].map(marked);
        if old.lines().count() != new.lines().count() {
            return self.learn_from_line(&old, &new);
        }
        for (old, new) in old.lines().zip(new.lines()) {
            self.learn_from_line(old, new);
        }
    }

    fn learn_from_line(&mut self, old: &str, new: &str) {
        let old = self.scrubber.scrub_text(old).unwrap_or(old.to_owned());
        let (old, new) = between_shared_marks(&old, new);
        if old == new {
            return;
        }
        let kept: Vec<_> = new.split(MARK).collect();
        if kept.len() <= old.split(MARK).count() {
            if self.replacements == Replacements::Any && !new.ends_with('…') {
                self.add(changed_words(old, new), new);
            }
        } else if let Some(gaps) = equal_gaps(old, &kept).or_else(|| only_gaps(old, &kept)) {
            self.add(gaps, new);
        } else {
            self.unclear.push([old, new].map(str::to_owned));
        }
    }

    /// A URL's password may have been erased by itself too, where this clone cannot see that.
    fn add(&mut self, erased: Vec<&str>, new: &str) {
        let texts = erased.into_iter().flat_map(str::lines).map(str::trim);
        let texts = texts.flat_map(|text| [Some(text), password::in_url(text)]);
        let texts = texts.flatten().filter(|text| !new.contains(text));
        self.scrubber.add_texts(texts.map(str::to_owned));
    }

    /// The snapshots that copies have taken the place of.
    pub fn renamed_commits(&self) -> Vec<(CommitId, CommitId)> {
        Vec::from_iter(self.scrubber.renamed_commits().clone())
    }

    /// Reads the unclear lines again with all that is now known. Returns whether any is left that
    /// could only be guessed at.
    pub fn guess_the_rest(&mut self) -> bool {
        for [old, new] in std::mem::take(&mut self.unclear) {
            self.learn_from_line(&old, &new);
        }
        let unclear = std::mem::take(&mut self.unclear);
        for [old, new] in &unclear {
            let kept: Vec<_> = new.split(MARK).collect();
            if let Some(span) = between_ends(old, &kept) {
                let words = span.split(is_delimiter);
                let mut erased = Vec::from_iter(words.filter(|word| password::is_made_up(word)));
                erased.push(span);
                self.add(erased, new);
            }
        }
        !unclear.is_empty()
    }

    /// What does to other records what the rewrite did to these.
    pub fn into_scrubber(self) -> Scrubber {
        self.scrubber
    }
}

fn marked(text: &str) -> String {
    text.replace(FILTERED_MARK, MARK)
}

/// Two lines without the ends that read the same as far as a mark.
fn between_shared_marks<'a>(mut old: &'a str, mut new: &'a str) -> (&'a str, &'a str) {
    while let (Some(own), Some(other)) = (old.split_once(MARK), new.split_once(MARK))
        && own.0 == other.0
    {
        (old, new) = (own.1, other.1);
    }
    while let (Some(own), Some(other)) = (old.rsplit_once(MARK), new.rsplit_once(MARK))
        && own.1 == other.1
    {
        (old, new) = (own.0, other.0);
    }
    (old, new)
}

/// The one text that stands in every gap between the `kept` parts of `old`.
fn equal_gaps<'a>(old: &'a str, kept: &[&str]) -> Option<Vec<&'a str>> {
    let erased = old.len().checked_sub(kept.concat().len())?;
    let length = erased.checked_div(kept.len() - 1)?;
    let text = old.strip_prefix(kept[0])?.get(..length)?;
    (kept.join(text) == old).then(|| vec![text])
}

/// `old` from its first gap to its last.
fn between_ends<'a>(old: &'a str, kept: &[&str]) -> Option<&'a str> {
    old.strip_prefix(kept.first()?)?.strip_suffix(kept.last()?)
}

/// What stands between the `kept` parts of `old`, if there is only one way to read it.
fn only_gaps<'a>(old: &'a str, kept: &[&str]) -> Option<Vec<&'a str>> {
    let span = between_ends(old, kept)?;
    let between = &kept[1..kept.len() - 1];
    let mut earliest = Vec::new();
    let mut rest = span;
    for part in between {
        let shortest = rest.ceil_char_boundary(SHORTEST);
        let at = shortest + rest[shortest..].find(part)?;
        earliest.push(&rest[..at]);
        rest = &rest[at + part.len()..];
    }
    earliest.push(rest);

    // Read from the other end, each part has to fall in the same place.
    let mut rest = span;
    for (part, gap) in between.iter().zip(&earliest[1..]).rev() {
        let longest = rest.floor_char_boundary(rest.len().checked_sub(SHORTEST)?);
        let at = rest[..longest].rfind(part)?;
        if rest.len() - at - part.len() != gap.len() {
            return None;
        }
        rest = &rest[..at];
    }
    Some(earliest)
}

/// What ends a key or a password, as people write them down.
fn is_delimiter(c: char) -> bool {
    c.is_whitespace() || "=:@/,;\"'`()<>[]{}".contains(c)
}

/// The whole words of `old` that `new` has something else in the place of.
fn changed_words<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let [old_words, new_words] = [old, new].map(|text| text.split(' ').count());
    if old_words != new_words {
        return vec![changed_part(old, new)];
    }
    let pairs = old.split(' ').zip(new.split(' '));
    let changed = pairs.filter(|(old, new)| old != new);
    changed.map(|(old, new)| changed_part(old, new)).collect()
}

/// `old` without the words at its beginning and its end that it shares with `new`.
fn changed_part<'a>(old: &'a str, new: &str) -> &'a str {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        let same = pairs.take_while(|(old, new)| old == new);
        same.map(|(c, _)| c.len_utf8()).sum()
    };
    let start = shared(&mut old.chars().zip(new.chars()));
    let [old_rest, new_rest] = [&old[start..], &new[start..]];
    let end = old.len() - shared(&mut old_rest.chars().rev().zip(new_rest.chars().rev()));
    let start = old[..start].trim_end_matches(|c| !is_delimiter(c)).len();
    if old[start..end].ends_with(is_delimiter) {
        return &old[start..end];
    }
    let rest_of_word = old[end..].split(is_delimiter).next().unwrap_or_default();
    &old[start..end + rest_of_word.trim_end_matches(['.', '!', '?']).len()]
}
