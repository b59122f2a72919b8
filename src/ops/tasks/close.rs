//! Setting a task aside, and opening it again.

use super::details::{TaskDetails, all_changed, changed, write_one};
use super::several::TaskNames;
use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::Result;
use crate::model::calendar::When;
use crate::model::{Action, Text};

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
