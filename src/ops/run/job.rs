//! One task in the hands of one slot, and the run's hold on it.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use super::into_branch::Tip;
use super::log::Section;
use super::outcome::{Reason, Setback, Stage};
use super::plan::Chosen;
use super::process::Exit;
use super::shared::{News, Run};
use crate::engine::{Context, Reach, Transaction};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::{Action, CommitId, Name, Note, RunMark, Task, TaskId, TaskState};
use crate::ops::handoffs::rescue::{self, Ownership, RescueTask, TranscriptChoice};
use crate::warning::Warning;

/// How long a job waits for a remote that does not answer.
const LONGEST_OUTAGE: Duration = Duration::from_mins(5);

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
    /// How often its work has been sent back.
    pub attempts: usize,
    /// How many notes the task had when it was claimed.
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
            attempts: 0,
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
        tx.drop_own_conflicts(|event| event.run_mark.is_some())?;
        tx.emit_for_run(claim, self.mark())?;
        let task = tx.ledger.require(&self.id())?;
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

    /// Refuses a task that someone else has taken or closed. One whose hold has lapsed, as while
    /// the machine slept, is taken hold of again, and opened again if its agent has completed it.
    /// Returns the task as it was found.
    pub fn keep_hold(&self) -> Result<Task, Reason> {
        let task = self.read()?;
        if task.state == TaskState::Deferred {
            return Err(Reason::Closed(task.state));
        }
        // Its roles pass it on, and the last completes it.
        if self.is_in_flow() {
            return Ok(task);
        }
        // Whoever completes a task over the head of a run ends the hold.
        let is_completed = task.state == TaskState::Completed;
        let other = task.holder().filter(|holder| holder.name != self.agent);
        if is_completed && (other.is_some() || task.run_hold().is_none()) {
            return Err(Reason::Closed(task.state));
        }
        if let Some(holder) = other {
            return Err(Reason::HeldBy(holder.name.clone()));
        }
        if task.owner.is_none() {
            return Err(Reason::Released);
        }
        if self.act(|cx| Ok::<_, Error>(task.is_held_by_run(cx.now())))? {
            return Ok(task);
        }
        self.write(Reach::Claim, |tx| {
            if is_completed {
                tx.emit(Action::Reopen { task: task.id })?;
            }
            self.emit_claim(tx)
        })?;
        Ok(task)
    }

    /// Counts an attempt that was not taken, and gives up at the last.
    pub fn send_back(&mut self, setback: Setback) -> Result<Setback, Reason> {
        self.attempts += 1;
        let attempts = self.attempts;
        if attempts >= self.run.request.attempts {
            return Err(Reason::SentBack { setback, attempts });
        }
        self.show(Stage::SentBack(setback.to_string()));
        Ok(setback)
    }

    /// Where the run's branch stands, once the remote answers.
    pub fn tip(&self) -> Result<Tip, Reason> {
        let began = Instant::now();
        loop {
            match self.act(|cx| self.run.into.tip(cx)) {
                Err(Error::Unreachable { .. }) if began.elapsed() < LONGEST_OUTAGE => {
                    self.run.brake.check()?;
                }
                tip => return Ok(tip?),
            }
        }
    }

    /// Runs one of the user's commands, or one with their hooks, within the run's limits. Returns
    /// how it failed, if it did, with the end of what it printed.
    pub fn execute(
        &self,
        heading: &str,
        mut command: Command,
    ) -> Result<Option<(String, String)>, Reason> {
        let run = self.run;
        let section = self.act(|cx| Section::begin(cx, self.id(), heading, &mut command))?;
        let timeout = run.request.timeout;
        let how = match run
            .processes
            .run(command, timeout, || Ok(run.brake.check()?))?
        {
            Exit::Status(status) if status.success() => return Ok(None),
            Exit::Status(status) => status.to_string(),
            Exit::TimedOut => format!("stopped after {timeout}"),
        };
        Ok(Some((how, section.tail())))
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
