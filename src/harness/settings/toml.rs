//! Our settings in a TOML file, whose comments and layout stay.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::setting::{Merged, Setting, is_ours};

pub fn merge(old: &str, settings: &[Setting], remove: bool) -> Result<Merged, String> {
    let mut document: DocumentMut =
        old.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let original = document.to_string();
    let mut kept = Vec::new();
    for setting in settings {
        let (Setting::Entry(path, value) | Setting::Item(path, value)) = setting else { continue };
        if remove {
            take_out(document.as_table_mut(), path);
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

fn take_out(table: &mut dyn TableLike, path: &[&str]) {
    let Some(item) = table.get_mut(path[0]) else { return };
    let is_gone = match item {
        Item::ArrayOfTables(items) => {
            items.retain(|item| !is_ours(&item.to_string()));
            items.is_empty()
        }
        item if path.len() > 1 => {
            item.as_table_like_mut().filter(|inner| !inner.is_empty()).is_some_and(|inner| {
                take_out(inner, &path[1..]);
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
