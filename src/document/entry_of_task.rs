//! A task as a page shows it, and as `import` would read it back from there.

use super::entry::{Entry, Stamp};
use crate::model::text::printable;
use crate::model::{Task, TaskId};

impl From<&Task> for Entry {
    fn from(task: &Task) -> Self {
        let claim = task.owner.as_ref();
        let mut entry = Self {
            date: Some(task.created),
            title: clean_line(&task.title),
            owner: claim.map(|claim| claim.by.name.to_string()),
            harness: claim
                .and_then(|claim| claim.harness.as_deref())
                .map(clean_line),
            state: Some(task.state),
            labels: task.labels.iter().map(|label| clean_line(label)).collect(),
            alias: task.alias.as_deref().map(clean_line),
            steps: task
                .steps
                .iter()
                .map(|step| (clean_line(&step.text), step.done))
                .collect(),
            summary: clean_prose(task.current_summary().map_or("", |text| text)),
            next_action: clean_prose(task.current_next_action().map_or("", |text| text)),
            body: clean_prose(task.body.as_deref().unwrap_or_default()),
            superseded: task.superseded.as_deref().map(clean_prose),
            lease: task.lease().map(|lease| lease.expires),
            branch: task.branch.as_deref().map(clean_line),
            criteria: task
                .criteria
                .iter()
                .map(|criterion| clean_line(criterion))
                .collect(),
            verify: task
                .verify
                .iter()
                .map(|command| clean_prose(command))
                .collect(),
            paths: task.paths.iter().map(|path| clean_line(path)).collect(),
            needs: task.needs.iter().map(TaskId::to_string).collect(),
            notes: task
                .notes
                .iter()
                .map(|note| (note.by.name.to_string(), note.at, clean_prose(&note.text)))
                .collect(),
            ..Self::default()
        };
        let Task {
            id,
            priority,
            parent,
            estimate,
            ..
        } = *task;
        let edits = task.imported.as_ref().and_then(|imported| imported.edits);
        entry.stamp = Some(Stamp {
            id,
            facts: entry.facts(),
            edits,
            priority,
            parent,
            estimate,
            until: task.wakes(),
        });
        entry
    }
}

/// A line as it will be read back from a page.
fn clean_line(text: &str) -> String {
    printable(text).replace('\u{a0}', " ")
}

/// Several lines as they will be read back from a page. Tabs stay, and spaces at line ends go.
fn clean_prose(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let columns: Vec<_> = line.split('\t').map(clean_line).collect();
        lines.push(columns.join("\t").trim_end().to_owned());
    }
    lines.join("\n").trim().to_owned()
}
