//! The sections of a rescue that need no transcript: the code and the task.

use super::{CODE, MOST_STEPS, TASK, Writer};
use crate::model::Task;
use crate::model::text::clip;
use crate::ops::handoffs::rescue::budget::Body;
use crate::ops::handoffs::rescue::code::{Code, Commit, Found};

impl Writer<'_> {
    pub(super) fn code(&mut self, task: &Task, code: &Code) {
        let branch = code.git.branch.as_deref().unwrap_or("a detached HEAD");
        let branch = clip(&self.tidier.line(branch), 100).into_owned();
        let position = match (code.git.commit, code.is_pushed) {
            (Some(commit), None) => format!("The work is on {branch}, at {}.", commit.short()),
            (Some(commit), Some(is_pushed)) => format!(
                "The work is on {branch}, at {}, which is {}pushed.",
                commit.short(),
                if is_pushed { "" } else { "not " }
            ),
            (None, _) if code.git.branch.is_some() => format!("The work is on {branch}."),
            (None, _) => "Where the work stands is not known.".to_owned(),
        };
        let (state, files) = uncommitted(task, &code.found);
        let files = files.iter().map(|file| self.tidier.line(file)).collect();
        self.add(CODE, format!("{position} {state}"), Body::List(files), 4);
        let commits = code
            .commits
            .iter()
            .map(|commit| self.commit(commit))
            .collect();
        self.list(CODE, "Its commits, newest first:", commits, 4);
        if code.has_stash {
            self.say(
                CODE,
                "What `git stash` holds for this branch has stayed in the agent's clone.",
            );
        }
    }

    fn commit(&mut self, commit: &Commit) -> String {
        let remark = if commit.is_included {
            ""
        } else {
            " (linked, but not part of this code)"
        };
        format!(
            "{} {}{remark}",
            commit.id.short(),
            self.tidier.line(&commit.subject)
        )
    }

    pub(super) fn task(&mut self, task: &Task) {
        let mut lines = Vec::new();
        lines.extend(
            task.next_action
                .iter()
                .map(|text| format!("Next action: {text}")),
        );
        lines.extend(task.summary.iter().map(|text| format!("Summary: {text}")));
        let open = task.steps.iter().filter(|step| !step.done);
        lines.extend(open.map(|step| format!("[ ] {}", step.text)));
        lines.extend(task.body.iter().map(|text| format!("Body: {text}")));
        lines.extend(
            task.criteria
                .iter()
                .map(|text| format!("Criterion: {text}")),
        );
        let notes = task.notes.iter().rev().take(3);
        lines.extend(notes.map(|note| format!("Note: {}", note.text)));
        let done = task.steps.iter().filter(|step| step.done);
        lines.extend(done.map(|step| format!("[x] {}", step.text)));
        let lines = lines
            .iter()
            .take(MOST_STEPS)
            .map(|line| self.tidier.line(line))
            .collect();
        let lead = format!(
            "{} is '{}'.",
            task.id,
            clip(&self.tidier.line(&task.title), 120)
        );
        self.add(TASK, lead, Body::List(lines), 4);
    }
}

/// What is known of the agent's uncommitted work, and its files.
fn uncommitted(task: &Task, found: &Found) -> (String, Vec<String>) {
    match (found, task.snapshots.last()) {
        (Found::Worktree { work, unfinished }, _) => {
            let halfway = unfinished.map(|command| {
                format!(
                    "`{command}` had stopped halfway, and what it had yet to apply is missing. "
                )
            });
            let files = if work.has_files() {
                "These files are uncommitted, and in its snapshot:"
            } else {
                "Nothing is uncommitted."
            };
            (halfway.unwrap_or_default() + files, work.file_names())
        }
        (Found::Commits(_), last) => {
            let gone =
                "Its worktree is gone or has other work, so nothing uncommitted comes with it.";
            match last.filter(|last| !last.files.is_empty()) {
                Some(last) => {
                    let earlier = last.commit.short();
                    let words = format!("{gone} The task's earlier snapshot {earlier} has these:");
                    (words, last.files.clone())
                }
                None => (gone.to_owned(), Vec::new()),
            }
        }
        (Found::Nothing, Some(last)) => {
            let when = last.at.to_minute();
            let words =
                format!("Its worktree was out of reach. Its last snapshot is of {when} UTC.");
            (words, last.files.clone())
        }
        (Found::Nothing, None) => (
            "Its worktree was out of reach, so what was not pushed is missing.".to_owned(),
            Vec::new(),
        ),
    }
}
