//! Adding, editing, closing and listing tasks.

use serde::Serialize;

use super::{Context, Reach, Tx, Written, commits, fresh, verify};
use crate::error::{Code, Result};
use crate::model::*;
use crate::store::Ledger;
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
        if let Some(branch) =
            self.edit.branch.as_ref().filter(|branch| !crate::git::Repo::is_branch_name(branch))
        {
            return Err(Refusal::malformed("branch name", branch, "see `git help check-ref-format`").into());
        }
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

/// Adds a task and, with `claim`, takes it under that lease.
pub fn add<'r>(
    cx: &'r Context,
    title: &Title,
    fields: &Fields,
    claim: Option<Option<Span>>,
) -> Result<Written<'r, TaskId>> {
    let reach = if claim.is_some() { Reach::Claim } else { Reach::Local };
    let mut similar = None;
    let written = cx.write(reach, &("add", title, fields, claim.is_some(), claim), |tx| {
        let task = fresh();
        similar = tx
            .ledger
            .backlog()?
            .similar(title)
            .map(|it| format!("{} has a similar title: {}", it.id, it.title));
        tx.emit(Action::Add { task, title: title.clone(), head: cx.repo.head(), with: fields.resolve(tx)? })?;
        claim.into_iter().try_for_each(|lease| tx.emit(Action::Claim { task, lease }))?;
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
        let (task, set) = (tx.task(name)?, fields.resolve(tx)?);
        if *set == Edit::default() && state.is_none() {
            return Err(Code::Usage.error("there is nothing to update", "see `git handoff update -h`"));
        }
        if state.is_some_and(TaskState::is_open) && !task.state.is_open() {
            tx.emit(Action::Reopen { task: task.id })?;
        }
        if *set != Edit::default() {
            tx.emit(Action::edit(task.id, *set))?;
        }
        state.into_iter().try_for_each(|state| tx.emit(Action::to_state(task.id, state)))?;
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

pub(super) fn filled(what: &'static str, text: &Text) -> Result<Text, Refusal> {
    text.clone().filled().ok_or_else(|| Refusal::malformed(what, text, "it must not be empty"))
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
        links
            .iter()
            .try_for_each(|link| tx.emit(Action::Link { task, link: link.clone(), replaces: Vec::new() }))?;
        if let Some(text) = done.verified.clone() {
            let run =
                Verification { by: tx.actor.clone(), at: tx.now, text, passed: true, commit, dirty: false };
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

#[derive(Default)]
pub struct Filter {
    pub all: bool,
    pub ready: bool,
    pub owner: Option<Name>,
    pub state: Option<TaskState>,
    pub grep: Option<String>,
}

/// The tasks that a listing draws on.
pub struct Listing {
    pub backlog: std::rc::Rc<Backlog>,
    /// Newest first, and read only if the filter lets them through.
    completed: Vec<Brief>,
    owner: Option<Actor>,
}

impl Listing {
    pub fn read(ledger: &Ledger<'_>, filter: &Filter) -> Result<Self> {
        let mut completed = Vec::new();
        if filter.state.map_or(filter.all, |state| state == TaskState::Completed) && !filter.ready {
            let tasks = ledger.ids_in::<'t'>(<TaskId as crate::store::layout::Filed>::FOLDERS[1])?;
            for id in tasks {
                completed.extend(ledger.find_once(&id)?.as_ref().map(Brief::from));
            }
            completed.sort_by_key(|task| std::cmp::Reverse(task.number));
        }
        let owner = filter.owner.as_ref().map(|name| rules::find_actor(ledger, name)).transpose()?;
        Ok(Self { backlog: ledger.backlog()?, completed, owner })
    }

    pub fn tasks(&self, ledger: &Ledger<'_>, filter: &Filter, now: Timestamp) -> Vec<&Brief> {
        let wanted = filter.grep.as_ref().map(|text| text.to_lowercase());
        let found = |brief: &Brief, wanted: &String| {
            let task = ledger.find_once(&brief.id).ok().flatten();
            task.is_some_and(|task| task.texts().any(|text| text.to_lowercase().contains(wanted)))
        };
        let tasks = self.backlog.unfinished().iter().chain(&self.completed);
        tasks
            .filter(|task| {
                filter.state.map_or(filter.all || task.state.is_open(), |state| task.state == state)
            })
            .filter(|task| !filter.ready || self.backlog.is_ready(task, now))
            .filter(|task| self.owner.as_ref().is_none_or(|owner| task.is_held_by(owner)))
            .filter(|task| wanted.as_ref().is_none_or(|wanted| found(task, wanted)))
            .collect()
    }
}

/// Whether a task waits for another or for an answer, found without reading the whole backlog.
pub fn is_blocked(ledger: &Ledger<'_>, task: &Task) -> bool {
    Brief::from(task).is_blocked(|need| {
        ledger.find(need).ok().flatten().is_some_and(|it| it.state != TaskState::Completed)
    })
}
