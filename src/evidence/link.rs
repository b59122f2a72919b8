//! What is kept of a commit, so that it is recognised once it has been rewritten.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::error::Result;
use crate::git::{Files, ObjectId, Repo};
use crate::model::text::clip;
use crate::model::{CommitId, Link, Sum, Unknown, limits};

pub const TRAILER: &str = "Handoff-Task";
/// How much of a commit is kept to recognise it by.
const FILES: usize = 20;
const LINES: usize = 8;

/// The digest by which a line is recognised, unless it is too short to tell anything.
fn line_sum(line: &str) -> Option<Sum> {
    Some(line.trim())
        .filter(|line| line.chars().filter(|c| c.is_alphanumeric()).count() >= 3)
        .map(|line| Sum::derived(&[line]))
}

pub fn to(repo: &Repo, commit: CommitId) -> Result<Link> {
    let patch = repo.patch(commit)?;
    let mut lines = BTreeMap::new();
    for (path, hunks) in patch.files().take(FILES) {
        let sums = |sign| {
            hunks
                .lines()
                .filter_map(move |line| line_sum(line.strip_prefix(sign)?))
        };
        let removed: HashSet<_> = sums('-').collect();
        // The lowest digests are a sample that does not favour any part of the file.
        let added: BTreeSet<_> = sums('+').filter(|sum| !removed.contains(sum)).collect();
        if !added.is_empty() {
            lines.insert(path.to_owned(), added.into_iter().take(LINES).collect());
        }
    }
    let mut outcomes = BTreeMap::new();
    if lines.is_empty() {
        let changed = BTreeSet::from_iter(repo.files_changed_by(&[commit])?);
        for path in changed.into_iter().take(FILES) {
            let outcome = sum_at(repo, commit, &path);
            outcomes.insert(path, outcome);
        }
    }
    let subject = clip(&patch.subject, 200).into_owned();
    Ok(Link {
        commit,
        subject,
        authored: patch.authored,
        lines,
        outcomes,
        unknown: Unknown::new(),
    })
}

/// The digest of a file's name and content. One that is gone has no id.
pub(super) fn file_sum(path: &str, id: Option<ObjectId>) -> Sum {
    Sum::derived(&[path, &id.map(|id| id.to_string()).unwrap_or_default()])
}

pub(super) fn sum_at(repo: &Repo, commit: CommitId, path: &str) -> Sum {
    file_sum(path, repo.id_at(commit, path).flatten())
}

/// Those of the link's digests that a commit's files have, each with its file.
pub(super) fn traces_in<'l>(
    repo: &Repo,
    link: &'l Link,
    commit: CommitId,
) -> HashSet<(&'l str, Sum)> {
    let files = Files::new(repo, repo.tree_of(commit));
    let mut traces = HashSet::new();
    for (path, sampled) in &link.lines {
        let content = files.read(path, limits::RECORD).ok().flatten();
        let present: HashSet<_> = String::from_utf8_lossy(&content.unwrap_or_default())
            .lines()
            .filter_map(line_sum)
            .collect();
        let found = sampled.iter().filter(|sum| present.contains(sum));
        traces.extend(found.map(|sum| (path.as_str(), *sum)));
    }
    for (path, outcome) in &link.outcomes {
        if sum_at(repo, commit, path) == *outcome {
            traces.insert((path, *outcome));
        }
    }
    traces
}

pub(super) fn is_most(found: usize, total: usize) -> bool {
    found * 3 >= total * 2
}

/// Whether a commit's files have most of what the link sampled.
pub(super) fn is_in(repo: &Repo, link: &Link, commit: CommitId) -> bool {
    let total = link.lines.values().map(Vec::len).sum::<usize>() + link.outcomes.len();
    is_most(traces_in(repo, link, commit).len(), total)
}
