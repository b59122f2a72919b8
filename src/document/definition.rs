//! Templates and workflows as YAML, and where each comes from.

use serde::de::DeserializeOwned;

use super::text::plain;
use crate::model::text::clip;
use crate::model::{Refusal, Slug, limits};
use crate::yaml;

/// Where a definition comes from. Of two with one name, that from the later source is used.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Source {
    BuiltIn,
    Personal,
    Team,
}

pub fn built_in<T: DeserializeOwned>(texts: &[&str]) -> Vec<(T, Source)> {
    let read = |text: &&str| yaml::decode(text).expect("the tests read every built-in");
    texts
        .iter()
        .map(read)
        .map(|definition| (definition, Source::BuiltIn))
        .collect()
}

/// Adds `new`, in the place of any with the same name that it outranks.
pub fn offer<T>(all: &mut Vec<(T, Source)>, new: (T, Source), name: fn(&T) -> &Slug) {
    match all.iter_mut().find(|(old, _)| name(old) == name(&new.0)) {
        Some(old) if old.1 <= new.1 => *old = new,
        Some(_) => {}
        None => all.push(new),
    }
}

pub fn parse<T: DeserializeOwned>(what: &str, text: &str) -> Result<T, Refusal> {
    limits::TEXT.check(text.len())?;
    let text = unfenced(&plain(text));
    yaml::decode(&text).map_err(|error| Refusal::invalid(what, in_plain_words(&error, &text)))
}

/// What the first code fence holds, if the text is Markdown with one. Each line keeps its number.
fn unfenced(text: &str) -> String {
    // Within YAML's own texts a fence is indented.
    let is_fence = |line: &&str| line.starts_with("```") || line.starts_with("~~~");
    let lines: Vec<_> = text.lines().collect();
    let mut parts = lines.split(is_fence);
    match (parts.next(), parts.next()) {
        (Some(before), Some(fenced)) => "\n".repeat(before.len() + 1) + &fenced.join("\n") + "\n",
        _ => text.to_owned(),
    }
}

/// The YAML library speaks of tokens and scanning where the syntax is wrong.
fn in_plain_words(error: &yaml::Error, text: &str) -> String {
    match yaml::line_of_syntax_error(text) {
        Some(number) => {
            let line = text
                .lines()
                .nth(number.saturating_sub(1))
                .unwrap_or_default();
            format!(
                "line {number} is not YAML: '{}'; indent with spaces, in line with the lines \
                 around it, and put quotes around a text that holds ': ' or begins with a sign",
                clip(line.trim(), 60)
            )
        }
        None => error.to_string(),
    }
}
