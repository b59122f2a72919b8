//! Merging our settings into someone else's file, and taking exactly those out again.

use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

const BEGIN: &str = "# git-handoff: begin\n";
const END: &str = "# git-handoff: end\n";

#[derive(Clone)]
pub enum Setting {
    /// A value at a path. One that the user already has there stays.
    Entry(Vec<&'static str>, Value),
    /// An element of the array at a path.
    Item(Vec<&'static str>, Value),
    /// A top-level key that the file needs, and that goes only with the file.
    Preamble(&'static str, Value),
}

pub enum Content {
    Json(Vec<Setting>),
    Toml(Vec<Setting>),
    /// Lines between two comments.
    Block(&'static str),
    /// A file that is all ours.
    Whole(String),
    /// A file of ours that the user may have edited, and that then stays as it is.
    Editable(&'static str),
}

#[derive(Default)]
pub struct Merged {
    /// Empty if nothing is left of the file.
    pub text: String,
    /// The settings for which the user's own value was kept.
    pub kept: Vec<String>,
}

/// Whether a setting's text runs this program the way that `setup` has it do.
fn is_ours(text: &str) -> bool {
    text.contains("\"git-handoff")
}

impl Content {
    /// The file's new text, or why its old one cannot be parsed.
    pub fn merge(&self, old: &str, remove: bool) -> Result<Merged, String> {
        let text = match self {
            Self::Json(settings) => return merge_json(old, settings, remove),
            Self::Toml(settings) => return merge_toml(old, settings, remove),
            Self::Whole(_) if !old.is_empty() && !old.contains("handoff") => {
                return Err("it is not ours".to_owned());
            }
            Self::Editable(text) if !old.is_empty() && old != *text => {
                return Ok(Merged {
                    text: old.to_owned(),
                    kept: vec!["a text other than this release's".to_owned()],
                });
            }
            Self::Whole(_) | Self::Editable(_) if remove => String::new(),
            Self::Editable(text) => (*text).to_owned(),
            Self::Whole(text) => text.clone(),
            Self::Block(lines) => {
                let around =
                    old.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
                let (before, after) = around.unwrap_or((old, ""));
                let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
                if remove {
                    [before, after].concat()
                } else {
                    [before, gap, BEGIN, lines, END, after].concat()
                }
            }
        };
        Ok(Merged { text, kept: Vec::new() })
    }
}

fn merge_json(old: &str, settings: &[Setting], remove: bool) -> Result<Merged, String> {
    let original = if old.trim().is_empty() {
        json!({})
    } else {
        serde_json::from_str(old).map_err(|error| error.to_string())?
    };
    let (mut document, mut merged) = (original.clone(), Merged::default());
    for setting in settings.iter().rev().filter(|_| remove).chain(settings.iter().filter(|_| !remove)) {
        match setting {
            Setting::Preamble(key, value) if remove && document == json!({ *key: value }) => {
                document = json!({})
            }
            Setting::Preamble(..) if remove => {}
            Setting::Entry(path, _) | Setting::Item(path, _) if remove => remove_json(&mut document, path),
            Setting::Preamble(key, value) => drop(slot(&mut document, &[key], value.clone())?),
            Setting::Entry(path, value) => {
                merged.kept.extend(
                    (!is_ours(&slot(&mut document, path, value.clone())?.to_string()))
                        .then(|| path.join(".")),
                );
            }
            Setting::Item(path, value) => {
                let items = slot(&mut document, path, json!([]))?
                    .as_array_mut()
                    .ok_or_else(|| format!("{} is not a list", path.join(".")))?;
                if !items.iter().any(|item| is_ours(&item.to_string())) {
                    items.push(value.clone());
                }
            }
        }
    }
    if document == original {
        old.clone_into(&mut merged.text);
    } else if document != json!({}) {
        let indent = old
            .lines()
            .nth(1)
            .map(|line| &line[..line.len() - line.trim_start().len()])
            .filter(|it| !it.is_empty());
        let format = serde_json::ser::PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
        let mut text = Vec::new();
        document
            .serialize(&mut serde_json::Serializer::with_formatter(&mut text, format))
            .map_err(|error| error.to_string())?;
        merged.text = String::from_utf8_lossy(&text).into_owned() + "\n";
    }
    Ok(merged)
}

/// The value at `path`, which is `absent` if there was none.
fn slot<'v>(mut at: &'v mut Value, path: &[&str], absent: Value) -> Result<&'v mut Value, String> {
    for (depth, key) in path.iter().enumerate() {
        let object = at.as_object_mut().ok_or_else(|| format!("what should hold {key} is not an object"))?;
        at = object
            .entry(*key)
            .or_insert_with(|| if depth + 1 == path.len() { absent.clone() } else { json!({}) });
    }
    Ok(at)
}

/// Removes what is ours at `path`, and whatever that leaves empty.
fn remove_json(parent: &mut Value, path: &[&str]) {
    let Some(value) =
        path.first().and_then(|key| parent.get_mut(key)).filter(|value| is_ours(&value.to_string()))
    else {
        return;
    };
    match value {
        Value::Object(_) if path.len() > 1 => remove_json(value, &path[1..]),
        Value::Array(items) => {
            // The user may have added a handler of their own to our group.
            items.iter_mut().for_each(|item| remove_json(item, &["hooks"]));
            items.retain(|item| {
                !is_ours(&item.to_string())
                    && item.as_object().is_none_or(|it| it.keys().any(|key| key != "matcher"))
            });
        }
        _ => *value = json!({}),
    }
    if let (true, Some(parent)) = (*value == json!({}) || *value == json!([]), parent.as_object_mut()) {
        parent.shift_remove(path[0]);
    }
}

fn merge_toml(old: &str, settings: &[Setting], remove: bool) -> Result<Merged, String> {
    let mut document: DocumentMut =
        old.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let (original, mut kept) = (document.to_string(), Vec::new());
    for setting in settings {
        let (Setting::Entry(path, value) | Setting::Item(path, value)) = setting else { continue };
        if remove {
            remove_toml(document.as_table_mut(), path);
            continue;
        }
        let (key, parents) = path.split_last().expect("a setting has a path");
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for parent in parents {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            table = table
                .entry(parent)
                .or_insert(Item::Table(implicit))
                .as_table_like_mut()
                .ok_or_else(|| format!("{parent} is not a table"))?;
        }
        if let (Setting::Item(..), Item::Table(new)) = (setting, to_toml(value)) {
            let items = table
                .entry(key)
                .or_insert(toml_edit::array())
                .as_array_of_tables_mut()
                .ok_or_else(|| format!("{key} is not a list of tables"))?;
            if !items
                .iter()
                .any(|item| item.get("command").and_then(Item::as_str) == value["command"].as_str())
            {
                items.push(new);
            }
        } else if !is_ours(&table.entry(key).or_insert(to_toml(value)).to_string()) {
            kept.push(path.join("."));
        }
    }
    Ok(Merged {
        text: Some(document.to_string()).filter(|text| *text != original).unwrap_or_else(|| old.to_owned()),
        kept,
    })
}

fn remove_toml(table: &mut dyn TableLike, path: &[&str]) {
    let Some(item) = table.get_mut(path[0]) else { return };
    let is_gone = match item {
        Item::ArrayOfTables(items) => {
            items.retain(|item| !is_ours(&item.to_string()));
            items.is_empty()
        }
        item if path.len() > 1 => {
            item.as_table_like_mut().filter(|inner| !inner.is_empty()).is_some_and(|inner| {
                remove_toml(inner, &path[1..]);
                inner.is_empty()
            })
        }
        item => is_ours(&item.to_string()),
    };
    if is_gone {
        table.remove(path[0]);
    }
}

/// Our settings hold only tables, lists of text, text and whole numbers.
fn to_toml(value: &Value) -> Item {
    match value {
        Value::Object(fields) => {
            Item::Table(fields.iter().map(|(key, value)| (key, to_toml(value))).collect())
        }
        Value::Array(items) => {
            toml_edit::value(items.iter().filter_map(Value::as_str).collect::<toml_edit::Array>())
        }
        Value::Number(number) => toml_edit::value(number.as_i64().unwrap_or_default()),
        other => toml_edit::value(other.as_str().unwrap_or_default()),
    }
}
