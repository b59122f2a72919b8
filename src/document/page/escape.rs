//! Keeping users' text from passing for the page's own structure, in a way that reading undoes.

use pulldown_cmark::{Event, Parser};

const ENTITIES: [(&str, &str); 6] = [
    ("&#58;", ":"),
    ("&#40;", "("),
    ("&#41;", ")"),
    ("&#126;", "~"),
    ("&lt;", "<"),
    ("&amp;", "&"),
];

/// Text for use within a line: it holds no HTML.
pub fn inline(text: &str) -> String {
    if !text.contains(['&', '<']) {
        return text.to_owned();
    }
    let is_html = |event: &Event<'_>| matches!(event, Event::Html(_) | Event::InlineHtml(_));
    let has_html = text.contains("<!") || Parser::new(text).any(|event| is_html(&event));
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '&' if ENTITIES
                .iter()
                .any(|(entity, _)| text[at..].starts_with(entity)) =>
            {
                escaped += "&amp;"
            }
            '<' if has_html => escaped += "&lt;",
            c => escaped.push(c),
        }
    }
    escaped
}

/// Text for use in a heading, where it must not name an owner.
pub fn title(text: &str) -> String {
    let is_tag = |part: &str| {
        let word = part
            .split_once(':')
            .map(|(word, _)| word.trim().to_lowercase());
        word.is_some_and(|word| ["owner", "agent", "harness"].contains(&word.as_str()))
    };
    let text = inline(text);
    let mut parts = text.split('(');
    let mut escaped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        escaped.push('(');
        escaped += &part.replacen(':', "&#58;", usize::from(is_tag(part)));
    }
    escaped
}

/// A name for use within parentheses.
pub fn name(text: &str) -> String {
    inline(text).replace('(', "&#40;").replace(')', "&#41;")
}

/// Text for use after a label. Each further line that Markdown or the grammar could read into is
/// quoted.
pub fn prose(text: &str) -> String {
    let text = inline(text);
    let mut lines = text.lines();
    let mut escaped = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let has_label = line
            .split_once(':')
            .is_some_and(|(label, _)| label.len() < 20 || label.starts_with("Note ("));
        let plain = line.is_empty() || line.starts_with(char::is_alphabetic) && !has_label;
        escaped += if plain { "\n" } else { "\n> " };
        escaped += line;
    }
    escaped
}

pub fn unescape(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let entity = ENTITIES
            .iter()
            .find_map(|(entity, c)| Some((*c, part.strip_prefix(&entity[1..])?)));
        let (c, rest) = entity.unwrap_or(("&", part));
        plain.extend([c, rest]);
    }
    plain
}
