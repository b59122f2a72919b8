//! Adding, editing and closing tasks.

use serde::Serialize;

use super::{Context, Reach, Tx, Written, commits, fresh, verify};
use crate::error::{Code, Result};
use crate::model::*;

use crate::sync;

/// Fields as the user gave them: tasks by name, paths from the current folder, steps without ids.
#[derive(Default, Serialize)]
pub struct Fields {
    /// The fields that need no looking up.
    pub edit: Edit,
    pub steps: Vec<Line>,
    pub paths: Vec<String>,
    pub drop_paths: Vec<String>,
    pub needs: Vec<String>,
    pub drop_needs: Vec<String>,
    pub parent: Option<String>,
}

impl Fields {
    fn resolve(&self, tx: &Tx<'_>) -> Result<Box<Edit>> {
        limits::STEPS.check(self.steps.len())?;
        let tasks =
            |names: &[String]| names.iter().map(|name| Ok(tx.task(name)?.id)).collect::<Result<Vec<_>>>();
        let paths =
            |typed: &[String]| typed.iter().map(|path| tx.cx.repo_path(path)).collect::<Result<Vec<_>>>();
        Ok(Box::new(Edit {
            steps: self.steps.iter().map(|text| Step::new(fresh(), text.clone())).collect(),
            paths: paths(&self.paths)?,
            drop_paths: paths(&self.drop_paths)?,
            needs: tasks(&self.needs)?,
            drop_needs: tasks(&self.drop_needs)?,
            parent: tasks(self.parent.as_slice())?.pop(),
            ..self.edit.clone()
        }))
    }
}

/// Taking a task as it is added.
#[derive(Clone, Copy)]
pub struct Claiming {
    pub lease: Option<Span>,
}

pub fn add<'r>(
    cx: &'r Context,
    title: &Title,
    fields: &Fields,
    claim: Option<Claiming>,
) -> Result<Written<'r, TaskId>> {
    let reach = if claim.is_some() { Reach::Claim } else { Reach::Local };
    let request = ("add", title, fields, claim.is_some(), claim.and_then(|claim| claim.lease));
    let mut similar = None;
    let written = cx.write(reach, &request, |tx| {
        let task = fresh();
        let backlog = tx.ledger.backlog()?;
        similar = backlog.similar(title).map(|it| format!("{} has a similar title: {}", it.id, it.title));
        tx.emit(Action::Add { task, title: title.clone(), head: cx.repo.head(), with: fields.resolve(tx)? })?;
        if let Some(Claiming { lease }) = claim {
            tx.emit(Action::Claim { task, lease })?;
        }
        Ok(task)
    })?;
    cx.warn_all(similar);
    verify::trust_own(cx, &written, &fields.edit.verify);
    Ok(written)
}

pub fn update<'r>(
    cx: &'r Context,
    name: &str,
    fields: &Fields,
    state: Option<TaskState>,
) -> Result<Written<'r, TaskId>> {
    let written = cx.write(Reach::Local, &("update", name, fields, state), |tx| {
        let task = tx.task(name)?;
        let set = fields.resolve(tx)?;
        if *set == Edit::default() && state.is_none() {
            return Err(Code::Usage.error("there is nothing to update", "see `git handoff update -h`"));
        }
        if state.is_some_and(TaskState::is_open) && !task.state.is_open() {
            tx.emit(Action::Reopen { task: task.id })?;
        }
        if *set != Edit::default() {
            tx.emit(Action::edit(task.id, *set))?;
        }
        if let Some(state) = state {
            tx.emit(Action::to_state(task.id, state))?;
        }
        Ok(task.id)
    })?;
    verify::trust_own(cx, &written, &fields.edit.verify);
    tidy_snapshots(cx, &written);
    Ok(written)
}

/// A write of one event to one task.
pub(super) fn act<'r>(
    cx: &'r Context,
    reach: Reach,
    name: &str,
    request: &impl Serialize,
    action: impl Fn(&Tx<'r>, &Task) -> Result<Action>,
) -> Result<Written<'r, TaskId>> {
    cx.write(reach, &(name, request), |tx| {
        let task = tx.task(name)?;
        tx.emit(action(tx, &task)?)?;
        Ok(task.id)
    })
}

pub fn note<'r>(cx: &'r Context, name: &str, text: &Text) -> Result<Written<'r, TaskId>> {
    let text = filled("note", text)?;
    act(cx, Reach::Local, name, &("note", &text), |_, task| {
        Ok(Action::Note { task: task.id, text: text.clone() })
    })
}

pub(super) fn filled(what: &'static str, text: &Text) -> Result<Text, InvalidInput> {
    text.clone()
        .filled()
        .ok_or_else(|| crate::model::InvalidInput::malformed(what, text, "it must not be empty"))
}

/// A change to steps, which users name by their position from 1.
#[derive(Serialize)]
pub enum StepChange {
    Check(Vec<usize>),
    Uncheck(Vec<usize>),
    Drop(Vec<usize>),
    Move { from: usize, to: usize },
}

pub fn change_steps<'r>(cx: &'r Context, name: &str, change: &StepChange) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Local, name, change, |_, task| {
        let step = |position: usize| {
            let step = position.checked_sub(1).and_then(|at| task.steps.get(at));
            step.map(|step| step.id).ok_or_else(|| {
                let message = format!(
                    "{} has no step {position}; it has {}",
                    task.id,
                    text::count(task.steps.len(), "step")
                );
                Code::NotFound.error(message, format!("see `git handoff show {}`", task.id))
            })
        };
        let steps =
            |positions: &[usize]| positions.iter().map(|position| step(*position)).collect::<Result<_>>();
        Ok(match change {
            StepChange::Check(positions) => Action::Check { task: task.id, steps: steps(positions)? },
            StepChange::Uncheck(positions) => Action::Uncheck { task: task.id, steps: steps(positions)? },
            StepChange::Drop(positions) => Action::DropSteps { task: task.id, steps: steps(positions)? },
            StepChange::Move { from, to } => {
                let (moved, _) = (step(*from)?, step(*to)?);
                let before = task.steps.iter().map(|step| step.id).filter(|id| *id != moved).nth(to - 1);
                Action::MoveStep { task: task.id, step: moved, before }
            }
        })
    })
}

#[derive(Default, Serialize)]
pub struct Done {
    pub commits: Vec<String>,
    pub verified: Option<Text>,
    pub superseded: Option<Text>,
}

pub fn done<'r>(cx: &'r Context, name: &str, done: &Done) -> Result<Written<'r, TaskId>> {
    let links =
        done.commits.iter().map(|revision| commits::describe(cx, revision)).collect::<Result<Vec<_>>>()?;
    let commit =
        done.verified.as_ref().and_then(|_| links.last().map(|it| it.commit).or_else(|| cx.repo.head()));
    let written = cx.write(Reach::Local, &("done", name, done), |tx| {
        let task = tx.task(name)?.id;
        for link in &links {
            tx.emit(Action::link(task, link.clone()))?;
        }
        if let Some(text) = done.verified.clone() {
            let run = Verification {
                by: tx.actor.clone(),
                at: tx.now,
                text,
                passed: true,
                commit,
                dirty: false,
                unknown: Unknown::new(),
            };
            tx.emit(Action::Verify { task, run })?;
        }
        tx.emit(Action::Done { task, superseded: done.superseded.clone() })?;
        Ok(task)
    })?;
    tidy_snapshots(cx, &written);
    Ok(written)
}

/// With a remote, snapshots stay until a sync, which may yet find that the task was not ours to close.
pub(super) fn tidy_snapshots(cx: &Context, written: &Written<'_, TaskId>) {
    let task = written.ledger.find(&written.value).ok().flatten();
    let finished = task.is_some_and(|task| task.state == TaskState::Completed && !task.snapshots.is_empty());
    if finished && written.is_stored() && sync::Remote::configured(&cx.repo).is_none() {
        cx.warn_all(sync::drop_finished(&written.ledger).err().map(|error| error.to_string()));
    }
}

pub fn defer<'r>(cx: &'r Context, name: &str, reason: Option<&Text>) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Local, name, &("defer", reason), |_, task| {
        Ok(Action::Defer { task: task.id, reason: reason.cloned() })
    })
}

pub fn reopen<'r>(cx: &'r Context, name: &str) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Local, name, &"reopen", |_, task| Ok(Action::Reopen { task: task.id }))
}
