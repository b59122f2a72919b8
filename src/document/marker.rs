//! The places in a message where a field may begin: headings, bold labels and plain ones.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::line_index::LineIndex;

/// How a label is set off. A lower rank encloses a higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Heading(HeadingLevel),
    Bare,
    Item { indent: usize },
}

impl Rank {
    /// The rank of a label that has `before` in front of it on its line, if that is only layout.
    fn after(before: &str) -> Option<Self> {
        let bullet = before.trim_start();
        let is_bullet_char = |c: char| "-*+.) \t".contains(c) || c.is_ascii_digit();
        if bullet.is_empty() && before.len() < 2 {
            Some(Self::Bare)
        } else if bullet.len() < 8 && bullet.chars().all(is_bullet_char) {
            Some(Self::Item {
                indent: before.len() - bullet.len(),
            })
        } else {
            None
        }
    }
}

/// Something that may begin a field.
#[derive(Debug)]
pub struct Marker<'a> {
    pub label: &'a str,
    pub rank: Rank,
    pub start: usize,
    /// Where its text begins.
    pub end: usize,
}

impl<'a> Marker<'a> {
    /// The marker that a heading or a bold label at `range` makes, on the line that begins at
    /// `start`.
    fn of(event: &Event<'_>, text: &'a str, start: usize, range: Range<usize>) -> Option<Self> {
        let source = &text[range.clone()];
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                // A rule right below bold labels makes a heading of them, which is not what was
                // meant.
                if !source.starts_with('#') && source.contains(":*") {
                    return None;
                }
                // Within a quote, for one, a heading is only text.
                Rank::after(&text[start..range.start])?;
                let line = source.lines().next().unwrap_or_default();
                let label = line.trim_matches(['#', ' ', '*', '_', ':']);
                Some(Self {
                    label,
                    rank: Rank::Heading(*level),
                    start,
                    end: range.end,
                })
            }
            Event::Start(Tag::Strong) => {
                let inner = source.trim_matches(['*', '_']);
                let colon_follows = text[range.end..].starts_with(':');
                let label = match inner.strip_suffix(':') {
                    Some(label) => label,
                    None if colon_follows => inner,
                    None => return None,
                };
                let rank = Rank::after(&text[start..range.start])?;
                Some(Self {
                    label,
                    rank,
                    start,
                    end: range.end + usize::from(colon_follows),
                })
            }
            _ => None,
        }
    }

    fn plain(text: &'a str, start: usize) -> Option<Self> {
        let (label, rest) = text[start..].lines().next()?.split_once(':')?;
        let is_label = label.split(' ').count() <= 4
            && label.starts_with(char::is_uppercase)
            && (rest.is_empty() || rest.starts_with(' '));
        is_label.then_some(Self {
            label,
            rank: Rank::Bare,
            start,
            end: start + label.len() + 1,
        })
    }

    /// `2. Status: done` is the label `Status` with the value `done`.
    pub fn label_and_value(&self) -> (&'a str, &'a str) {
        let unnumbered = self
            .label
            .trim_start_matches(|c: char| c.is_ascii_digit() || ".) ".contains(c));
        unnumbered.split_once(':').unwrap_or((unnumbered, ""))
    }
}

/// All of a text's markers, in order.
pub fn find<'a>(text: &'a str, lines: &LineIndex) -> Vec<Marker<'a>> {
    let mut markers: Vec<Marker<'a>> = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        let start = lines.start_of_line(range.start);
        if let Some(marker) = Marker::of(&event, text, start, range)
            && markers.last().is_none_or(|last| last.end <= marker.start)
        {
            markers.push(marker);
        }
    }
    let has_markup = match &markers[..] {
        [] => false,
        [only] => only.rank != Rank::Heading(HeadingLevel::H1),
        _ => true,
    };
    if !has_markup {
        let plain = plain_markers(text, lines);
        // One alone is more likely part of a sentence.
        if plain.len() > 1 {
            markers.extend(plain);
            markers.sort_by_key(|marker| marker.start);
        }
    }
    markers
}

/// The labels of a message that has no markup for them: a few words and a colon that begin a line.
fn plain_markers<'a>(text: &'a str, lines: &LineIndex) -> Vec<Marker<'a>> {
    let mut markers = Vec::new();
    let mut is_in_paragraph = false;
    for (event, Range { start, .. }) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Paragraph | Tag::Item) => is_in_paragraph = true,
            Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. }) => is_in_paragraph = false,
            Event::Text(_) if is_in_paragraph && lines.start_of_line(start) == start => {
                markers.extend(Marker::plain(text, start));
            }
            _ => {}
        }
    }
    markers
}
