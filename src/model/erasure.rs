//! Working out what a rewrite erased, from a copy that was made before it.
//!
//! The ledger keeps no digest of an erased text, so this is how other clones come to know it.

use serde_json::Value;

use super::scrubber::{MARK, SHORTEST, Scrubber};
use super::{CommitId, Sum};

/// What `git filter-repo --replace-text` leaves where it is given no replacement.
pub const FILTERED_MARK: &str = "***REMOVED***";

impl Scrubber {
    /// Learns to do to other records what turned `old` into `new`.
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
                        (Some(old), Some(new)) if old_key == "facts" => self.rename(old, new),
                        _ => self.learn_from_records(old, new),
                    }
                }
            }
            _ => {}
        }
    }

    fn learn_from_values(&mut self, old: &str, new: &str) {
        // A rewrite does not put back what an earlier one took out.
        if old == new || marks_in(old) > marks_in(new) {
            return;
        }
        self.rename(old, new);
        self.rename_digests(old, new);
        let is_id = |text: &str| text.parse::<Sum>().is_ok() || text.parse::<CommitId>().is_ok();
        if !(is_id(old) && is_id(new)) {
            self.learn_from_texts(old, new);
        }
    }

    /// Learns the texts that `new` lacks, where it is otherwise the same as `old`.
    pub fn learn_from_texts(&mut self, old: &str, new: &str) {
        let lines = if old.lines().count() == new.lines().count() {
            old.lines().zip(new.lines()).collect()
        } else {
            vec![(old, new)]
        };
        for (old, new) in lines {
            let scrubbed = self.scrub_text(old);
            if old != new && scrubbed.as_deref() != Some(new) {
                let erased = erased(old, new).into_iter().flat_map(str::lines);
                let erased = erased.map(str::trim).filter(|text| !new.contains(text));
                self.add_texts(erased.map(str::to_owned));
            }
        }
    }
}

fn marks_in(text: &str) -> usize {
    text.matches(MARK).count() + text.matches(FILTERED_MARK).count()
}

fn erased<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    // What was clipped shows only how the text began.
    if new.contains(&format!("{MARK}…")) && !old.contains(&format!("{MARK}…")) {
        return Vec::new();
    }
    for mark in [MARK, FILTERED_MARK] {
        let kept: Vec<_> = new.split(mark).collect();
        if kept.len() > old.split(mark).count()
            && let Some(gaps) = equal_gaps(old, &kept).or_else(|| shortest_gaps(old, &kept))
        {
            return gaps;
        }
    }
    let [old_words, new_words] = [old, new].map(|text| text.split(' ').count());
    if old_words != new_words {
        return vec![differing_part(old, new)];
    }
    let pairs = old.split(' ').zip(new.split(' '));
    let changed = pairs.filter(|(old, new)| old != new);
    changed.map(|(old, new)| differing_part(old, new)).collect()
}

/// The one text that stands in every gap between the `kept` parts of `old`.
fn equal_gaps<'a>(old: &'a str, kept: &[&str]) -> Option<Vec<&'a str>> {
    let erased = old.len().checked_sub(kept.concat().len())?;
    let text = old
        .strip_prefix(kept[0])?
        .get(..erased / (kept.len() - 1))?;
    (kept.join(text) == old).then(|| vec![text])
}

/// What stands between the `kept` parts of `old`, if each is taken to come as early as it can.
fn shortest_gaps<'a>(old: &'a str, kept: &[&str]) -> Option<Vec<&'a str>> {
    let [first, between @ .., last] = kept else {
        return None;
    };
    let mut rest = old.strip_prefix(first)?.strip_suffix(last)?;
    let mut gaps = Vec::new();
    for part in between.iter().filter(|part| !part.is_empty()) {
        let earliest = rest.ceil_char_boundary(SHORTEST);
        let at = earliest + rest[earliest..].find(part)?;
        gaps.push(&rest[..at]);
        rest = &rest[at + part.len()..];
    }
    gaps.push(rest);
    Some(gaps)
}

/// `old` without the beginning and the end that it shares with `new`, unless too little is left.
fn differing_part<'a>(old: &'a str, new: &str) -> &'a str {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        let same = pairs.take_while(|(old, new)| old == new);
        same.map(|(c, _)| c.len_utf8()).sum()
    };
    let start = shared(&mut old.chars().zip(new.chars()));
    let [old_rest, new_rest] = [&old[start..], &new[start..]];
    let end = shared(&mut old_rest.chars().rev().zip(new_rest.chars().rev()));
    let part = &old[start..old.len() - end];
    if part.chars().count() < SHORTEST && !old.contains(' ') {
        old
    } else {
        part
    }
}
