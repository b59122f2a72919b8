//! What goes into a runner's briefing. Of all that was written since the run began, that is only
//! what the task's own runners wrote.

use super::briefing::Briefing;
use super::job::Job;
use super::outcome::Setback;
use crate::engine::Context;
use crate::error::Result;
use crate::git::Worktree;
use crate::model::{Handoff, HandoffState};
use crate::ops::tasks::details::TaskDetails;
use crate::ops::workflow::guidance;

pub fn briefing<'a>(
    job: &'a Job<'_>,
    cx: &Context,
    worktree: &Worktree,
    setback: Option<&'a Setback>,
) -> Result<Briefing<'a>> {
    let ledger = cx.read()?.ledger;
    let details = TaskDetails::read(&ledger, job.id(), cx.now())?;
    let present = &details.task;
    let mut task = job.chosen.task.clone();
    for step in &mut task.steps {
        step.done = present.steps.iter().any(|it| it.id == step.id && it.done);
    }
    task.notes.extend(job.own_notes(present).cloned());
    let flow = present.running_flow();
    let changes = worktree.status()?.changes;
    Ok(Briefing {
        task,
        agent: &job.agent,
        into: present.target().unwrap_or(&job.run.request.into).clone(),
        may_push: job.run.request.push,
        step: flow
            .map(|_| guidance::of(cx, &ledger, present))
            .transpose()?,
        handoffs: last_handoffs(job, details.handoffs),
        plan: details.plan,
        has_passed: present.last_run().map(|run| run.passed),
        setback,
        uncommitted: changes.into_iter().map(|change| change.path).collect(),
        has_unfinished_merge: worktree.unfinished_command().is_some(),
    })
}

fn last_handoffs(job: &Job<'_>, mut all: Vec<Handoff>) -> Vec<Handoff> {
    let known = &job.chosen.task.handoffs;
    all.retain(|handoff| {
        let is_expected = known.iter().any(|it| it.id == handoff.id)
            || handoff.in_flow
            || (handoff.rescue && (handoff.from.name == job.agent || job.run.request.push));
        is_expected && handoff.state != HandoffState::Withdrawn
    });
    let mut rescue = all.pop_if(|last| last.rescue);
    if let Some(rescue) = &mut rescue {
        // It tells of the task as that reads now.
        rescue.fields.retain(|field| &*field.name != "task");
    }
    let written = all.into_iter().rfind(|handoff| !handoff.rescue);
    written.into_iter().chain(rescue).collect()
}
