//! Adding a task.

use super::details::TaskDetails;
use super::fields::Fields;
use super::{graph, order};
use crate::engine::{Context, Reach, Written, fresh};
use crate::error::Result;
use crate::model::{Action, Brief, Headline, Span, Title};
use crate::ops::evidence::verify;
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
        let task = fresh();
        similar = Headline::similar(tx.ledger.headlines()?, title);
        let with = Box::new(fields.resolve(tx)?);
        tx.emit(Action::Add {
            task,
            title: title.clone(),
            head: cx.repo.head(),
            with,
        })?;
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
    Ok(saved.outcome(Added {
        task: TaskDetails::read(&saved.ledger, saved.value, cx.now())?,
        undecided: undecided.transpose()?,
    }))
}
