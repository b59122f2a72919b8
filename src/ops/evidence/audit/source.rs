//! What the present source says of a task: the files and symbols that its steps name, and its
//! verifications.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::document::references::{self, Target};
use crate::evidence::history::History;
use crate::git::{Files, Repo};
use crate::model::{CommitId, Task};

/// Each search of an old commit is a `git grep`, so an audit makes only this many.
const MAX_SEARCHES: usize = 25;

pub struct Source<'a> {
    repo: &'a Repo,
    history: &'a History<'a>,
    head: Option<CommitId>,
    /// Of the symbols that any task names, those that each searched commit has.
    symbols: RefCell<HashMap<CommitId, HashSet<String>>>,
    wanted: Vec<String>,
}

/// The things that a task's open steps name.
#[derive(Default)]
pub struct NamedTargets {
    /// There now, and not when the task was added.
    pub appeared: Vec<String>,
    pub absent: Vec<String>,
}

/// What the task's open steps mention, and those of its paths that name one file or folder.
fn targets(task: &Task) -> Vec<Target> {
    let mut targets = Vec::new();
    for step in task.steps.iter().filter(|step| !step.done) {
        targets.extend(
            references::find(&step.text)
                .into_iter()
                .map(|reference| reference.target),
        );
    }
    for path in &task.paths {
        if !path.contains(['*', '?']) && &**path != "." {
            targets.push(Target::Path(path.clone()));
        }
    }
    targets
}

impl<'a> Source<'a> {
    pub fn read(repo: &'a Repo, history: &'a History<'a>, tasks: &[&Task]) -> Self {
        let mut wanted = Vec::new();
        for target in tasks.iter().flat_map(|task| targets(task)) {
            if let Target::Symbol(symbol) = target {
                wanted.push(symbol);
            }
        }
        Self {
            repo,
            history,
            head: repo.head(),
            symbols: RefCell::default(),
            wanted,
        }
    }

    /// Whether a commit has a file or a symbol, if that can be found out.
    fn has(&self, commit: CommitId, target: &Target) -> Option<bool> {
        match target {
            Target::Path(path) => Some(
                Files::new(self.repo, self.repo.tree_of(commit))
                    .original(path)
                    .ok()?
                    .is_some(),
            ),
            Target::Symbol(symbol) => {
                let mut searched = self.symbols.borrow_mut();
                if !searched.contains_key(&commit) && searched.len() < MAX_SEARCHES {
                    searched.insert(
                        commit,
                        self.repo.grep(commit, &self.wanted).into_iter().collect(),
                    );
                }
                searched.get(&commit).map(|found| found.contains(symbol))
            }
            Target::Branch(_) | Target::Commit(_) => None,
        }
    }

    pub fn named(&self, task: &Task) -> NamedTargets {
        let mut named = NamedTargets::default();
        for target in targets(task) {
            let name = match &target {
                Target::Path(path) => path.to_string(),
                Target::Symbol(name) | Target::Branch(name) | Target::Commit(name) => name.clone(),
            };
            let had = || {
                self.history
                    .start_of(task)
                    .map_or(Some(false), |start| self.has(start, &target))
            };
            match self.head.and_then(|head| self.has(head, &target)) {
                Some(true) if had() == Some(false) && !self.history.is_shallow() => {
                    named.appeared.push(name)
                }
                // A bare file name may lie in any folder.
                Some(false) if name.contains('/') || !name.contains('.') => named.absent.push(name),
                _ => {}
            }
        }
        named
    }

    /// Whether the task's code is as it was at `commit`, if that can be found out.
    pub fn is_unchanged(&self, task: &Task, commit: CommitId) -> Option<bool> {
        let changed = self.repo.changed_files(commit, self.head?).ok()?;
        let concerns = |file: &str| task.paths.is_empty() || task.covers(file, self.repo.case());
        Some(!changed.iter().any(|file| concerns(&file.path)))
    }
}
