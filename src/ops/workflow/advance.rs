//! Leaving a step of a workflow. The rules move the steps, and `chores` plans the git work.

use std::collections::HashSet;

use serde::Serialize;

use super::chores::Chores;
use super::guidance::{FlowPosition, Guidance};
use super::mechanical;
use crate::engine::{Context, Reach, RecordName, Transaction, Written, fresh};
use crate::error::{Error, Result};
use crate::model::workflow::{BLOCKED, Chore};
use crate::model::{
    Action, ActiveFlow, Actor, Advance, Draft, Effort, EffortLabel, Field, Handoff, InvalidInput,
    Line, Refusal, Slug, Task, TaskId, Usage, WrongMove, field, rules,
};
use crate::ops::handoffs::compose::{Composed, LocalWork, MessageInput};
use crate::ops::workspace::completion;
use crate::warning::Warning;

#[derive(Serialize)]
pub struct AdvanceFlow {
    #[serde(skip)]
    pub task: RecordName,
    /// By default the message's Status, or the step's one outcome.
    pub outcome: Option<Slug>,
    pub input: MessageInput,
    /// The address of the pull request.
    pub url: Option<Line>,
}

impl AdvanceFlow {
    pub fn without_message(task: TaskId) -> Self {
        Self {
            task: task.into(),
            outcome: None,
            input: MessageInput::default(),
            url: None,
        }
    }
}

/// The ledger changes only if the step's git work succeeds, and that can be run again.
pub fn advance(cx: &Context, request: &AdvanceFlow) -> Result<Written<FlowPosition>> {
    let mut warnings = Vec::new();
    let saved = cx.write(
        Reach::Shared,
        &("flow advance", &request.task, request),
        |tx| {
            let task = tx.task(&request.task)?;
            let active = Draft::new(&tx.ledger).active_flow(&task)?;
            active.check_turn(&tx.actor)?;
            let mut message = request.input.read(cx, &tx.ledger, Some("sprint"))?;
            let mut advance = Advance::new(&active.flow, outcome(&active, request, &message)?);
            if active.flow.gated && active.flow.approval.is_none() {
                advance.tip = (task.branch.as_ref()).and_then(|name| cx.repo.branch_tip(name));
            }
            let mut urls = Vec::from_iter(request.url.clone());

            let receiver = active.receiver(active.target(&advance.outcome)?, &tx.actor);
            let is_blocked = &*advance.outcome == BLOCKED;
            if active.is_mechanical() && request.input.is_empty() && !is_blocked {
                mechanical::write_message(tx, &task, &active, &advance.outcome, &mut message)?;
                if let Some(decision) = mechanical::decision(&active) {
                    tx.emit(decision)?;
                }
            }
            if receiver.is_some() || !request.input.is_empty() {
                fill_in(&mut message, &advance, task.id)?;
                message.check(cx, &request.input, LocalWork::Carried)?;
                advance.effort = stated_effort(tx, &task, &active, &message.draft.fields)?;
                advance.handoff = Some(handoff(
                    tx,
                    &task,
                    &active,
                    &advance.outcome,
                    receiver,
                    &message,
                )?);
                if active.step.chores.contains(&Chore::PullRequest) {
                    urls.extend(pull_requests(&message.draft.fields));
                }
            }
            warnings = message.warnings;
            if !is_blocked {
                warnings.extend(untested_and_unpushed(cx, &task, &active));
                warnings.extend(
                    Chores::new(tx, &task, &active.flow).plan(&active.step.chores, &mut advance)?,
                );
            }

            tx.emit(Action::Advance {
                task: task.id,
                by: Box::new(advance),
            })?;
            let_parent_follow(tx)?;
            for url in urls {
                tx.emit(Action::LinkUrl { task: task.id, url })?;
            }
            Ok(task.id)
        },
    )?;
    cx.warn_all(warnings);
    completion::settle_snapshots(cx, &saved)?;
    Ok(saved.outcome(FlowPosition::read(cx, &saved.ledger, saved.value)?))
}

/// Finishes the caller's step, and then each of theirs that follows and needs no judgement.
pub fn advance_through(cx: &Context, request: &AdvanceFlow) -> Result<Written<FlowPosition>> {
    let mut written = advance(cx, request)?;
    let side = cx.for_side_write()?;
    let goes_on = |next: &Guidance| next.your_turn && next.is_mechanical;
    // A team's workflow could have such steps in a ring.
    let mut taken = HashSet::new();
    while let Some(next) = written.value.next.as_ref().filter(|next| goes_on(next))
        && !cx.is_dry_run()
        && taken.insert(next.step.clone())
    {
        let advanced = advance(&side, &AdvanceFlow::without_message(next.task));
        cx.warn_all(side.take_warnings());
        written = advanced?;
    }
    Ok(written)
}

fn untested_and_unpushed(cx: &Context, task: &Task, active: &ActiveFlow) -> Option<Warning> {
    if !active.step.asks_to_test_and_push() {
        return None;
    }
    let branch = task.branch.as_ref()?;
    let tip = cx.repo.branch_tip(branch)?;
    let began = active.flow.arrival().map(|made| made.at);
    let last_check = task.verifications.last();
    let is_tested = last_check.is_some_and(|run| run.passed && Some(run.at) >= began);
    let is_pushed = cx.repo.remote_branches(branch).contains(&tip);
    (!is_tested && !is_pushed).then(|| Warning::UntestedAndUnpushed {
        task: task.id,
        step: active.step.id.clone(),
        branch: branch.clone(),
    })
}

/// Emits what the last event, which moved a task's flow, means for the task's parent.
pub(super) fn let_parent_follow(tx: &mut Transaction<'_>) -> Result<()> {
    let Some(moved) = tx.last_event() else {
        return Ok(());
    };
    let Some(action) = rules::follow_up_for_parent(&tx.ledger, moved)? else {
        return Ok(());
    };
    match tx.emit_consequence(moved.id, action) {
        // The parent stays open, which is no reason to hold its child back.
        Err(Error::Refused(refusal @ Refusal::Unproven { .. })) => {
            tx.cx.warn(refusal);
            Ok(())
        }
        followed => followed,
    }
}

fn outcome(
    active: &ActiveFlow,
    request: &AdvanceFlow,
    message: &Composed,
) -> Result<Slug, Refusal> {
    match (&request.outcome, message.value("status")) {
        (Some(outcome), Some(status)) if outcome != status => {
            Err(active.wrong_move(WrongMove::TwoOutcomes {
                outcome: outcome.clone(),
                status: status.clone(),
            }))
        }
        (Some(outcome), _) | (None, Some(outcome)) => Ok(outcome.clone()),
        (None, None) => active.only_outcome().cloned().ok_or_else(|| {
            let outcomes = active.outcomes().keys().cloned().collect();
            active.wrong_move(WrongMove::NoOutcome(outcomes))
        }),
    }
}

/// Gives the message the fields that follow from the flow, where it lacks them.
fn fill_in(
    Composed {
        template, draft, ..
    }: &mut Composed,
    advance: &Advance,
    task: TaskId,
) -> Result<()> {
    // A team's workflow may have outcomes that the template's Status does not list.
    let listed_status = template
        .rule("status")
        .and_then(|rule| rule.value(&advance.outcome));
    let status = listed_status.map_or("complete", |status| status);
    for (name, default) in [
        ("status", status),
        ("current-step", &advance.from),
        ("task", &task.to_string()),
    ] {
        if field(&draft.fields, name).is_none_or(str::is_empty) {
            draft.set(template, name, default)?;
        }
    }
    Ok(())
}

fn handoff(
    tx: &Transaction<'_>,
    task: &Task,
    active: &ActiveFlow,
    outcome: &Slug,
    receiver: Option<&Actor>,
    message: &Composed,
) -> Result<Handoff> {
    let repo = &tx.cx.repo;
    let mut handoff = message.handoff(tx, fresh(), Some(task), &repo.status()?)?;
    // Roles often share one checkout, and what the receiver cares for is the task's branch.
    if let Some(tip) = task
        .branch
        .as_ref()
        .and_then(|branch| repo.branch_tip(branch))
    {
        handoff.git.branch.clone_from(&task.branch);
        handoff.git.commit = Some(tip);
    }
    let to = if &**outcome == BLOCKED {
        receiver.or(active
            .workflow
            .roles
            .first()
            .and_then(|lead| active.flow.roles.get(lead)))
    } else {
        receiver
    };
    Ok(Handoff {
        to: to.cloned(),
        in_flow: true,
        moves: receiver.is_some(),
        ..handoff
    })
}

/// The addresses of pull requests that a message names.
fn pull_requests(fields: &[Field]) -> impl Iterator<Item = Line> {
    let is_pull_request = |word: &&str| {
        word.starts_with("https://")
            && (word.contains("/pull") || word.contains("/merge_requests/"))
    };
    let words = fields
        .iter()
        .flat_map(|field| field.text.split([' ', '\n', '(', ')', '<', '>']));
    words
        .filter(is_pull_request)
        .filter_map(|url| url.trim_end_matches(['.', ',']).parse().ok())
}

fn stated_effort(
    tx: &Transaction<'_>,
    task: &Task,
    active: &ActiveFlow,
    fields: &[Field],
) -> Result<Option<Effort>> {
    // People add remarks: `~45K (mostly tests)`.
    let figure = |name| {
        let line = field(fields, name)?.lines().next()?;
        line.split('(')
            .next()
            .map(|figure| figure.trim().trim_matches('`'))
    };
    let Some(tokens) = figure("total-tokens") else {
        return Ok(None);
    };
    let invalid = |fault: InvalidInput| Refusal::invalid("the Effort section", fault);
    let usage = Usage {
        unsplit: tokens.parse().map_err(invalid)?,
        ..Usage::default()
    };
    // `run` records the transcript under the role's name, and that replaces these figures.
    let agent = if task.is_held_by_run(tx.now) {
        Some(tx.actor.name.clone())
    } else {
        figure("agent-id").and_then(|id| id.parse().ok())
    };
    Ok(Some(Effort {
        label: EffortLabel {
            task: Some(active.task),
            sprint: active.flow.sprint.clone(),
            role: Some(active.flow.role.clone()),
        },
        agent,
        duration: figure("duration")
            .map(str::parse)
            .transpose()
            .map_err(invalid)?,
        stated: true,
        ..Effort::new(fresh(), tx.actor.clone(), tx.now, usage)
    }))
}
