//! One task in the hands of one slot, and the run's hold on it.

use std::cell::Cell;
use std::path::PathBuf;

use super::outcome::{Reason, Stage};
use super::plan::Chosen;
use super::shared::{News, Run};
use crate::engine::{Context, Reach, Transaction};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::{
    Action, CommitId, Conflict, EventId, Name, Note, RunMark, Task, TaskId, TaskState, Text,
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
    /// The claim that it last made.
    claim: Cell<Option<EventId>>,
    /// How many notes the task had at its first.
    earlier_notes: Cell<Option<usize>>,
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
            claim: Cell::default(),
            earlier_notes: Cell::default(),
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

    pub fn write(
        &self,
        reach: Reach,
        mut decide: impl FnMut(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<()> {
        self.act(|cx| cx.write(reach, &"run", &mut decide).map(drop))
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
        tx.emit_for_run(claim, self.mark())?;
        let task = tx.ledger.require(&self.id())?;
        self.claim.set(task.owner.map(|claim| claim.id));
        self.earlier_notes
            .update(|known| known.or(Some(task.notes.len())));
        Ok(())
    }

    /// What its own runners have noted on the task.
    pub fn own_notes<'t>(&self, task: &'t Task) -> impl Iterator<Item = &'t Note> {
        let later = task
            .notes
            .iter()
            .skip(self.earlier_notes.get().unwrap_or(usize::MAX));
        later.filter(|note| note.by.name == self.agent)
    }

    /// Why the task is not this job's to go on with, if someone else has taken or closed it.
    pub fn check_not_lost(&self, task: &Task) -> Result<(), Reason> {
        // Its roles pass it on, and the last closes it.
        if self.is_in_flow() {
            return Ok(());
        }
        let own = task
            .owner
            .as_ref()
            .filter(|claim| claim.by.name == self.agent);
        // Someone who overrules the run leaves the claim as it was, but for the hold.
        let is_agents_word = task.state == TaskState::Completed
            && own.is_some_and(|claim| claim.run.is_some() || Some(claim.id) != self.claim.get());
        match task.holder() {
            _ if is_agents_word => Ok(()),
            _ if !task.state.is_open() => Err(Reason::Closed(task.state)),
            Some(holder) if own.is_none() => Err(Reason::HeldBy(holder.name.clone())),
            _ => Ok(()),
        }
    }

    /// Takes hold again of a task that its agent has released, or has completed while the hold
    /// had lapsed.
    pub fn keep_hold(&self) -> Result<(), Reason> {
        let task = self.read()?;
        self.check_not_lost(&task)?;
        let now = self.act(|cx| Ok::<_, Error>(cx.now()))?;
        if self.run.holds(&task) && task.is_held_by_run(now) {
            return Ok(());
        }
        Ok(self.write(Reach::Claim, |tx| {
            if !task.state.is_open() {
                tx.emit(Action::Reopen { task: task.id })?;
            }
            self.emit_claim(tx)
        })?)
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
            transcript: TranscriptChoice::OfRunner(self.transcript.clone()),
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
