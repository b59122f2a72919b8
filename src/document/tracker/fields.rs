//! The fields of one item of a tracker. A reader takes out those that it knows, and the rest is
//! kept as text.

use serde_json::Value;

use crate::document::entry::Entry;
use crate::document::text::with_plain_line_ends;
use crate::document::{status, title};
use crate::model::calendar::read_time;
use crate::model::text::{listed, slug};
use crate::model::{TaskState, Timestamp};

/// These change with any edit, or only count other fields. In a task's body they would make every
/// import overwrite that.
const BOOKKEEPING: [&str; 9] = [
    "updated_at",
    "updated_date",
    "last_activity",
    "content_hash",
    "dependency_count",
    "dependent_count",
    "comment_count",
    "previous_status",
    "ordinal",
];

/// A name finds its field in snake case or in camel case.
pub struct Fields(Vec<(String, Value)>);

fn is_same_name(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| {
        name.bytes()
            .filter(|c| *c != b'_')
            .map(|c| c.to_ascii_lowercase())
    });
    one.eq(other)
}

/// A value as people would read it. An object that stands for a person or a label gives its name.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => with_plain_line_ends(text).trim().to_owned(),
        Value::Array(items) => listed(items.iter().map(text_of)),
        Value::Object(fields) if fields.is_empty() => String::new(),
        Value::Object(fields) => match ["login", "name", "title"]
            .iter()
            .find_map(|name| fields.get(*name))
        {
            Some(name) => text_of(name),
            None => value.to_string(),
        },
        Value::Bool(true) | Value::Number(_) => value.to_string(),
    }
}

impl Fields {
    pub fn of(item: Value) -> Self {
        match item {
            Value::Object(fields) => Self(Vec::from_iter(fields)),
            _ => Self(Vec::new()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| is_same_name(own, name))
    }

    pub fn take(&mut self, name: &str) -> Value {
        let at = self.0.iter().position(|(own, _)| is_same_name(own, name));
        at.map(|at| self.0.remove(at).1).unwrap_or_default()
    }

    pub fn text(&mut self, name: &str) -> String {
        text_of(&self.take(name))
    }

    /// One value counts as a list of one.
    pub fn list(&mut self, name: &str) -> Vec<Value> {
        let mut value = self.take(name);
        if let Some(nodes) = value.get_mut("nodes") {
            value = nodes.take();
        }
        match value {
            Value::Null => Vec::new(),
            Value::Array(items) => items,
            item => vec![item],
        }
    }

    pub fn texts(&mut self, name: &str) -> Vec<String> {
        self.list(name)
            .iter()
            .map(text_of)
            .filter(|text| !text.is_empty())
            .collect()
    }

    /// A time that cannot be read stays among the fields.
    pub fn time(&mut self, name: &str) -> Option<Timestamp> {
        let value = self.take(name);
        let time = read_time(&text_of(&value));
        if time.is_none() {
            self.0.push((name.to_owned(), value));
        }
        time
    }

    /// An entry with what all trackers call by the same names.
    pub fn begin_entry(&mut self, id: &str) -> Entry {
        let mut entry = Entry {
            title: self.text("title"),
            ..Entry::default()
        };
        if entry.title.is_empty() {
            entry.title = id.to_owned();
        }
        entry.set_id(
            if id.is_empty() {
                slug(&entry.title)
            } else {
                id.to_owned()
            }
            .as_str(),
        );
        for label in [self.texts("labels"), self.texts("tags")].concat() {
            entry.add_labels(&label);
        }
        let priority = self.take("priority");
        entry.priority = status::priority(&text_of(&priority));
        if entry.priority.is_none() {
            self.0.push(("priority".to_owned(), priority));
        }
        entry
    }

    /// Gives the entry its state and its owner, and keeps the fields that are left in its body.
    pub fn finish_entry(mut self, mut entry: Entry, status: &str) -> Entry {
        if !status::set_status(&mut entry, status) {
            entry.state = Some(TaskState::Pending);
            entry.add_named_text("Status", status);
        }
        entry.is_blocked = slug(status) == "blocked";
        for name in [self.texts("assignee"), self.texts("assignees")].concat() {
            entry.add_assignee(&name);
        }
        for name in BOOKKEEPING {
            self.take(name);
        }
        let named = self.0.iter().map(|(name, value)| (name, text_of(value)));
        let lines = named
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("{name}: {text}\n"));
        entry.add_text(&lines.collect::<String>());
        entry
    }
}

/// The criteria in a text: each item of a list, or each line if it has no list.
pub fn criteria(text: &str) -> Vec<String> {
    let mut criteria: Vec<String> = Vec::new();
    let mut is_in_item = false;
    for line in text.lines().map(str::trim) {
        match (title::after_bullet(line), criteria.last_mut()) {
            (None, _) if line.is_empty() => is_in_item = false,
            (None, Some(last)) if is_in_item => last.extend([" ", line]),
            (None, _) => criteria.push(line.to_owned()),
            (Some(item), _) => {
                let item = title::after_checkbox(item).map_or(item, |(_, text)| text);
                criteria.push(item.trim().to_owned());
                is_in_item = true;
            }
        }
    }
    criteria.retain(|criterion| !criterion.is_empty());
    criteria
}
