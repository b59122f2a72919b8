//! The one function that changes a ledger. A local write, a merge and the outbox all go through it.

mod agents;
mod flows;
mod handoffs;
mod ownership;
mod records;
mod tasks;

pub use agents::{find_actor, free_name};
pub use flows::running;
pub use ownership::check_standing;
pub use records::holds;

use super::*;

type Outcome<S, T = ()> = Result<T, <S as Fallible>::Error>;

/// Applies `event` whole, or refuses it and changes nothing.
///
/// Returns the labels that were taken. An addition applies without its label, so that a merge never
/// loses a record over a name; a local write treats them as a refusal.
pub fn apply<S: State>(state: &mut S, event: &Event) -> Outcome<S, Vec<Refusal>> {
    state.atomically(|state| {
        let mut rules = Rules { state, event, actor: event.actor.clone(), taken: Vec::new() };
        rules.actor = rules.enrol(&event.actor)?;
        rules.check_expectations()?;
        rules.settle_retries()?;
        rules.act()?;
        rules.note_presence()?;
        if event.queued {
            rules.state.put(&TakenKey(event.id), &event.at)?;
        }
        let key_taken = file_receipt(rules.state, event)?;
        rules.taken.extend(key_taken);
        Ok(rules.taken)
    })
}

/// Remembers the result of a write that had a `--key`, unless that key is taken.
pub fn file_receipt<S: State>(state: &mut S, event: &Event) -> Outcome<S, Option<Refusal>> {
    let Some(receipt) = &event.receipt else { return Ok(None) };
    if state.get(&ReceiptKey(receipt.key))?.is_some() {
        return Ok(Some(Refusal::KeyTaken));
    }
    state.put(&ReceiptKey(receipt.key), receipt).map(|()| None)
}

/// Keeps a refused event in its author's inbox.
pub fn set_aside<S: State>(state: &mut S, event: &Event, reason: String, label_only: bool) -> Outcome<S> {
    if event.queued {
        state.put(&TakenKey(event.id), &event.at)?;
    }
    let event = event.clone();
    let unknown = Unknown::new();
    state.put(&event.id.clone(), &Conflict { state: ConflictState::Open, reason, label_only, event, unknown })
}

struct Rules<'a, S> {
    state: &'a mut S,
    event: &'a Event,
    /// The event's author, under the name that they have in this state.
    actor: Actor,
    taken: Vec<Refusal>,
}

impl<S: State> Rules<'_, S> {
    fn act(&mut self) -> Outcome<S> {
        use Action::*;
        let event = self.event;
        match &event.action {
            Join { session, place } => self.join(*session, place.as_ref()),
            Report { availability, note } => self.report(*availability, note.clone()),

            Add { task, title, head, with } => {
                self.add(Task { head: *head, ..Task::new(*task, title.clone(), event.at) }, with)
            }
            Edit { task, set, replaces } => self.change(*task, |rules, task| rules.edit(task, set, replaces)),
            Note { task, text } => self.change(*task, |rules, task| rules.note(task, text)),
            Check { task, steps } => self.change(*task, |_, task| Ok(tasks::check(task, steps, true)?)),
            Uncheck { task, steps } => self.change(*task, |_, task| Ok(tasks::check(task, steps, false)?)),
            DropSteps { task, steps } => self.change(*task, |_, task| Ok(tasks::drop_steps(task, steps)?)),
            MoveStep { task, step, before } => {
                self.change(*task, |_, it| Ok(tasks::move_step(it, *step, *before)?))
            }
            Done { task, superseded } => {
                self.change(*task, |rules, task| rules.done(task, superseded.as_ref()))
            }
            Defer { task, reason } => self.change(*task, |rules, task| rules.defer(task, reason.as_ref())),
            Reopen { task } => self.change(*task, |rules, task| rules.reopen(task)),
            SetState { task, state } => self.change(*task, |_, task| Ok(tasks::set_state(task, *state)?)),

            Claim { task, lease } => self.change(*task, |rules, task| rules.claim(task, *lease)),
            Release { task } => self.change(*task, |rules, task| rules.release(task)),
            Assign { task, to } => self.change(*task, |rules, task| rules.assign(task, to)),
            Renew { task, lease } => self.change(*task, |rules, task| rules.lease(task, *lease)),
            Order { order } => self.order(order),

            Link { task, link, replaces } => self.annotate(*task, |task| {
                task.commits.retain(|old| old.commit == link.commit || !replaces.contains(&old.commit));
                if task.commits.iter().all(|old| old.commit != link.commit) {
                    task.commits.push(link.clone());
                }
            }),
            LinkUrl { task, url } => self.annotate(*task, |task| tasks::add_new(&mut task.urls, [url])),
            Verify { task, run } => self.annotate(*task, |task| task.verifications.push(run.clone())),
            Audit { task, finding } => self.annotate(*task, |task| task.audits.push(finding.clone())),
            Snapshot { task, snapshot } => self.annotate(*task, |task| task.snapshots.push(snapshot.clone())),

            Send { handoff } => self.send(handoff),
            Accept { handoff, task, place } => self.accept(*handoff, *task, place.as_ref()),
            Reject { handoff, place, reason, .. } => self.reject(*handoff, place.as_ref(), reason),
            Withdraw { handoff, .. } => self.withdraw(*handoff),
            Complete { handoff, place, to, answer, .. } => {
                self.complete(*handoff, place.as_ref(), to.as_ref(), answer)
            }
            AckHandoff { handoff } => self.ack_handoff(*handoff),

            Tell { message } => self.tell(message),
            Ack { message } => self.ack(*message),
            Attest { message } => self.attest(*message),

            AddTemplate { template } => self.state.put(&TemplateKey(template.name.clone()), template),
            AddWorkflow { workflow } => self.state.put(&WorkflowKey(workflow.name.clone()), workflow),
            OpenSprint { sprint } => self.open_sprint(sprint),
            CloseSprint { sprint, retrospective } => self.close_sprint(sprint, retrospective),
            StartFlow { task, flow, workflow } => {
                self.change(*task, |rules, it| rules.start(it, flow, workflow))
            }
            Advance { task, by } => self.change(*task, |rules, task| rules.advance(task, by)),
            Approve { task, commit, quote } => {
                self.change(*task, |rules, it| rules.approve(it, *commit, quote))
            }
            Deny { task, reason, quote } => self.change(*task, |rules, task| rules.deny(task, reason, quote)),
            RecordEffort { effort } => self.record_effort(effort),
            LabelEffort { effort, label } => self.label_effort(*effort, label),

            Import { content } => self.bring_in(content, false),
            Restore { content } => self.bring_in(content, true),
            Purge { records } => self.purge(records),
            DropConflict { conflict } => self.drop_conflict(*conflict),
        }
    }

    /// Changes a task that the event's author may change.
    fn change(&mut self, id: TaskId, change: impl FnOnce(&mut Self, &mut Task) -> Outcome<S>) -> Outcome<S> {
        let old = self.state.require(&id)?;
        if self.event.action.needs_ownership() && self.event.action.task() == Some(id) {
            check_standing(self.event, &old)?;
        }
        let mut task = old.clone();
        change(self, &mut task)?;
        if task == old { Ok(()) } else { self.save(Some(&old), task) }
    }

    fn annotate(&mut self, id: TaskId, annotate: impl FnOnce(&mut Task)) -> Outcome<S> {
        self.change(id, |_, task| {
            annotate(task);
            Ok(())
        })
    }

    /// Stores a task, and keeps the totals in step with it.
    fn save(&mut self, old: Option<&Task>, mut task: Task) -> Outcome<S> {
        limits::STEPS.check(task.steps.len())?;
        task.rev = self.event.id;
        if old.is_none_or(|old| (old.state, old.progress()) != (task.state, task.progress())) {
            let mut totals = self.state.get(&TOTALS)?.unwrap_or_default();
            if task.number == 0 {
                task.number = totals.added.saturating_add(1);
            }
            totals.added = totals.added.max(task.number);
            totals.replace(old, Some(&task));
            self.state.put(&TOTALS, &totals)?;
        }
        self.state.put(&task.id, &task)
    }

    fn check_expectations(&self) -> Outcome<S> {
        let Event { action, expects_task, expects_handoff, .. } = self.event;
        if let (Some(id), Some(rev)) = (action.task(), expects_task)
            && self.state.get(&id)?.is_none_or(|task| task.rev != *rev)
        {
            return Err(Refusal::Stale(id.to_string()).into());
        }
        if let (Some(id), Some(rev)) = (action.handoff(), expects_handoff)
            && self.state.get(&id)?.is_none_or(|handoff| handoff.rev != *rev)
        {
            return Err(Refusal::Stale(id.to_string()).into());
        }
        Ok(())
    }

    /// A retry is refused if its original applied after all, or if another retry of it has.
    fn settle_retries(&mut self) -> Outcome<S> {
        for id in &self.event.retries {
            let unapplied = |it: &Conflict| it.state != ConflictState::Retried && !it.label_only;
            let conflict = self.state.get(id)?.filter(unapplied).ok_or(Refusal::AlreadyApplied(*id))?;
            self.state.put(id, &Conflict { state: ConflictState::Retried, ..conflict })?;
        }
        Ok(())
    }

    fn drop_conflict(&mut self, id: EventId) -> Outcome<S> {
        match self.state.get(&id)? {
            Some(conflict @ Conflict { state: ConflictState::Open, .. }) => {
                self.state.put(&id, &Conflict { state: ConflictState::Dropped, ..conflict })
            }
            _ => Ok(()),
        }
    }
}
