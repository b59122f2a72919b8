//! The life of a handoff, and what each stage does to its task.

use super::ownership::begin;
use super::tasks::still_open;
use super::*;

impl<S: State> Rules<'_, S> {
    pub(super) fn send(&mut self, handoff: &Handoff) -> Outcome<S> {
        match handoff.task {
            Some(task) => self.change(task, |rules, task| {
                if handoff.moves {
                    still_open(task)?;
                    tasks::outside_flow(task)?;
                }
                rules.post(handoff, Some(task))
            }),
            None => self.post(handoff, None),
        }
    }

    pub(super) fn post(&mut self, handoff: &Handoff, mut task: Option<&mut Task>) -> Outcome<S> {
        if self.state.get(&handoff.id)?.is_some() {
            return Ok(());
        }
        let to = handoff.to.as_ref().map(|to| self.enrol(to)).transpose()?;
        let handoff = Handoff { from: self.actor.clone(), to, state: HandoffState::Sent, ..handoff.clone() };
        if let Some(task) = task.as_deref_mut() {
            for older in self.open_handoffs(task)? {
                if older.from == self.actor && older.inbox_of_receiver() == handoff.inbox_of_receiver() {
                    let reason = Text::clipped(&format!("replaced by {}", handoff.id));
                    self.end(Handoff { reason: Some(reason), ..older }, HandoffState::Withdrawn, Some(task))?;
                } else if handoff.moves && older.is_to(&self.actor) {
                    self.end(older, HandoffState::Completed, Some(task))?;
                }
            }
            task.snapshots.extend(handoff.snapshot.clone());
        }
        self.file(handoff, task)
    }

    pub(super) fn accept(
        &mut self,
        id: HandoffId,
        task: Option<TaskId>,
        place: Option<&Place>,
    ) -> Outcome<S> {
        let mut handoff = self.received(id, place)?;
        if handoff.accepted.is_some()
            && (handoff.state.is_open() || handoff.one_way && handoff.reason.is_none())
        {
            return Ok(());
        }
        unanswered(&handoff)?;
        if let (None, Some(id)) = (handoff.task, task) {
            let body = handoff.fields.iter().map(|field| format!("## {}\n\n{}\n\n", field.label, field.text));
            let body = Text::clipped(&body.collect::<String>());
            let task =
                Task { head: handoff.git.commit, ..Task::new(id, handoff.title.clone(), self.event.at) };
            self.add(task, &Edit { body: Some(body), ..Edit::default() })?;
            handoff.task = Some(id);
            handoff.made_task = true;
        }
        self.with_task(handoff, |rules, mut handoff, mut task| {
            if let Some(task) = task.as_deref_mut().filter(|_| handoff.moves || handoff.made_task) {
                still_open(task)?;
                match task.holder() {
                    Some(holder) if *holder != handoff.from && *holder != rules.actor => {
                        return Err(Refusal::Owned { task: task.id, by: holder.name.clone() }.into());
                    }
                    Some(_) => {}
                    None => rules.check_paths(task.id, &task.paths, &rules.actor)?,
                }
                tasks::add_new(&mut task.snapshots, &handoff.snapshot);
                rules.give(task, &rules.actor.clone())?;
                begin(task);
            }
            handoff.state = HandoffState::Accepted;
            handoff.accepted = Some(rules.event.at);
            if handoff.one_way {
                rules.end(handoff, HandoffState::Completed, task)
            } else {
                rules.file(handoff, task)
            }
        })
    }

    pub(super) fn reject(&mut self, id: HandoffId, place: Option<&Place>, reason: &Text) -> Outcome<S> {
        let handoff = self.received(id, place)?;
        // Accepting completed a one-way handover, and its receiver may still turn it down.
        if !(handoff.one_way && handoff.state == HandoffState::Completed && handoff.answer.is_empty()) {
            unanswered(&handoff)?;
        }
        self.with_task(handoff, |rules, handoff, mut task| {
            rules.hand_back(&handoff, task.as_deref_mut(), &handoff.from)?;
            rules.end(Handoff { reason: Some(reason.clone()), ..handoff }, HandoffState::Rejected, task)
        })
    }

    pub(super) fn complete(
        &mut self,
        id: HandoffId,
        place: Option<&Place>,
        to: Option<&Actor>,
        answer: &[Field],
    ) -> Outcome<S> {
        let handoff = self.received(id, place)?;
        // One that `done`, an onward `send` or `accept` completed can still be given its answer.
        if !(handoff.state == HandoffState::Completed && handoff.answer.is_empty()) {
            unanswered(&handoff)?;
        }
        let to = self.enrol(to.unwrap_or(&handoff.from))?;
        self.with_task(handoff, |rules, handoff, mut task| {
            rules.hand_back(&handoff, task.as_deref_mut(), &to)?;
            let handoff = Handoff { answer: answer.to_vec(), notify: Some(to), ..handoff };
            rules.end(handoff, HandoffState::Completed, task)
        })
    }

    pub(super) fn withdraw(&mut self, id: HandoffId) -> Outcome<S> {
        let handoff = self.state.require(&id)?;
        if handoff.from != self.actor && self.event.forced.is_none() {
            return Err(Refusal::NotSender { handoff: id, from: handoff.from.name }.into());
        }
        if handoff.state != HandoffState::Sent && (handoff.moves || !handoff.state.is_open()) {
            return Err(Refusal::Answered { handoff: id, state: handoff.state }.into());
        }
        self.with_task(handoff, |rules, handoff, task| rules.end(handoff, HandoffState::Withdrawn, task))
    }

    pub(super) fn ack_handoff(&mut self, id: HandoffId) -> Outcome<S> {
        let handoff = self.state.require(&id)?;
        match &handoff.notify {
            Some(to) if *to != self.actor => {
                Err(Refusal::NotAddressee { item: id.to_string(), to: to.name.to_string() }.into())
            }
            Some(_) => self.file(Handoff { notify: None, ..handoff }, None),
            None => Ok(()),
        }
    }

    /// Ends the handoffs that a task no longer needs, now that it is closed.
    pub(super) fn settle_handoffs(&mut self, task: &mut Task) -> Outcome<S> {
        for handoff in self.open_handoffs(task)? {
            if task.state == TaskState::Completed && handoff.is_to(&self.actor) {
                self.end(handoff, HandoffState::Completed, Some(task))?;
            } else if (handoff.moves || handoff.blocks()) && handoff.state == HandoffState::Sent {
                let reason = Some(Text::clipped(&format!("the task is {}", task.state)));
                self.end(Handoff { reason, ..handoff }, HandoffState::Withdrawn, Some(task))?;
            }
        }
        Ok(())
    }

    /// The handoff, if it is addressed to the event's author or waits in the worktree where they are.
    fn received(&self, id: HandoffId, place: Option<&Place>) -> Outcome<S, Handoff> {
        let handoff = self.state.require(&id)?;
        let waits_here = handoff.to.is_none() && handoff.worktree.as_ref() == place;
        if handoff.is_to(&self.actor) || waits_here || self.event.forced.is_some() {
            return Ok(Handoff { to: Some(self.actor.clone()), ..handoff });
        }
        Err(Refusal::NotAddressee { item: id.to_string(), to: handoff.addressee().to_owned() }.into())
    }

    /// Returns a task that had moved, if it is still open and still with the receiver.
    fn hand_back(&mut self, handoff: &Handoff, task: Option<&mut Task>, to: &Actor) -> Outcome<S> {
        let moved = (handoff.moves || handoff.made_task) && handoff.accepted.is_some();
        match task.filter(|task| moved && task.state.is_open() && task.holder() == Some(&self.actor)) {
            Some(task) => self.give(task, to),
            None => Ok(()),
        }
    }

    fn with_task(
        &mut self,
        handoff: Handoff,
        change: impl FnOnce(&mut Self, Handoff, Option<&mut Task>) -> Outcome<S>,
    ) -> Outcome<S> {
        match handoff.task {
            Some(id) => self.change(id, |rules, task| change(rules, handoff, Some(task))),
            None => change(self, handoff, None),
        }
    }

    pub(super) fn open_handoffs(&self, task: &Task) -> Outcome<S, Vec<Handoff>> {
        task.open_handoffs().filter_map(|open| self.state.get(&open.id).transpose()).collect()
    }

    pub(super) fn end(
        &mut self,
        mut handoff: Handoff,
        state: HandoffState,
        task: Option<&mut Task>,
    ) -> Outcome<S> {
        let silent = state == HandoffState::Completed && (handoff.one_way || handoff.in_flow);
        if state != HandoffState::Withdrawn && !silent {
            handoff.notify.get_or_insert_with(|| handoff.from.clone());
        }
        if state == HandoffState::Completed {
            handoff.accepted.get_or_insert(self.event.at);
        }
        self.file(Handoff { state, closed: Some(self.event.at), ..handoff }, task)
    }

    /// Stores a handoff, and keeps what its task knows of it in step.
    fn file(&mut self, handoff: Handoff, task: Option<&mut Task>) -> Outcome<S> {
        if let Some(task) = task {
            let Handoff { id, state, .. } = handoff;
            let moves = handoff.moves && state == HandoffState::Sent;
            let known = HandoffRef { id, open: state.is_open(), moves, blocking: handoff.blocks() };
            match task.handoffs.iter_mut().find(|old| old.id == id) {
                Some(old) => *old = known,
                None => task.handoffs.push(known),
            }
        }
        self.state.put(&handoff.id.clone(), &Handoff { rev: self.event.id, ..handoff })
    }
}

fn unanswered(handoff: &Handoff) -> Result<(), Refusal> {
    let Handoff { id, state, .. } = *handoff;
    if state.is_open() { Ok(()) } else { Err(Refusal::Answered { handoff: id, state }) }
}
