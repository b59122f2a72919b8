//! Changing a task's fields, notes and steps.

use serde::Serialize;

use super::details::{TaskDetails, all_changed, changed, write_one};
use super::fields::Fields;
use super::graph;
use super::several::TaskNames;
use crate::engine::{Context, Reach, RecordName, Written};
use crate::error::{Error, Result};
use crate::model::{Action, Edit, StepId, Task, TaskState, Text};
use crate::ops::evidence::verify;
use crate::ops::workspace::completion;

pub struct UpdateTasks {
    pub tasks: TaskNames,
    pub fields: Fields,
    pub state: Option<TaskState>,
}

pub fn update(cx: &Context, request: &UpdateTasks) -> Result<Written<Vec<TaskDetails>>> {
    let UpdateTasks {
        tasks,
        fields,
        state,
    } = request;
    let fingerprint = ("update", &tasks.first, fields, state, &tasks.others);
    let saved = cx.write(Reach::Local, &fingerprint, |tx| {
        tasks.change_each(tx, |tx, task| {
            let mut edit = fields.resolve(tx)?;
            if edit == Edit::default() && state.is_none() {
                return Err(Error::NothingToUpdate);
            }
            if state.is_some_and(TaskState::is_open) && !task.state.is_open() {
                tx.emit(Action::Reopen { task: task.id })?;
            }
            // Texts that come with the completion are written after it, so that they are current.
            let mut last_words = Edit::default();
            if *state == Some(TaskState::Completed) {
                last_words.summary = edit.summary.take();
                last_words.next_action = edit.next_action.take();
            }
            if edit != Edit::default() {
                tx.emit(Action::edit(task.id, edit))?;
            }
            if let Some(state) = state {
                tx.emit(Action::to_state(task.id, *state))?;
            }
            if last_words != Edit::default() {
                tx.emit(Action::edit(task.id, last_words))?;
            }
            Ok(())
        })
    })?;
    saved.then(|| verify::trust(cx, &fields.edit.verify))?;
    completion::settle_snapshots(cx, &saved)?;
    if fields.links_tasks() {
        graph::check_links(cx, &saved.ledger, saved.value.as_ref())?;
    }
    all_changed(&saved)
}

pub struct AddNote {
    pub task: RecordName,
    pub text: Text,
    /// It records what was decided.
    pub decision: bool,
}

pub fn note(cx: &Context, request: &AddNote) -> Result<Written<TaskDetails>> {
    let AddNote {
        task,
        text,
        decision,
    } = request;
    text.check_filled("note")?;
    let fingerprint = (if *decision { "decide" } else { "note" }, text);
    changed(&write_one(
        cx,
        Reach::Local,
        task,
        &fingerprint,
        |_, task| {
            Ok(Action::Note {
                task: task.id,
                text: text.clone(),
                decision: *decision,
            })
        },
    )?)
}

pub struct ChangeSteps {
    pub task: RecordName,
    pub change: StepChange,
}

/// Callers name steps by their position, from 1.
#[derive(Serialize)]
pub enum StepChange {
    Check(Vec<usize>),
    Uncheck(Vec<usize>),
    Drop(Vec<usize>),
    Move { from: usize, to: usize },
}

pub fn change_steps(
    cx: &Context,
    ChangeSteps { task, change }: &ChangeSteps,
) -> Result<Written<TaskDetails>> {
    changed(&write_one(cx, Reach::Local, task, change, |_, task| {
        let steps = |positions: &[usize]| {
            positions
                .iter()
                .map(|at| step_at(task, *at))
                .collect::<Result<_>>()
        };
        Ok(match change {
            StepChange::Check(positions) => Action::Check {
                task: task.id,
                steps: steps(positions)?,
            },
            StepChange::Uncheck(positions) => Action::Uncheck {
                task: task.id,
                steps: steps(positions)?,
            },
            StepChange::Drop(positions) => Action::DropSteps {
                task: task.id,
                steps: steps(positions)?,
            },
            StepChange::Move { from, to } => {
                let step = step_at(task, *from)?;
                step_at(task, *to)?;
                let mut others = task
                    .steps
                    .iter()
                    .map(|other| other.id)
                    .filter(|other| *other != step);
                Action::MoveStep {
                    task: task.id,
                    step,
                    before: others.nth(to - 1),
                }
            }
        })
    })?)
}

fn step_at(task: &Task, position: usize) -> Result<StepId> {
    let step = position.checked_sub(1).and_then(|at| task.steps.get(at));
    step.map(|step| step.id).ok_or(Error::NoSuchStep {
        task: task.id,
        position,
        steps: task.steps.len(),
    })
}
