//! Listing tasks.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::error::Result;
use crate::model::*;
use crate::store::Ledger;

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
    pub backlog: Rc<Backlog>,
    /// Newest first, and read only if the filter lets them through.
    completed: Vec<Brief>,
    owner: Option<Actor>,
}

impl Listing {
    pub fn read(ledger: &Ledger<'_>, filter: &Filter) -> Result<Self> {
        let mut completed = Vec::new();
        if filter.state.map_or(filter.all, |state| state == TaskState::Completed) && !filter.ready {
            completed = ledger.completed()?;
            completed.sort_by_key(|task| Reverse(task.number));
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
