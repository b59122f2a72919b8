//! An entry's heading: `2026-09-10 - Title (owner: Fenrir) (harness: Codex)`.

use time::Date;

use super::escape;
use crate::document::entry::{Entry, names_someone};
use crate::model::Timestamp;
use crate::model::calendar::possible_dates;

/// An entry that has only what its heading says.
pub fn read(heading: &str, line: usize) -> Entry {
    let mut entry = Entry {
        line,
        ..Entry::default()
    };
    let mut untagged = heading.trim().to_owned();
    // From the end, so that of two owners the last counts, and what follows a tag stays in the
    // title.
    for (open, _) in heading.trim().rmatch_indices('(').take(20) {
        let Some((tag, after)) = untagged[open + 1..].split_once(')') else {
            continue;
        };
        let Some((label, name)) = tag.split_once(':') else {
            continue;
        };
        let name = escape::unescape(name.trim());
        let name = names_someone(&name).then_some(name);
        match label.trim().to_lowercase().as_str() {
            "owner" | "agent" => entry.owner = entry.owner.or(name),
            "harness" => entry.harness = entry.harness.or(name),
            _ => continue,
        }
        untagged = [untagged[..open].trim_end(), after].concat();
    }
    let mut rest = untagged.trim();
    if let Some((at, dates)) = leading_date(rest) {
        let after = rest[at..].trim_start();
        let title = after
            .strip_prefix(['-', '—', '–', ':'])
            .unwrap_or(after)
            .trim_start();
        if dates.iter().all(|date| *date == dates[0]) {
            entry.date = Some(Timestamp::midnight(dates[0]));
            if !title.is_empty() {
                rest = title;
            }
        } else {
            entry.faults.push(format!(
                "line {line}: {} may be {} or {}; write it year first",
                &rest[..at],
                dates[0],
                dates[1]
            ));
        }
    }
    entry.title = escape::unescape(rest);
    entry
}

/// Where the date at the start of `text` ends, and each day that it could mean.
fn leading_date(text: &str) -> Option<(usize, Vec<Date>)> {
    let breaks = text.match_indices([' ', ':', '—', '–']).map(|(at, _)| at);
    for end in breaks.take(4).chain([text.len()]) {
        let dates = possible_dates(&text[..end]);
        if !dates.is_empty() {
            return Some((end, dates));
        }
    }
    None
}
