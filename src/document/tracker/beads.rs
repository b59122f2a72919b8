//! The issues of Beads, as `.beads/issues.jsonl` or `bd export` has them.

use std::collections::HashSet;

use serde_json::Value;

use super::fields::{Fields, criteria};
use crate::document::contents::Contents;
use crate::document::entry::Entry;
use crate::model::TaskState;
use crate::model::text::is_among;

const NOT_WORK: &str = "message molecule gate event agent rig role convoy";
const WAITS: &str = "blocks conditional-blocks waits-for";

pub fn read(issues: Vec<Value>) -> Contents {
    let mut contents = Contents::named("beads");
    // Each id begins with the name of its project.
    contents.home = Some("beads".to_owned());
    let mut left_out = HashSet::new();
    let mut work = Vec::new();
    for issue in issues {
        let mut fields = Fields::of(issue);
        let id = fields.text("id");
        let record = fields.text("_type");
        let status = fields.text("status");
        let kind = fields.text("issue_type");
        if record == "memory" {
            contents.keep_text(&format!("{}: {}", fields.text("key"), fields.text("value")));
        } else if !["", "issue"].contains(&record.as_str()) {
            contents.skip(format!("records of the type {record}"));
        } else if status == "tombstone" {
            contents.skip("deleted issues");
        } else if is_among(NOT_WORK, &kind) {
            contents.skip(format!("issues of the type {kind}, which is not work"));
        } else if fields.take("ephemeral") == true {
            contents.skip("ephemeral issues");
        } else if fields.take("is_template") == true {
            contents.skip("templates");
        } else {
            work.push((id, status, kind, fields));
            continue;
        }
        left_out.insert(id);
    }
    for (id, ..) in &work {
        left_out.remove(id);
    }
    for (id, status, kind, fields) in work {
        contents
            .entries
            .push(entry(fields, &id, &status, &kind, &left_out));
    }
    contents
}

/// A link to one of the issues that are `left_out` is kept as text.
fn entry(
    mut fields: Fields,
    id: &str,
    status: &str,
    kind: &str,
    left_out: &HashSet<String>,
) -> Entry {
    let mut entry = fields.begin_entry(id);
    entry.date = fields.time("created_at");
    entry.closed = fields.time("closed_at");
    entry.summary = fields.text("close_reason");
    entry.criteria = criteria(&fields.text("acceptance_criteria"));
    if kind != "task" {
        entry.add_labels(kind);
    }
    entry.add_text(&fields.text("description"));
    entry.add_named_text("Design", &fields.text("design"));
    entry.add_named_text("Notes", &fields.text("notes"));
    for mut comment in fields.list("comments").into_iter().map(Fields::of) {
        entry.add_comment(
            &comment.text("author"),
            comment.time("created_at"),
            &comment.text("text"),
        );
    }

    entry.parent = fields.texts("parent").pop();
    for mut dependency in fields.list("dependencies").into_iter().map(Fields::of) {
        // `bd show --json` has the other issue itself here.
        let [target, kind] = [["depends_on_id", "id"], ["dependency_type", "type"]].map(|names| {
            let mut values = names.into_iter().map(|name| dependency.text(name));
            values.find(|value| !value.is_empty()).unwrap_or_default()
        });
        if left_out.contains(&target) {
            entry.add_named_text(&kind, &format!("{target}, which was not imported"));
        } else if kind == "parent-child"
            && entry.parent.as_ref().is_none_or(|parent| *parent == target)
        {
            entry.parent = Some(target);
        } else if kind.is_empty() || is_among(WAITS, &kind) {
            entry.needs.push(target);
        } else {
            entry.add_named_text(&kind, &target);
        }
    }

    let until = fields.time("defer_until");
    let mut entry = fields.finish_entry(entry, status);
    if until.is_some() && matches!(entry.state(), TaskState::Pending | TaskState::Deferred) {
        entry.state = Some(TaskState::Deferred);
        entry.until = until;
    }
    entry
}
