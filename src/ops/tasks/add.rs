//! Adding a task.

use super::details::TaskDetails;
use super::fields::Fields;
use super::{graph, order};
use crate::engine::{Context, Reach, Transaction, Written, fresh};
use crate::error::Result;
use crate::model::{Action, Brief, Edit, Headline, Span, TaskId, Title};
use crate::ops::evidence::{prerequisites, verify};
use crate::warning::Warning;

pub struct AddTask {
    pub title: Title,
    pub fields: Fields,
    /// Take it at once.
    pub claim: bool,
    pub lease: Option<Span>,
}

pub struct Added {
    pub task: TaskDetails,
    /// If it was claimed: the unfinished work that the user should be asked about.
    pub undecided: Option<Vec<Brief>>,
}

pub fn add(cx: &Context, request: &AddTask) -> Result<Written<Added>> {
    let AddTask {
        title,
        fields,
        claim,
        lease,
    } = request;
    let reach = if *claim { Reach::Claim } else { Reach::Local };
    let mut similar = None;
    let saved = cx.write(reach, &("add", title, fields, claim, lease), |tx| {
        similar = Headline::similar(tx.ledger.headlines()?, title);
        let with = fields.resolve(tx)?;
        let task = emit_add(tx, title, with)?;
        if *claim {
            tx.emit(Action::Claim {
                task,
                lease: *lease,
            })?;
        }
        Ok(task)
    })?;
    cx.warn_all(similar.map(|other| Warning::SimilarTitle {
        task: other.id,
        title: other.title,
    }));
    saved.then(|| verify::trust(cx, &fields.edit.verify))?;
    if fields.links_tasks() {
        graph::check_links(cx, &saved.ledger, &[saved.value])?;
    }
    let undecided =
        claim.then(|| order::undecided(&saved.ledger, &saved.actor, Some(saved.value), cx.now()));
    let task = TaskDetails::read(&saved.ledger, saved.value, cx.now())?;
    if *claim {
        prerequisites::warn_of_missing(cx, &saved.ledger, &task.task);
    }
    Ok(saved.outcome(Added {
        task,
        undecided: undecided.transpose()?,
    }))
}

/// Adds a task that begins at the commit that is checked out.
pub(super) fn emit_add(tx: &mut Transaction<'_>, title: &Title, with: Edit) -> Result<TaskId> {
    let task = fresh();
    tx.emit(Action::Add {
        task,
        title: title.clone(),
        head: tx.cx.repo.head(),
        with: Box::new(with),
    })?;
    Ok(task)
}
