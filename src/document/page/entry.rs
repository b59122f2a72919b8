//! One task on a page, and the stamp by which `import` tells what was edited there.

use crate::model::text::printable;
use crate::model::{Fact, Facts, Priority, Sum, Task, TaskId, TaskState, Timestamp, Tokens};

/// A task as a page shows it. Its text is not yet checked against any limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Counted from 1.
    pub line: usize,
    pub date: Option<Timestamp>,
    pub title: String,
    pub owner: Option<String>,
    pub harness: Option<String>,
    pub state: Option<TaskState>,
    /// What `Task: id=` says.
    pub label: Option<String>,
    pub steps: Vec<(String, bool)>,
    pub summary: String,
    pub next_action: String,
    pub body: String,
    pub superseded: Option<String>,
    pub lease: Option<Timestamp>,
    pub branch: Option<String>,
    pub criteria: Vec<String>,
    pub verify: Vec<String>,
    pub paths: Vec<String>,
    pub needs: Vec<String>,
    /// Author, time and text.
    pub notes: Vec<(String, Timestamp, String)>,
    pub stamp: Option<Stamp>,
    /// For an item of a file that follows no grammar: the headings above it, but for dates and
    /// states.
    pub topic: Option<String>,
    /// Where it breaks the grammar, each with its line.
    pub faults: Vec<String>,
}

/// What `render` leaves in a comment under each heading, so that `import` can tell what was edited.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub id: TaskId,
    pub facts: Facts,
    pub edits: Option<u32>,
    pub priority: Priority,
    pub parent: Option<TaskId>,
    pub estimate: Option<Tokens>,
}

impl Stamp {
    pub fn sum(&self) -> Sum {
        Sum::derived(&[&self.facts.0, &self.edits.unwrap_or(0).to_string()])
    }
}

impl Entry {
    pub fn state(&self) -> TaskState {
        self.state.unwrap_or(TaskState::Pending)
    }

    pub fn facts(&self) -> Facts {
        let mut facts = vec![
            Fact::Title(&self.title),
            Fact::State(self.state()),
            Fact::Owner(self.owner.as_deref().unwrap_or_default()),
            Fact::Summary(&self.summary),
            Fact::NextAction(&self.next_action),
            Fact::Body(&self.body),
        ];
        facts.extend(
            self.steps
                .iter()
                .map(|(text, done)| Fact::Step(text, *done)),
        );
        let lists = [
            ("criterion", &self.criteria[..]),
            ("verify", &self.verify),
            ("path", &self.paths),
            ("needs", &self.needs),
            ("branch", self.branch.as_slice()),
        ];
        for (label, items) in lists {
            facts.extend(items.iter().map(|item| Fact::Item(label, item)));
        }
        facts.extend(
            self.notes
                .iter()
                .map(|(_, _, text)| Fact::Item("note", text)),
        );
        Facts::of(facts)
    }
}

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
            label: task.alias.as_deref().map(clean_line),
            steps: task
                .steps
                .iter()
                .map(|step| (clean_line(&step.text), step.done))
                .collect(),
            summary: clean_prose(task.summary.as_deref().unwrap_or_default()),
            next_action: clean_prose(task.next_action.as_deref().unwrap_or_default()),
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

/// The status line of a task that has no summary.
pub fn plain_status(state: TaskState) -> &'static str {
    match state {
        TaskState::Pending => "Pending.",
        TaskState::InProgress => "In progress.",
        TaskState::Testing => "Testing.",
        TaskState::Completed => "Complete.",
        TaskState::Deferred => "Deferred.",
    }
}

/// Whether `Task: id=` may hold this.
pub fn is_label(text: &str) -> bool {
    (4..=64).contains(&text.len())
        && text
            .bytes()
            .all(|c| c.is_ascii_alphanumeric() || c == b'_' || c == b'-')
}
