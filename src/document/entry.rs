//! One task as a file has it, and the stamp by which `import` tells what was edited there.

use std::fmt::Display;

use super::title;
use crate::model::text::clip;
use crate::model::{Fact, Facts, Label, Name, Priority, Sum, TaskId, TaskState, Timestamp, Tokens};

/// Its text is not yet checked against any limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Counted from 1, and 0 in a file that has no lines to speak of.
    pub line: usize,
    pub date: Option<Timestamp>,
    pub title: String,
    pub owner: Option<String>,
    pub harness: Option<String>,
    pub state: Option<TaskState>,
    /// What `Task: id=` says, or the id that a plan or a tracker shows.
    pub alias: Option<String>,
    /// What it is known by within its plan or tracker, in lower case. If that has several lists,
    /// the name of its list and a slash come first.
    pub key: Option<String>,
    pub id_spelling: IdSpelling,
    /// The title that release 0.1.0 gave it, and knew it by.
    pub former_title: Option<String>,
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
    pub parent: Option<String>,
    /// The other ends of the same two links, where a tracker states those.
    pub children: Vec<String>,
    pub blocks: Vec<String>,
    pub labels: Vec<String>,
    pub priority: Option<Priority>,
    pub urls: Vec<String>,
    pub closed: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Author, time and text.
    pub notes: Vec<(String, Timestamp, String)>,
    /// Its tracker says so, with or without a task that it waits for.
    pub is_blocked: bool,
    /// What its file has left out, which is not the same as saying that there is none.
    pub unstated: Vec<Part>,
    pub stamp: Option<Stamp>,
    /// For an item of a file that follows no grammar: the headings above it, but for dates and
    /// states. For one of a tracker: its list or its archive, which has ids of its own.
    pub topic: Option<String>,
    /// Where it breaks the grammar, each with its line.
    pub faults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    State,
    Body,
    Labels,
    Owner,
    Needs,
    Parent,
}

/// Which ways of writing an id mean the same item. Letter case never counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum IdSpelling {
    #[default]
    Exact,
    /// `task-7`, `BACK-007` and `7` are one task, since a project can change its prefix.
    AnyPrefix,
}

impl IdSpelling {
    pub(super) fn key_of(self, id: &str) -> String {
        let id = id.to_lowercase();
        if self == Self::Exact {
            return id;
        }
        let (prefix, number) = id.rsplit_once('-').unwrap_or(("", &id));
        let numbers: Option<Vec<_>> = number
            .split('.')
            .map(|part| Some(part.parse::<u64>().ok()?.to_string()))
            .collect();
        match numbers {
            Some(numbers) if prefix == "draft" => format!("draft-{}", numbers.join(".")),
            Some(numbers) => numbers.join("."),
            None => id,
        }
    }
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
    pub until: Option<Timestamp>,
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

    /// Whether it is an entry in the grammar of HANDOFF.md, which has the newest first and names
    /// other tasks as the command line does.
    pub fn follows_grammar(&self) -> bool {
        self.key.is_none() && self.topic.is_none()
    }

    /// The name of its list, if its plan or tracker has several.
    pub fn list(&self) -> Option<&str> {
        Some(self.key.as_ref()?.rsplit_once('/')?.0)
    }

    /// The key that an entry with this id would have in the same list.
    pub fn key_of_sibling(&self, id: &str) -> String {
        let key = self.id_spelling.key_of(id);
        match self.list() {
            Some(list) => format!("{list}/{key}"),
            None => key,
        }
    }

    pub fn name(&self) -> String {
        match &self.alias {
            Some(alias) => alias.clone(),
            None => format!("'{}'", self.title),
        }
    }

    /// Where a message says that it stands.
    pub fn place(&self) -> String {
        match (&self.key, &self.alias, self.line) {
            (Some(key), _, 0) if key.contains('/') => key.clone(),
            (_, Some(alias), 0) => alias.clone(),
            (_, None, 0) => clip(&self.title, 60).into_owned(),
            (_, _, line) => format!("line {line}"),
        }
    }

    pub fn add_fault(&mut self, fault: impl Display) {
        self.faults.push(format!("{}: {fault}", self.place()));
    }

    /// Keeps it from being handed out, where no dependency would.
    pub fn defer_as_blocked(&mut self) {
        self.state = Some(TaskState::Deferred);
        self.add_named_text("Status", "blocked");
    }

    /// Gives it the id that its plan or tracker has for it.
    pub(super) fn set_id(&mut self, id: &str) {
        self.alias = Some(id.to_owned());
        self.key = Some(id.to_lowercase());
    }

    pub(super) fn add_text(&mut self, text: &str) {
        let text = text.trim_start_matches(['\n', '\r']).trim_end();
        if !self.body.is_empty() && !text.is_empty() {
            self.body.push_str("\n\n");
        }
        self.body.push_str(text);
    }

    /// Takes the lines below an item. Checkboxes become steps, and the rest is its body.
    pub(super) fn add_details(&mut self, lines: &[&str]) {
        let mut body = Vec::new();
        let mut is_code = false;
        for line in lines {
            is_code ^= line.trim_start().starts_with("```");
            match title::step(line) {
                Some(step) if !is_code => self.steps.push(step),
                _ => body.push(*line),
            }
        }
        self.add_text(&title::dedented(&body));
        if self.state() == TaskState::Pending && self.steps.iter().any(|(_, done)| *done) {
            self.state = Some(TaskState::InProgress);
        }
    }

    /// A heading has no box to check, so it is completed when all of its steps are.
    pub(super) fn complete_by_steps(&mut self) {
        if !self.steps.is_empty() && self.steps.iter().all(|(_, done)| *done) {
            self.state = Some(TaskState::Completed);
        }
    }

    /// Keeps in the body what has no field of its own.
    pub(super) fn add_named_text(&mut self, name: &str, text: &str) {
        match text.trim() {
            "" => {}
            text if text.contains('\n') => self.add_text(&format!("{name}:\n{text}")),
            text => self.add_text(&format!("{name}: {text}")),
        }
    }

    /// Adds each of the labels between the commas of `text`.
    pub(super) fn add_labels(&mut self, text: &str) {
        for text in text.split(',').filter(|text| !text.trim().is_empty()) {
            match text.parse::<Label>().map(|label| label.to_string()) {
                Ok(label) if self.labels.contains(&label) => {}
                Ok(label) => self.labels.push(label),
                Err(_) => self.add_named_text("Label", text),
            }
        }
    }

    /// The first who can own it does, and the others are named in the body.
    pub(super) fn add_assignee(&mut self, text: &str) {
        let name = text.trim().trim_start_matches('@');
        if !names_someone(name) {
            return;
        }
        if self.owner.is_none() && name.parse::<Name>().is_ok() {
            self.owner = Some(name.to_owned());
        } else {
            self.add_named_text("Also assigned", name);
        }
    }

    pub(super) fn add_comment(&mut self, author: &str, time: Option<Timestamp>, text: &str) {
        let author = author.trim_start_matches('@');
        let author = if author.parse::<Name>().is_ok() {
            author
        } else {
            "unknown"
        };
        if !text.trim().is_empty() {
            let time = time.or(self.date).unwrap_or_default();
            self.notes.push((
                author.to_owned(),
                time,
                text.replace("\r\n", "\n").trim().to_owned(),
            ));
        }
    }

    pub fn facts(&self) -> Facts {
        let priority = self.priority.map(|priority| priority.0.to_string());
        let until = self.until.map(|until| until.to_string());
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
            ("label", &self.labels),
            ("url", &self.urls),
            ("parent", self.parent.as_slice()),
            ("priority", priority.as_slice()),
            ("until", until.as_slice()),
            (
                "id",
                self.key
                    .as_ref()
                    .and(self.alias.as_ref())
                    .map_or(&[], std::slice::from_ref),
            ),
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
pub fn is_task_id(text: &str) -> bool {
    (4..=64).contains(&text.len())
        && text
            .bytes()
            .all(|c| c.is_ascii_alphanumeric() || c == b'_' || c == b'-')
}

/// Whether an owner's place holds a name, and not a word for nobody.
pub fn names_someone(text: &str) -> bool {
    !["", "unassigned", "none", "nobody", "tbd"].contains(&&*text.to_lowercase())
}
