//! Listing tasks.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use super::filter::Filter;
use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::{Backlog, Brief, Name, Progress, TaskId, TaskState, Wait, rules};
use crate::store::Ledger;

#[derive(Default)]
pub struct ListTasks {
    /// Completed and deferred tasks too.
    pub all: bool,
    pub ready: bool,
    pub owner: Option<Name>,
    pub state: Option<TaskState>,
    pub grep: Option<String>,
    pub filter: Filter,
    pub limit: Option<usize>,
}

/// For each parent, how many of its children are completed. Deferred ones do not count.
#[derive(Default)]
pub struct ChildProgress(HashMap<TaskId, Progress>);

impl ChildProgress {
    pub fn read(ledger: &Ledger<'_>, backlog: &Backlog) -> Result<Self> {
        let open = backlog
            .open()
            .filter_map(|task| Some((task.parent?, task.state)));
        let completed = ledger.completed_children()?.into_iter();
        Ok(Self::count(open.chain(
            completed.map(|(_, parent)| (parent, TaskState::Completed)),
        )))
    }

    /// From the parent and the state of each child.
    pub fn count(children: impl Iterator<Item = (TaskId, TaskState)>) -> Self {
        let mut counts = HashMap::<_, Progress>::new();
        for (parent, state) in children.filter(|(_, state)| *state != TaskState::Deferred) {
            let progress = counts.entry(parent).or_default();
            progress.total += 1;
            progress.done += usize::from(state == TaskState::Completed);
        }
        Self(counts)
    }

    pub fn of(&self, parent: TaskId) -> Option<Progress> {
        self.0.get(&parent).copied()
    }
}

pub struct Listing {
    backlog: Rc<Backlog>,
    completed: Vec<Brief>,
    /// For each of the backlog's tasks and then of the completed, whether it is listed.
    is_listed: Vec<bool>,
    /// How many there are without the limit.
    pub total: usize,
    pub child_progress: ChildProgress,
}

impl Listing {
    /// Each with what it waits for.
    pub fn tasks(&self) -> impl Iterator<Item = (&Brief, Option<Wait>)> {
        let all = self.backlog.unfinished().iter().chain(&self.completed);
        let listed = all
            .zip(&self.is_listed)
            .filter(|(_, is_listed)| **is_listed);
        listed.map(|(task, _)| (task, self.backlog.wait(task)))
    }
}

/// The unfinished tasks come first, most urgent first, and then the completed, newest first.
pub fn list(cx: &Context, request: &ListTasks) -> Result<Answer<Listing>> {
    let view = cx.read()?;
    let ledger = &view.ledger;
    let now = cx.now();
    let is_wanted = |state: TaskState| {
        request
            .state
            .map_or(request.all || state.is_open(), |only| state == only)
    };
    let owner = request
        .owner
        .as_ref()
        .map(|name| rules::find_actor(ledger, name))
        .transpose()?;
    let grep = request.grep.as_ref().map(|text| text.to_lowercase());

    let selection = request.filter.resolve(ledger)?;
    let backlog = ledger.backlog_at(now)?;
    let mut completed = Vec::new();
    if is_wanted(TaskState::Completed) && !request.ready {
        completed = ledger.completed()?;
        completed.sort_by_key(|task| Reverse(task.number));
    }

    let mut is_listed = Vec::new();
    let mut total = 0;
    for task in backlog.unfinished().iter().chain(&completed) {
        let passes = is_wanted(task.state)
            && (!request.ready || backlog.is_ready(task, now))
            && selection.has(task)
            && owner.as_ref().is_none_or(|owner| task.is_held_by(owner))
            && holds_text(ledger, task.id, grep.as_deref())?;
        total += usize::from(passes);
        is_listed.push(passes && request.limit.is_none_or(|limit| total <= limit));
    }
    Ok(view.answer(Listing {
        child_progress: ChildProgress::read(ledger, &backlog)?,
        backlog,
        completed,
        is_listed,
        total,
    }))
}

fn holds_text(ledger: &Ledger<'_>, id: TaskId, lower_case: Option<&str>) -> Result<bool> {
    let Some(wanted) = lower_case else {
        return Ok(true);
    };
    let task = ledger.find_once(&id)?;
    Ok(task.is_some_and(|task| {
        task.texts()
            .any(|text| text.to_lowercase().contains(wanted))
    }))
}
