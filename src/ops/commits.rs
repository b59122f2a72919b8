//! Tying commits to tasks, with `link` and `commit`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::tasks::act;
use super::{Context, Reach, Written};
use crate::error::{Code, Result};
use crate::model::*;
use crate::store::Ledger;

pub const TRAILER: &str = "Handoff-Task";
/// How much of a commit is kept to recognise it by.
const FILES: usize = 20;
const LINES: usize = 8;

/// The digest by which a line is recognised, unless it is too short to tell anything.
pub(super) fn line_sum(line: &str) -> Option<Sum> {
    Some(line.trim())
        .filter(|line| line.chars().filter(|c| c.is_alphanumeric()).count() >= 3)
        .map(|line| Sum::derived(&[line]))
}

/// A link to the commit that `revision` names.
pub fn describe(cx: &Context, revision: &str) -> Result<Link> {
    let unknown = || Code::NotFound.error(format!("'{revision}' is not a commit"), "see `git log`");
    let commit = cx.repo.commit(revision).ok_or_else(unknown)?;
    let patch = cx.repo.patch(commit)?;
    let mut lines = BTreeMap::new();
    for (path, hunks) in patch.files().take(FILES) {
        let sums = |sign| hunks.lines().filter_map(move |line| line_sum(line.strip_prefix(sign)?));
        let removed: HashSet<_> = sums('-').collect();
        // The lowest digests are a sample that does not favour any part of the file.
        let added: BTreeSet<_> = sums('+').filter(|sum| !removed.contains(sum)).collect();
        if !added.is_empty() {
            lines.insert(path.to_owned(), added.into_iter().take(LINES).collect());
        }
    }
    let subject = text::clip(&patch.subject, 200).into_owned();
    Ok(Link { commit, subject, authored: patch.authored, lines, unknown: Unknown::new() })
}

/// Links a task to a commit or to a URL, such as its pull request's.
pub fn link<'r>(cx: &'r Context, name: &str, target: &str) -> Result<Written<'r, TaskId>> {
    if target.starts_with("https://") || target.starts_with("http://") {
        let url: Line = target.parse()?;
        return act(cx, Reach::Local, name, &("link", target), |_, task| {
            Ok(Action::LinkUrl { task: task.id, url: url.clone() })
        });
    }
    let link = describe(cx, target)?;
    act(cx, Reach::Local, name, &("link", target), |_, task| Ok(Action::link(task.id, link.clone())))
}

/// The first of `files` that someone other than the caller has reserved.
pub fn reserved(cx: &Context, ledger: &Ledger<'_>, files: &[String]) -> Result<Option<Reservation>> {
    let me = cx.me(ledger)?;
    let holdings = ledger.backlog()?.holdings(cx.now(), cx.repo.case());
    let mut holders = files.iter().filter_map(|file| holdings.holder_of(file));
    Ok(holders.find(|holding| Some(&holding.holder) != me.as_ref()).map(Holding::reservation))
}

/// Commits the named paths and nothing else, whatever is staged, and links the commit.
pub fn commit<'r>(
    cx: &'r Context,
    name: &str,
    message: &Text,
    paths: &[String],
) -> Result<Written<'r, TaskId>> {
    let paths = paths.iter().map(|path| Ok(cx.repo_path(path)?.to_string())).collect::<Result<Vec<_>>>()?;
    let files: Vec<_> = cx.repo.changes_in(&paths)?.into_iter().map(|change| change.path).collect();
    // The write is decided again if another gets in first, and the commit must not be made again.
    let mut made = None;
    cx.write(Reach::Local, &("commit", name, message, &paths), |tx| {
        let task = tx.task(name)?;
        if made.is_none() {
            tx.check_edit(&task, message)?;
            if tx.force.is_none()
                && let Some(taken) = reserved(cx, &tx.ledger, &files)?
            {
                return Err(Refusal::Reserved(taken).into());
            }
            if files.is_empty() {
                let message = format!("there is nothing to commit in {}", paths.join(" "));
                return Err(Code::Usage.error(message, "see `git status`"));
            }
            if !cx.options.dry_run {
                cx.repo.commit_only(&paths, message, &format!("{TRAILER}: {}", task.id))?;
                made = Some(describe(cx, "HEAD")?);
            }
        }
        if let Some(link) = &made {
            tx.emit(Action::link(task.id, link.clone()))?;
        }
        Ok(task.id)
    })
}
