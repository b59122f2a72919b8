//! Tasks as HANDOFF.md. The page depends on the tasks alone, so every clone writes the same bytes.

use std::cmp::Reverse;

use super::escape;
use crate::document::entry::{Entry, is_task_id, plain_status};
use crate::model::text::printable;
use crate::model::{Priority, Task, TaskState};

pub fn write(tasks: &[Task]) -> String {
    let mut tasks: Vec<_> = tasks.iter().collect();
    tasks.sort_by_key(|task| Reverse((task.created.date(), task.number, task.id)));
    let mut page = "# Handoff\n".to_owned();
    for paragraph in tasks.into_iter().flat_map(paragraphs) {
        page.extend(["\n", &paragraph, "\n"]);
    }
    page
}

fn paragraphs(task: &Task) -> Vec<String> {
    let entry = Entry::from(task);
    let mut heading = format!(
        "## {} - {}",
        task.created.date(),
        escape::title(&entry.title)
    );
    for (label, name) in [("owner", &entry.owner), ("harness", &entry.harness)] {
        if let Some(name) = name {
            heading += &format!(" ({label}: {})", escape::name(name));
        }
    }
    let completed = task.state == TaskState::Completed;
    let begun =
        !matches!(task.state, TaskState::Pending | TaskState::Deferred) || task.progress().done > 0;
    let label = entry
        .alias
        .clone()
        .filter(|alias| is_task_id(alias))
        .unwrap_or_else(|| task.id.to_string());
    let summary = if entry.summary.is_empty() {
        plain_status(task.state)
    } else {
        &entry.summary
    };

    let mut paragraphs = vec![
        heading,
        "State:".to_owned(),
        format!(
            "{} In progress\n{} Completed",
            checkbox(begun),
            checkbox(completed)
        ),
        format!("Task: id={label}"),
        "Steps:".to_owned(),
        steps(&entry),
    ];
    let mut say = |label: &str, text: &str| {
        if !text.is_empty() {
            paragraphs.push(format!("{label}: {}", escape::prose(text)));
        }
    };
    say("Status", summary);
    say("Next action", &entry.next_action);
    if let (Some(owner), Some(expires)) = (&entry.owner, entry.lease) {
        say(
            "Lease",
            &format!("owner={owner}; expires={expires}; policy=release"),
        );
    }
    if let Some(reason) = &entry.superseded {
        say("Superseded", reason);
    }
    say("Details", &entry.body);
    if let Some(alias) = &entry.alias
        && !is_task_id(alias)
    {
        say("Alias", alias);
    }
    if let Some(branch) = &entry.branch {
        say("Branch", branch);
    }
    let lists = [
        ("Criterion", &entry.criteria),
        ("Verify", &entry.verify),
        ("Path", &entry.paths),
        ("Needs", &entry.needs),
        ("Label", &entry.labels),
    ];
    for (label, items) in lists {
        for item in items {
            say(label, item);
        }
    }
    for link in &task.commits {
        say(
            "Commit",
            &printable(&format!("{} {}", link.commit.short(), link.subject)),
        );
    }
    for (by, at, text) in &entry.notes {
        say(&format!("Note ({at} {})", escape::name(by)), text);
    }
    paragraphs.push(stamp(task, &entry));
    paragraphs
}

fn checkbox(checked: bool) -> &'static str {
    if checked { "- [x]" } else { "- [ ]" }
}

/// The grammar wants a step in every entry, and every step of a completed one checked.
fn steps(entry: &Entry) -> String {
    let completed = entry.state() == TaskState::Completed;
    if entry.steps.is_empty() {
        return format!("{} {}", checkbox(completed), escape::title(&entry.title));
    }
    let mut lines = Vec::new();
    for (text, done) in &entry.steps {
        let text = escape::inline(text).replace("~~", "&#126;~");
        if completed && !done {
            lines.push(format!("- [x] ~~{text}~~"));
        } else {
            lines.push(format!("{} {text}", checkbox(*done)));
        }
    }
    lines.join("\n")
}

/// The comment that holds what the grammar has no place for.
fn stamp(task: &Task, entry: &Entry) -> String {
    let mut stamp = format!(
        "<!-- git-handoff id={} state={} facts={}",
        task.id,
        task.state,
        entry.facts().0
    );
    if task.priority != Priority::default() {
        stamp.push_str(&format!(" priority={}", task.priority.0));
    }
    if let Some(edits) = task.imported.as_ref().and_then(|imported| imported.edits) {
        stamp.push_str(&format!(" edits={edits}"));
    }
    if let Some(parent) = task.parent {
        stamp.push_str(&format!(" parent={parent}"));
    }
    if let Some(estimate) = task.estimate {
        stamp.push_str(&format!(" estimate={estimate}"));
    }
    if let Some(until) = task.wakes() {
        stamp.push_str(&format!(" until={until}"));
    }
    if task.steps.is_empty() {
        stamp.push_str(" steps=none");
    }
    stamp + " -->"
}
