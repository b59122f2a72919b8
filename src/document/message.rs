//! A handoff as its sender wrote it, read into the fields of a template.

use std::collections::HashMap;

use pulldown_cmark::HeadingLevel;

use super::line_index::LineIndex;
use super::marker::{self, Marker, Rank};
use crate::model::template::{FieldRule, Template};
use crate::model::text::{is_among, listed, slug};
use crate::model::{Field, Name, Refusal, Text, Title, field, limits};

/// A handoff's fields before they are checked.
#[derive(Debug, Default)]
pub struct MessageDraft {
    pub title: Option<Title>,
    pub intro: Option<Text>,
    pub fields: Vec<Field>,
    /// The line on which each field's text begins, if it came from a file.
    lines: Vec<Option<usize>>,
    repeated: Vec<String>,
    /// By field, the sender's labels that say what not to do, where the template's does not.
    negations: HashMap<String, String>,
}

/// The part of a message that becomes one field.
struct Section<'a> {
    marker: &'a Marker<'a>,
    /// As the template spells it, if the template has it.
    label: &'a str,
    /// What follows the label within the marker, as in `## Status: done`.
    value: &'a str,
}

impl<'a> Section<'a> {
    /// The one that a marker begins, if `template` knows its label.
    fn known(marker: &'a Marker<'a>, template: &'a Template) -> Option<Self> {
        let (label, value) = marker.label_and_value();
        Some(Self {
            marker,
            label: &template.rule(label)?.label,
            value,
        })
    }
}

/// A message with its possible labels found, so that it can be tried against several templates.
pub struct Outline<'a> {
    text: &'a str,
    lines: LineIndex,
    markers: Vec<Marker<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = LineIndex::new(text);
        let markers = marker::find(text, &lines);
        Self {
            text,
            lines,
            markers,
        }
    }

    /// Those that are set off most come first. A title is none, unless it heads a text of its own.
    pub fn labels(&self) -> Vec<&'a str> {
        let mut markers = Vec::from_iter(&self.markers);
        if let [first, rest @ ..] = &self.markers[..]
            && first.rank == Rank::Heading(HeadingLevel::H1)
        {
            let next = rest.first().map_or(self.text.len(), |next| next.start);
            let is_only_one = rest.iter().all(|other| other.rank != first.rank);
            let has_text = !self.text[first.end..next].trim().is_empty();
            if is_about_handoff(first.label) || (is_only_one && !has_text) {
                markers.remove(0);
            }
        }
        markers.sort_by_key(|marker| marker.rank);
        markers
            .iter()
            .map(|marker| marker.label_and_value().0)
            .collect()
    }

    pub fn read(&self, template: &Template) -> Result<MessageDraft, Refusal> {
        limits::TEXT.check(self.text.len())?;
        let mut draft = MessageDraft::default();
        if let Some(whole) = template.whole() {
            let text = self.text.trim_start();
            let line = self.lines.line(self.text.len() - text.len()) + 1;
            draft.put(&whole.label, text, Some(line))?;
            draft.title = title_in(text);
            return Ok(draft);
        }
        let sections = self.sections(template, &mut draft.repeated);
        let start_of = |n: usize| {
            sections
                .get(n)
                .map_or(self.text.len(), |section| section.marker.start)
        };
        for (
            n,
            Section {
                marker,
                label,
                value,
            },
        ) in sections.iter().enumerate()
        {
            let source = &self.text[marker.end..start_of(n + 1)];
            let skipped = source.len() - source.trim_start().len();
            let line = self.lines.line(marker.end + skipped) + 1;
            draft.put(
                label,
                &format!("{value}\n{}", strip_layout(source)),
                Some(line),
            )?;
            draft.note_label(label, marker.label_and_value().0);
        }
        draft.intro = self.text[..start_of(0)].parse::<Text>()?.filled();
        draft.title = draft.intro.as_deref().and_then(title_in);
        Ok(draft)
    }

    /// Picks the markers that begin a field, and adds a fault to `repeated` for each given twice.
    fn sections<'s>(
        &'s self,
        template: &'s Template,
        repeated: &mut Vec<String>,
    ) -> Vec<Section<'s>> {
        let known: Vec<_> = self
            .markers
            .iter()
            .map(|marker| Section::known(marker, template))
            .collect();
        // A label that stands twice is a field where it ranks higher, and part of some text
        // elsewhere.
        let mut best: HashMap<&str, &Marker<'_>> = HashMap::new();
        for section in known.iter().flatten() {
            let holder = best.entry(section.label).or_insert(section.marker);
            if section.marker.rank < holder.rank {
                *holder = section.marker;
            }
        }

        let is_blank = |from: usize, to: usize| self.text[from..to].trim().is_empty();
        let mut sections = Vec::new();
        let mut enclosed = None;
        for (n, (marker, known)) in self.markers.iter().zip(known).enumerate() {
            if let Some(section) = known {
                let holder = best[section.label];
                if std::ptr::eq(holder, marker) {
                    sections.push(section);
                    enclosed = None;
                    continue;
                }
                if holder.rank == marker.rank && slug(holder.label) == slug(marker.label) {
                    let line = self.lines.line(marker.start) + 1;
                    repeated.push(format!("line {line}: {} is given twice", section.label));
                }
            }
            let begins_section = match sections.last().map(|section| section.marker) {
                // Above the first field stand a title and, it may be, sections that the template
                // lacks.
                None => {
                    let next = self
                        .markers
                        .get(n + 1)
                        .map_or(self.text.len(), |next| next.start);
                    let is_title = marker.rank == Rank::Heading(HeadingLevel::H1)
                        || is_about_handoff(marker.label);
                    !is_title && !is_blank(marker.end, next)
                }
                // Headings right below a bold label are its entries, as under Issues/Blockers.
                Some(last) if marker.rank < Rank::Bare && last.rank >= Rank::Bare => {
                    if is_blank(last.end, marker.start) {
                        enclosed = Some(marker.rank);
                    }
                    enclosed.is_none_or(|rank| marker.rank < rank)
                }
                Some(last) => enclosed.is_none() && marker.rank <= last.rank,
            };
            if begins_section && slug(marker.label).parse::<Name>().is_ok() {
                sections.push(Section {
                    marker,
                    label: marker.label,
                    value: "",
                });
            }
        }
        sections
    }
}

/// Whether the text begins with a word such as "Handoff" or "Handover".
fn is_about_handoff(text: &str) -> bool {
    slug(text).starts_with("hando")
}

fn is_negative(label: &str) -> bool {
    const WORDS: &str = "avoid don dont donts never no non not";
    let label = slug(label);
    label.contains("out-of") || label.split('-').any(|word| is_among(WORDS, word))
}

/// A field's text without the indentation and the closing rule that belong to the layout.
fn strip_layout(source: &str) -> String {
    let source = source.trim_end();
    let is_rule = |line: &str| {
        line.trim().len() >= 3 && line.trim().bytes().all(|c| matches!(c, b'-' | b'*' | b'_'))
    };
    let source = match source.rsplit_once('\n') {
        Some((rest, last)) if is_rule(last) => rest,
        _ => source,
    };
    let (first, rest) = source.split_once('\n').unwrap_or((source, ""));
    let rest = textwrap::dedent(&format!("{rest}\n"));
    let lines = format!("{}\n{rest}", first.trim_start());
    // A heading's text has no first line of its own, and may be indented as a whole.
    textwrap::dedent(&lines)
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n")
}

impl MessageDraft {
    /// Sets a field, which `label` may spell in any way that `template` knows.
    pub fn set(&mut self, template: &Template, label: &str, text: &str) -> Result<(), Refusal> {
        let own = label;
        let label = template.rule(own).map_or(own, |rule| &rule.label);
        self.note_label(label, own);
        if let Some(at) = self
            .fields
            .iter()
            .position(|field| *field.name == slug(label))
        {
            self.fields.remove(at);
            self.lines.remove(at);
        }
        self.put(label, text, None)?;
        Ok(limits::TEXT.check(self.fields.iter().map(|field| field.text.len()).sum())?)
    }

    /// Makes fields of what a group, such as Effort, has as plain `Name: value` lines.
    pub fn read_groups(&mut self, template: &Template) -> Result<(), Refusal> {
        for group in template.fields.iter().filter(|rule| rule.group) {
            let name = group.name();
            let Some(at) = self.fields.iter().position(|field| *field.name == name) else {
                continue;
            };
            // A shell passes `\n` on as it is.
            let text = self.fields[at].text.replace("\\n", "\n");
            let mut rest = Vec::new();
            for line in text.lines() {
                let members = members_in(line, template);
                if members.is_empty() {
                    rest.push(line);
                }
                for (rule, value) in members {
                    if field(&self.fields, &rule.name()).is_none() {
                        self.put(&rule.label, value, None)?;
                    }
                }
            }
            self.fields[at].text = rest.join("\n").parse()?;
        }
        Ok(())
    }

    fn note_label(&mut self, label: &str, own: &str) {
        if is_negative(own) && !is_negative(label) {
            self.negations.insert(slug(label), own.to_owned());
        } else {
            self.negations.remove(&slug(label));
        }
    }

    /// Puts a label such as "Out of scope" above its text, which under "Constraints" alone would
    /// say the opposite. This comes after the checks, to which that line would pass for content.
    pub fn restore_negations(&mut self) -> Result<(), Refusal> {
        for field in &mut self.fields {
            if let Some(own) = self.negations.remove(&*field.name) {
                field.text = format!("{own}:\n{}", field.text).parse()?;
            }
        }
        Ok(())
    }

    fn put(&mut self, label: &str, text: &str, line: Option<usize>) -> Result<(), Refusal> {
        let field = Field::new(label.parse()?, label.parse()?, text.trim().parse()?);
        match self.fields.iter_mut().find(|old| old.name == field.name) {
            Some(old) => old.text = format!("{}\n\n{}", old.text, field.text).parse()?,
            None => {
                self.fields.push(field);
                self.lines.push(line);
            }
        }
        Ok(())
    }

    /// `line 12: ` for the `offset`th line of a field that came from a file.
    pub fn locate(&self, field: &str, offset: usize) -> String {
        let line = self
            .fields
            .iter()
            .zip(&self.lines)
            .find(|(known, _)| &*known.name == field)
            .and_then(|(_, line)| *line);
        line.map(|line| format!("line {}: ", line + offset))
            .unwrap_or_default()
    }

    /// Everything that keeps the draft from being sent, each with its line.
    pub fn faults(&self, template: &Template) -> Vec<String> {
        let faults = template
            .faults(&self.fields)
            .into_iter()
            .map(|fault| self.locate(&fault.field, 0) + &fault.message);
        faults.chain(self.repeated.clone()).collect()
    }
}

/// The fields that a line gives, as in `- Total Tokens: 45,000; Duration: 3m`, if it gives only
/// such.
fn members_in<'t, 'l>(line: &'l str, template: &'t Template) -> Vec<(&'t FieldRule, &'l str)> {
    let member = |part: &'l str| {
        let (label, value) = part.split_once([':', '='])?;
        Some((template.rule(label)?, value.trim_matches(['*', ' '])))
    };
    let parts = line.split([';', '|']).flat_map(|part| part.split(", "));
    let several: Option<Vec<_>> = parts.map(member).collect();
    several.unwrap_or_else(|| Vec::from_iter(member(line)))
}

/// The title of a text, unless it only names the sender and the receiver.
fn title_in(text: &str) -> Option<Title> {
    let before_code = text.split("```").next()?;
    let heading = before_code
        .lines()
        .find_map(|line| line.strip_prefix("# "))?;
    let title = match heading.split_once(':') {
        Some((word, rest)) if is_about_handoff(word) => rest,
        _ => heading,
    };
    let title = Title::clipped(title)?;
    if title.contains("->") || title.contains('→') || is_about_handoff(&title) {
        return None;
    }
    Some(title)
}

/// A message to fill in.
pub fn blank(template: &Template) -> String {
    let mut text = String::new();
    for rule in &template.fields {
        if !rule.whole {
            text += &format!("## {}\n\n", rule.label);
        }
        // An optional field is left empty, so that the message is sound once the required ones are
        // filled.
        if !rule.required && rule.required_if.is_empty() {
            continue;
        }
        let hint = if !rule.values.is_empty() {
            format!("one of: {}", listed(&rule.values))
        } else if let Some(hint) = &rule.hint {
            hint.replace(['[', ']', '\n'], " ")
        } else {
            "fill this in".to_owned()
        };
        text += &format!("[{hint}]\n\n");
    }
    text.trim_end().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Outline;
    use crate::document::references;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_makes_the_reader_panic(
            text in r"(\n|\n|## |\*\*|:|:\*\*|- |  |1\. |```|---|> |Status|Task|Effort|é|x){0,40}",
        ) {
            let template = crate::yaml::decode(crate::model::template::BUILT_IN[3]).unwrap();
            let draft = Outline::new(&text).read(&template).unwrap();
            prop_assert_eq!(draft.fields.len(), draft.lines.len());
            references::find(&text);
        }
    }
}
