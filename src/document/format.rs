//! Telling a file's format by its content, and reading it in that format.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::contents::Contents;
use super::entry::Part;
use super::freeform::NamedHeadings;
use super::line::{Line, classify};
use super::plan::{numbered, spec_kit};
use super::tracker::{backlog_md, beads, github, task_master};
use super::{page, status, text};
use crate::model::text::slug;
use crate::model::{Refusal, TaskState, limits, words};

words! {
    Format("format") {
        Markdown = "markdown",
        Beads = "beads",
        Backlog = "backlog",
        TaskMaster = "task-master",
        GitHub = "github",
        SpecKit = "spec-kit",
        Kiro = "kiro",
        OpenSpec = "openspec",
    }
}

impl Format {
    /// Whether its ids are only positions, which change when an item is put between two others.
    pub fn can_be_renumbered(self) -> bool {
        !matches!(self, Self::Beads | Self::Backlog | Self::GitHub)
    }
}

/// What the user says of a file that its content may not tell.
#[derive(Default, serde::Serialize)]
pub struct Hints {
    pub format: Option<Format>,
    pub headings: NamedHeadings,
}

/// A file that has been read, or all the files of a tracker that has many.
pub struct SourceFile {
    /// Absent for a text that came in no file.
    pub path: Option<PathBuf>,
    pub format: Format,
    pub contents: Contents,
}

pub fn read_any(text: &str, path: Option<&Path>, hints: &Hints) -> Result<SourceFile, Refusal> {
    let is_json = match hints.format {
        Some(format) => matches!(format, Format::Beads | Format::TaskMaster | Format::GitHub),
        None => looks_like_json(text),
    };
    let mut path = path.map(Path::to_owned);
    let (format, contents) = if is_json {
        let name = path
            .as_ref()
            .map_or("the text".to_owned(), |path| path.display().to_string());
        read_json(text, hints.format).map_err(|fault| Refusal::invalid(name, fault))?
    } else if hints.format.is_none()
        && let Some(found) = read_wrapped_json(text)
    {
        found
    } else if hints.format.map_or_else(
        || backlog_md::is_task(text),
        |format| format == Format::Backlog,
    ) {
        let file = path.take().unwrap_or_default();
        let tracker = backlog_md::folder_of(&file);
        path = tracker.map(Path::to_owned);
        let within = tracker
            .and_then(|tracker| file.strip_prefix(tracker).ok())
            .unwrap_or(&file);
        (Format::Backlog, backlog_md::read(&[(within, text)]))
    } else {
        limits::IMPORTED_PAGE.check(text.len())?;
        read_markdown(&text::plain(text), path.as_deref(), hints)?
    };
    Ok(SourceFile {
        path,
        format,
        contents,
    })
}

/// Markdown may begin with a bracket too, but not like this.
fn looks_like_json(text: &str) -> bool {
    let mut signs = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        [signs.next(), signs.next()],
        [Some('{'), Some('"' | '}')] | [Some('['), Some('{' | ']')]
    )
}

/// A tracker's JSON below a title or a comment, or in a code fence, with nothing after it.
fn read_wrapped_json(text: &str) -> Option<(Format, Contents)> {
    let mut line_starts = text.match_indices('\n').take(4).map(|(at, _)| at + 1);
    let (above, json) = text.split_at(line_starts.find(|at| looks_like_json(&text[*at..]))?);
    let (format, mut contents) = read_json(json.trim_end().trim_end_matches('`'), None).ok()?;
    contents.keep_text(above.split("```").next()?);
    (!contents.entries.is_empty()).then_some((format, contents))
}

fn read_json(text: &str, format: Option<Format>) -> Result<(Format, Contents), String> {
    let mut items = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        match value.map_err(|error| format!("it cannot be read as JSON: {error}"))? {
            Value::Array(list) => items.extend(list),
            item => items.push(item),
        }
    }
    let has = |item: &Value, key: &str| item.get(key).is_some();
    let format = match (format, &items[..]) {
        (Some(format), _) => format,
        (None, [file]) if task_master::is_one(file) => Format::TaskMaster,
        (None, [first, ..])
            if !has(first, "number")
                && !has(first, "url")
                && (has(first, "id") || has(first, "_type")) =>
        {
            Format::Beads
        }
        (None, _) => Format::GitHub,
    };
    let is_item = |item: &Value| match format {
        Format::TaskMaster => items.len() == 1 && task_master::is_one(item),
        Format::Beads => has(item, "id") || has(item, "_type"),
        _ => {
            item["title"]
                .as_str()
                .is_some_and(|title| !title.trim().is_empty())
                || (has(item, "title") && item["number"].is_number())
        }
    };
    if let Some(at) = items.iter().position(|item| !is_item(item)) {
        return Err(format!(
            "item {} is no issue of Beads with an id, no issue of GitHub with a title, and no \
             list of Task Master",
            at + 1
        ));
    }
    let contents = match format {
        Format::TaskMaster => task_master::read(items.pop().unwrap_or_default()),
        Format::Beads => beads::read(items),
        _ => github::read(items),
    };
    Ok((format, contents))
}

fn read_markdown(
    text: &str,
    path: Option<&Path>,
    hints: &Hints,
) -> Result<(Format, Contents), Refusal> {
    if let Some(name) = hints.headings.first_missing_from(text) {
        return Err(Refusal::invalid(
            "the list of headings",
            format!("the file has no '{name}'"),
        ));
    }
    let lines = classify(text);
    let is_named_as_plan = path.is_some_and(|path| path.ends_with("tasks.md"));
    let format = match hints.format {
        Some(format) => format,
        None if page::has_entries(&lines) || !hints.headings.is_empty() => Format::Markdown,
        None if spec_kit::is_one(&lines) => Format::SpecKit,
        None if !numbered::is_one(&lines) => Format::Markdown,
        None if !is_named_as_plan && lines.iter().any(says_a_state) => Format::Markdown,
        None if numbered::is_kiros(&lines) => Format::Kiro,
        None => Format::OpenSpec,
    };
    let mut contents = match format {
        Format::SpecKit => spec_kit::read(&lines)?,
        Format::Kiro | Format::OpenSpec => numbered::read(&lines)?,
        _ => page::read_lines(&lines, &hints.headings),
    };
    if format == Format::Markdown && !is_named_as_plan {
        return Ok((format, contents));
    }
    key_by_titles(&mut contents);
    match path.and_then(Path::parent) {
        Some(folder) => label_by_folder(&mut contents, folder),
        // Its folder may have given it a label before.
        None => {
            for entry in &mut contents.entries {
                entry.unstated.push(Part::Labels);
            }
        }
    }
    Ok((format, contents))
}

/// Notes have headings such as "Next steps", and may number their items too.
fn says_a_state(line: &Line<'_>) -> bool {
    line.heading_level().is_some() && status::of_heading(line.heading()).is_some()
}

/// Many plans have an item "Run the tests", and each means its own.
fn key_by_titles(contents: &mut Contents) {
    let mut counts = HashMap::<String, usize>::new();
    for entry in &mut contents.entries {
        if entry.key.is_none() && !entry.follows_grammar() {
            let title = slug(&entry.title.nfc().to_string());
            let count = counts.entry(title.clone()).or_default();
            *count += 1;
            entry.key = Some(format!("{title} {count}"));
        }
    }
}

/// These tools keep each plan in a folder that is named for it. OpenSpec moves that into an
/// archive, with a date before its name, and nobody is to take up what was left open there.
fn label_by_folder(contents: &mut Contents, folder: &Path) {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let outer = folder.parent().unwrap_or(folder);
    let is_archived = outer.ends_with("changes/archive");
    if !(is_archived || outer.ends_with("specs") || outer.ends_with("changes")) {
        return;
    }
    let undated = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
    for entry in &mut contents.entries {
        entry.add_labels(if is_archived { undated } else { &name });
        if is_archived && entry.state().is_open() {
            entry.state = Some(TaskState::Deferred);
            entry.add_labels("archived");
        }
    }
}
