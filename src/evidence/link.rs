//! What is kept of a commit, so that it is recognised once it has been rewritten.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::error::Result;
use crate::git::{Files, Repo};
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
    let subject = clip(&patch.subject, 200).into_owned();
    Ok(Link {
        commit,
        subject,
        authored: patch.authored,
        lines,
        unknown: Unknown::new(),
    })
}

/// Whether most of the lines that the link sampled are in the commit's files.
pub(super) fn has_lines_in(repo: &Repo, link: &Link, commit: CommitId) -> bool {
    let files = Files::new(repo, repo.tree_of(commit));
    let mut found = 0;
    let mut total = 0;
    for (path, sampled) in &link.lines {
        let content = files
            .read(path, limits::RECORD)
            .ok()
            .flatten()
            .unwrap_or_default();
        let present: HashSet<_> = String::from_utf8_lossy(&content)
            .lines()
            .filter_map(line_sum)
            .collect();
        found += sampled.iter().filter(|sum| present.contains(sum)).count();
        total += sampled.len();
    }
    found * 3 >= total * 2
}
