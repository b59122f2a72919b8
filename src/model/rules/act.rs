//! From an action to its rule, after the checks that every event gets.

use super::acting::Acting;
use super::tasks;
use crate::model::edit::add_new;
use crate::model::{
    Action, Conflict, ConflictState, Event, EventId, Refusal, Result, TakenKey, Task,
};

impl Acting<'_, '_> {
    pub(super) fn act(&mut self) -> Result<()> {
        let event = self.event;
        self.actor = self.enrol(&event.actor)?;
        self.check_conditions()?;
        self.settle_retries()?;
        self.follow_rule()?;
        self.follow_run_mark()?;
        self.note_site()?;
        if event.queued {
            self.draft.put(TakenKey(event.id), event.at);
        }
        self.file_receipt()
    }

    fn follow_rule(&mut self) -> Result<()> {
        let event = self.event;
        match &event.action {
            Action::Join { session, place } => self.join(*session, place.as_ref()),
            Action::Report { availability, note } => self.report(*availability, note.as_ref()),

            Action::Add {
                task,
                title,
                head,
                with,
            } => self.add(
                Task {
                    head: *head,
                    ..Task::new(*task, title.clone(), event.at)
                },
                with,
            ),
            Action::Edit {
                task,
                set,
                replaces,
            } => self.change(*task, |_, task| Ok(tasks::edit(task, set, replaces)?)),
            Action::Note {
                task,
                text,
                decision,
            } => self.change(*task, |acting, task| {
                if *decision {
                    acting.record_decision(task, text.clone());
                } else {
                    acting.note(task, text.clone());
                }
                Ok(())
            }),
            Action::Check { task, steps } => {
                self.change(*task, |_, task| Ok(tasks::check(task, steps)?))
            }
            Action::Uncheck { task, steps } => {
                self.change(*task, |_, task| Ok(tasks::uncheck(task, steps)?))
            }
            Action::DropSteps { task, steps } => {
                self.change(*task, |_, task| Ok(tasks::drop_steps(task, steps)?))
            }
            Action::MoveStep { task, step, before } => {
                self.change(*task, |_, task| Ok(tasks::move_step(task, *step, *before)?))
            }
            Action::Done { task, superseded } => {
                self.change(*task, |acting, task| acting.done(task, superseded.as_ref()))
            }
            Action::Defer {
                task,
                reason,
                until,
            } => self.change(*task, |acting, task| {
                acting.defer(task, reason.as_ref(), *until)
            }),
            Action::Reopen { task } => self.change(*task, |acting, task| {
                acting.reopen(task);
                Ok(())
            }),
            Action::SetState { task, state } => {
                self.change(*task, |_, task| Ok(tasks::set_state(task, *state)?))
            }

            Action::Claim { task, lease } => {
                self.change(*task, |acting, task| acting.claim(task, *lease))
            }
            Action::Release { task } => self.change(*task, |acting, task| acting.release(task)),
            Action::Assign { task, to } => {
                self.change(*task, |acting, task| acting.assign(task, to))
            }
            Action::Renew { task, lease } => {
                self.change(*task, |acting, task| acting.lease(task, *lease))
            }
            Action::Order { order } => self.order(order),

            Action::Link {
                task,
                link,
                replaces,
            } => self.annotate(*task, |task| tasks::link(task, link, replaces)),
            Action::LinkUrl { task, url } => {
                self.annotate(*task, |task| add_new(&mut task.urls, [url]))
            }
            Action::Verify { task, run } => {
                self.annotate(*task, |task| task.verifications.push(run.clone()))
            }
            Action::Audit { task, finding } => {
                self.annotate(*task, |task| task.audits.push(finding.clone()))
            }
            Action::Snapshot { task, snapshot } => self.change(*task, |acting, task| {
                acting.add_snapshot(task, snapshot);
                Ok(())
            }),

            Action::Send { handoff } => self.send(handoff),
            Action::Accept {
                handoff,
                task,
                place,
            } => self.accept(*handoff, *task, place.as_ref()),
            Action::Reject {
                handoff,
                place,
                reason,
                ..
            } => self.reject(*handoff, place.as_ref(), reason),
            Action::Withdraw { handoff, .. } => self.withdraw(*handoff),
            Action::Complete {
                handoff,
                place,
                to,
                answer,
                ..
            } => self.complete(*handoff, place.as_ref(), to.as_ref(), answer),
            Action::AckHandoff { handoff } => self.ack_handoff(*handoff),

            Action::Tell { message } => self.tell(message),
            Action::Ack { message } => self.ack(*message),
            Action::Attest { message } => self.attest(*message),

            Action::AddTemplate { template, replaces } => self.add_template(template, *replaces),
            Action::AddWorkflow { workflow, replaces } => self.add_workflow(workflow, *replaces),
            Action::SetPolicy { done, replaces } => self.set_policy(*done, *replaces),
            Action::OpenSprint { sprint } => self.open_sprint(sprint),
            Action::CloseSprint {
                sprint,
                retrospective,
            } => self.close_sprint(sprint, retrospective),
            Action::StartFlow {
                task,
                flow,
                workflow,
            } => self.change(*task, |acting, task| acting.start(task, flow, workflow)),
            Action::Advance { task, by } => {
                self.change(*task, |acting, task| acting.advance(task, by))
            }
            Action::Approve {
                task,
                commit,
                quote,
                signature,
            } => self.approve(*task, *commit, quote.as_ref(), signature.as_ref()),
            Action::Deny {
                task,
                reason,
                quote,
            } => self.deny(*task, reason, quote.as_ref()),
            Action::RecordEffort { effort } => self.record_effort(effort),
            Action::LabelEffort { effort, label } => self.label_effort(*effort, label),

            Action::Import { content } => self.import(content),
            Action::Restore { content } => self.restore(content),
            Action::Purge { records } => self.purge(records),
            Action::DropConflict { conflict } => self.drop_conflict(*conflict),
            Action::Redact { .. } => Ok(()),
        }
    }

    /// Checks what the event says must still be so.
    fn check_conditions(&self) -> Result<()> {
        let Event {
            action,
            expects_task,
            expects_handoff,
            follows,
            ..
        } = self.event;
        if let (Some(id), Some(rev)) = (action.task(), expects_task)
            && self.draft.get(&id)?.is_none_or(|task| task.rev != *rev)
        {
            return Err(Refusal::Stale(id.into()).into());
        }
        if let (Some(id), Some(rev)) = (action.handoff(), expects_handoff)
            && self
                .draft
                .get(&id)?
                .is_none_or(|handoff| handoff.rev != *rev)
        {
            return Err(Refusal::Stale(id.into()).into());
        }
        if let Some(cause) = follows
            && self
                .draft
                .get(cause)?
                .is_some_and(|conflict| conflict.is_unapplied())
        {
            return Err(Refusal::CauseSetAside(*cause).into());
        }
        Ok(())
    }

    /// A retry is refused if its original applied after all, or if another retry of it has.
    fn settle_retries(&mut self) -> Result<()> {
        for id in &self.event.retries {
            let conflict = self.draft.get(id)?.filter(Conflict::is_unapplied);
            let conflict = conflict.ok_or(Refusal::AlreadyApplied(*id))?;
            self.draft.put(
                *id,
                Conflict {
                    state: ConflictState::Retried,
                    ..conflict
                },
            );
        }
        Ok(())
    }

    fn drop_conflict(&mut self, id: EventId) -> Result<()> {
        self.draft.update(id, |conflict| {
            if conflict.state == ConflictState::Open {
                conflict.state = ConflictState::Dropped;
            }
        })
    }
}
