//! The life of a handoff, and what each stage does to its task.

use std::collections::HashSet;

use super::acting::Acting;
use crate::model::{
    Actor, Edit, Field, Handoff, HandoffId, HandoffState, Place, Refusal, Result, Task, TaskId,
    TaskState, Text,
};

impl Acting<'_, '_> {
    pub(super) fn send(&mut self, handoff: &Handoff) -> Result<()> {
        let Some(task) = handoff.task else {
            return self.post(handoff, None);
        };
        self.change(task, |acting, task| {
            if handoff.rescue {
                check_not_overtaken(handoff, task)?;
            }
            if handoff.moves {
                task.check_open()?;
                task.check_outside_flow()?;
            }
            acting.post(handoff, Some(task))
        })
    }

    pub(super) fn post(&mut self, handoff: &Handoff, task: Option<&mut Task>) -> Result<()> {
        if self.draft.contains(&handoff.id)? {
            return Ok(());
        }
        let to = handoff.to.as_ref().map(|to| self.enrol(to)).transpose()?;
        let handoff = Handoff {
            from: self.actor.clone(),
            to,
            state: HandoffState::Sent,
            ..handoff.clone()
        };
        if let Some(task) = task {
            for older in self.open_handoffs(task)? {
                if replaces(&handoff, &older) {
                    let reason = Some(handoff.reason_for_replacing());
                    self.end(Handoff { reason, ..older }, HandoffState::Withdrawn);
                } else if handoff.moves && !handoff.rescue && older.is_to(&self.actor) {
                    self.end(older, HandoffState::Completed);
                }
            }
            if let Some(snapshot) = handoff.new_snapshot(&task.snapshots) {
                self.add_snapshot(task, snapshot);
            }
        }
        self.file(handoff);
        Ok(())
    }

    pub(super) fn accept(
        &mut self,
        id: HandoffId,
        new_task: Option<TaskId>,
        place: Option<&Place>,
    ) -> Result<()> {
        let mut handoff = self.received(id, place)?;
        let stands = handoff.state.is_open() || (handoff.one_way && handoff.reason.is_none());
        if handoff.accepted.is_some() && stands {
            return Ok(());
        }
        self.check_unanswered(&handoff)?;
        if let (None, Some(task)) = (handoff.task, new_task) {
            self.make_task(task, &mut handoff)?;
        }
        if let Some(task) = handoff.task
            && handoff.gives_its_task()
        {
            self.change(task, |acting, task| acting.take_over(task, &handoff))?;
        }
        handoff.state = HandoffState::Accepted;
        handoff.accepted = Some(self.now());
        if handoff.one_way {
            self.end(handoff, HandoffState::Completed);
        } else {
            self.file(handoff);
        }
        Ok(())
    }

    fn make_task(&mut self, id: TaskId, handoff: &mut Handoff) -> Result<()> {
        let sections = handoff
            .fields
            .iter()
            .map(|field| format!("## {}\n\n{}\n\n", field.label, field.text));
        let body = Text::clipped(&sections.collect::<String>());
        let task = Task {
            head: handoff.git.commit,
            ..Task::new(id, handoff.title.clone(), self.now())
        };
        handoff.task = Some(id);
        handoff.made_task = true;
        self.add(
            task,
            &Edit {
                body: Some(body),
                ..Edit::default()
            },
        )
    }

    fn take_over(&mut self, task: &mut Task, handoff: &Handoff) -> Result<()> {
        task.check_open()?;
        // An owner who has only saved a rescue has not offered the task.
        let has_offered = |holder: &Actor| *holder == handoff.from && !handoff.rescue;
        if let Some(holder) = task.holder()
            && *holder != self.actor
            && !has_offered(holder)
        {
            return Err(Refusal::Owned {
                task: task.id,
                by: holder.name.clone(),
            }
            .into());
        }
        if handoff.rescue && task.holder().is_none() {
            task.check_outside_flow()?;
        }
        let snapshot = handoff.new_snapshot(&task.snapshots).cloned();
        task.snapshots.extend(snapshot);
        self.give(task, &self.actor.clone())?;
        task.begin();
        Ok(())
    }

    pub(super) fn reject(
        &mut self,
        id: HandoffId,
        place: Option<&Place>,
        reason: &Text,
    ) -> Result<()> {
        let handoff = self.received(id, place)?;
        // Accepting completed a one-way handover, and its receiver may still turn it down.
        if !(handoff.one_way && awaits_only_its_answer(&handoff)) {
            self.check_unanswered(&handoff)?;
        }
        self.hand_back(&handoff, &handoff.from)?;
        self.end(
            Handoff {
                reason: Some(reason.clone()),
                ..handoff
            },
            HandoffState::Rejected,
        );
        Ok(())
    }

    pub(super) fn complete(
        &mut self,
        id: HandoffId,
        place: Option<&Place>,
        to: Option<&Actor>,
        answer: &[Field],
    ) -> Result<()> {
        let handoff = self.received(id, place)?;
        if !awaits_only_its_answer(&handoff) {
            self.check_unanswered(&handoff)?;
        }
        let to = self.enrol(to.unwrap_or(&handoff.from))?;
        self.hand_back(&handoff, &to)?;
        self.end(
            Handoff {
                answer: answer.to_vec(),
                notify: Some(to),
                ..handoff
            },
            HandoffState::Completed,
        );
        Ok(())
    }

    pub(super) fn withdraw(&mut self, id: HandoffId) -> Result<()> {
        let handoff = self.draft.require(&id)?;
        if handoff.from != self.actor && !self.is_forced() {
            return Err(Refusal::NotSender {
                handoff: id,
                from: handoff.from.name,
            }
            .into());
        }
        self.check_unanswered(&handoff)?;
        if handoff.moves && handoff.state == HandoffState::Accepted {
            return Err(Refusal::Answered {
                handoff: id,
                state: handoff.state,
            }
            .into());
        }
        self.end(handoff, HandoffState::Withdrawn);
        Ok(())
    }

    pub(super) fn ack_handoff(&mut self, id: HandoffId) -> Result<()> {
        let handoff = self.draft.require(&id)?;
        match &handoff.notify {
            Some(to) if *to != self.actor => {
                return Err(Refusal::NotAddressee {
                    item: id.into(),
                    to: to.name.to_string(),
                }
                .into());
            }
            Some(_) => self.file(Handoff {
                notify: None,
                ..handoff
            }),
            None => {}
        }
        Ok(())
    }

    /// Ends the handoffs that a task no longer needs, now that it is closed.
    pub(super) fn end_handoffs_of_closed(&mut self, task: &Task) -> Result<()> {
        for handoff in self.open_handoffs(task)? {
            if task.state == TaskState::Completed && handoff.is_to(&self.actor) {
                self.end(handoff, HandoffState::Completed);
            } else if is_moot(&handoff, task) {
                let reason = Some(Text::clipped(&format!("the task is {}", task.state)));
                self.end(Handoff { reason, ..handoff }, HandoffState::Withdrawn);
            }
        }
        Ok(())
    }

    fn check_unanswered(&self, handoff: &Handoff) -> Result<()> {
        let Handoff { id, state, .. } = *handoff;
        if state.is_open() {
            return Ok(());
        }
        let Some(mut by) = handoff.replaced_by() else {
            return Err(Refusal::Answered { handoff: id, state }.into());
        };
        // Records that were edited by hand could replace one another.
        let mut seen = HashSet::new();
        while seen.insert(by)
            && let Some(newer) = self.draft.find(&by)?.and_then(|next| next.replaced_by())
        {
            by = newer;
        }
        Err(Refusal::Replaced { handoff: id, by }.into())
    }

    /// The handoff, if it is addressed to the event's author or waits in their worktree.
    fn received(&self, id: HandoffId, place: Option<&Place>) -> Result<Handoff> {
        let handoff = self.draft.require(&id)?;
        let waits_here = match &handoff.to {
            Some(_) => false,
            None if handoff.rescue => self.could_own_task_of(&handoff)?,
            None => handoff.worktree.as_ref() == place,
        };
        if handoff.is_to(&self.actor) || waits_here || self.is_forced() {
            return Ok(Handoff {
                to: Some(self.actor.clone()),
                ..handoff
            });
        }
        Err(Refusal::NotAddressee {
            item: id.into(),
            to: handoff.addressee().to_owned(),
        }
        .into())
    }

    fn could_own_task_of(&self, handoff: &Handoff) -> Result<bool> {
        let task = handoff.task.map(|id| self.draft.find(&id)).transpose()?;
        let holder = task.flatten().and_then(|task| task.owner);
        Ok(holder.is_none_or(|claim| claim.by == self.actor))
    }

    /// Returns a task that had moved, if it is still open and still with the receiver. While
    /// another task holds one of its paths, it is left without an owner instead.
    fn hand_back(&mut self, handoff: &Handoff, to: &Actor) -> Result<()> {
        let has_moved = handoff.gives_its_task() && handoff.accepted.is_some();
        let Some(id) = handoff.task else {
            return Ok(());
        };
        let Some(mut task) = self.draft.get(&id)? else {
            return Ok(());
        };
        if has_moved
            && task.state.is_open()
            && task.holder() == Some(&self.actor)
            && *to != self.actor
        {
            if handoff.rescue && *to == handoff.from {
                // It was never the rescuer's.
                task.disown();
            } else if self.paths_are_free(&task, to)? {
                self.give(&mut task, to)?;
            } else {
                task.disown();
                let line = format!(
                    "{id} ({}) has no owner now, since another agent holds one of its paths",
                    task.title
                );
                self.notices.add(to, id, line);
            }
            self.draft.put(id, task);
        }
        Ok(())
    }

    /// Addresses the rescue that waits for a task's next owner to that owner.
    pub(super) fn pass_rescue_on(&mut self, task: &Task, to: &Actor) -> Result<()> {
        for handoff in self.open_handoffs(task)? {
            if handoff.is_waiting_rescue() {
                self.file(Handoff {
                    to: Some(to.clone()),
                    moves: false,
                    ..handoff
                });
            }
        }
        Ok(())
    }

    /// Whoever claims a task is shown its rescue, and has no need to accept that as well.
    pub(super) fn receive_rescue(&mut self, task: &Task) -> Result<()> {
        for handoff in self.open_handoffs(task)? {
            if handoff.is_waiting_rescue() {
                let to = Some(self.actor.clone());
                self.end(Handoff { to, ..handoff }, HandoffState::Completed);
            }
        }
        Ok(())
    }

    pub(super) fn open_handoffs(&self, task: &Task) -> Result<Vec<Handoff>> {
        let mut open = Vec::new();
        for known in task.open_handoffs() {
            // The task's own list is brought up to date only once the event has done its work.
            open.extend(
                self.draft
                    .find(&known.id)?
                    .filter(|handoff| handoff.state.is_open()),
            );
        }
        Ok(open)
    }

    pub(super) fn end(&mut self, mut handoff: Handoff, state: HandoffState) {
        let silent = state == HandoffState::Completed && (handoff.one_way || handoff.in_flow);
        if state != HandoffState::Withdrawn && !silent {
            handoff.notify.get_or_insert_with(|| handoff.from.clone());
        }
        if state == HandoffState::Completed {
            handoff.accepted.get_or_insert(self.now());
        }
        self.file(Handoff {
            state,
            closed: Some(self.now()),
            ..handoff
        });
    }

    fn file(&mut self, handoff: Handoff) {
        self.draft.put(
            handoff.id,
            Handoff {
                rev: self.event.id,
                ..handoff
            },
        );
    }
}

/// Whether a handoff takes the place of an older, open one about the same task.
///
/// It has to go between the same two agents. A request never takes back a task that was offered or
/// has moved, and nothing takes back a request that is being worked on.
/// A rescue gives way to any newer one, and to a handoff of the task that someone has written.
fn replaces(new: &Handoff, older: &Handoff) -> bool {
    if older.is_waiting_rescue() {
        return new.rescue || new.moves;
    }
    if new.rescue {
        return new.moves && older.is_offer();
    }
    let same_route = older.from == new.from && older.inbox_of_receiver() == new.inbox_of_receiver();
    same_route
        && if older.moves {
            new.moves
        } else {
            older.state == HandoffState::Sent
        }
}

/// A rescue that was saved offline must not pass for the work of whoever has taken the task since.
fn check_not_overtaken(rescue: &Handoff, task: &Task) -> Result<(), Refusal> {
    task.check_not_completed()?;
    match &task.owner {
        Some(claim) if Some(claim.id) != rescue.of_claim => Err(Refusal::TakenOver {
            task: task.id,
            by: claim.by.name.clone(),
        }),
        _ => Ok(()),
    }
}

/// Whether a handoff waits for nothing now that its task is closed. A deferred task keeps a rescue
/// that offers it to nobody.
fn is_moot(handoff: &Handoff, task: &Task) -> bool {
    let is_needless_rescue = handoff.rescue && task.state == TaskState::Completed;
    handoff.state == HandoffState::Sent && (handoff.moves || handoff.blocks() || is_needless_rescue)
}

/// Whether `done`, an onward `send` or `accept` completed it, so that it still has no answer.
fn awaits_only_its_answer(handoff: &Handoff) -> bool {
    handoff.state == HandoffState::Completed && handoff.answer.is_empty()
}
