//! A task with what other records say about it, which is what most operations return.

use std::rc::Rc;

use serde::Serialize;

use super::list::ChildProgress;
use crate::engine::{Context, Reach, RecordName, Saved, Transaction, Written};
use crate::error::Result;
use crate::model::{
    Action, Backlog, Brief, DefinitionKey, Draft, Handoff, Message, Move, Name, Progress, Task,
    TaskId, Timestamp, Wait,
};
use crate::store::Ledger;

pub struct TaskDetails {
    pub task: Task,
    pub wait: Option<Wait>,
    pub parent: Option<Relative>,
    pub children: Vec<Relative>,
    pub needs: Vec<Relative>,
    /// The unfinished tasks that need it.
    pub blocks: Vec<Relative>,
    /// All of its handoffs, in the order in which they were sent.
    pub handoffs: Vec<Handoff>,
    pub plan: Option<Plan>,
    /// The questions whose answers it waits for.
    pub questions: Vec<Message>,
}

/// The plan that a task's workflow has approved.
pub struct Plan {
    pub handoff: Handoff,
    pub approved_by: Name,
    /// What the reviewer wrote, which may amend it.
    pub review: Option<Handoff>,
}

impl Plan {
    fn of(ledger: &Ledger<'_>, task: &Task, handoffs: &[Handoff]) -> Result<Option<Self>> {
        let Some(flow) = &task.flow else {
            return Ok(None);
        };
        let workflow = ledger.find(&DefinitionKey(flow.definition))?;
        let Some([planned, approved]) = workflow.and_then(|workflow| flow.approved_plan(&workflow))
        else {
            return Ok(None);
        };
        let sent_with = |made: &Move| handoffs.iter().rfind(|sent| made.has_sent(sent)).cloned();
        Ok(sent_with(planned).map(|handoff| Self {
            handoff,
            approved_by: approved.by.name.clone(),
            review: sent_with(approved),
        }))
    }
}

pub struct Relative {
    pub task: Brief,
    pub wait: Option<Wait>,
}

impl TaskDetails {
    pub fn of(ledger: &Ledger<'_>, task: Task, now: Timestamp) -> Result<Self> {
        Self::sharing_backlog(ledger, task, now, &mut None)
    }

    /// The backlog is read only for a task that has relatives, and is left in `shared` for the next.
    fn sharing_backlog(
        ledger: &Ledger<'_>,
        task: Task,
        now: Timestamp,
        shared: &mut Option<Rc<Backlog>>,
    ) -> Result<Self> {
        let mut task = task.at(now);
        // Release 0.1 can leave a task waiting for a handoff that is gone, or for a question that
        // has had its reply.
        for handoff in &mut task.handoffs {
            handoff.open = handoff.open && ledger.contains(&handoff.id)?;
        }
        for question in std::mem::take(&mut task.questions) {
            if ledger.is_unanswered(question.id, question.to)? {
                task.questions.push(question);
            }
        }
        let [children, blocks] = Draft::new(ledger).children_and_dependents(task.id)?;
        let parent = ledger.find_all(task.parent)?;
        let needs = ledger.find_all(task.needs.iter().copied())?;
        let backlog = if [&parent, &children, &needs, &blocks]
            .iter()
            .all(|tasks| tasks.is_empty())
        {
            Rc::new(Backlog::default())
        } else if let Some(backlog) = shared {
            backlog.clone()
        } else {
            shared.insert(ledger.backlog_at(now)?).clone()
        };
        let relatives = |tasks: Vec<Task>| {
            let mut relatives = Vec::new();
            for task in tasks {
                let task = Brief::from(&task.at(now));
                let wait = backlog.wait(&task);
                relatives.push(Relative { task, wait });
            }
            relatives
        };
        let handoffs = ledger.find_all(task.handoffs.iter().map(|handoff| handoff.id))?;
        Ok(Self {
            wait: backlog.wait(&Brief::from(&task)),
            plan: Plan::of(ledger, &task, &handoffs)?,
            handoffs,
            questions: ledger.find_all(task.questions.iter().map(|question| question.id))?,
            task,
            parent: relatives(parent).pop(),
            children: relatives(children),
            needs: relatives(needs),
            blocks: relatives(blocks),
        })
    }

    pub fn child_progress(&self) -> Option<Progress> {
        let id = self.task.id;
        ChildProgress::count(self.children.iter().map(|child| (id, child.task.state))).of(id)
    }

    pub fn read(ledger: &Ledger<'_>, id: TaskId, now: Timestamp) -> Result<Self> {
        Self::of(ledger, ledger.require(&id)?, now)
    }

    pub fn read_all(ledger: &Ledger<'_>, ids: &[TaskId], now: Timestamp) -> Result<Vec<Self>> {
        let mut backlog = None;
        ids.iter()
            .map(|id| Self::sharing_backlog(ledger, ledger.require(id)?, now, &mut backlog))
            .collect()
    }
}

/// The outcome of a write to one task.
pub fn changed(saved: &Saved<'_, TaskId>) -> Result<Written<TaskDetails>> {
    Ok(saved.outcome(TaskDetails::read(&saved.ledger, saved.value, saved.now())?))
}

/// The outcome of a write to several tasks.
pub fn all_changed(saved: &Saved<'_, impl AsRef<[TaskId]>>) -> Result<Written<Vec<TaskDetails>>> {
    let tasks = TaskDetails::read_all(&saved.ledger, saved.value.as_ref(), saved.now())?;
    Ok(saved.outcome(tasks))
}

/// Makes a write of one event to one task.
pub fn write_one<'r>(
    cx: &'r Context,
    reach: Reach,
    name: &RecordName,
    fingerprint: &impl Serialize,
    action: impl Fn(&Transaction<'r>, &Task) -> Result<Action>,
) -> Result<Saved<'r, TaskId>> {
    cx.write(reach, &(name, fingerprint), |tx| {
        let task = tx.task(name)?;
        tx.emit(action(tx, &task)?)?;
        Ok(task.id)
    })
}
