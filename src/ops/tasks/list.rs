//! Listing tasks.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::{Backlog, Brief, Name, TaskId, TaskState, rules};
use crate::store::Ledger;

#[derive(Default)]
pub struct ListTasks {
    /// Completed and deferred tasks too.
    pub all: bool,
    pub ready: bool,
    pub owner: Option<Name>,
    pub state: Option<TaskState>,
    pub grep: Option<String>,
    pub limit: Option<usize>,
}

pub struct Listing {
    backlog: Rc<Backlog>,
    completed: Vec<Brief>,
    /// For each of the backlog's tasks and then of the completed, whether it is listed.
    is_listed: Vec<bool>,
    /// How many there are without the limit.
    pub total: usize,
}

impl Listing {
    /// Each with whether it is blocked.
    pub fn tasks(&self) -> impl Iterator<Item = (&Brief, bool)> {
        let all = self.backlog.unfinished().iter().chain(&self.completed);
        let listed = all
            .zip(&self.is_listed)
            .filter(|(_, is_listed)| **is_listed);
        listed.map(|(task, _)| (task, self.backlog.is_blocked(task)))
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

    let backlog = ledger.backlog()?;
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
            && owner.as_ref().is_none_or(|owner| task.is_held_by(owner))
            && holds_text(ledger, task.id, grep.as_deref())?;
        total += usize::from(passes);
        is_listed.push(passes && request.limit.is_none_or(|limit| total <= limit));
    }
    Ok(view.answer(Listing {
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
