//! An edit of a task.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{
    Alias, Branch, Imported, Label, Line, Note, PathKind, Priority, Prose, RepoPath, Step, Task,
    TaskId, Text, Title, Tokens, Unknown,
};

/// A change to some of a task's fields. Lists are added to and dropped from, so concurrent edits
/// combine.
#[apply(stored)]
#[derive(Default)]
pub struct Edit {
    pub title: Option<Title>,
    pub alias: Option<Alias>,
    pub body: Option<Text>,
    pub summary: Option<Text>,
    pub next_action: Option<Text>,
    pub priority: Option<Priority>,
    pub parent: Option<TaskId>,
    pub estimate: Option<Tokens>,
    pub branch: Option<Branch>,
    pub steps: Vec<Step>,
    pub criteria: Vec<Line>,
    pub verify: Vec<Text>,
    pub paths: Vec<RepoPath>,
    pub path_kinds: BTreeMap<RepoPath, PathKind>,
    pub needs: Vec<TaskId>,
    pub labels: Vec<Label>,
    pub drop_criteria: Vec<Line>,
    pub drop_verify: Vec<Text>,
    pub drop_paths: Vec<RepoPath>,
    pub drop_needs: Vec<TaskId>,
    pub drop_labels: Vec<Label>,
    pub drop_parent: bool,
    /// These three come only from an import.
    pub notes: Vec<Note>,
    pub urls: Vec<Line>,
    pub imported: Option<Imported>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Edit {
    /// The texts that this edit writes.
    pub fn prose(&self) -> impl Iterator<Item = (Prose, &str)> {
        [
            (Prose::Title, self.title.as_deref()),
            (Prose::Body, self.body.as_deref()),
            (Prose::Summary, self.summary.as_deref()),
            (Prose::NextAction, self.next_action.as_deref()),
        ]
        .into_iter()
        .filter_map(|(field, text)| Some((field, text?)))
    }

    pub fn apply_to(&self, task: &mut Task) {
        let texts = [
            (&mut task.body, &self.body),
            (&mut task.summary, &self.summary),
            (&mut task.next_action, &self.next_action),
        ];
        for (field, text) in texts {
            if let Some(text) = text {
                *field = text.clone().filled();
            }
        }
        if let Some(title) = &self.title {
            task.title = title.clone();
        }
        task.alias = self.alias.clone().or(task.alias.take());
        task.priority = self.priority.unwrap_or(task.priority);
        if self.drop_parent {
            task.parent = None;
        }
        task.parent = self.parent.or(task.parent);
        task.estimate = self.estimate.or(task.estimate);
        task.branch = self.branch.clone().or(task.branch.take());
        task.imported = self.imported.clone().or(task.imported.take());

        edit_list(&mut task.criteria, &self.drop_criteria, &self.criteria);
        edit_list(&mut task.verify, &self.drop_verify, &self.verify);
        edit_list(&mut task.needs, &self.drop_needs, &self.needs);
        edit_list(&mut task.labels, &self.drop_labels, &self.labels);
        edit_list(&mut task.paths, &self.drop_paths, &self.paths);
        task.path_kinds.retain(|path, _| task.paths.contains(path));
        task.path_kinds.extend(self.path_kinds.clone());
        add_new(&mut task.urls, &self.urls);
        for note in &self.notes {
            if task.notes.iter().all(|old| old != note) {
                task.notes.push_back_mut(note.clone());
            }
        }
        for step in &self.steps {
            if task.steps.iter().all(|old| old.id != step.id) {
                task.steps.push(step.clone());
            }
        }
    }
}

fn edit_list<T: PartialEq + Clone>(list: &mut Vec<T>, dropped: &[T], added: &[T]) {
    list.retain(|item| !dropped.contains(item));
    add_new(list, added);
}

/// Appends those of `items` that the list lacks.
pub(super) fn add_new<'a, T: PartialEq + Clone + 'a>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = &'a T>,
) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
