//! Closing a task, and opening it again.

use serde::Serialize;

use super::details::{TaskDetails, all_changed, changed, write_one};
use super::several::TaskNames;
use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::Result;
use crate::model::calendar::When;
use crate::model::{Action, Text, Unknown, Verification};
use crate::ops::evidence::commits;
use crate::ops::workspace::completion;

#[derive(Serialize)]
pub struct FinishTask {
    #[serde(skip)]
    pub task: RecordName,
    /// The revisions of the commits that did the work.
    pub commits: Vec<String>,
    /// How it was checked.
    pub verified: Option<Text>,
    /// Why it is closed without being done.
    pub superseded: Option<Text>,
}

pub fn done(cx: &Context, request: &FinishTask) -> Result<Written<TaskDetails>> {
    let links = request
        .commits
        .iter()
        .map(|revision| commits::describe(cx, revision));
    let links = links.collect::<Result<Vec<_>>>()?;
    let saved = cx.write(Reach::Shared, &("done", &request.task, request), |tx| {
        let task = tx.task(&request.task)?.id;
        for link in &links {
            tx.emit(Action::link(task, link.clone()))?;
        }
        if let Some(text) = &request.verified {
            let run = Verification {
                by: tx.actor.clone(),
                at: tx.now,
                text: text.clone(),
                passed: true,
                commit: links
                    .last()
                    .map(|link| link.commit)
                    .or_else(|| cx.repo.head()),
                dirty: false,
                unknown: Unknown::new(),
            };
            tx.emit(Action::Verify { task, run })?;
        }
        tx.emit(Action::Done {
            task,
            superseded: request.superseded.clone(),
        })?;
        Ok(task)
    })?;
    completion::settle_snapshots(cx, &saved)?;
    changed(&saved)
}

pub struct DeferTasks {
    pub tasks: TaskNames,
    pub reason: Option<Text>,
    pub until: Option<When>,
}

pub fn defer(cx: &Context, request: &DeferTasks) -> Result<Written<Vec<TaskDetails>>> {
    let DeferTasks {
        tasks,
        reason,
        until,
    } = request;
    let fingerprint = (&tasks.first, ("defer", reason, until), &tasks.others);
    all_changed(&cx.write(Reach::Local, &fingerprint, |tx| {
        let until = until.map(|when| when.resolve(tx.now)).transpose()?;
        tasks.change_each(tx, |tx, task| {
            tx.emit(Action::Defer {
                task: task.id,
                reason: reason.clone(),
                until,
            })
        })
    })?)
}

pub fn reopen(cx: &Context, task: &RecordName) -> Result<Written<TaskDetails>> {
    changed(&write_one(cx, Reach::Local, task, &"reopen", |_, task| {
        Ok(Action::Reopen { task: task.id })
    })?)
}
