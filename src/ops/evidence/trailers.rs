//! What the git hooks do to tie a commit to its task, and to keep it tied through amend and rebase.

use std::collections::BTreeSet;
use std::path::Path;

use super::commit_message::{Comments, CommitMessage};
use super::commits::describe;
use crate::engine::{Context, Reach, lookup};
use crate::error::{Error, Result};
use crate::evidence::link::TRAILER;
use crate::model::{Action, CommitId, NoteKey, Span, Task, TaskId, Timestamp};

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
        None => committers_task(cx)?.map(|task| task.to_string()),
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

/// The one task of the committer's that a commit belongs to: their only one, or by its branch, or
/// by its files, or by the branch that it is being worked on.
fn committers_task(cx: &Context) -> Result<Option<TaskId>> {
    let ledger = cx.peek()?.ledger;
    let Some(me) = cx.me(&ledger)? else {
        return Ok(None);
    };
    let backlog = ledger.backlog()?;
    let held = backlog.open().filter(|task| task.is_up_to(&me));
    let held: Vec<_> = ledger
        .find_all(held.map(|task| task.id))?
        .into_iter()
        .collect();
    let only = |fits: &dyn Fn(&Task) -> bool| match held
        .iter()
        .filter(|task| fits(task))
        .collect::<Vec<_>>()[..]
    {
        [task] => Some(task.id),
        _ => None,
    };
    let by_branch = || {
        let branch = cx.repo.current_branch()?;
        only(&|task| task.branch.as_ref() == Some(&branch))
    };
    let by_files = || {
        let staged = cx.repo.staged_files().ok()?;
        only(&|task| {
            task.paths
                .iter()
                .any(|path| staged.iter().any(|file| path.covers(file, cx.repo.case())))
        })
    };
    let by_site = || {
        let branch = cx.repo.current_branch()?;
        only(&|task| {
            task.site()
                .is_some_and(|site| site.branch.as_ref() == Some(&branch))
        })
    };
    let found = only(&|_| true).or_else(by_branch);
    Ok(found.or_else(by_files).or_else(by_site))
}

/// `post-commit`: links the new commit to the tasks that its trailers name. A rebase is left to
/// `post-rewrite`.
pub fn link_head(cx: &Context) -> Result<()> {
    match cx.repo.head() {
        Some(head) if !cx.repo.is_rebasing() => follow(cx, &[(head, head)]),
        _ => Ok(()),
    }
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
        let note = ledger.find(&NoteKey(old))?.unwrap_or_default();
        let noted = ledger
            .find_all(
                note.iter()
                    .filter_map(|line| line.split(' ').next()?.parse::<TaskId>().ok()),
            )?
            .into_iter();
        let linked = noted.filter(|task| task.commits.iter().any(|link| link.commit == old));
        for task in linked
            .chain(named)
            .map(|task| task.id)
            .collect::<BTreeSet<_>>()
        {
            let replaces = if old == new { Vec::new() } else { vec![old] };
            moves.push(Action::Link {
                task,
                link: describe(cx, &new.to_string())?,
                replaces,
            });
        }
    }
    if !moves.is_empty() {
        cx.write(Reach::Local, &"link", |tx| {
            moves.iter().try_for_each(|action| tx.emit(action.clone()))
        })?;
    }
    Ok(())
}
