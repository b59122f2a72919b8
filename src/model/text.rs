//! Small helpers for putting text before people.

use std::borrow::Cow;
use std::fmt;

/// `What's needed` becomes `whats-needed`.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// At most `most` characters of `text`, ending in an ellipsis if it was cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most || text.chars().nth(most).is_none() {
        return text.into();
    }
    text.chars()
        .take(most.saturating_sub(1))
        .chain(['…'])
        .collect::<String>()
        .into()
}

/// The same, but it keeps the beginning and the end, and cuts between words where it can.
pub fn clip_middle(text: &str, most: usize) -> Cow<'_, str> {
    const GAP: &str = " […] ";
    /// A longer run without a space is no word.
    const LONGEST_WORD: usize = 60;
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let half = most.saturating_sub(GAP.chars().count()) / 2;
    let offset = |position| {
        text.char_indices()
            .nth(position)
            .map_or(text.len(), |(at, _)| at)
    };
    let mut head = &text[..offset(half)];
    let mut tail = &text[offset(length - half)..];
    if let Some((whole, part)) = head.rsplit_once(char::is_whitespace)
        && part.len() <= LONGEST_WORD
    {
        head = whole;
    }
    if let Some((part, whole)) = tail.split_once(char::is_whitespace)
        && part.len() <= LONGEST_WORD
    {
        tail = whole;
    }
    [head.trim_end(), GAP, tail.trim_start()].concat().into()
}

/// Characters that move a terminal's cursor, break a line or reorder what follows them.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether it is all printable ASCII. Nearly every text is, and a listing checks thousands.
pub(super) fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// `text` on one line, with whatever could drive a terminal spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            c if is_unprintable(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe.into()
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The items with commas between them.
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// How many items a message names before it counts the rest.
pub const FEW: usize = 10;

/// The first few items: `a, b and 40 more`.
pub fn few_of(items: &[impl fmt::Display]) -> String {
    some_of(items, items.len())
}

/// The same for a message that has to stay on one line.
pub fn first_three(items: &[impl fmt::Display]) -> String {
    some_of(&items[..items.len().min(3)], items.len())
}

/// The same, where `items` are only the first of `total`.
pub fn some_of(items: &[impl fmt::Display], total: usize) -> String {
    let shown = &items[..items.len().min(FEW)];
    match total.saturating_sub(shown.len()) {
        0 => listed(shown),
        more => format!("{} and {more} more", listed(shown)),
    }
}

/// Whether `word` is one of those between the spaces of `list`, in any case.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}
