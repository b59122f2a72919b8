//! Closing a task, and opening it again.

use serde::Serialize;

use super::details::{TaskDetails, changed, write_one};
use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::Result;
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

pub struct DeferTask {
    pub task: RecordName,
    pub reason: Option<Text>,
}

pub fn defer(cx: &Context, DeferTask { task, reason }: &DeferTask) -> Result<Written<TaskDetails>> {
    changed(&write_one(
        cx,
        Reach::Local,
        task,
        &("defer", reason),
        |_, task| {
            Ok(Action::Defer {
                task: task.id,
                reason: reason.clone(),
            })
        },
    )?)
}

pub fn reopen(cx: &Context, task: &RecordName) -> Result<Written<TaskDetails>> {
    changed(&write_one(cx, Reach::Local, task, &"reopen", |_, task| {
        Ok(Action::Reopen { task: task.id })
    })?)
}
