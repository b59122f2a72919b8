//! Whether a task's verify commands have passed, and on the task's own code.

use std::collections::BTreeSet;

use super::checkout::{self, Uncommitted, is_prose};
use super::link::{file_sum, sum_at};
use super::target::Target;
use crate::git::{Files, Repo};
use crate::model::text::{clip, few_of};
use crate::model::{CommitId, Doubt, DoubtKind, Task, TaskId, Text, Verification};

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
        Some(run)
            if task
                .verify
                .iter()
                .any(|command| has_failed_at(run, command)) =>
        {
            let command = clip(run.last_command(), 80);
            let evidence = format!("its verify commands failed {}: {command}", place_of(run));
            Doubt::new(DoubtKind::VerifyFailed, evidence)
        }
        Some(run) if !run.passed || run.text != Verification::text_of(&task.verify) => Doubt::new(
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

/// The text of a run that failed ends in the command, and how that exited.
fn has_failed_at(run: &Verification, command: &Text) -> bool {
    !run.passed && run.text.contains(&format!("{command} ("))
}

pub(super) fn on_other_code(run: &Verification) -> String {
    let place = place_of(run);
    format!("its verify commands passed {place}, on other code than it was completed with")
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
    /// Its last commit as it was made, the commit that holds that today, and the latter's parent.
    pub made: Option<CommitId>,
    pub present: Option<CommitId>,
    pub beneath: Option<CommitId>,
    /// The files that its commits change.
    pub files: BTreeSet<&'a str>,
    /// What is checked out, if the task is being completed now.
    pub head: Option<CommitId>,
    /// Its target, if it is being completed now and has landed there.
    pub target: Option<&'a Target>,
    /// The task that has reserved a file.
    pub holder_of: &'a dyn Fn(&str) -> Option<TaskId>,
}

impl Code<'_> {
    /// How the code that `run` passed on differs from this, if it does.
    pub fn difference_from(&self, run: &Verification) -> Option<String> {
        let passed = format!("its verify commands passed {}", place_of(run));
        let Some(tested) = self.commit_tested_by(run) else {
            return Some(match &self.still_uncommitted(run)[..] {
                [] => format!("{passed}, on changes that no commit of it has"),
                files => format!(
                    "{passed}, on files that are not committed: {}",
                    few_of(files)
                ),
            });
        };
        let Some(changed) = self.changed_since(tested) else {
            return Some(format!("{passed}, which this clone lacks"));
        };
        if !changed.is_empty() {
            return Some(format!(
                "{passed}, on other code: {} changed",
                few_of(&changed)
            ));
        }
        let target = self.target?;
        let lacking = target.tips.iter().map(|tip| self.lacking_in(*tip, tested));
        let lacking = lacking
            .min_by_key(Vec::len)
            .filter(|files| !files.is_empty())?;
        let (name, files) = (&target.name, few_of(&lacking));
        Some(format!("{passed}, on changes that {name} lacks: {files}"))
    }

    /// The files to which merging `tested` would still add something, linked to the task or not.
    fn lacking_in(&self, tip: CommitId, tested: CommitId) -> Vec<String> {
        if self.repo.contains(tip, tested) {
            return Vec::new();
        }
        let mut files = self.repo.changed_by_merging(tip, tested);
        let is_anothers = |file: &str| (self.holder_of)(file).is_some_and(|it| it != self.task.id);
        files.retain(|file| !is_prose(self.task, file) && !is_anothers(file));
        files
    }

    /// The commit that holds just what the run saw.
    fn commit_tested_by(&self, run: &Verification) -> Option<CommitId> {
        let base = run.commit?;
        if !run.dirty {
            return Some(base);
        }
        let holds_the_same = |commit: &CommitId| {
            let changed = self.repo.changed_files(base, *commit).unwrap_or_default();
            let mut seen = 0;
            for file in changed {
                if run
                    .uncommitted
                    .contains(&sum_at(self.repo, *commit, &file.path))
                {
                    seen += 1;
                } else if self.is_own_change(base, *commit, &file.path) {
                    return false;
                }
            }
            seen > 0 && seen == run.uncommitted.len()
        };
        let candidates = [self.made, self.present, self.head];
        candidates.into_iter().flatten().find(holds_the_same)
    }

    /// The files of the checkout that `run` saw, and that no commit has yet.
    fn still_uncommitted(&self, run: &Verification) -> Vec<String> {
        let files = self.uncommitted().unwrap_or_default().into_iter();
        let is_seen = |file: &Uncommitted| run.uncommitted.contains(&file_sum(&file.path, file.id));
        files.filter(is_seen).map(|file| file.path).collect()
    }

    fn uncommitted(&self) -> Option<Vec<Uncommitted>> {
        self.head?;
        checkout::uncommitted(self.repo, self.task, self.holder_of).ok()
    }

    /// The task's files that are not as `tested` has them, if this clone can tell.
    fn changed_since(&self, tested: CommitId) -> Option<Vec<String>> {
        let mut known_good = vec![tested];
        if let Some(present) = self.present.filter(|it| !self.repo.contains(tested, *it)) {
            // After an amend, a rebase or a squash it is the same code if its files are.
            let changed = self.own_changes(tested, present)?;
            if !changed.is_empty() && !self.is_merge_of(tested, &changed) {
                return Some(changed);
            }
            known_good.push(present);
        }
        let Some(head) = self.head else {
            return Some(Vec::new());
        };
        let mut known_good = known_good.into_iter().rev();
        let Some(good) =
            known_good.find(|it| self.present.is_none() || self.repo.contains(head, *it))
        else {
            // A checkout that is somewhere else says nothing of work that is known by its commits.
            return Some(Vec::new());
        };
        let mut changed = BTreeSet::from_iter(self.own_changes(good, head)?);
        for file in self.uncommitted()? {
            if file.new_since.is_none() && self.concerns(&file.path) {
                changed.insert(file.path);
            }
        }
        Some(changed.into_iter().collect())
    }

    /// Whether the present commit has in `files` just what merging `tested` there gives.
    fn is_merge_of(&self, tested: CommitId, files: &[String]) -> bool {
        let merged = self
            .beneath
            .and_then(|base| self.repo.merged_tree(base, tested));
        let (Some(present), Some(_)) = (self.present, merged) else {
            return false;
        };
        let merged = Files::new(self.repo, merged);
        let mut files = files.iter();
        files.all(|path| merged.original(path).ok() == self.repo.id_at(present, path))
    }

    fn own_changes(&self, old: CommitId, new: CommitId) -> Option<Vec<String>> {
        if old == new {
            return Some(Vec::new());
        }
        let changed = self.repo.changed_files(old, new).ok()?.into_iter();
        let paths = changed.map(|file| file.path);
        Some(
            paths
                .filter(|path| self.is_own_change(old, new, path))
                .collect(),
        )
    }

    fn is_own_change(&self, old: CommitId, new: CommitId, path: &str) -> bool {
        let is_new_prose = || is_prose(self.task, path) && self.repo.id_at(old, path) == Some(None);
        self.concerns(path) && !self.repo.agree_on([old, new], path.as_bytes()) && !is_new_prose()
    }

    /// Where nothing says which files are the task's, all are that nobody else has reserved.
    fn concerns(&self, file: &str) -> bool {
        if self.files.is_empty() && self.task.paths.is_empty() {
            return (self.holder_of)(file).is_none();
        }
        self.files.contains(file) || self.task.covers(file, self.repo.case())
    }
}
