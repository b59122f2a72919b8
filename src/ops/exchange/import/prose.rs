//! The text of a file that is no task. It is kept in deferred tasks, which show in the page but ask
//! for no work.

use std::collections::HashSet;

use super::file::File;
use super::summary::Summary;
use crate::engine::Transaction;
use crate::error::Result;
use crate::model::text::clip;
use crate::model::{Action, Record, Task, TaskId, TaskState};

const TITLE: &str = "Notes from ";
/// The size of each such task, well within the limit of a text.
const PER_TASK: usize = 200 * 1024;

/// Keeps those of the files' paragraphs that no earlier import has kept.
pub fn keep(tx: &mut Transaction<'_>, files: &[File], summary: &mut Summary) -> Result<()> {
    if files.iter().all(|file| file.read.contents.prose.is_empty()) {
        return Ok(());
    }
    let backlog = tx.ledger.backlog()?;
    let earlier = backlog
        .unfinished()
        .iter()
        .filter(|task| task.title.starts_with(TITLE))
        .map(|task| task.id);
    let earlier: Vec<_> = tx
        .ledger
        .find_all(earlier)?
        .into_iter()
        .filter_map(|task| task.body)
        .collect();
    let known: HashSet<_> = earlier
        .iter()
        .flat_map(|body| body.split("\n\n"))
        .map(str::trim)
        .collect();
    for file in files {
        keep_new(tx, file, &known, summary)?;
    }
    Ok(())
}

fn keep_new(
    tx: &mut Transaction<'_>,
    file: &File,
    known: &HashSet<&str>,
    summary: &mut Summary,
) -> Result<()> {
    let name = file.telling_name();
    let paragraphs = &file.read.contents.prose;
    let mut bodies: Vec<String> = Vec::new();
    for piece in paragraphs
        .iter()
        .flat_map(|paragraph| pieces(paragraph))
        .filter(|piece| !known.contains(piece))
    {
        match bodies.last_mut() {
            Some(body) if body.len() + piece.len() < PER_TASK => body.extend(["\n\n", piece]),
            _ => bodies.push(piece.to_owned()),
        }
        summary.kept_paragraphs += 1;
    }
    for body in bodies {
        let title = clip(&format!("{TITLE}{name}"), 200).parse()?;
        let task = Task::new(TaskId::derived(&["kept", &body]), title, tx.now);
        if tx.ledger.get(&task.id)?.is_none() {
            summary.kept_as_text.push(task.id);
            let task = Task {
                state: TaskState::Deferred,
                body: Some(body.parse()?),
                ..task
            };
            tx.cx
                .check_secrets(&task)
                .map_err(|refusal| refusal.at(&name))?;
            tx.emit(Action::Import {
                content: Record::Task(Box::new(task)),
            })?;
        }
    }
    Ok(())
}

/// A paragraph, cut between words where it is too long for one task.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = rest.floor_char_boundary(PER_TASK);
        let space = if most < rest.len() {
            rest[..most].rfind(char::is_whitespace)
        } else {
            None
        };
        let (piece, after) = rest.split_at(space.unwrap_or(most));
        rest = after.trim_start();
        (most > 0).then(|| piece.trim())
    })
}
