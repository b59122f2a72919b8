//! Taking a task through its workflow. The rules move the steps, and `chores` does the git work.

use serde::Serialize;

use super::chores::Chores;
use super::handoffs::{self, Input};
use super::tasks::act;
use super::{Context, Reach, Tx, Written, fresh, gate, retrospective, sprint, templates};
use crate::document::message::Draft;
use crate::error::Result;
use crate::model::Draft as LedgerDraft;

use crate::model::workflow::{self, BLOCKED, Chore};
use crate::model::*;
use crate::store::Ledger;

#[derive(Serialize)]
pub struct Start {
    pub workflow: Slug,
    pub sprint: Option<Name>,
    pub roles: Vec<(Slug, Name)>,
    pub worktree: bool,
}

pub fn start<'r>(cx: &'r Context, name: &str, start: &Start) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Shared, name, &("flow start", start), |tx, task| {
        let workflow = templates::workflow(&tx.ledger, &start.workflow)?;
        let sprint = start.sprint.as_ref().map(|name| sprint::find(&tx.ledger, name)).transpose()?;
        let roles = start.roles.iter().map(|(role, name)| Ok((role.clone(), tx.actor_named(name)?)));
        let flow = Flow {
            base: sprint.as_ref().map(|sprint| sprint.branch.clone()).or_else(|| cx.repo.main_branch()),
            sprint: sprint.map(|sprint| sprint.name),
            wants_worktree: start.worktree,
            ..Flow::new(&workflow, roles.collect::<Result<_>>()?, tx.now)
        };
        Ok(Action::StartFlow { task: task.id, flow: Box::new(flow), workflow: Box::new(workflow) })
    })
}

/// The answer to "what now?".
#[derive(Serialize)]
pub struct Guidance {
    pub step: Slug,
    pub role: Slug,
    /// Absent when it is the user's turn.
    pub holder: Option<Name>,
    pub your_roles: Vec<Slug>,
    pub your_turn: bool,
    /// What has to be run before the step: the receiver's `accept`, or the user's `approve` once more.
    pub first: Option<First>,
    pub work: Text,
    pub outcomes: Vec<Way>,
    /// The command that opens the pull request, at the step that wants one.
    pub pull_request: Option<String>,
}

#[derive(Serialize)]
pub struct First {
    pub why: &'static str,
    pub command: String,
}

#[derive(Serialize)]
pub struct Way {
    pub outcome: Slug,
    pub then: Slug,
    /// The agent who needs a handoff.
    pub receiver: Option<Name>,
    pub needs_effort: bool,
    pub command: String,
}

pub fn guidance(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<Guidance> {
    let active = LedgerDraft::new(ledger).active_flow(task)?;
    let ActiveFlow { flow, step, .. } = &active;
    let me = cx.me(ledger)?;
    let holder = flow.turn().holder;
    let way = |(outcome, then): (&Slug, &Slug)| {
        let receiver =
            holder.as_ref().and_then(|holder| active.receiver(then, holder)).map(|it| it.name.clone());
        let needs_effort = step.effort.contains(outcome);
        let mut command = match &**outcome {
            workflow::APPROVED if step.is_gate() => format!("git handoff approve {}", task.id),
            _ if step.is_gate() => format!("git handoff approve {} --deny --reason TEXT", task.id),
            outcome => format!("git handoff flow advance {} --outcome {outcome}", task.id),
        };
        if receiver.is_some() || needs_effort {
            command += " --field next-action=TEXT --field context=TEXT --field issues-blockers=None";
        }
        if needs_effort {
            command += " --field agent-id=ID --field total-tokens=N --field duration=TIME";
        }
        Way { outcome: outcome.clone(), then: then.clone(), receiver, needs_effort, command }
    };
    let pull_request = step.chores.contains(&Chore::PullRequest).then(|| {
        let body = retrospective::task_body(ledger, task).unwrap_or_default();
        retrospective::pull_request(
            flow.base.as_deref().unwrap_or_default(),
            &task.working_branch(),
            &task.title,
            &body,
        )
    });
    let first = if gate::is_void(ledger, task)? {
        Some(("New work has voided the approval, so the user has to approve again", "approve"))
    } else {
        let is_offered = task.holder() != holder.as_ref() && task.open_handoffs().any(|it| it.moves);
        (is_offered && holder == me).then_some(("Read the handoff and take the task", "accept"))
    };
    Ok(Guidance {
        first: first.map(|(why, verb)| First { why, command: format!("git handoff {verb} {}", task.id) }),
        step: step.id.clone(),
        role: step.role.clone(),
        your_roles: flow
            .roles
            .iter()
            .filter(|(_, it)| Some(*it) == me.as_ref())
            .map(|(role, _)| role.clone())
            .collect(),
        your_turn: holder.is_some() && holder == me,
        holder: holder.as_ref().map(|holder| holder.name.clone()),
        work: step.work.clone(),
        outcomes: active.outcomes().iter().map(way).collect(),
        pull_request,
    })
}

#[derive(Default, Serialize)]
pub struct Step {
    pub outcome: Option<Slug>,
    pub input: Input,
    /// The URL of the pull request.
    pub url: Option<Line>,
}

/// Leaves the present step. The ledger changes only if the step's git work succeeds, and that can be run again.
pub fn advance<'r>(cx: &'r Context, name: &str, request: &Step) -> Result<Written<'r, TaskId>> {
    let written = cx.write(Reach::Shared, &("flow advance", name, request), |tx| {
        let task = tx.task(name)?;
        let active = LedgerDraft::new(&tx.ledger).active_flow(&task)?;
        active.check_turn(&tx.actor)?;
        let ActiveFlow { flow, step, .. } = &active;
        let (mut advance, urls) = prepare(tx, &task, &active, request)?;
        let leaves = &*advance.outcome != BLOCKED;
        let chores = Chores::new(cx, &task, flow);
        for chore in step.chores.iter().filter(|_| leaves) {
            chores.plan(*chore, &mut advance)?;
        }
        tx.emit(Action::Advance { task: task.id, by: Box::new(advance.clone()) })?;
        tx.let_parent_follow()?;
        for url in urls {
            tx.emit(Action::LinkUrl { task: task.id, url })?;
        }
        for chore in step.chores.iter().filter(|_| leaves && !cx.options.dry_run) {
            chores.run(*chore, &advance)?;
        }
        Ok(task.id)
    })?;
    super::tasks::tidy_snapshots(cx, &written);
    Ok(written)
}

/// The event's content from what was typed, and the pull requests that it names.
fn prepare(tx: &Tx<'_>, task: &Task, active: &ActiveFlow, request: &Step) -> Result<(Advance, Vec<Line>)> {
    let ActiveFlow { flow, workflow, step, .. } = active;
    let (template, mut draft) = request.input.read(tx.cx, &tx.ledger, Some("sprint"))?;
    let status = template.value(&draft.fields, "status");
    if let (Some(status), Some(outcome)) = (status, &request.outcome)
        && status != outcome
    {
        let fault = WrongMove::TwoOutcomes { outcome: outcome.clone(), status: status.clone() };
        return Err(active.wrong_move(fault).into());
    }
    let outcomes = active.outcomes();
    let only = outcomes
        .first()
        .filter(|(_, first)| outcomes.values().all(|then| then == *first))
        .map(|(outcome, _)| outcome);
    let outcome = request.outcome.as_ref().or(status).or(only).cloned();
    let outcome =
        outcome.ok_or_else(|| active.wrong_move(WrongMove::NoOutcome(outcomes.keys().cloned().collect())))?;
    let target = active.target(&outcome)?;
    let mut advance = Advance::new(flow, outcome);
    let mut urls = Vec::from_iter(request.url.clone());

    let receiver = active.receiver(target, &tx.actor);
    if request.input.is_empty() && receiver.is_none() {
        return Ok((advance, urls));
    }
    // A team's workflow may have outcomes that the template's Status does not list.
    let status =
        template.rule("status").and_then(|rule| rule.value(&advance.outcome)).map_or("complete", |it| it);
    for (name, default) in [("status", status), ("current-step", &step.id), ("task", &task.id.to_string())] {
        if field(&draft.fields, name).is_none_or(str::is_empty) {
            draft.set(&template, name, default)?;
        }
    }
    let lint = request.input.check(tx.cx, &template, &draft, true)?;
    let words = draft.fields.iter().flat_map(|field| field.text.split([' ', '\n', '(', ')', '<', '>']));
    let is_pull_request = |word: &&str| {
        word.starts_with("https://") && ["/pull", "/merge_requests/"].iter().any(|it| word.contains(it))
    };
    let named = words.filter(is_pull_request).filter_map(|url| url.trim_end_matches(['.', ',']).parse().ok());
    urls.extend(named.filter(|_| step.chores.contains(&Chore::PullRequest)));
    advance.effort = stated_effort(tx, task, flow, &draft)?;
    let mut git = handoffs::git_state(&tx.cx.repo.status()?, lint);
    // Roles often share one checkout, and what the receiver cares for is the task's branch.
    if let Some(tip) = task.branch.as_ref().and_then(|branch| tx.cx.repo.branch_tip(branch)) {
        git.branch.clone_from(&task.branch);
        git.commit = Some(tip);
    }
    let handoff = handoffs::compose(tx, fresh(), &template, draft, Some(task), git)?;
    let unblocker =
        workflow.roles.first().and_then(|role| flow.roles.get(role)).filter(|_| &*advance.outcome == BLOCKED);
    let to = receiver.or(unblocker).cloned();
    advance.handoff = Some(Handoff { to, in_flow: true, moves: receiver.is_some(), ..handoff });
    Ok((advance, urls))
}

fn stated_effort(tx: &Tx<'_>, task: &Task, flow: &Flow, draft: &Draft) -> Result<Option<Effort>> {
    let given = |name| {
        field(&draft.fields, name).and_then(|text| text.lines().next()).filter(|text| !text.is_empty())
    };
    let Some(tokens) = given("total-tokens") else { return Ok(None) };
    // People add remarks: `~45K (mostly tests)`.
    let figure =
        |text: &'_ str| text.split('(').next().unwrap_or_default().trim().trim_matches('`').to_owned();
    let invalid = |fault: InvalidInput| Refusal::invalid("the Effort section", fault);
    let usage = Usage { unsplit: figure(tokens).parse().map_err(invalid)?, ..Usage::default() };
    Ok(Some(Effort {
        label: EffortLabel {
            task: Some(task.id),
            sprint: flow.sprint.clone(),
            role: Some(flow.role.clone()),
        },
        agent: given("agent-id").and_then(|id| figure(id).parse().ok()),
        duration: given("duration").map(|text| figure(text).parse()).transpose().map_err(invalid)?,
        stated: true,
        ..Effort::new(fresh(), tx.actor.clone(), tx.now, usage)
    }))
}
