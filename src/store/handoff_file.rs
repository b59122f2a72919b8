//! A handoff as Markdown with YAML front matter.
//!
//! The front matter gives the number of lines in each section, so no text can pass for a section of
//! its own.

use serde::{Deserialize, Serialize};

use super::mend_yaml;
use crate::model::{Field, Handoff, Slug, Title, Unknown};
use crate::yaml;

#[derive(Serialize, Deserialize)]
struct FrontMatter {
    /// Before the handoff, whose unknown keys would otherwise take it in.
    sections: Vec<Section>,
    #[serde(flatten)]
    handoff: Handoff,
}

#[derive(Serialize, Deserialize)]
struct Section {
    name: Slug,
    lines: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    answer: bool,
    #[serde(flatten)]
    unknown: Unknown,
}

pub fn encode(handoff: &Handoff) -> Result<String, yaml::Error> {
    let mut handoff = handoff.clone();
    let fields = std::mem::take(&mut handoff.fields)
        .into_iter()
        .map(|field| (field, false));
    let answer = std::mem::take(&mut handoff.answer)
        .into_iter()
        .map(|field| (field, true));
    let mut body = String::new();
    let mut sections = Vec::new();
    for (
        Field {
            name,
            label,
            text,
            unknown,
        },
        answer,
    ) in fields.chain(answer)
    {
        body += &format!("\n## {label}\n\n{text}\n");
        sections.push(Section {
            name,
            lines: text.split('\n').count(),
            answer,
            unknown,
        });
    }
    let front = yaml::encode(&FrontMatter { sections, handoff })?;
    Ok(join(&front, &body))
}

/// The file of a front matter, which ends with a line end, and a body.
pub(super) fn join(front: &str, body: &str) -> String {
    format!("---\n{front}---\n{body}")
}

/// A file's front matter, without its last line end, and its body.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("---\n")?.split_once("\n---\n")
}

pub fn decode(text: &str) -> Result<Handoff, String> {
    let (front, body) = split(text).ok_or("it has no front matter")?;
    let FrontMatter {
        sections,
        mut handoff,
    } = mend_yaml::decode(front).map_err(|error| error.to_string())?;
    let mut lines = body.split('\n');
    for section in sections {
        let label = lines
            .nth(1)
            .and_then(|heading| heading.strip_prefix("## ")?.parse::<Title>().ok());
        let label = label.ok_or_else(|| format!("the section {} is missing", section.name))?;
        let text = lines
            .by_ref()
            .skip(1)
            .take(section.lines)
            .collect::<Vec<_>>()
            .join("\n");
        let text = text.parse().map_err(|error| format!("{error}"))?;
        let field = Field {
            name: section.name,
            label,
            text,
            unknown: section.unknown,
        };
        if section.answer {
            handoff.answer.push(field)
        } else {
            handoff.fields.push(field)
        }
    }
    Ok(handoff)
}
