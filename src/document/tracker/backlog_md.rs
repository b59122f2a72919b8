//! The folder of Backlog.md: a Markdown file for each task, with YAML at its top.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::fields::{Fields, criteria, text_of};
use crate::document::contents::Contents;
use crate::document::entry::{Entry, IdSpelling};
use crate::document::line::{Line, classify};
use crate::document::text::plain;
use crate::model::TaskState;
use crate::model::calendar::read_time;
use crate::model::text::{is_among, listed, slug};
use crate::os;
use crate::yaml;

/// Where two files have one id, the one in the earlier of these folders keeps it.
pub const TASK_FOLDERS: [&str; 5] = [
    "tasks",
    "completed",
    "drafts",
    "archive/tasks",
    "archive/drafts",
];
pub const TEXT_FOLDERS: [&str; 4] = ["milestones", "archive/milestones", "decisions", "docs"];
const CRITERIA: &str = "acceptance-criteria acceptance-criteria-optional definition-of-done";

pub fn is_task(text: &str) -> bool {
    let (yaml, _) = split_front_matter(text);
    ["id:", "title:", "status:"]
        .iter()
        .all(|key| yaml.lines().any(|line| line.starts_with(key)))
}

/// The tracker's folder, if `file` lies where a task does.
pub fn folder_of(file: &Path) -> Option<&Path> {
    let folder = file.parent()?;
    let known = TASK_FOLDERS
        .iter()
        .rev()
        .find(|name| folder.ends_with(name))?;
    folder.ancestors().nth(known.split('/').count())
}

/// `files` are paths within the tracker's folder, each with its text.
pub fn read(files: &[(&Path, &str)]) -> Contents {
    let mut contents = Contents::named("backlog");
    let mut milestones = HashMap::new();
    let mut tasks = Vec::new();
    let texts: Vec<_> = files.iter().map(|(_, text)| plain(text)).collect();
    for ((path, _), text) in files.iter().zip(&texts) {
        let (yaml, body) = split_front_matter(text);
        let front = decode(yaml);
        if TEXT_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            if let Ok(front) = &front {
                milestones.insert(
                    text_of(&front["id"]).to_lowercase(),
                    text_of(&front["title"]),
                );
            }
            contents.keep_text(&format!("{}\n{yaml}\n{body}", os::with_slashes(path)));
        } else if yaml.is_empty() {
            contents.skip("files with no front matter, kept as text");
            contents.keep_text(text);
        } else {
            tasks.push((*path, front, text, body));
        }
    }

    let mut entries = Vec::new();
    for (path, front, text, body) in tasks {
        let ordinal = front
            .as_ref()
            .ok()
            .and_then(|front| front["ordinal"].as_f64());
        let mut entry = match front {
            Ok(front) => entry(Fields::of(front), body, &milestones),
            Err(fault) => entry_of_broken(path, text, fault),
        };
        entry.topic = path.starts_with("archive").then(|| "archive".to_owned());
        let is_put_aside = path.starts_with("archive") || path.starts_with("drafts");
        if is_put_aside && entry.state().is_open() {
            entry.state = Some(TaskState::Deferred);
            entry.add_labels(if path.starts_with("archive") {
                "archived"
            } else {
                "draft"
            });
        }
        entries.push((ordinal.unwrap_or(f64::MAX), entry));
    }
    contents.entries = in_order(entries);
    contents
}

/// By their places on the board and then by number, except that of two with one id the first stays
/// first.
fn in_order(entries: Vec<(f64, Entry)>) -> Vec<Entry> {
    let mut ordinals = HashMap::new();
    for (ordinal, entry) in &entries {
        ordinals.entry(entry.key.clone()).or_insert(*ordinal);
    }
    let mut entries: Vec<_> = entries.into_iter().map(|(_, entry)| entry).collect();
    entries.sort_by_cached_key(|entry| {
        let parts = entry.key.iter().flat_map(|key| key.split(['.', '-']));
        let numbers: Vec<_> = parts.map(|part| part.parse().unwrap_or(u64::MAX)).collect();
        (ordinals[&entry.key] as i64, numbers)
    });
    entries
}

fn begin_entry(fields: &mut Fields, id: &str) -> Entry {
    let mut entry = fields.begin_entry(id);
    entry.id_spelling = IdSpelling::AnyPrefix;
    entry.key = entry.key.map(|key| IdSpelling::AnyPrefix.key_of(&key));
    entry
}

fn split_front_matter(text: &str) -> (&str, &str) {
    let parts = text
        .trim_start()
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    parts.map_or(("", text), |(yaml, body)| {
        (yaml.trim_start_matches([' ', '\n']), body)
    })
}

/// Backlog.md writes `@name` without the quotes that YAML asks for.
fn decode(yaml: &str) -> Result<Value, yaml::Error> {
    let mend = |line: &str| {
        let is_person = ["assignee:", "reporter:", "- @"]
            .iter()
            .any(|key| line.trim_start().starts_with(key));
        if is_person {
            line.replace('@', "")
        } else {
            line.to_owned()
        }
    };
    yaml::decode(yaml)
        .or_else(|_| yaml::decode(&yaml.lines().map(mend).collect::<Vec<_>>().join("\n")))
}

/// A task from the lines of a file that is not YAML at its top, with all of the file for a body.
fn entry_of_broken(path: &Path, text: &str, fault: yaml::Error) -> Entry {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let line = |key: &str| {
        text.lines()
            .find_map(|line| line.strip_prefix(key))
            .map(str::trim)
    };
    let id = line("id:").unwrap_or(&name);
    let mut fields = Fields::of(serde_json::json!({ "title": line("title:") }));
    let mut entry = begin_entry(&mut fields, id);
    entry.add_text(text);
    entry.add_fault(format!(
        "its front matter is kept as text, since it is not YAML: {fault}"
    ));
    fields.finish_entry(entry, line("status:").unwrap_or_default())
}

fn entry(mut fields: Fields, body: &str, milestones: &HashMap<String, String>) -> Entry {
    let id = fields.text("id");
    let mut entry = begin_entry(&mut fields, &id);
    entry.date = fields.time("created_date");
    entry.closed = fields
        .time("completed_date")
        .or_else(|| fields.time("updated_date"));
    let implied_parent = id.rsplit_once('.').map(|(outer, _)| outer.to_owned());
    entry.parent = fields.texts("parent_task_id").pop().or(implied_parent);
    entry.needs = fields.texts("dependencies");
    entry.children = fields.texts("subtasks");
    for kind in fields.texts("type").iter().filter(|kind| *kind != "task") {
        entry.add_labels(kind);
    }
    for id in fields.texts("milestone") {
        entry.add_labels(&format!(
            "milestone:{}",
            milestones.get(&id.to_lowercase()).unwrap_or(&id)
        ));
    }
    let met = read_sections(&mut entry, body);
    let status = fields.text("status");
    let mut entry = fields.finish_entry(entry, &status);
    if !met.is_empty() && entry.state() != TaskState::Completed {
        entry.summary = format!("Criteria met: {}", listed(met));
    }
    entry
}

/// Takes the criteria and the comments out of a task's Markdown, and makes the rest its body.
/// Returns the numbers of the criteria that are checked.
fn read_sections(entry: &mut Entry, body: &str) -> Vec<usize> {
    let (before, rest) = body
        .split_once("<!-- COMMENTS:BEGIN -->")
        .unwrap_or((body, ""));
    let (comments, after) = rest
        .split_once("<!-- COMMENTS:END -->")
        .unwrap_or((rest, ""));
    read_comments(entry, comments);

    let body = [before, after].concat();
    let mut lines = classify(&body);
    lines.retain(|line| !is_marker(line.text));
    let mut met = Vec::new();
    let begins_section =
        |line: &Line<'_>| line.heading_level().is_some() && line.text.starts_with("## ");
    for section in lines.chunk_by(|_, next| !begins_section(next)) {
        let name = if begins_section(&section[0]) {
            slug(section[0].heading())
        } else {
            String::new()
        };
        let text = |lines: &[Line<'_>]| {
            lines
                .iter()
                .flat_map(|line| [line.text, "\n"])
                .collect::<String>()
        };
        if is_among(CRITERIA, &name) {
            for item in section[1..].chunk_by(|_, next| next.checkbox().is_none()) {
                if item[0].checkbox().is_some_and(|(_, is_checked)| is_checked) {
                    met.push(entry.criteria.len() + 1);
                }
                entry.criteria.extend(
                    criteria(&text(item))
                        .iter()
                        .map(|text| without_number(text)),
                );
            }
        } else if name == "description" || name == "comments" {
            entry.add_text(&text(&section[1..]));
        } else {
            entry.add_text(&text(section));
        }
    }
    met
}

fn is_marker(line: &str) -> bool {
    let line = line.trim();
    line.starts_with("<!-- ") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"))
}

/// A criterion without the `#1` before it.
fn without_number(criterion: &str) -> String {
    let parts = criterion
        .strip_prefix('#')
        .and_then(|rest| rest.split_once(' '));
    let text = parts
        .filter(|(number, _)| number.parse::<u32>().is_ok())
        .map(|(_, text)| text);
    text.unwrap_or(criterion).trim().to_owned()
}

/// Each comment has an `author:` and a `created:` line, and then its text between two `---`.
fn read_comments(entry: &mut Entry, comments: &str) {
    let lines: Vec<_> = comments.lines().collect();
    let mut parts = lines.split(|line| line.trim() == "---");
    while let Some(header) = parts.next() {
        let value = |key: &str| {
            header
                .iter()
                .find_map(|line| line.strip_prefix(key))
                .map(str::trim)
        };
        let is_header = |line: &&&str| {
            ["author:", "created:"]
                .iter()
                .any(|key| line.starts_with(key))
        };
        let mut text: Vec<&str> = header
            .iter()
            .filter(|line| !is_header(line))
            .copied()
            .collect();
        text.extend(parts.next().unwrap_or_default());
        entry.add_comment(
            value("author:").unwrap_or_default(),
            value("created:").and_then(read_time),
            &text.join("\n"),
        );
    }
}
