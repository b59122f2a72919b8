//! Making a title of the text of a list's item, and telling whether it asks for something.

use pulldown_cmark::{Event, Parser, Tag};

use crate::model::text::{is_among, slug};

/// An item that is longer has its first sentence for a title.
const LONG: usize = 120;
const VERBS: &str = "add address adjust allow apply ask audit avoid build bump change check choose \
    clean commit complete configure confirm connect consider continue convert create cut debug \
    decide define delete deploy design disable document draft draw drop enable ensure evaluate \
    expand explore expose extend extract figure find finalize finish fix follow generate get \
    handle harden implement improve increase install integrate investigate keep let limit make \
    measure merge migrate monitor move open optimize polish port prepare profile publish push put \
    rebase rebuild reduce refactor release remove rename replace reproduce rerun research resolve \
    restore retry revert review revisit rewrite rotate run send set ship show simplify split start \
    stop store support switch test tidy try tune turn update upgrade use validate verify warm wire \
    write";
/// After one of these, a word that could be a verb is none: "Open to ideas", "Test results".
const AFTER_A_NOUN: &str = "to of is are was were has have results status notes coverage plan";

/// Whether it begins with a verb, as work to be done does.
pub fn is_imperative(text: &str) -> bool {
    let words = slug(text);
    let mut words = words.split('-');
    words.next().is_some_and(|first| is_among(VERBS, first))
        && words
            .next()
            .is_some_and(|second| !is_among(AFTER_A_NOUN, second))
}

/// What follows the bullet or the number, if the line is a list's item.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = match line.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < line.len() => rest.strip_prefix(['.', ')'])?,
        rest => rest.strip_prefix(['-', '*', '+'])?,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace))
        .then(|| rest.trim_start_matches([' ', '\t']))
}

/// The character in the box with which a text begins, and the rest.
pub fn after_checkbox(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix("[] ") {
        return Some((' ', rest));
    }
    let mut chars = text.strip_prefix('[')?.chars();
    let mark = chars.next().filter(|mark| " xX-~/".contains(*mark))?;
    let rest = chars.as_str().strip_prefix(']')?;
    (!rest.starts_with('(')).then(|| (mark.to_ascii_lowercase(), rest))
}

/// The text and the state of a line that is an item with a checkbox.
pub fn step(line: &str) -> Option<(String, bool)> {
    let (mark, text) = after_checkbox(after_bullet(line)?)?;
    let text = without_bold(text);
    (!text.is_empty()).then_some((text, mark == 'x'))
}

/// Takes the lines over which an item's first sentences were wrapped, and joins them.
pub fn unwrap_first<'a>(lines: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> String {
    let mut last = lines.next().unwrap_or_default();
    let mut joined = last.trim().to_owned();
    while let Some(line) = lines.next_if(|line| is_wrapped(last, line.trim())) {
        joined.extend([" ", line.trim()]);
        last = line;
    }
    joined.trim_start().to_owned()
}

fn is_wrapped(line: &str, next: &str) -> bool {
    let goes_on = next.starts_with(char::is_lowercase);
    let ends = line.trim_end().ends_with(['.', '!', '?', '*', '\\']) && !goes_on;
    let has_label = next
        .split_once(':')
        .is_some_and(|(label, _)| label.len() < 24 && !goes_on);
    let begins_block = next.starts_with(['#', '>', '|', '_'])
        || next.starts_with("```")
        || after_bullet(next).is_some();
    !(next.is_empty() || ends || has_label || begins_block)
}

/// The title in an item's first paragraph, and what is left of that.
pub fn split(text: &str) -> (String, String) {
    if let Some(parts) = split_after_bold(text) {
        return parts;
    }
    let text = without_bold(text);
    let ends_sentence = |(at, _): &(usize, &str)| {
        let before = &text[..*at];
        let is_abbreviation =
            before.ends_with("e.g") || before.ends_with("i.e") || before.ends_with(" vs");
        *at >= LONG / 6
            && !is_abbreviation
            && before.matches('`').count().is_multiple_of(2)
            && before.matches('(').count() == before.matches(')').count()
    };
    let first_lines = &text[..text.floor_char_boundary(4 * LONG)];
    let ends = [". ", " — ", "。"].map(|end| first_lines.match_indices(end).find(ends_sentence));
    match ends.into_iter().flatten().min() {
        Some((at, end)) if text.chars().count() > LONG => {
            (text[..at].to_owned(), text[at + end.len()..].to_owned())
        }
        _ => (text.trim_end_matches(':').to_owned(), String::new()),
    }
}

/// The two parts of `**Title:** more`. One bold word, such as `**Bug:**`, is no title.
fn split_after_bold(text: &str) -> Option<(String, String)> {
    const JOINTS: [char; 5] = [':', '.', '—', '–', '-'];
    let (bold, after) = text.strip_prefix("**")?.split_once("**")?;
    let after = after.trim_start();
    let stands_apart =
        bold.ends_with(JOINTS) || after.starts_with(JOINTS) || after.starts_with('(');
    let title = bold.trim_end_matches(JOINTS).trim();
    let rest = after.trim_start_matches(JOINTS).trim_start();
    (stands_apart && (title.contains(' ') || rest.is_empty()))
        .then(|| (title.to_owned(), rest.to_owned()))
}

/// Only the parser knows the stars of bold text from those of a glob.
pub fn without_bold(text: &str) -> String {
    if !text.contains("**") {
        return text.trim().to_owned();
    }
    let mut marks = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        if event == Event::Start(Tag::Strong) && text[range.start..].starts_with("**") {
            marks.extend([range.start, range.end - 2]);
        }
    }
    marks.sort_unstable();
    let mut plain = String::new();
    let mut from = 0;
    for mark in marks {
        plain.push_str(&text[from..mark]);
        from = mark + 2;
    }
    (plain + &text[from..]).trim().to_owned()
}

/// Lines without the indentation that they share.
pub fn dedented(lines: &[&str]) -> String {
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let filled = lines.iter().filter(|line| !line.trim().is_empty());
    let shared = filled.map(indent).min().unwrap_or(0);
    let lines = lines
        .iter()
        .map(|line| line.get(shared..).unwrap_or_default().trim_end());
    lines.collect::<Vec<_>>().join("\n")
}
