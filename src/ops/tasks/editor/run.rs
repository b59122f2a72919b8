//! From opening the editor to the write.

use std::collections::HashMap;
use std::path::Path;

use super::changes::Changes;
use super::draft::Draft;
use crate::document::sheet::Sheet;
use crate::engine::{Context, Delivery, Reach, RecordName, Written, lookup};
use crate::error::{Error, Result};
use crate::model::text::printable;
use crate::model::{Action, Edit, Task};
use crate::ops::evidence::verify;
use crate::ops::tasks::details::TaskDetails;
use crate::ops::tasks::graph;
use crate::os;
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Edited {
    pub task: TaskDetails,
    pub is_changed: bool,
}

pub fn edit(cx: &Context, name: &RecordName) -> Result<Written<Edited>> {
    // Nobody should type for minutes only to hear that the task is not theirs.
    let opened = cx.rehearse(|tx| {
        let task = tx.task(name)?;
        tx.check(Action::edit(task.id, Edit::default()))?;
        Ok((sheet_of(&tx.ledger, &task)?, task))
    })?;
    let Some((sheet, task)) = opened else {
        return write(cx, name, &lookup::task(&cx.read()?.ledger, name)?, None);
    };
    let draft = match Draft::left_behind(cx, task.id) {
        Some(draft) => show_clashes(draft, &task)?,
        None => Draft::begin(cx, task.id, &sheet.write())?,
    };

    let outcome = run_editor(cx, &draft.file()).and_then(|()| {
        let sheets = Sheet::read(&draft.shown()?)?.zip(Sheet::read(&draft.text()?)?);
        let changes = sheets
            .as_ref()
            .map(|(shown, edited)| Changes { shown, edited });
        write(cx, name, &task, changes)
    });
    let is_saved = outcome
        .as_ref()
        .is_ok_and(|written| written.delivery != Delivery::DryRun);
    if is_saved || !draft.is_changed() {
        draft.remove();
    } else {
        cx.warn(Warning::EditKept {
            task: task.id,
            file: draft.file(),
        });
    }
    outcome
}

fn sheet_of(ledger: &Ledger<'_>, task: &Task) -> Result<Sheet> {
    let others = ledger.find_all(task.needs.iter().chain(&task.parent).copied())?;
    let aliases: HashMap<_, _> = others
        .into_iter()
        .filter_map(|other| Some((other.id, other.alias?)))
        .collect();
    Ok(Sheet::of(task, |id| {
        let alias = aliases.get(&id).filter(|alias| !alias.contains(','));
        alias.map_or(id.to_string(), ToString::to_string)
    }))
}

/// Puts what others have written since at the top of a draft. Once the user has seen that, their
/// text may replace it.
fn show_clashes<'r>(draft: Draft<'r>, task: &Task) -> Result<Draft<'r>> {
    let (Ok(text), Ok(Some(mut shown))) = (draft.text(), Sheet::read(&draft.shown()?)) else {
        return Ok(draft);
    };
    let Ok(Some(edited)) = Sheet::read(&text) else {
        return Ok(draft);
    };
    let present = Sheet::as_read_back(task);
    let mut notice = String::new();
    for field in (Changes {
        shown: &shown,
        edited: &edited,
    })
    .clashes(task)
    {
        notice += &format!("# Someone else has changed the {field}. Yours will replace this:\n");
        for line in present.prose(field).lines() {
            notice += &format!("# > {}\n", printable(line));
        }
        shown.take_prose_from(&present, field);
    }
    draft.write(&(notice + &text), &shown.write())?;
    Ok(draft)
}

fn run_editor(cx: &Context, file: &Path) -> Result<()> {
    let editor = cx
        .repo
        .git(["var", "GIT_EDITOR"])
        .text()
        .map_err(|_| Error::NoEditor)?;
    let mut command = os::shell(&format!("{editor} \"$@\""));
    let status = command
        .arg(&editor)
        .arg(file)
        .status()
        .map_err(Error::at(file))?;
    if status.success() {
        Ok(())
    } else {
        Err(Error::EditorFailed(editor))
    }
}

fn write(
    cx: &Context,
    name: &RecordName,
    task: &Task,
    changes: Option<Changes<'_>>,
) -> Result<Written<Edited>> {
    let saved = cx.write(Reach::Local, &("edit", name), |tx| {
        let Some(changes) = &changes else {
            return Ok(false);
        };
        let actions = changes.actions(tx, &tx.ledger.require(&task.id)?)?;
        let is_changed = !actions.is_empty();
        for action in actions {
            tx.emit(action)?;
        }
        Ok(is_changed)
    })?;
    if let Some(changes) = &changes {
        saved.then(|| verify::trust(cx, &changes.new_commands()))?;
        graph::check_links(cx, &saved.ledger, &[task.id])?;
    }
    Ok(saved.outcome(Edited {
        task: TaskDetails::read(&saved.ledger, task.id, cx.now())?,
        is_changed: saved.value,
    }))
}
