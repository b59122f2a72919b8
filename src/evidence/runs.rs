//! Whether a task's verify commands have passed, and on the task's own code.

use std::collections::BTreeSet;

use crate::git::{Files, ObjectId, Repo};
use crate::model::text::{clip, few_of};
use crate::model::{CommitId, Doubt, DoubtKind, Sum, Task, Verification};

/// The digest by which uncommitted files are known again in a commit. One that is gone has no id.
pub fn content_sum(ids: &[Option<ObjectId>]) -> Sum {
    let ids = Vec::from_iter(ids.iter().map(|id| id.map(|id| id.to_string())));
    Sum::derived(&Vec::from_iter(
        ids.iter().map(|id| id.as_deref().unwrap_or("gone")),
    ))
}

/// The task's last run if that passed, or else the doubts. The ledger alone tells.
pub(super) fn passing_run(task: &Task) -> Result<&Verification, Vec<Doubt>> {
    let doubt = match task.last_run() {
        _ if task.verify.is_empty() => {
            Doubt::new(DoubtKind::NoVerifyCommand, "it has no verify command")
        }
        None => Doubt::new(
            DoubtKind::NeverVerified,
            "its verify commands were never run",
        ),
        Some(run) if !run.passed => {
            let command = clip(run.text.lines().last().unwrap_or_default(), 80);
            let evidence = format!("its verify commands failed {}: {command}", place_of(run));
            Doubt::new(DoubtKind::VerifyFailed, evidence)
        }
        Some(run) if run.text != Verification::text_of(&task.verify) => Doubt::new(
            DoubtKind::NeverVerified,
            "its verify commands have changed since they were run",
        ),
        Some(run) => return Ok(run),
    };
    let mut doubts = vec![doubt];
    if let Some(word) = task.verifications.last()
        && !word.is_a_run(&task.verify)
    {
        let (name, said) = (&word.by.name, clip(&word.text, 80));
        let evidence = format!("there is only {name}'s word that it was checked: {said}");
        doubts.push(Doubt::new(DoubtKind::WordOnly, evidence));
    }
    Err(doubts)
}

fn place_of(run: &Verification) -> String {
    match run.commit {
        Some(commit) => format!("at {}", commit.short()),
        None => "before the first commit".to_owned(),
    }
}

/// The code that a task's verify commands should have passed on.
pub(super) struct Code<'a> {
    pub repo: &'a Repo,
    pub task: &'a Task,
    /// Its last commit, as it was made and as it has landed.
    pub last: Vec<CommitId>,
    /// The files that its commits change.
    pub files: BTreeSet<&'a str>,
    /// What is checked out, if the task is being completed now.
    pub head: Option<CommitId>,
    pub is_anothers: &'a dyn Fn(&str) -> bool,
}

impl Code<'_> {
    /// How the code that `run` passed on differs from this, if it does.
    pub fn difference_from(&self, run: &Verification) -> Option<String> {
        let passed = format!("its verify commands passed {}", place_of(run));
        let Some(tested) = self.commit_tested_by(run) else {
            return Some(match &run.uncommitted[..] {
                [] => format!("{passed}, on changes that were not committed"),
                files => format!(
                    "{passed}, on changes that no commit of it has: {}",
                    few_of(files)
                ),
            });
        };
        let Some(changed) = self.changed_since(tested) else {
            return Some(format!("{passed}, which this clone lacks"));
        };
        (!changed.is_empty())
            .then(|| format!("{passed}, on other code: {} changed", few_of(&changed)))
    }

    /// The commit that holds just what the run saw.
    fn commit_tested_by(&self, run: &Verification) -> Option<CommitId> {
        if !run.dirty {
            return run.commit;
        }
        let holds_the_same = |commit: &CommitId| {
            let files = Files::new(self.repo, self.repo.tree_of(*commit));
            let ids = run
                .uncommitted
                .iter()
                .map(|path| files.original(path).ok().flatten());
            let is_seen = |file: &String| run.uncommitted.contains(file);
            run.content == Some(content_sum(&Vec::from_iter(ids)))
                && run.commit.is_none_or(|base| {
                    self.own_changes(base, *commit)
                        .is_some_and(|files| files.iter().all(is_seen))
                })
        };
        self.last
            .iter()
            .copied()
            .chain(self.head)
            .find(holds_the_same)
    }

    /// The task's files that are not as `tested` has them, if this clone can tell.
    fn changed_since(&self, tested: CommitId) -> Option<Vec<String>> {
        let holds = |work: &CommitId| self.repo.contains(tested, *work);
        if !self.last.is_empty() && !self.last.iter().any(holds) {
            // After an amend, a rebase or a squash it is the same code if its files are.
            let differences = self
                .last
                .iter()
                .filter_map(|work| self.own_changes(tested, *work));
            let fewest = differences.min_by_key(Vec::len)?;
            if !fewest.is_empty() {
                return Some(fewest);
            }
        }
        let Some(head) = self.head else {
            return Some(Vec::new());
        };
        // A checkout that is somewhere else says nothing of work that is known by its commits.
        if !self.last.is_empty() && !self.repo.contains(head, tested) {
            return Some(Vec::new());
        }
        let mut changed = BTreeSet::from_iter(self.own_changes(tested, head)?);
        for change in self.repo.status().ok()?.changes {
            if change.is_tracked() && self.concerns(&change.path) {
                changed.insert(change.path);
            }
        }
        Some(changed.into_iter().collect())
    }

    fn own_changes(&self, old: CommitId, new: CommitId) -> Option<Vec<String>> {
        if old == new {
            return Some(Vec::new());
        }
        let changed = self.repo.changed_files(old, new).ok()?.into_iter();
        Some(
            changed
                .map(|file| file.path)
                .filter(|path| self.concerns(path))
                .collect(),
        )
    }

    /// Where nothing says which files are the task's, all are that nobody else has reserved.
    fn concerns(&self, file: &str) -> bool {
        if self.files.is_empty() && self.task.paths.is_empty() {
            return !(self.is_anothers)(file);
        }
        let mut paths = self.task.paths.iter();
        self.files.contains(file) || paths.any(|path| path.covers(file, self.repo.case()))
    }
}
