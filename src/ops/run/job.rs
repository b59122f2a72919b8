//! One task in the hands of one slot, and the run's hold on it.

use std::path::PathBuf;

use super::outcome::{Reason, Stage};
use super::plan::Chosen;
use super::shared::{News, Run};
use crate::engine::{Context, Reach, Transaction};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::{
    Action, CommitId, Conflict, EventId, Name, RunMark, Task, TaskId, TaskState, Text,
};
use crate::ops::handoffs::rescue::{self, Ownership, RescueTask, TranscriptChoice};
use crate::store::Ledger;
use crate::warning::Warning;

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub slot: usize,
    pub chosen: &'a Chosen,
    /// The name that its runners work under. In a workflow it changes with the role.
    pub agent: Name,
    pub worktree: Option<Worktree>,
    /// That of the last runner.
    pub transcript: Option<PathBuf>,
    /// How many of its runners have failed, which also says whose turn it is.
    pub failures: usize,
}

impl<'a> Job<'a> {
    pub fn new(run: &'a Run<'a>, slot: usize, chosen: &'a Chosen, agent: Name) -> Self {
        Self {
            run,
            slot,
            chosen,
            agent,
            worktree: None,
            transcript: None,
            failures: 0,
        }
    }

    pub fn id(&self) -> TaskId {
        self.chosen.task.id
    }

    pub fn is_in_flow(&self) -> bool {
        self.chosen.task.running_flow().is_some()
    }

    /// A workflow has a branch of its own.
    pub fn mark(&self) -> RunMark {
        let base = self
            .chosen
            .task
            .running_flow()
            .and_then(|flow| flow.base.as_ref());
        RunMark::new(base.unwrap_or(&self.run.request.into).clone())
    }

    pub fn show(&self, stage: Stage) {
        self.run.tell(News::Stage(self.slot, stage));
    }

    pub fn warn(&self, warning: Warning) {
        self.run.tell(News::Warning(warning));
    }

    /// Its worktree, unless a runner has deleted that.
    pub fn intact_worktree(&self) -> Option<&Worktree> {
        let worktree = self.worktree.as_ref();
        worktree.filter(|worktree| worktree.top.join(".git").exists())
    }

    /// Does something as its agent, in its worktree if it has one.
    pub fn act<T, E: From<Error>>(
        &self,
        action: impl FnOnce(&Context) -> Result<T, E>,
    ) -> Result<T, E> {
        let top = self.intact_worktree().map(|worktree| &*worktree.top);
        self.run.act(&self.agent, top, action)
    }

    /// The task as it is now, with what a sandboxed runner has left in its outbox.
    pub fn read(&self) -> Result<Task, Reason> {
        let found = self.act(|cx| cx.read()?.ledger.get(&self.id()))?;
        found.ok_or(Reason::Purged)
    }

    /// The commit that its worktree is at.
    pub fn head(&self) -> Result<CommitId, Reason> {
        self.intact_worktree().ok_or(Reason::WorktreeGone)?;
        self.act(|cx| cx.repo.head().ok_or(Reason::WorktreeGone))
    }

    /// Takes hold of the task or, if it is held already, takes in its rescue and notes the site.
    pub fn emit_claim(&self, tx: &mut Transaction<'_>) -> Result<()> {
        let claim = Action::Claim {
            task: self.id(),
            lease: Some(self.run.lease),
        };
        // A claim or a completion of ours that was lost needs nobody's attention.
        for Conflict { event, .. } in tx.ledger.find_all(tx.ledger.open_keys::<EventId>()?)? {
            if event.run_mark.is_some() && event.actor == tx.actor {
                tx.emit(Action::DropConflict { conflict: event.id })?;
            }
        }
        tx.emit_for_run(claim, self.mark())
    }

    /// Why the task is not this job's to go on with, if someone else has taken or closed it.
    pub fn check_not_lost(&self, task: &Task) -> Result<(), Reason> {
        match task.holder() {
            // Its roles pass it on, and the last closes it.
            _ if self.is_in_flow() => Ok(()),
            Some(holder) if holder.name == self.agent => Ok(()),
            _ if !task.state.is_open() => Err(Reason::Closed(task.state)),
            Some(holder) => Err(Reason::HeldBy(holder.name.clone())),
            None => Ok(()),
        }
    }

    /// Takes hold again of a task that its agent has released, or has completed while the hold
    /// had lapsed.
    pub fn keep_hold(&self) -> Result<(), Reason> {
        let task = self.read()?;
        self.check_not_lost(&task)?;
        if task.state == TaskState::Deferred {
            return Err(Reason::Closed(task.state));
        }
        self.act(|cx| {
            if self.run.holds(&task) && task.is_held_by_run(cx.now()) {
                return Ok(());
            }
            let saved = cx.write(Reach::Claim, &"run", |tx| {
                if !task.state.is_open() {
                    tx.emit(Action::Reopen { task: task.id })?;
                }
                self.emit_claim(tx)
            });
            Ok(saved.map(drop)?)
        })
    }

    /// A runner may well do without them.
    pub fn update_submodules(&self, worktree: &Worktree) {
        if let Err(error) = worktree.update_submodules() {
            self.warn(Warning::Failed(error.into()));
        }
    }

    /// Saves the worktree's code and the last runner's context with the task.
    pub fn rescue(&self, worktree: &Worktree) {
        let request = RescueTask {
            task: self.id().into(),
            to: None,
            ownership: Ownership::Kept,
            transcript: TranscriptChoice::Offered(self.transcript.clone()),
            worktree: Some(worktree.top.clone()),
            homes: self.run.request.homes.clone(),
        };
        // The work is still in the worktree, and that stays.
        if let Err(cause) = self.act(|cx| rescue::rescue(cx, &request)) {
            let task = self.id();
            self.warn(Warning::NotRescued { task, cause });
        }
    }
}

/// What a task waits to have answered: a question, or else a handoff that blocks it.
pub fn awaited_answer(ledger: &Ledger<'_>, task: &Task) -> Result<Option<Text>> {
    for question in &task.questions {
        if ledger.is_unanswered(question.id, question.to)? {
            return Ok(Some(ledger.require(&question.id)?.text));
        }
    }
    let blocking = task.open_handoffs().find(|handoff| handoff.blocking);
    Ok(blocking.map(|handoff| Text::clipped(&format!("the handoff {}", handoff.id))))
}
