//! Finding a linked commit in the history, however it was rewritten.

use std::collections::BTreeSet;

use super::history::{Commit, History};
use super::link;
use crate::model::{Link, TaskId};

/// A shorter subject, such as "Fix tests", may be that of other work.
const TELLING_WORDS: usize = 4;

/// What became of a linked commit.
#[derive(Clone, Copy)]
pub enum LinkState {
    Kept,
    /// Rebased or picked, with its subject and its author's date.
    Rewritten,
    /// Its lines are in another commit.
    Squashed,
}

impl History<'_> {
    /// The commit that holds a link's work today, a merged one if there is any, and how it got
    /// there.
    pub(super) fn find(&self, link: &Link) -> Option<(&Commit, LinkState)> {
        let own = self
            .get(link.commit)
            .map(|commit| (commit, LinkState::Kept));
        if own.is_some_and(|(commit, _)| commit.merged) {
            return own;
        }
        let (merged, unmerged): (Vec<_>, Vec<_>) =
            self.possible_copies(link).partition(|commit| commit.merged);
        self.find_rewritten(link, &merged)
            .or(own)
            .or_else(|| self.find_rewritten(link, &unmerged))
    }

    /// The same, but a squash may also be known by its message alone.
    pub fn find_for(&self, task: TaskId, link: &Link) -> Option<(&Commit, LinkState)> {
        let found = self.find(link);
        if found.is_some_and(|(commit, _)| commit.merged) {
            return found;
        }
        let squash = self.declared_squash(link, task);
        squash.map(|squash| (squash, LinkState::Squashed)).or(found)
    }

    /// The merged commit whose message says that it squashes the link, whose lines a later commit
    /// in the same squash may have replaced.
    fn declared_squash(&self, link: &Link, task: TaskId) -> Option<&Commit> {
        let is_telling = link.subject.split_whitespace().count() >= TELLING_WORDS;
        let declares = |commit: &&Commit| {
            let (_, body) = commit.message.split_once('\n').unwrap_or_default();
            let is_listed = lists(body, link) && (is_telling || body.contains(&task.to_string()));
            is_listed || body.contains(&format!("\ncommit {}", link.commit))
        };
        let mut merged = self.possible_copies(link).filter(|commit| commit.merged);
        merged.find(declares)
    }

    /// Whether a merged commit has brought the link's work back since `revert`.
    pub(super) fn is_reapplied(&self, link: &Link, revert: &Commit) -> bool {
        let mut later = Vec::from_iter(self.possible_copies(link));
        later.retain(|commit| {
            commit.merged && commit.position < revert.position && commit.reverted_by.is_none()
        });
        self.find_rewritten(link, &later).is_some()
    }

    /// The commits that have the link's author's time or change one of its files, oldest first.
    fn possible_copies(&self, link: &Link) -> impl Iterator<Item = &Commit> {
        let by_path = link.files().filter_map(|path| self.by_path.get(path));
        let lists = by_path.chain(self.by_authored.get(&link.authored));
        let positions = BTreeSet::from_iter(lists.flatten());
        let commits = positions.into_iter().rev().map(|at| &self.commits[*at]);
        commits.filter(|commit| commit.time >= link.authored && !commit.is_revert)
    }

    /// The first of `commits` that is a copy of the linked commit or, failing that, a squash of it.
    fn find_rewritten<'c>(
        &self,
        link: &Link,
        commits: &[&'c Commit],
    ) -> Option<(&'c Commit, LinkState)> {
        if let Some(copy) = commits.iter().find(|commit| self.is_copy(link, commit)) {
            return Some((copy, LinkState::Rewritten));
        }
        let touches = |commit: &Commit| link.files().any(|path| commit.paths.contains(path));
        let mut nearest = commits.iter().filter(|commit| touches(commit)).take(50);
        let squash = nearest.find(|commit| self.is_squash(link, commit))?;
        Some((squash, LinkState::Squashed))
    }

    fn is_copy(&self, link: &Link, commit: &Commit) -> bool {
        if commit.authored != link.authored || commit.subject() != link.subject {
            return false;
        }
        // An amend keeps both of those, so a commit that is still on a branch may hold more.
        self.get(link.commit).is_none_or(|own| {
            let is_alike = own.paths.iter().all(|path| commit.paths.contains(path));
            is_alike && link::is_in(self.repo, link, commit.id)
        })
    }

    fn is_squash(&self, link: &Link, commit: &Commit) -> bool {
        let is_in = |commit| link::is_in(self.repo, link, commit);
        if is_in(commit.id) && !commit.parent().is_some_and(is_in) {
            return true;
        }
        // One that lists the subject may have little left of the lines.
        let traces = |commit| link::traces_in(self.repo, link, commit).len();
        lists(&commit.message, link) && traces(commit.id) > commit.parent().map_or(0, traces)
    }
}

fn lists(message: &str, link: &Link) -> bool {
    let mut lines = message.lines();
    lines.any(|line| line.trim_start_matches(['*', '-', ' ']) == link.subject)
}
