//! Our settings in a TOML file, whose comments and layout stay.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::setting::{Merged, Setting, is_ours};

pub fn add(old: &str, settings: &[Setting]) -> Result<Merged, String> {
    let mut document = parse(old)?;
    let original = document.to_string();
    let mut kept = Vec::new();
    for setting in settings {
        kept.extend(add_setting(&mut document, setting)?);
    }
    Ok(Merged {
        text: new_text(old, &original, &document),
        kept,
    })
}

pub fn remove(old: &str, settings: &[Setting]) -> Result<Merged, String> {
    let mut document = parse(old)?;
    let original = document.to_string();
    for setting in settings {
        if let Setting::Entry(path, _) | Setting::Item(path, _) = setting {
            remove_ours(document.as_table_mut(), path);
        }
    }
    Ok(Merged::new(new_text(old, &original, &document)))
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse()
        .map_err(|error: toml_edit::TomlError| error.message().to_owned())
}

/// The text of `document`. It is `old`, byte for byte, if that still prints as `original`.
fn new_text(old: &str, original: &str, document: &DocumentMut) -> String {
    let text = document.to_string();
    if text == original {
        old.to_owned()
    } else {
        text
    }
}

/// Returns the setting's name if the user has a value of their own for it.
fn add_setting(document: &mut DocumentMut, setting: &Setting) -> Result<Option<String>, String> {
    let (Setting::Entry(path, value) | Setting::Item(path, value)) = setting else {
        return Ok(None);
    };
    let (key, parents) = path.split_last().expect("a setting has a path");
    let table = table_at(document, parents)?;
    if let (Setting::Item(..), Item::Table(new)) = (setting, to_toml(value)) {
        let items = table
            .entry(key)
            .or_insert(toml_edit::array())
            .as_array_of_tables_mut();
        let items = items.ok_or_else(|| format!("{key} is not a list of tables"))?;
        let command = value["command"].as_str();
        if !items
            .iter()
            .any(|item| item.get("command").and_then(Item::as_str) == command)
        {
            items.push(new);
        }
        return Ok(None);
    }
    let present = table.entry(key).or_insert(to_toml(value));
    Ok((!is_ours(&present.to_string())).then(|| path.join(".")))
}

/// The table at `path`, which is made if it is missing.
fn table_at<'d>(
    document: &'d mut DocumentMut,
    path: &[&str],
) -> Result<&'d mut dyn TableLike, String> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in path {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let item = table.entry(key).or_insert(Item::Table(implicit));
        table = item
            .as_table_like_mut()
            .ok_or_else(|| format!("{key} is not a table"))?;
    }
    Ok(table)
}

/// Removes what is ours at `path`, and whatever that leaves empty.
fn remove_ours(table: &mut dyn TableLike, path: &[&str]) {
    let Some(item) = table.get_mut(path[0]) else {
        return;
    };
    let is_gone = match item {
        Item::ArrayOfTables(items) => {
            items.retain(|item| !is_ours(&item.to_string()));
            items.is_empty()
        }
        item if path.len() > 1 => match item.as_table_like_mut() {
            Some(inner) if !inner.is_empty() => {
                remove_ours(inner, &path[1..]);
                inner.is_empty()
            }
            _ => false,
        },
        item => is_ours(&item.to_string()),
    };
    if is_gone {
        table.remove(path[0]);
    }
}

/// Our settings hold only tables, lists of text, text and whole numbers.
fn to_toml(value: &Value) -> Item {
    match value {
        Value::Object(fields) => Item::Table(
            fields
                .iter()
                .map(|(key, value)| (key, to_toml(value)))
                .collect(),
        ),
        Value::Array(items) => toml_edit::value(
            items
                .iter()
                .filter_map(Value::as_str)
                .collect::<toml_edit::Array>(),
        ),
        Value::Number(number) => toml_edit::value(number.as_i64().unwrap_or_default()),
        other => toml_edit::value(other.as_str().unwrap_or_default()),
    }
}
