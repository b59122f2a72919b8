//! What the git hooks do to tie a commit to its task, and to keep it tied through amend and rebase.

use std::collections::BTreeSet;
use std::path::Path;

use super::commit_message::{Comments, CommitMessage};
use super::commits::describe;
use super::{committer, unhooked};
use crate::engine::{Context, lookup};
use crate::error::{Error, Result};
use crate::evidence::link::TRAILER;
use crate::model::{Action, CommitId, Span, Timestamp};
use crate::store::LEDGER;

/// `prepare-commit-msg`: keeps the template that a message begins as. Git tells no later hook of
/// one that was named on the command line.
pub fn keep_template(cx: &Context, file: &Path) -> Result<()> {
    let template = std::fs::read(file).map_err(Error::at(file))?;
    let name = template_file(cx);
    cx.repo
        .write_local(&name, &template)
        .map_err(Error::at(name))
}

fn template_file(cx: &Context) -> String {
    let worktree = cx.place().unwrap_or_else(|| cx.clone_place());
    format!("commit-templates/{}", worktree.sum())
}

/// `commit-msg`: names the committer's task in a trailer. An amended commit keeps the task that it
/// had.
pub fn add(cx: &Context, file: &Path, authored: Option<Timestamp>) -> Result<()> {
    let whole = std::fs::read(file).map_err(Error::at(file))?;
    let comments = Comments::of(&cx.repo);
    let message = CommitMessage::read(&whole, &comments);
    // Whoever deletes a message to call an amend off need not delete our part of it.
    if let Some(emptied) = message.emptied_of(TRAILER) {
        return std::fs::write(file, emptied).map_err(Error::at(file));
    }
    if is_called_off(cx, &message, &comments) || cx.repo.is_replaying() {
        return Ok(());
    }
    let task = match authored.and_then(|authored| amended(cx, authored)) {
        Some(head) => cx.repo.trailers(head, TRAILER)?.into_iter().next(),
        None => {
            let tasks = committer::tasks(cx, &cx.peek()?.ledger)?;
            let staged = || cx.repo.staged_files().unwrap_or_default();
            committer::choose(cx, &tasks, staged).map(|task| task.id.to_string())
        }
    };
    let Some(task) = task else {
        return Ok(());
    };
    let present = cx.repo.trailers_in(message.text())?;
    let key = TRAILER.to_lowercase();
    if present
        .iter()
        .any(|line| line.to_lowercase().starts_with(&key))
    {
        return Ok(());
    }
    let tagged = message.with_trailer(&format!("{TRAILER}: {task}"), !present.is_empty());
    std::fs::write(file, tagged).map_err(Error::at(file))
}

/// An empty message or an unedited template is how a commit is called off.
fn is_called_off(cx: &Context, message: &CommitMessage<'_>, comments: &Comments) -> bool {
    let kept = cx.repo.local_path(&template_file(cx));
    let configured = cx.repo.config_path("commit.template");
    let files = configured.into_iter().chain([kept.clone()]);
    let templates = Vec::from_iter(files.filter_map(|file| std::fs::read(cx.cwd.join(file)).ok()));
    let _ = std::fs::remove_file(kept);
    let is_unedited =
        |template: &Vec<u8>| message.is_unedited(&CommitMessage::read(template, comments));
    message.is_empty() || templates.iter().any(is_unedited)
}

/// HEAD, if the commit in the making amends it. Git does not say so, but an amend keeps the
/// author's date.
fn amended(cx: &Context, authored: Timestamp) -> Option<CommitId> {
    let head = describe(cx, "HEAD")
        .ok()
        .filter(|head| head.authored == authored)?;
    // A new commit in the same second has that date too, and something staged.
    let is_amend = cx.now().since(authored) > Span(1) || cx.repo.staged_files().ok()?.is_empty();
    is_amend.then_some(head.commit)
}

/// `post-commit`: links the new commit to the tasks that its trailers name. A rebase is left to
/// `post-rewrite`.
pub fn link_head(cx: &Context) -> Result<()> {
    let Some(head) = cx.repo.head() else {
        return Ok(());
    };
    if cx.repo.read_ref(LEDGER)?.is_some() {
        unhooked::note_seen(cx, &[head]);
    }
    if cx.repo.is_rebasing() {
        return Ok(());
    }
    follow(cx, &[(head, head)])
}

/// `post-rewrite`: moves links from old commits to the new ones that replace them.
pub fn follow(cx: &Context, rewritten: &[(CommitId, CommitId)]) -> Result<()> {
    let ledger = cx.peek()?.ledger;
    let mut moves = Vec::new();
    for &(old, new) in rewritten {
        let named = cx
            .repo
            .trailers(new, TRAILER)?
            .into_iter()
            .filter_map(|name| lookup::task(&ledger, &name.into()).ok());
        let mut tasks = BTreeSet::from_iter(ledger.tasks_linked_to(old)?);
        tasks.extend(named.map(|task| task.id));
        for task in tasks {
            let replaces = if old == new { Vec::new() } else { vec![old] };
            moves.push(Action::Link {
                task,
                link: describe(cx, &new.to_string())?,
                replaces,
            });
        }
    }
    committer::write_links(cx, &ledger, &moves)
}
