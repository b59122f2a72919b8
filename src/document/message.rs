//! A handoff as its sender wrote it, read into the fields of a template.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::line_index::LineIndex;
use crate::model::template::Template;
use crate::model::text::{listed, slug};
use crate::model::{Field, Name, Refusal, Text, Title, limits};

/// A handoff's fields before they are checked.
#[derive(Debug, Default)]
pub struct Draft {
    pub intro: Option<Text>,
    pub fields: Vec<Field>,
    /// The line on which each field's text begins, if it came from a file.
    lines: Vec<Option<usize>>,
    repeated: Vec<String>,
}

/// How a label is set off. A lower rank encloses a higher.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Rank {
    Heading(HeadingLevel),
    Bare,
    Item { indent: usize },
}

/// Something that may begin a field.
#[derive(Debug)]
struct Marker<'a> {
    label: &'a str,
    rank: Rank,
    start: usize,
    /// Where its text begins.
    end: usize,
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
        let mut markers: Vec<Marker<'a>> = Vec::new();
        for (event, range) in Parser::new(text).into_offset_iter() {
            let source = &text[range.clone()];
            let start = lines.start_of_line(range.start);
            let rank = || match text[start..range.start].trim_start() {
                "" if range.start - start < 2 => Some(Rank::Bare),
                lead if lead.len() < 8
                    && lead.chars().all(|c| "-*+.) \t".contains(c) || c.is_ascii_digit()) =>
                {
                    Some(Rank::Item { indent: range.start - start - lead.len() })
                }
                _ => None,
            };
            let marker = match event {
                // A rule right below bold labels makes a heading of them, which is not what was meant.
                Event::Start(Tag::Heading { level, .. })
                    if source.starts_with('#') || !source.contains(":*") =>
                {
                    let line = source.lines().next().unwrap_or_default();
                    let label = line.trim_matches(['#', ' ', '*', '_', ':']);
                    rank().map(|_| Marker { label, rank: Rank::Heading(level), start, end: range.end })
                }
                Event::Start(Tag::Strong) => {
                    let inner = source.trim_matches(['*', '_']);
                    let outside = text[range.end..].starts_with(':');
                    let label = inner.strip_suffix(':').or(outside.then_some(inner));
                    label.zip(rank()).map(|(label, rank)| Marker {
                        label,
                        rank,
                        start,
                        end: range.end + usize::from(outside),
                    })
                }
                _ => None,
            };
            markers.extend(marker.filter(|new| markers.last().is_none_or(|last| last.end <= new.start)));
        }
        Self { text, lines, markers }
    }

    pub fn labels(&self) -> Vec<&'a str> {
        self.markers.iter().map(|marker| marker.label.split(':').next().unwrap_or_default()).collect()
    }

    pub fn read(&self, template: &Template) -> Result<Draft, Refusal> {
        limits::TEXT.check(self.text.len())?;
        let known = |marker: &Marker<'a>| {
            let unnumbered =
                marker.label.trim_start_matches(|c: char| c.is_ascii_digit() || ".) ".contains(c));
            let (label, value) = unnumbered.split_once(':').unwrap_or((unnumbered, ""));
            template.rule(label).map(|rule| (rule, value))
        };
        let known: Vec<_> = self.markers.iter().map(known).collect();
        // A label that stands twice is a field where it ranks higher, and part of some text elsewhere.
        let mut best = std::collections::HashMap::new();
        for (marker, (rule, _)) in
            self.markers.iter().zip(&known).filter_map(|(it, known)| Some((it, (*known)?)))
        {
            let holder: &mut &Marker<'_> = best.entry(&rule.label).or_insert(marker);
            *holder = if marker.rank < holder.rank { marker } else { holder };
        }

        let mut draft = Draft::default();
        let mut sections: Vec<(&Marker<'_>, &str, &str)> = Vec::new();
        let mut enclosed = None;
        for (n, (marker, known)) in self.markers.iter().zip(known).enumerate() {
            let is_blank = |from: usize, to: usize| self.text[from..to].trim().is_empty();
            if let Some((rule, value)) = known {
                let holder = best[&rule.label];
                if std::ptr::eq(holder, marker) {
                    sections.push((marker, &rule.label, value));
                    enclosed = None;
                    continue;
                }
                if holder.rank == marker.rank && slug(holder.label) == slug(marker.label) {
                    draft.repeated.push(format!(
                        "line {}: {} is given twice",
                        self.lines.line(marker.start) + 1,
                        rule.label
                    ));
                }
            }
            let begins_section = match sections.last() {
                // Above the first field stand a title and, it may be, sections that the template lacks.
                None => {
                    let next = self.markers.get(n + 1).map_or(self.text.len(), |next| next.start);
                    let is_title = marker.rank == Rank::Heading(HeadingLevel::H1)
                        || slug(marker.label).starts_with("hando");
                    !is_title && !is_blank(marker.end, next)
                }
                // Headings right below a bold label are its entries, as under Issues/Blockers.
                Some((last, ..)) if marker.rank < Rank::Bare && last.rank >= Rank::Bare => {
                    if is_blank(last.end, marker.start) {
                        enclosed = Some(marker.rank);
                    }
                    enclosed.is_none_or(|rank| marker.rank < rank)
                }
                Some((last, ..)) => enclosed.is_none() && marker.rank <= last.rank,
            };
            if begins_section && slug(marker.label).parse::<Name>().is_ok() {
                sections.push((marker, marker.label, ""));
            }
        }

        let ends = sections.iter().skip(1).map(|(next, ..)| next.start).chain([self.text.len()]);
        for ((marker, label, value), end) in sections.iter().zip(ends) {
            let source = &self.text[marker.end..end];
            let skipped = source.len() - source.trim_start().len();
            draft.put(
                label,
                &format!("{value}\n{}", tidy(source)),
                Some(self.lines.line(marker.end + skipped) + 1),
            )?;
        }
        let intro = &self.text[..sections.first().map_or(self.text.len(), |(first, ..)| first.start)];
        draft.intro = intro.parse::<Text>()?.filled();
        Ok(draft)
    }
}

/// A field's text without the indentation and the closing rule that belong to the layout.
fn tidy(source: &str) -> String {
    let source = source.trim_end();
    let is_rule =
        |line: &str| line.trim().len() >= 3 && line.trim().bytes().all(|c| matches!(c, b'-' | b'*' | b'_'));
    let source = source.rsplit_once('\n').filter(|(_, last)| is_rule(last)).map_or(source, |(rest, _)| rest);
    let (first, rest) = source.split_once('\n').unwrap_or((source, ""));
    let lines =
        [first.trim_start()].into_iter().map(str::to_owned).chain([textwrap::dedent(&format!("{rest}\n"))]);
    let lines = lines.collect::<Vec<_>>().join("\n");
    // A heading's text has no first line of its own, and may be indented as a whole.
    textwrap::dedent(&lines).lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

impl Draft {
    /// Sets a field, which `label` may spell in any way that `template` knows.
    pub fn set(&mut self, template: &Template, label: &str, text: &str) -> Result<(), Refusal> {
        let label = template.rule(label).map_or(label, |rule| &rule.label);
        if let Some(at) = self.fields.iter().position(|field| *field.name == slug(label)) {
            self.fields.remove(at);
            self.lines.remove(at);
        }
        self.put(label, text, None)?;
        limits::TEXT.check(self.fields.iter().map(|field| field.text.len()).sum())
    }

    fn put(&mut self, label: &str, text: &str, line: Option<usize>) -> Result<(), Refusal> {
        let field = Field { name: label.parse()?, label: label.parse()?, text: text.trim().parse()? };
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
            .find(|(it, _)| &*it.name == field)
            .and_then(|(_, line)| *line);
        line.map(|line| format!("line {}: ", line + offset)).unwrap_or_default()
    }

    /// Everything that keeps the draft from being sent, each with its line.
    pub fn faults(&self, template: &Template) -> Vec<String> {
        let faults =
            template.faults(&self.fields).into_iter().map(|it| self.locate(&it.field, 0) + &it.message);
        faults.chain(self.repeated.clone()).collect()
    }

    /// The title that was written above the fields, unless it only names the sender and the receiver.
    pub fn title(&self) -> Option<Title> {
        let heading = self.intro.as_deref()?.lines().find_map(|line| line.strip_prefix("# "))?;
        let title = heading
            .split_once(':')
            .filter(|(word, _)| slug(word).starts_with("hando"))
            .map_or(heading, |it| it.1);
        Title::clipped(title)
            .filter(|it| !it.contains("->") && !it.contains('→') && !slug(it).starts_with("hando"))
    }
}

/// The template that `labels` fit best: the most of them known, then the fewest required fields missing.
pub fn recognise<'t>(templates: &'t [Template], labels: &[&str]) -> Option<&'t Template> {
    let fit = |template: &&Template| {
        let given: Vec<_> = labels.iter().filter_map(|label| template.rule(label)).collect();
        let (present, absent): (Vec<_>, Vec<_>) =
            template.fields.iter().partition(|rule| given.contains(rule));
        let missing = if present.is_empty() { 0 } else { absent.iter().filter(|rule| rule.required).count() };
        (std::cmp::Reverse(present.len()), missing)
    };
    templates.iter().min_by_key(fit)
}

/// A message to fill in.
pub fn blank(template: &Template) -> String {
    let mut text = String::new();
    for rule in &template.fields {
        let values = (!rule.values.is_empty()).then(|| format!("one of: {}", listed(&rule.values)));
        let hint = values.or(rule.hint.as_deref().map(|hint| hint.replace(['[', ']', '\n'], " ")));
        // An optional field is left empty, so that the message is sound once the required ones are filled.
        match hint.unwrap_or_else(|| "fill this in".to_owned()) {
            hint if rule.required || !rule.required_if.is_empty() => {
                text += &format!("## {}\n\n[{hint}]\n\n", rule.label)
            }
            _ => text += &format!("## {}\n\n", rule.label),
        }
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
