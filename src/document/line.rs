//! What one line of a Markdown file is: a heading, code, a label, a checkbox or a stamp.

use std::collections::HashMap;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use crate::document::line_index::LineIndex;
use crate::model::text::slug;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    Heading(HeadingLevel),
    Code,
    UnclosedFence,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub role: Role,
}

/// Marks headings and code. A fence that is never closed is marked as such, and hides nothing after
/// it.
pub fn classify(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<_> = (1..)
        .zip(text.lines())
        .map(|(number, text)| Line {
            number,
            text,
            role: Role::Text,
        })
        .collect();
    let index = LineIndex::new(text);
    let mut from = 0;
    // Each unclosed fence costs another pass, so a file made of them gets only so many.
    for _ in 0..32 {
        let mut resume = None;
        for (event, range) in Parser::new(&text[from..]).into_offset_iter() {
            let start = from + range.start;
            let end = from + range.end;
            match event {
                Event::Start(Tag::Heading { level, .. })
                    if lines[index.line(start)].text.trim_start().starts_with('#') =>
                {
                    lines[index.line(start)].role = Role::Heading(level);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    let block = &mut lines[index.line(start)..=index.line(end - 1)];
                    let is_closed = block[1..].last().is_some_and(Line::is_fence);
                    if block[0].is_fence() && end == text.len() && !is_closed {
                        block[0].role = Role::UnclosedFence;
                        resume = text[start..].find('\n').map(|at| start + at);
                        break;
                    }
                    for line in block.iter_mut().filter(|line| !line.text.starts_with('>')) {
                        line.role = Role::Code;
                    }
                }
                _ => {}
            }
        }
        let Some(resume) = resume else { break };
        from = resume;
    }
    lines
}

impl<'a> Line<'a> {
    pub fn heading(&self) -> &'a str {
        self.text.trim().trim_start_matches('#')
    }

    pub fn heading_level(&self) -> Option<HeadingLevel> {
        match self.role {
            Role::Heading(level) => Some(level),
            _ => None,
        }
    }

    fn is_fence(&self) -> bool {
        let text = self.text.trim_start();
        text.starts_with("```") || text.starts_with("~~~")
    }

    /// Whether it is a bare `State:` or `Steps:`, which only an entry has.
    pub fn is_marker(&self) -> bool {
        matches!(self.labelled(), Some((label, "")) if label == "state" || label == "steps")
    }

    /// The label with which the line begins, as a slug, and the rest.
    pub fn labelled(&self) -> Option<(String, &'a str)> {
        const EMPHASIS: [char; 2] = ['*', '_'];
        if self.role != Role::Text {
            return None;
        }
        let text = self.text.trim_start();
        let (label, mut rest) = text.trim_start_matches(EMPHASIS).split_once(':')?;
        if label.len() >= 20 || !label.starts_with(char::is_alphabetic) {
            return None;
        }
        if text.starts_with(EMPHASIS) {
            rest = rest.trim_start_matches(EMPHASIS);
        }
        Some((slug(label), rest.trim()))
    }

    pub fn checkbox(&self) -> Option<(&'a str, bool)> {
        if self.role != Role::Text {
            return None;
        }
        let item = self
            .text
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = item
            .strip_prefix(['-', '*', '+', '.', ')'])?
            .trim_start()
            .strip_prefix('[')?;
        let (mark, text) = rest.split_once(']')?;
        match mark.trim() {
            "" => Some((text.trim(), false)),
            "x" | "X" => Some((text.trim(), true)),
            _ => None,
        }
    }

    /// The pairs of the comment that `render` wrote.
    pub fn stamp(&self) -> Option<HashMap<&'a str, &'a str>> {
        let pairs = self
            .text
            .trim()
            .strip_prefix("<!-- git-handoff ")?
            .strip_suffix("-->")?;
        Some(
            pairs
                .split_whitespace()
                .filter_map(|pair| pair.split_once('='))
                .collect(),
        )
    }
}
