//! Our settings in a JSON file, whose order of keys and indentation stay.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::setting::{Merged, Setting, is_ours};

pub fn add(old: &str, settings: &[Setting]) -> Result<Merged, String> {
    let original = parse(old)?;
    let mut document = original.clone();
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
    let original = parse(old)?;
    let mut document = original.clone();
    for setting in settings.iter().rev() {
        match setting {
            Setting::Entry(path, _) | Setting::Item(path, _) | Setting::Retired(path) => {
                remove_ours(&mut document, path)
            }
            Setting::Preamble(key, value) if document == json!({ *key: value }) => {
                document = json!({})
            }
            Setting::Preamble(..) | Setting::Reworded { .. } => {}
        }
    }
    Ok(Merged::new(new_text(old, &original, &document)))
}

fn parse(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// The text of `document`. It is `old`, byte for byte, if nothing has changed since `original`.
fn new_text(old: &str, original: &Value, document: &Value) -> String {
    if document == original {
        old.to_owned()
    } else if *document == json!({}) {
        String::new()
    } else {
        indented_like(old, document)
    }
}

/// Returns the setting's name if the user has a value of their own for it.
fn add_setting(document: &mut Value, setting: &Setting) -> Result<Option<String>, String> {
    match setting {
        Setting::Preamble(key, value) => {
            value_at(document, &[key], value.clone())?;
            Ok(None)
        }
        Setting::Entry(path, value) => {
            let present = value_at(document, path, value.clone())?;
            Ok((!is_ours(&present.to_string())).then(|| path.join(".")))
        }
        Setting::Item(path, value) => {
            let items = value_at(document, path, json!([]))?.as_array_mut();
            let items = items.ok_or_else(|| format!("{} is not a list", path.join(".")))?;
            if !items.iter().any(|item| is_ours(&item.to_string())) {
                items.push(value.clone());
            }
            Ok(None)
        }
        Setting::Retired(path) => {
            remove_ours(document, path);
            Ok(None)
        }
        Setting::Reworded { path, old, new } => {
            reword(value_at(document, path, json!([]))?, old, new);
            Ok(None)
        }
    }
}

fn reword(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::String(text) if text == old => new.clone_into(text),
        Value::Array(items) => items.iter_mut().for_each(|item| reword(item, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|item| reword(item, old, new)),
        _ => {}
    }
}

fn indented_like(old: &str, document: &Value) -> String {
    let second = old.lines().nth(1).unwrap_or_default();
    let indent = second
        .strip_suffix(second.trim_start())
        .filter(|indent| !indent.is_empty());
    let format = PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
    let mut text = Vec::new();
    document
        .serialize(&mut Serializer::with_formatter(&mut text, format))
        .expect("a Vec takes any JSON");
    String::from_utf8_lossy(&text).into_owned() + "\n"
}

/// The value at `path`, which is `absent` if there was none.
fn value_at<'v>(
    mut at: &'v mut Value,
    path: &[&str],
    absent: Value,
) -> Result<&'v mut Value, String> {
    for (depth, key) in path.iter().enumerate() {
        let object = at
            .as_object_mut()
            .ok_or_else(|| format!("what should hold {key} is not an object"))?;
        at = object.entry(*key).or_insert_with(|| {
            if depth + 1 == path.len() {
                absent.clone()
            } else {
                json!({})
            }
        });
    }
    Ok(at)
}

/// Removes what is ours at `path`, and whatever that leaves empty.
fn remove_ours(parent: &mut Value, path: &[&str]) {
    let Some(value) = path.first().and_then(|key| parent.get_mut(key)) else {
        return;
    };
    if !is_ours(&value.to_string()) {
        return;
    }
    match value {
        Value::Object(_) if path.len() > 1 => remove_ours(value, &path[1..]),
        Value::Array(items) => {
            // The user may have added a handler of their own to our group.
            for item in items.iter_mut() {
                remove_ours(item, &["hooks"]);
            }
            items.retain(|item| {
                !is_ours(&item.to_string())
                    && item
                        .as_object()
                        .is_none_or(|group| group.keys().any(|key| key != "matcher"))
            });
        }
        _ => *value = json!({}),
    }
    let is_empty = *value == json!({}) || *value == json!([]);
    if is_empty && let Some(parent) = parent.as_object_mut() {
        parent.shift_remove(path[0]);
    }
}
