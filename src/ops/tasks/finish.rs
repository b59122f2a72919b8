//! Completing a task.

use serde::Serialize;

use super::details::TaskDetails;
use crate::engine::{Context, Reach, RecordName, Transaction, Written};
use crate::error::{Error, Result};
use crate::evidence::checkout::TestedCheckout;
use crate::model::{
    Action, DonePolicy, Doubt, Draft, Link, Refusal, Task, TaskId, Text, Verification,
};
use crate::ops::evidence::commits;
use crate::ops::evidence::verify::{self, VerifyTask};
use crate::ops::workspace::completion;
use crate::warning::Warning;

#[derive(Serialize)]
pub struct FinishTask {
    #[serde(skip)]
    pub task: RecordName,
    /// The revisions of the commits that did the work.
    pub commits: Vec<String>,
    /// How it was checked.
    pub verified: Option<Text>,
    /// Why it is closed without being done.
    pub superseded: Option<Text>,
    /// Run its verify commands first. The keys of release 0.1.0 have to be recognised without this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub verify: bool,
    /// Trust those of them that were written elsewhere.
    #[serde(skip)]
    pub trust: bool,
}

pub struct Finished {
    pub task: TaskDetails,
    pub doubts: Vec<Doubt>,
}

pub fn done(cx: &Context, request: &FinishTask) -> Result<Written<Finished>> {
    let revisions = request.commits.iter();
    let links = revisions.map(|revision| commits::describe(cx, revision));
    let links = links.collect::<Result<Vec<_>>>()?;
    let run = run_if_asked(cx, request)?;
    let saved = cx.write(Reach::Shared, &("done", &request.task, request), |tx| {
        finish(tx, request, &links, run.as_ref())
    });
    if let (Err(Error::Refused(_) | Error::VerifyFailed { .. }), Some(run)) = (&saved, &run) {
        keep_run(cx, &request.task, run)?;
    }
    let saved = saved?;
    completion::settle_snapshots(cx, &saved)?;
    Ok(saved.outcome(Finished {
        task: TaskDetails::read(&saved.ledger, saved.value, cx.now())?,
        doubts: saved
            .doubts
            .iter()
            .map(|(_, doubt)| doubt.clone())
            .collect(),
    }))
}

fn run_if_asked(cx: &Context, request: &FinishTask) -> Result<Option<Verification>> {
    if !request.verify {
        return Ok(None);
    }
    // Nobody wants to wait for tests, only to hear that a step is unchecked.
    let could_finish = |tx: &Transaction<'_>, task: &Task| match tx.check(Action::Done {
        task: task.id,
        superseded: None,
    }) {
        Err(Error::Refused(Refusal::Unproven { .. })) => Ok(()),
        checked => checked,
    };
    let request = VerifyTask {
        task: request.task.clone(),
        trust: request.trust,
    };
    verify::run(cx, &request, could_finish)
}

fn finish(
    tx: &mut Transaction<'_>,
    request: &FinishTask,
    links: &[Link],
    run: Option<&Verification>,
) -> Result<TaskId> {
    let found = tx.task(&request.task)?;
    let task = found.id;
    for question in &found.questions {
        if tx.ledger.is_unanswered(question.id, question.to)? {
            let question = question.id;
            tx.cx.warn(Warning::Unanswered { task, question });
        }
    }
    for link in links {
        tx.emit(Action::link(task, link.clone()))?;
    }
    let head = tx.cx.repo.head();
    if let Some(text) = &request.verified {
        let commit = links.last().map(|link| link.commit).or(head);
        let word = Verification::stated(tx.actor.clone(), tx.now, text.clone(), commit);
        verify::record(tx, task, &word)?;
    }
    if let Some(run) = run {
        verify::record(tx, task, run)?;
        // Under a policy, it is the policy that refuses.
        let has_policy = Draft::new(&tx.ledger).done_policy()? != DonePolicy::Anything;
        if !run.passed && (!has_policy || !found.state.is_open()) {
            let command = run.last_command().to_owned();
            return Err(Error::VerifyFailed { task, command });
        }
    } else if request.verify && tx.cx.is_dry_run() {
        let text = Verification::text_of(&found.verify);
        let holdings = tx.ledger.backlog()?.holdings(tx.now, tx.cx.repo.case());
        let checkout = TestedCheckout::read(&tx.cx.repo, &found, &holdings)?;
        let supposed = checkout.into_run(tx.actor.clone(), tx.now, text, true);
        verify::record(tx, task, &supposed)?;
    }
    tx.emit(Action::Done {
        task,
        superseded: request.superseded.clone(),
    })?;
    // The caller's earlier tries, which a server turned down, leave nothing to settle now.
    tx.drop_own_conflicts(
        |event| matches!(event.action, Action::Done { task: tried, .. } if tried == task),
    )?;
    Ok(task)
}

/// The commands did run, though the task stays open.
fn keep_run(cx: &Context, name: &RecordName, run: &Verification) -> Result<()> {
    let side = cx.for_side_write()?;
    side.write(Reach::Local, &"verify", |tx| {
        let task = tx.task(name)?.id;
        verify::record(tx, task, run)
    })?;
    Ok(())
}
