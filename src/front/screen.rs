//! Text for a terminal. Everything that goes in is made printable, so no caller can forget to.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text::printable;

/// What a piece of text is, which each front end turns into a colour of the terminal's own palette.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Id,
    Name,
    Good,
    Busy,
    Bad,
}

impl Tone {
    pub fn of(self, text: impl Display) -> Span {
        // The smallest allocation holds most cells with their padding, and a table has thousands.
        let mut written = String::with_capacity(24);
        write!(written, "{text}").expect("a String takes any text");
        let text = match printable(&written) {
            Cow::Owned(safe) => safe,
            Cow::Borrowed(_) => written,
        };
        Span { tone: self, text }
    }

    /// The text if there is any, else nothing.
    pub fn maybe(self, text: Option<impl Display>) -> Span {
        match text {
            Some(text) => self.of(text),
            None => Span {
                tone: self,
                text: String::new(),
            },
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Id => AnsiColor::Yellow.on_default(),
            Self::Name => AnsiColor::Magenta.on_default(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Busy => AnsiColor::Cyan.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Span {
    pub tone: Tone,
    text: String,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn width(&self) -> usize {
        if self.text.is_ascii() {
            self.text.len()
        } else {
            self.text.width()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Screen {
    lines: Vec<Vec<Span>>,
}

impl Screen {
    pub fn lines(&self) -> &[Vec<Span>] {
        &self.lines
    }

    /// Each line as a screen of its own.
    pub fn into_lines(self) -> impl Iterator<Item = Self> {
        let lines = self.lines.into_iter();
        lines.map(|line| Self { lines: vec![line] })
    }

    /// A line of words with a space between them. Empty ones are left out.
    pub fn line(&mut self, words: impl IntoIterator<Item = Span>) {
        let mut line: Vec<_> = words
            .into_iter()
            .filter(|word| !word.text.is_empty())
            .collect();
        for word in line.iter_mut().rev().skip(1) {
            word.text.push(' ');
        }
        self.lines.push(line);
    }

    pub fn say(&mut self, text: impl Display) {
        self.line([Tone::Plain.of(text)]);
    }

    /// A blank line, unless the screen is empty or already ends in one.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(Vec::new());
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.line([Tone::Strong.of(text)]);
    }

    /// Text of several lines, each behind `margin` so that none can pass for ours.
    pub fn block(&mut self, margin: &str, text: &str) {
        for line in text.lines() {
            self.say(format!("{margin}{}", line.replace('\t', "    ")).trim_end());
        }
    }

    pub fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let tone = match line.as_bytes() {
                [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => Tone::Strong,
                [b'+', ..] => Tone::Good,
                [b'-', ..] => Tone::Bad,
                [b'@', ..] => Tone::Busy,
                _ => Tone::Plain,
            };
            self.line([tone.of(line)]);
        }
    }

    /// Rows in aligned columns. A column with nothing in it takes no room.
    pub fn table(&mut self, margin: &str, rows: impl IntoIterator<Item = Vec<Span>>) {
        self.align(margin, Vec::from_iter(rows));
    }

    fn align(&mut self, margin: &str, rows: Vec<Vec<Span>>) {
        let mut widths = Vec::new();
        for row in &rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        for mut row in rows {
            while row.pop_if(|cell| cell.text.is_empty()).is_some() {}
            let last = row.len().saturating_sub(1);
            for (cell, width) in row[..last]
                .iter_mut()
                .zip(&widths)
                .filter(|(_, width)| **width > 0)
            {
                let padding = width + 2 - cell.width();
                for _ in 0..padding {
                    cell.text.push(' ');
                }
            }
            if let Some(first) = row.first_mut() {
                first.text.insert_str(0, margin);
            }
            self.lines.push(row);
        }
    }

    /// Labels with their values beside them. One with no value is left out.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, Span)>) {
        let given = facts
            .into_iter()
            .filter(|(_, value)| !value.text.is_empty());
        self.table(
            "",
            given.map(|(label, value)| vec![Tone::Faint.of(label), value]),
        );
    }

    /// Texts under a heading, unless there are none.
    pub fn section(&mut self, heading: &str, texts: impl IntoIterator<Item = impl Display>) {
        let mut texts = texts.into_iter().peekable();
        if texts.peek().is_some() {
            self.heading(heading);
        }
        for text in texts {
            self.block("  ", &text.to_string());
        }
    }

    /// How many lines it takes in a terminal of this many columns.
    pub fn lines_at(&self, columns: usize) -> usize {
        let widths = self
            .lines
            .iter()
            .map(|line| line.iter().map(Span::width).sum::<usize>());
        widths.map(|width| width.div_ceil(columns).max(1)).sum()
    }

    /// Cuts off what would not fit in this many columns.
    pub fn clip_to(&mut self, columns: usize) {
        for line in &mut self.lines {
            if line.iter().map(Span::width).sum::<usize>() <= columns {
                continue;
            }
            let mut used = "…".width();
            for span in line.iter_mut() {
                span.text.retain(|c| {
                    used += c.width().unwrap_or(0);
                    used <= columns
                });
            }
            line.push(Tone::Faint.of("…"));
        }
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    /// The text without colour.
    pub fn plain(&self) -> String {
        self.render(false)
    }

    pub fn render(&self, colour: bool) -> String {
        let bytes = self.lines.iter().flatten().map(|span| span.text.len());
        let mut text = String::with_capacity(bytes.sum::<usize>() + self.lines.len());
        for line in &self.lines {
            for span in line {
                match span.tone.style() {
                    style if colour => write!(text, "{style}{}{style:#}", span.text)
                        .expect("a String takes any text"),
                    _ => text.push_str(&span.text),
                }
            }
            text.push('\n');
        }
        text
    }
}
