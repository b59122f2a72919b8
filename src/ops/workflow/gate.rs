//! The user's gate in a workflow: what waits there, and the ruling.

use super::advance::let_parent_follow;
use super::approvers::Approvers;
use super::guidance::{FlowPosition, Prerequisite};
use super::voiding;
use crate::engine::{Context, Reach, RecordName, Written, lookup};
use crate::error::{Error, Result};
use crate::model::{Action, Brief, CommitId, DefinitionKey, Draft, Gate, Refusal, TaskId, Text};
use crate::ops::workspace::completion;
use crate::store::Ledger;

/// The tasks that wait for the user's approval, for the first time or again.
pub fn waiting(ledger: &Ledger<'_>) -> Result<Vec<Brief>> {
    // Most ledgers run no workflow, and a status line has no time to read the backlog for nothing.
    if ledger.keys::<DefinitionKey>()?.is_empty() {
        return Ok(Vec::new());
    }
    let mut waiting = Vec::new();
    for task in ledger.backlog()?.open() {
        let Some(turn) = &task.flow else { continue };
        if turn.holder.is_none()
            || (turn.approved && voiding::is_void(ledger, &ledger.require(&task.id)?)?)
        {
            waiting.push(task.clone());
        }
    }
    Ok(waiting)
}

pub struct RuleAtGate {
    pub task: RecordName,
    /// With a reason the task is sent back. Otherwise its branch's present commit is approved.
    pub denial: Option<Text>,
    /// The user's words, if an agent relays them.
    pub quote: Option<Text>,
    /// Sign the approval with the user's git signing key.
    pub sign: bool,
}

pub enum Ruled {
    Task(Box<FlowPosition>),
    /// Only the task's gate was left.
    Purged(TaskId),
}

pub fn rule(
    cx: &Context,
    RuleAtGate {
        task: name,
        denial,
        quote,
        sign,
    }: &RuleAtGate,
) -> Result<Written<Ruled>> {
    for (text, what) in [(denial, "reason"), (quote, "quote")] {
        text.iter().try_for_each(|text| text.check_filled(what))?;
    }
    let signed = if *sign { sign_for(cx, name)? } else { None };
    let fingerprint = (name, ("approve", denial, quote, sign));
    let saved = cx.write(Reach::Shared, &fingerprint, |tx| {
        let task = lookup::gated_task(&tx.ledger, name)?;
        if let Some(signed) = &signed
            && statement(&tx.ledger, task)? != signed.statement
        {
            return Err(Refusal::Stale(task.into()).into());
        }
        let quote = quote.clone();
        tx.emit(match denial {
            Some(reason) => Action::Deny {
                task,
                reason: reason.clone(),
                quote,
            },
            None => Action::Approve {
                task,
                commit: commit_to_approve(&tx.ledger, task)?,
                quote,
                signature: signed.as_ref().map(|signed| signed.signature.clone()),
            },
        })?;
        if denial.is_none() && !sign && Approvers::of(&cx.repo).is_some() {
            return Err(Error::Unsigned(task));
        }
        let_parent_follow(tx)?;
        Ok(task)
    })?;
    completion::settle_snapshots(cx, &saved)?;
    if !saved.ledger.contains(&saved.value)? {
        return Ok(saved.outcome(Ruled::Purged(saved.value)));
    }
    let mut position = FlowPosition::read(cx, &saved.ledger, saved.value)?;
    // A dry run has made no signature, which a real one would have.
    if let Some(next) = position.next.as_mut().filter(|_| *sign && cx.is_dry_run()) {
        next.first.take_if(|first| *first == Prerequisite::Sign);
    }
    Ok(saved.outcome(Ruled::Task(Box::new(position))))
}

struct Signed {
    statement: String,
    signature: String,
}

/// Signing may ask for a passphrase or a touch, so it is done once, ahead of the write. There is
/// nothing to sign in a dry run, or for a repeat.
fn sign_for(cx: &Context, name: &RecordName) -> Result<Option<Signed>> {
    if cx.syncs(Reach::Shared)? {
        // If this fails, the write that follows says so.
        let _ = cx.perform(|| cx.pull());
    }
    let statement = cx.rehearse(|tx| {
        let task = lookup::gated_task(&tx.ledger, name)?;
        tx.check(Action::Approve {
            task,
            commit: None,
            quote: None,
            signature: None,
        })?;
        check_is_what_the_user_has(&tx.ledger, task)?;
        statement(&tx.ledger, task)
    })?;
    let Some(statement) = statement else {
        return Ok(None);
    };
    cx.perform(|| {
        let signature = cx.repo.sign(&statement).map_err(Error::CannotSign)?;
        if let Some(approvers) = Approvers::of(&cx.repo)
            && !approvers.have_signed_statement(&signature, &statement)?
        {
            return Err(Error::UnlistedKey(approvers.file));
        }
        Ok(Signed {
            statement,
            signature,
        })
    })
}

/// A fetch may have brought newer commits than those that the user has looked at.
fn check_is_what_the_user_has(ledger: &Ledger<'_>, task: TaskId) -> Result<()> {
    let gate = Draft::new(ledger).gate(task)?;
    if let Some(branch) = gate.as_ref().and_then(Gate::branch)
        && let Some(own) = ledger.repo().local_branch(branch)
        && Some(own) != commit_to_approve(ledger, task)?
    {
        return Err(Error::BranchBehind(branch.clone()));
    }
    Ok(())
}

fn statement(ledger: &Ledger<'_>, task: TaskId) -> Result<String> {
    let gate = Draft::new(ledger).gate(task)?;
    let gate = gate.ok_or(Refusal::NoFlow(task))?;
    Ok(gate.statement(commit_to_approve(ledger, task)?))
}

fn commit_to_approve(ledger: &Ledger<'_>, task: TaskId) -> Result<Option<CommitId>> {
    let gate = Draft::new(ledger).gate(task)?;
    let Some(branch) = gate.as_ref().and_then(Gate::branch) else {
        return Ok(None);
    };
    ledger
        .repo()
        .branch_tip(branch)
        .map(Some)
        .ok_or_else(|| Error::NothingToApprove(branch.clone()))
}
