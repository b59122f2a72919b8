//! A write that has been made, and what an operation may do with it.

use super::context::Context;
use super::outcome::{Delivery, Written};
use super::read::View;
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::rules::Fallbacks;
use crate::model::{Actor, Doubt, Event, Task, TaskId, TaskState, Timestamp};
use crate::store::Ledger;

/// A write that has been made, with the ledger after it.
pub struct Saved<'r, T = ()> {
    pub(super) cx: &'r Context,
    /// What the operation decided, which is also what a repeat under the same key gets.
    pub value: T,
    pub ledger: Ledger<'r>,
    pub actor: Actor,
    pub delivery: Delivery,
    pub repeated: bool,
    pub(super) version: Option<ObjectId>,
    pub(super) events: Vec<Event>,
    /// The other tasks that would do for its claim.
    pub fallbacks: Option<Fallbacks>,
    /// The doubts about each task that it has completed.
    pub doubts: Vec<(TaskId, Doubt)>,
    pub(super) has_raised_format: bool,
}

impl<'r> Saved<'r> {
    pub(super) fn with_value<T>(self, value: T) -> Saved<'r, T> {
        Saved {
            cx: self.cx,
            value,
            ledger: self.ledger,
            actor: self.actor,
            delivery: self.delivery,
            repeated: self.repeated,
            version: self.version,
            events: self.events,
            fallbacks: self.fallbacks,
            doubts: self.doubts,
            has_raised_format: self.has_raised_format,
        }
    }
}

impl<'r, T> Saved<'r, T> {
    /// The ledger after the write, for an operation that goes on to read.
    pub fn into_view(self) -> View<'r> {
        let queued = if self.delivery == Delivery::Queued {
            self.events
        } else {
            Vec::new()
        };
        View {
            cx: self.cx,
            ledger: self.ledger,
            version: self.version,
            queued,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.cx.now()
    }

    /// The task that a claim has got in the place of its first choice.
    pub fn claimed_instead(&self) -> Result<Option<TaskId>> {
        match &self.fallbacks {
            Some(fallbacks) if self.ledger.contains(&fallbacks.claim)? => {
                Ok(fallbacks.claimed(&self.ledger)?)
            }
            _ => Ok(None),
        }
    }

    /// The tasks that this write has completed.
    pub fn completed_tasks(&self) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for event in &self.events {
            if let Some(id) = event.action.task()
                && event.action.may_complete_task()
                && let Some(task) = self.ledger.find(&id)?
                && task.state == TaskState::Completed
                && task.closed == Some(event.at)
            {
                tasks.push(task);
            }
        }
        Ok(tasks)
    }

    /// Runs an effect that follows from the write, if that is in this clone's ledger.
    pub fn then<U>(&self, effect: impl FnOnce() -> Result<U>) -> Result<Option<U>> {
        match self.delivery {
            Delivery::Confirmed | Delivery::Kept | Delivery::Unconfirmed => effect().map(Some),
            Delivery::Queued | Delivery::DryRun => Ok(None),
        }
    }

    /// The outcome of the write, with a warning for each record that it had to pass over.
    pub fn outcome<U>(&self, value: U) -> Written<U> {
        self.cx.warn_all(self.ledger.unreadable());
        let Self {
            version,
            delivery,
            repeated,
            ..
        } = *self;
        Written {
            value,
            version,
            actor: self.actor.clone(),
            delivery,
            repeated,
        }
    }
}
