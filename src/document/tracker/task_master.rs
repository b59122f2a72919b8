//! The `tasks.json` of Task Master. It has a list for each tag, or in its first form a single one.

use std::collections::HashSet;

use serde_json::Value;

use super::fields::{Fields, criteria, text_of};
use crate::document::contents::Contents;
use crate::document::entry::Entry;

const USUAL_TAG: &str = "master";

pub fn is_one(file: &Value) -> bool {
    let has_tasks = |list: &Value| {
        list["tasks"]
            .as_array()
            .is_some_and(|tasks| tasks.iter().all(|task| task.get("id").is_some()))
    };
    has_tasks(file)
        || file
            .as_object()
            .is_some_and(|tags| tags.values().any(has_tasks))
}

pub fn read(file: Value) -> Contents {
    let mut tags = match file {
        Value::Object(tags) if !file_is_untagged(&tags) => Vec::from_iter(tags),
        file => vec![(USUAL_TAG.to_owned(), file)],
    };
    // Its tasks get their ids for aliases, and those of the other tags a prefix.
    tags.sort_by_key(|(tag, _)| tag != USUAL_TAG);
    let mut contents = Contents::named("task-master");
    for (tag, list) in tags {
        let mut list = Fields::of(list);
        let about = Fields::of(list.take("metadata")).text("description");
        if !about.is_empty() {
            contents.keep_text(&format!("{tag}: {about}"));
        }
        for task in list.list("tasks") {
            read_task(&mut contents.entries, &tag, Fields::of(task));
        }
    }
    contents
}

fn file_is_untagged(file: &serde_json::Map<String, Value>) -> bool {
    file.get("tasks").is_some_and(Value::is_array)
}

fn read_task(entries: &mut Vec<Entry>, tag: &str, mut fields: Fields) {
    let id = fields.text("id");
    let subtasks = fields.list("subtasks");
    let needs = fields.texts("dependencies");
    let task = entry(fields, tag, &id, needs);
    let priority = task.priority;
    entries.push(task);

    let siblings: HashSet<_> = subtasks
        .iter()
        .map(|subtask| text_of(&subtask["id"]))
        .collect();
    let in_full = |own: &str| {
        if own.contains('.') {
            own.to_owned()
        } else {
            format!("{id}.{own}")
        }
    };
    for mut fields in subtasks.into_iter().map(Fields::of) {
        let own_id = in_full(&fields.text("id"));
        let mut needs = fields.texts("dependencies");
        for need in needs.iter_mut().filter(|need| siblings.contains(*need)) {
            *need = in_full(need);
        }
        let mut subtask = entry(fields, tag, &own_id, needs);
        subtask.parent = Some(id.clone());
        subtask.priority = subtask.priority.or(priority);
        entries.push(subtask);
    }
}

fn entry(mut fields: Fields, tag: &str, id: &str, needs: Vec<String>) -> Entry {
    let mut entry = fields.begin_entry(id);
    entry.key = entry.key.map(|key| format!("{}/{key}", tag.to_lowercase()));
    entry.topic = Some(tag.to_owned());
    entry.needs = needs;
    entry.date = fields.time("createdAt");
    if tag != USUAL_TAG {
        entry.add_labels(tag);
    }
    for text in fields.texts("acceptanceCriteria") {
        entry.criteria.extend(criteria(&text));
    }
    entry.add_text(&fields.text("description"));
    entry.add_text(&fields.text("details"));
    entry.add_named_text("Test strategy", &fields.text("testStrategy"));
    for known in ["parentTaskId", "parentId"] {
        fields.take(known);
    }
    let status = fields.text("status");
    fields.finish_entry(entry, &status)
}
